import json

from benchmarks.fusion import score_fusions
from benchmarks.scoring import RunHit
from benchmarks.suite import Query
from coloseek.fusion import reciprocal_rank_fusion, sure_first


def test_reciprocal_rank_fusion_by_hand():
    assert reciprocal_rank_fusion("abc", "dec") == list("cadbe")  # 2/63, 1/61 twice, 1/62 twice
    assert reciprocal_rank_fusion("abc", "dec", k=0) == list("adcbe")  # 1 twice, 2/3, 1/2 twice
    assert reciprocal_rank_fusion("abbb") == list("ab")


def test_only_sure_hits_pass_the_hosts():
    assert sure_first([RunHit("c", 0.5), RunHit("x", 0.49), RunHit("d", 0.9)], "abc") == list("dcab")


def test_the_benchmark_fuses_two_run_files(tmp_path):
    for name, scores in (("host", {"self": 1, "a": 0.9, "b": 0.8}), ("ours", {"c": 0.6, "b": 0.1})):
        hits = [{"image_id": image_id, "score": score} for image_id, score in scores.items()]
        (tmp_path / name).write_text(json.dumps({"id": "q", "hits": hits}))
    query = Query("q", "task", (), {"b": ()}, frozenset({"self"}))
    table = score_fusions([query], tmp_path / "host", tmp_path / "ours")
    assert [by_task["mean"].map for by_task in table.values()] == [1 / 2, 1 / 2, 1, 1 / 3, 1 / 2]
