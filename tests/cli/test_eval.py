import json
import os
import subprocess
import sys
from urllib.parse import unquote

import pytest

from benchmarks.scoring import RunHit
from benchmarks.suite import Query
from coloseek import Box
from coloseek.types.hits import Hit
from coloseek_engine.evaluation.answers import threshold_for
from coloseek_engine.evaluation.trec import run_lines

BOX, ELSEWHERE = [60, 40, 150, 120], [0, 0, 20, 20]
SPACED = "café 100%\u00a0b.jpg"
RANX = """
from ranx import Qrels, Run, evaluate
qrels, run = Qrels.from_file("out/qrels.trec"), Run.from_file("out/run.trec")
print(*evaluate(qrels, run, ["map@100", "r-precision"], make_comparable=True).values())
"""


def line(name, file, relevant, **more):
    return {"id": name, "examples": [{"file": f"photos/{file}", "box": BOX}], "relevant": relevant, **more}


@pytest.fixture
def labels(tmp_path):
    def write(*lines):
        (tmp_path / "labels.jsonl").write_text("\r\n".join(map(json.dumps, lines)), "utf-8-sig")
        return "labels.jsonl"

    return write


@pytest.fixture
def photos(cli, make_folder):
    """Two are the same picture, so they tie and come in the order of their ids."""
    cli.index(make_folder({"a.jpg": 0, SPACED: 0, "c.jpg": 1, "d.jpg": 2}))


def test_figures_by_hand_and_by_ranx(cli, photos, labels):
    file = labels(
        line("second of a tie", "a.jpg", [SPACED]),
        line(7, "c.jpg", ["c.jpg", "absent.jpg"]),
        line("own image excluded", "a.jpg", ["a.jpg", SPACED], exclude=["a.jpg"]),
    )
    outcome = cli("eval", file, "--trec", "out", "--json")
    mean = json.loads(outcome.out)
    ranking = {"task": "mean", "queries": 3, "map": pytest.approx(2 / 3), "p_at_r": 0.5, "boxed_map": None}
    assert mean == ranking | {"recall": 0.75, "precision": 0.75, "f1": 0.75, "right": 3, "wrong": 1}
    assert "absent.jpg" in outcome.err
    # Interpreted, ranx takes milliseconds; compiled, most of a minute.
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONUTF8": "1", "IR_DATASETS_HOME": "."}
    printed = subprocess.check_output([sys.executable, "-c", RANX], env=environment)
    assert list(map(float, printed.split())) == pytest.approx([mean["map"], mean["p_at_r"]])


def test_tasks_and_boxes(cli, photos, labels):
    file = labels(
        line("1", "c.jpg", {"c.jpg": [BOX]}, task="right"), line("2", "d.jpg", {"d.jpg": [ELSEWHERE]}, task="wrong")
    )
    assert [row.split()[:5] for row in cli("eval", file).out.splitlines()[1:]] == [
        ["right", "1", "1.000", "1.000", "1.000"],
        ["wrong", "1", "1.000", "1.000", "0.000"],
        ["mean", "2", "1.000", "1.000", "0.500"],
    ]


def test_queries_with_nothing_to_find_count_against_precision_alone(cli, photos, labels):
    file = labels(line("=one", "c.jpg", ["c.jpg"]), line("quiet", "d.jpg", [], exclude=["d.jpg"]), line(3, "a.jpg", []))
    *rows, mean = cli.json("eval", file, "--per-query")
    assert [(it["query"], it["map"], it["precision"], it["wrong"]) for it in rows] == [
        ("=one", 1, 1, 0),
        ("quiet", None, None, 0),
        (3, None, 0, 2),
    ]
    assert (mean["map"], mean["recall"], mean["precision"]) == (1, 1, pytest.approx(1 / 3))
    assert cli("eval", file, "--per-query", "--csv").out.splitlines()[1].startswith("'=one,other,1,1.0,")
    *_, named = cli.json("eval", file, "--precision", 0.3)
    assert cli.json("eval", file, "--threshold", named["threshold"])[0]["precision"] == named["precision"] >= 0.3
    assert "No threshold" in cli("eval", labels(line(3, "a.jpg", [])), "--precision", 0.5).out


def test_the_threshold_is_the_lowest_that_reaches_the_precision_and_splits_no_tie():
    scores = {"a": 0.9, "x": 0.8, "b": 0.6504, "c": 0.6502, "y": 0.6501, "d": 0.2, "z": 0.2}
    queries, run = (
        [Query("q", "task", (), dict.fromkeys("abcd", ()))],
        {"q": list(map(RunHit, scores, scores.values()))},
    )
    assert [threshold_for(queries, run, it) for it in (1, 0.75, 0.65, 0.6, 0.5)] == [0.9, 0.6502, 0.6502, 0.65, 0.2]


def test_query_text_and_filters(cli, photos, labels):
    query = {"id": "q", "query": 'like("photos/a.jpg")', "relevant": [SPACED]}
    for more, expected in (({}, 0.5), ({"only": [SPACED, "c.jpg"]}, 1), ({"where": 'folder = "none"'}, 0)):
        assert cli.json("eval", labels(query | more))[0]["map"] == expected


def test_labels_that_would_mislead_are_refused(cli, photos, labels):
    good = line("q", "a.jpg", ["a.jpg"])
    for lines, cause in (
        ([], "no queries"),
        ([good, good], "line 2: the id q is used twice"),
        ([good | {"relevant": "a.jpg"}], "list of image ids"),
        ([good | {"relevant": ["photos/a.jpg"]}], "none of the relevant images"),
        ([good | {"relevant": {"a.jpg": [[5, 5, -3, 9]]}}], "width and a height"),
        ([good | {"task": "mean"}], "last row"),
        ([good, line("r", "gone.jpg", ["a.jpg"])], "line 2"),
    ):
        assert cause in cli.refusal("eval", labels(*lines))


def test_a_trec_run_keeps_its_ids_and_its_order_under_ties():
    ids = ["a b", "a%20b", "line\nbreak", "tab\t\u3000é"]
    hits = [Hit(image_id, score, Box(*BOX)) for image_id, score in zip(ids, (0.5, 0.5, 0, 0), strict=True)]
    rows = [text.split() for text in run_lines({"q 1": hits})]
    assert [(unquote(row[0]), unquote(row[2])) for row in rows] == [("q 1", image_id) for image_id in ids]
    scores = [float(row[4]) for row in rows]
    assert scores == sorted(set(scores), reverse=True) == pytest.approx([0.5, 0.5, 0, 0])
