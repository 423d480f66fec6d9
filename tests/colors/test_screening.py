"""Formulas that mix cheap and costly synthetic leaves, against scoring every image."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from coloseek_engine.deadline import Deadline
from coloseek_engine.search import screening
from coloseek_engine.search.algebra import AtLeast, Leaf, Not, all_leaves, wanted_leaves
from coloseek_engine.search.ranking import candidates_for, score_rows, search
from tests.queries.test_algebra import EVERY, SNAPSHOT, Table, table, truth


class Cheap(Table):
    is_cheap, finds_things = True, False

    def scan(self, snapshot, rows):
        return self.scores[rows]


class Bounded(Cheap):
    is_bounded = True

    def bounds(self, snapshot, rows):
        return np.minimum(self.scores[rows] + rows % 5 / 8, 1)


@pytest.fixture(autouse=True, scope="module")
def small_steps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(screening, "_CHUNK", 64)
        patch.setattr(screening, "_FIRST_SETTLED", 4)
        yield


leaves = st.builds(
    lambda kind, seed, share, proposes: Leaf(kind(table(seed, share).scores, proposes)),
    st.sampled_from([Table, Cheap, Bounded]),
    st.integers(0, 99),
    st.sampled_from([0, 0.03, 0.5, 0.95]),
    st.sampled_from([1, 1, 1, 0]),
)
formulas = st.recursive(
    leaves,
    lambda inner: (
        inner.map(Not)
        | st.builds(
            lambda n, parts: AtLeast(1 + n % len(parts), parts),
            st.integers(0, 3),
            st.lists(inner, min_size=2, max_size=3),
        )
    ),
    max_leaves=5,
)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(formulas, st.sampled_from([1, 5, 40, 300]), st.sampled_from([0, 0.25, 0.5, 0.75]), st.sampled_from([1, 2, 70]))
def test_a_search_agrees_with_scoring_every_image(formula, top, min_score, every):
    assume(list(wanted_leaves(formula)))
    allowed = EVERY % every == every - 1
    scored = sorted((-truth(formula, row), SNAPSHOT.ids[row]) for row in EVERY[allowed & SNAPSHOT.live])
    expected = [entry for entry in scored if -entry[0] >= min_score]
    ranking = search(SNAPSHOT, formula, top, allowed, min_score=min_score)
    found = [(-hit.score, hit.image_id) for hit in ranking.hits]
    assert ranking.complete and set(found) <= set(expected) and len(found) == min(top, len(expected))
    assert (
        sum(-score >= 0.5 for score, _ in found) == min(top, sum(-score >= 0.5 for score, _ in expected)) or min_score
    )
    assert ranking.more or found == expected
    if all(isinstance(leaf.matcher, Cheap) for leaf in all_leaves(formula)):
        assert found == expected[:top] and ranking.more == (len(expected) > top)


def test_a_costly_leaf_looks_only_where_the_cheap_one_holds():
    common, rare = table(1, 0.95), Cheap(table(2, 0.03).scores)
    passing = ((rare.scores > 0.5) & SNAPSHOT.live).sum()
    assert search(SNAPSHOT, AtLeast(2, [Leaf(common), Leaf(rare)]), 10, min_score=0.5).hits
    assert common.scored == passing < 10


def test_ties_of_a_cheap_leaf_do_not_widen_a_costly_one():
    costly = table(1, 0.03)
    hits = search(SNAPSHOT, AtLeast(1, [Leaf(costly), Leaf(Cheap(np.ones(len(EVERY))))]), 3).hits
    assert [hit.image_id for hit in hits] == sorted(np.array(SNAPSHOT.ids)[SNAPSHOT.live])[:3]
    assert costly.scored <= 2 * candidates_for(3)


def test_the_thing_that_was_found_gets_the_box():
    thing, color = Table(np.array([0.625, 0.25])), Cheap(np.array([0.875, 0.875]))
    found, missed = score_rows(SNAPSHOT, AtLeast(1, [Leaf(thing), Leaf(color)]), np.arange(2))
    assert (found.box.width, missed.box.width) == (62.5, 87.5)


@pytest.mark.parametrize("kind", [Cheap, Bounded])
def test_a_late_scan_returns_what_it_has_and_says_so(kind):
    ranking = search(SNAPSHOT, kind(table(1, 0.5).scores), 5, deadline=Deadline(0))
    assert len(ranking.hits) == 5 and ranking.more and not ranking.complete


def test_a_negated_cheap_leaf_puts_rows_forward_beside_a_costly_one():
    costly, cheap = Table(np.linspace(0.7, 0.6, len(EVERY))), Cheap(np.where(len(EVERY) - 5 <= EVERY, 0.0, 1.0))
    assert search(SNAPSHOT, AtLeast(1, [Leaf(costly), Not(Leaf(cheap))]), 1).hits[0].score == 1
