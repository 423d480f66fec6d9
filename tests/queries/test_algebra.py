"""Searches over synthetic leaves, whose every score is known, against scoring every image."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from coloseek_engine.deadline import Deadline
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.matcher import Matcher, Matches, best_rows
from coloseek_engine.search.algebra import AtLeast, Leaf, Mirror, Not, named_leaves, wanted_leaves
from coloseek_engine.search.ranking import candidates_for, score_rows, search
from coloseek_engine.snapshot import Snapshot

ROWS = 200
EVERY = np.arange(ROWS)
SNAPSHOT = Snapshot(None, [], [f"{row * 7 % ROWS:03}" for row in EVERY], np.full((ROWS, 2), 100), EVERY % 9 > 0)
seeded = settings(max_examples=150, deadline=None, derandomize=True)


@dataclass
class Table(Matcher):
    scores: np.ndarray
    proposes: bool = True
    scored: int = 0

    def propose(self, snapshot, allowed, limit):
        return best_rows(self.scores, allowed, limit) if self.proposes else None

    def score(self, snapshot, rows):
        self.scored += len(rows)
        return Matches(self.scores[rows], self.scores[rows, None] * [0, 0, 1, 1])  # the box tells the score


def table(seed, share, proposes=True):
    """Sixteenths, so that ties are common and 1 - score is exact."""
    rng = np.random.default_rng(seed)
    return Table((rng.integers(0, 8, ROWS) + 9 * (rng.random(ROWS) < share)) / 16, proposes)


def mirror_image(formula):
    match formula:
        case Leaf(matcher, mirrored):
            return Leaf(Table(np.roll(matcher.scores, 1), matcher.proposes), not mirrored)
        case Not(part):
            return Not(mirror_image(part))
        case AtLeast(count, parts):
            return AtLeast(count, list(map(mirror_image, parts)))
    return Mirror(tuple(map(mirror_image, formula.parts)))


def truth(formula, row):
    match formula:
        case Leaf(matcher):
            return matcher.scores[row]
        case Not(part):
            return 1 - truth(part, row)
        case AtLeast(count, parts):
            return sorted((truth(part, row) for part in parts), reverse=True)[count - 1]
    return max(truth(part, row) for part in formula.parts)


def scores(formula):
    return [hit.score for hit in score_rows(SNAPSHOT, formula, EVERY)]


tables = st.builds(table, st.integers(0, 99), st.sampled_from([0, 0.03, 0.5, 0.95]), st.sampled_from([1, 1, 1, 0]))
formulas = st.recursive(
    tables.map(Leaf),
    lambda inner: st.one_of(
        st.builds(
            lambda n, parts: AtLeast(1 + n % len(parts), parts),
            st.integers(0, 3),
            st.lists(inner, min_size=2, max_size=4),
        ),
        inner.map(Not),
        inner.map(lambda part: Mirror((part, mirror_image(part)))),
    ),
    max_leaves=6,
)


@seeded
@given(formulas, st.sampled_from([1, 5, 40, 300]), st.sampled_from([0, 0.25, 0.5, 0.75]), st.sampled_from([1, 2, 70]))
def test_a_search_agrees_with_scoring_every_image(formula, top, min_score, every):
    assume(list(wanted_leaves(formula)))
    allowed = EVERY % every == every - 1
    expected = {SNAPSHOT.ids[row]: truth(formula, row) for row in EVERY[allowed & SNAPSHOT.live]}
    ranking = search(SNAPSHOT, formula, top, allowed, min_score=min_score)
    found = [(-hit.score, hit.image_id) for hit in ranking.hits]
    assert ranking.complete and found == sorted(set(found))
    assert all(hit.score == expected[hit.image_id] >= min_score for hit in ranking.hits)
    for level in (min_score, min_score or 0.5):
        reaching = sum(score >= level for score in expected.values())
        assert sum(hit.score >= level for hit in ranking.hits) == min(top, reaching)
    assert ranking.more or len(found) == sum(score >= min_score for score in expected.values())


@seeded
@given(formulas)
def test_a_hit_carries_each_leaf_and_the_box_of_a_wanted_one(formula):
    wanted, named = set(wanted_leaves(formula)), named_leaves(formula)
    assume(wanted)
    for row, hit in zip(EVERY[:10], score_rows(SNAPSHOT, formula, EVERY[:10]), strict=True):
        for match, forms in zip(hit.leaves, named, strict=True):
            assert (match.score, match.mirrored) in [(leaf.matcher.scores[row], leaf.mirrored) for leaf in forms]
            assert match.box.width == 100 * match.score
        best = max(match.score for match, forms in zip(hit.leaves, named, strict=True) if forms[0] in wanted)
        assert hit.box.width == 100 * best


@settings(seeded, max_examples=20)
@given(formulas, formulas, formulas)
def test_the_laws_of_logic_hold(a, b, c):
    assert scores(Not(Not(a))) == scores(a)
    assert scores(Not(AtLeast(2, [a, b]))) == scores(AtLeast(1, [Not(a), Not(b)]))
    pairs = [AtLeast(2, pair) for pair in ([a, b], [a, c], [b, c])]
    assert scores(AtLeast(2, [a, AtLeast(1, [b, c])])) == scores(AtLeast(1, pairs[:2]))
    assert scores(AtLeast(2, [a, b, c])) == scores(AtLeast(1, pairs))


@pytest.mark.parametrize("top", [1, 3, 20])
def test_among_many_copies_the_lowest_ids_come_first(top):
    copies = Table(np.where(EVERY % 2, 0.9, 0.1))
    expected = sorted(SNAPSHOT.ids[row] for row in EVERY[1::2] if SNAPSHOT.live[row])[:top]
    assert [hit.image_id for hit in search(SNAPSHOT, copies, top).hits] == expected


def test_a_rare_leaf_ends_an_and_early():
    rare, common = table(1, 0.01), table(2, 0.95)
    assert search(SNAPSHOT, AtLeast(2, [Leaf(rare), Leaf(common)]), 10).complete
    assert rare.scored == common.scored <= 2 * candidates_for(10) < ROWS / 4  # one round of proposals


def test_a_late_search_returns_its_first_hits_and_says_so():
    ranking = search(SNAPSHOT, AtLeast(1, [Leaf(table(1, 0.5)), Leaf(table(2, 0.5))]), ROWS, deadline=Deadline(0))
    assert ranking.hits[0].score == 1 and ranking.more and not ranking.complete


@pytest.mark.parametrize("axis", [0, 45, 90, 135, 30, -70, 200])
def test_a_reflection_mirrors_in_its_axis(axis):
    def spot(pixels):
        y, x = np.unravel_index(pixels[..., 0].argmax(), pixels.shape[:2])
        return complex(x - 20, 20 - y)

    pixels = np.zeros((41, 41, 3), np.uint8)
    pixels[17, 30] = 255
    once = Reflection().after(axis)
    assert abs(spot(once.apply(pixels)) - np.exp(2j * np.radians(axis)) * spot(pixels).conjugate()) < 1
    assert once.after(axis) == Reflection()
    assert abs(spot(once.after(0).apply(pixels)) - spot(once.apply(pixels[::-1].copy()))) < 1
