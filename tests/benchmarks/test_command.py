import json

from benchmarks.__main__ import compare
from tests.imaging.gallery import jpeg


def test_coloseek_and_a_peer_are_scored_and_timed_on_a_suite(tmp_path, capsys):
    (tmp_path / "images").mkdir()
    for number in range(3):
        (tmp_path / f"images/{number}.jpg").write_bytes(jpeg(number))
    box = [60, 40, 150, 120]
    query = {
        "id": "q",
        "task": "crop",
        "examples": [{"file": "images/1.jpg", "box": box}],
        "relevant": {"1.jpg": [box]},
    }
    (tmp_path / "queries.jsonl").write_text(json.dumps(query))

    compare(tmp_path, ["embedded", "histogram"], tmp_path / "runs", as_json=True)

    ours, peer = map(json.loads, capsys.readouterr().out.splitlines())
    assert ours["quality"]["mean"] == {"map": 1, "p_at_r": 1, "boxed_map": 1}
    assert peer["quality"]["mean"] == {"map": 1, "p_at_r": 1, "boxed_map": 0}
    assert ours["index_ms_per_image"] > 0 and ours["index_bytes_per_image"] > 0
