from pathlib import Path

import pytest

from benchmarks.floor import quick_subset, require
from benchmarks.scoring import Quality, RunHit, score_query, score_run
from benchmarks.suite import Query, Suite
from coloseek import Box

HERE, ELSEWHERE = Box(0, 0, 10, 10), Box(8, 8, 10, 10)


def test_average_precision_by_hand():
    query = Query("q", "task", (), {"a": (HERE,), "b": (HERE,), "missed": (HERE,)}, frozenset({"self"}))
    hits = [RunHit("self", 1), RunHit("a", 1, ELSEWHERE), RunHit("wrong", 1, HERE), RunHit("b", 1, HERE)]
    quality = score_query(query, hits)
    assert (quality.map, quality.p_at_r, quality.boxed_map) == pytest.approx(((1 + 2 / 3) / 3, 2 / 3, 1 / 9))


def test_only_the_first_hundred_hits_count():
    hits = [RunHit(str(number), 1) for number in range(200)]
    assert score_query(Query("q", "task", (), {"100": ()}), hits).map == 0
    assert score_query(Query("q", "task", (), {hit.image_id: () for hit in hits}), hits).map == 1


def test_tasks_weigh_the_same_and_a_missing_answer_scores_zero():
    queries = [Query(name, task, (), {"a": ()}) for name, task in (("1", "small"), ("2", "big"), ("3", "big"))]
    table = score_run(queries, {"1": [RunHit("a", 1)], "2": [RunHit("a", 1)]})
    assert table["mean"] == Quality(map=0.75, p_at_r=0.75, boxed_map=None)


def test_a_repeated_image_is_refused():
    with pytest.raises(ValueError, match="repeats"):
        score_query(Query("q", "task", (), {"a": ()}), [RunHit("a", 1)] * 2)


def test_the_quick_subset_keeps_what_its_queries_ask_for():
    images = {str(number): Path() for number in range(1000)}
    queries = tuple(Query(str(number), "task", (), {str(3 * number + 1): ()}) for number in range(300))
    subset = quick_subset(Suite(Path(), images, queries))
    assert len(subset.queries) == 30
    assert all(query.relevant.keys() <= subset.images.keys() for query in subset.queries)
    assert len(subset.images) < 300


def test_one_low_figure_breaks_the_floor():
    floors = {"mAP": 0.8, "recall": 0.7}
    require(floors, floors)
    with pytest.raises(SystemExit, match="Too low: recall"):
        require(floors, {"mAP": 1, "recall": 0.6})
