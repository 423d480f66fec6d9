"""Calls whose deadline has already come, so that nothing here depends on the machine's speed."""

from benchmarks.endurance.pictures import shapes
from coloseek import Search, like
from coloseek.errors import DeadlineExceededError
from coloseek.wire import searches as wire
from coloseek_engine.deadline import NEVER, Deadline

QUERY, PASSED = like(shapes(0)), Deadline(0)


def test_late_calls_return_what_they_have_and_say_so(bench):
    names = [str(number) for number in range(24)]
    bench.add(dict.fromkeys(names, shapes(0)))
    bench.settle()
    bench.searcher.corpus("")  # fetches the files from a bucket, which a late call does not wait for

    first = bench.searcher.search(wire.search_to_wire("", Search(QUERY, 70)), PASSED)
    rest = bench.searcher.search(wire.search_to_wire("", Search(QUERY, 70, page_token=first.next_page_token)), NEVER)
    assert first.hits and not first.complete and rest.complete
    assert sorted(hit.image_id for hit in [*first.hits, *rest.hits]) == sorted(names)

    batch = wire.batch_from_wire(bench.searcher.batch_search(wire.batch_to_wire("", [QUERY, QUERY]), PASSED))
    assert [(len(result.hits), result.complete) for result in batch] == [(10, False), (0, False)]

    for query in (QUERY, QUERY & QUERY):
        scored = wire.score_result_from_wire(
            bench.searcher.score(wire.score_to_wire("", query, names, False, 0), PASSED)
        )
        assert {type(error) for error in scored.failures.values()} == {DeadlineExceededError} and not scored.complete
        assert sorted([*scored.hits, *scored.failures]) == sorted(names)
