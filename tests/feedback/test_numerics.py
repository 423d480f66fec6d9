"""The learning itself, on synthetic vectors."""

import numpy as np
import pytest

from coloseek_engine.channels.features.vectors import DIMENSIONS, PARTS
from coloseek_engine.feedback import guided
from coloseek_engine.feedback.category import Estimate, agreement
from coloseek_engine.feedback.grouping import Zoom, population, representatives
from coloseek_engine.feedback.guided import Constant, GuidedSearch
from coloseek_engine.feedback.layout import lay_out, neighbor_links
from coloseek_engine.feedback.likeness import EVEN, distances, learn_weights
from coloseek_engine.feedback.target import Posterior, next_screen, probabilities, remaining_candidates
from coloseek_engine.feedback.views import JudgedMatcher
from coloseek_engine.matcher import Matcher, Matches, best_rows
from coloseek_engine.recipe import Recipe
from coloseek_engine.search.algebra import AtLeast, Leaf, Not, judge
from coloseek_engine.snapshot import Snapshot

NONE = np.empty((0, DIMENSIONS), np.int8)


def stored(vectors):
    return np.rint(127 * vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.int8)


def clusters(count, kinds=10, seed=0):
    """Row n is of kind n % kinds. Like photos, the kinds vary along a few directions."""
    rng = np.random.default_rng(seed)
    middles, directions = rng.standard_normal((kinds, DIMENSIONS)), rng.standard_normal((8, DIMENSIONS))
    return stored(middles[np.arange(count) % kinds] + 0.3 * rng.standard_normal((count, 8)) @ directions)


class Vectors:
    """A segment that has nothing else."""

    recipe = Recipe.current()

    def __init__(self, vectors):
        self.rows, self.vectors, self.columns = len(vectors), vectors, {"vector": vectors}

    def __getitem__(self, channel):
        return self


def searching(vectors, guide, conditions=None, pieces=3):
    parts = np.array_split(vectors, pieces)
    segments = [Vectors(it) for it in parts]
    count = len(vectors)
    snapshot = Snapshot(None, segments, [f"{n:05}" for n in range(count)], np.ones((count, 2)), np.ones(count, bool))
    return GuidedSearch(
        snapshot, np.random.default_rng(1).integers(2**64, size=count, dtype=np.uint64), guide, conditions
    )


def rows_of(ranking):
    return [int(hit.image_id) for hit in ranking.hits]


class Known(Matcher):
    """A matcher with given scores that, like `like`, cannot scan."""

    def __init__(self, scores, box=(0, 0, 1, 1)):
        self.scores, self.box = np.array(scores), box

    def propose(self, snapshot, allowed, limit):
        return best_rows(self.scores, allowed, limit)

    def score(self, snapshot, candidates):
        return Matches(self.scores[candidates], np.tile(np.array(self.box, float), (len(candidates), 1)))


class Scanning(Known):
    is_cheap = True

    def scan(self, snapshot, rows):
        return self.scores[rows]


def test_an_estimate_separates_two_kinds_from_the_rest():
    vectors, relevant = clusters(500), np.arange(500) % 10 < 2
    levels = np.where(relevant[:60], 1.0, -1.0)
    scores = Estimate.fit(vectors[:60], levels).scores(vectors, None)
    assert ((scores >= 0.5) == relevant).mean() > 0.97
    assert agreement(vectors[:60], levels) > 0.9
    assert agreement(vectors[:60], np.where(np.arange(60) // 10 % 2, 1.0, -1.0)) < 0.7


def test_the_five_levels_are_in_order():
    vectors = clusters(2, kinds=1)
    scores = [Estimate.fit(vectors[:1], np.array([level])).scores(vectors[1:], None)[0] for level in (-1, -0.5, 0.5, 1)]
    scores.insert(2, Estimate.fit(NONE, np.empty(0)).scores(vectors[1:], None)[0])
    assert (np.diff(scores) > 0).all()


def test_many_approvals_do_not_lift_unrelated_images():
    vectors = clusters(600, kinds=20)
    kinds = np.arange(600) % 20
    estimate = Estimate.fit(vectors[kinds < 4], np.ones(120))
    assert (estimate.scores(vectors[kinds >= 4], None) < 0.5).mean() > 0.97


def test_scores_do_not_depend_on_the_segments():
    vectors = clusters(1500)
    estimate = Estimate.fit(vectors[:30], np.where(np.arange(30) % 10, -1.0, 1.0), EVEN * 1.25)
    one, many = (searching(vectors, estimate, pieces=pieces).run(200).hits for pieces in (1, 7))
    assert [hit.image_id for hit in one] == [hit.image_id for hit in many]
    assert [hit.score for hit in one] == pytest.approx([hit.score for hit in many], abs=1e-11)


def test_a_shortlist_keeps_the_best_and_widens_for_conditions(monkeypatch):
    vectors = clusters(4000)
    estimate = Estimate.fit(vectors[:80], np.where(np.arange(80) % 10 < 2, 1.0, -1.0))
    exact = rows_of(searching(vectors, estimate).run(20))
    monkeypatch.setattr(guided, "_COMPARISONS", 0)
    monkeypatch.setattr(guided, "_LEAST_SHORTLIST", 400)
    assert len(set(exact) & set(rows_of(searching(vectors, estimate).run(20)))) >= 18
    rare = Not(Leaf(Known(np.arange(4000) % 1000 != 5)))
    assert sorted(rows_of(searching(vectors, estimate, rare).run(20))) == [5, 1005, 2005, 3005]


@pytest.mark.parametrize("seed", range(20))
def test_exactly_the_images_that_meet_the_conditions_are_ranked(seed):
    rng, vectors = np.random.default_rng(seed), clusters(120)
    leaves = [Leaf(Constant())]

    def formula(depth):
        if not depth:
            leaves.append(Leaf((Known if rng.random() < 0.5 else Scanning)(rng.random(120))))
            return Not(leaves[-1]) if rng.random() < 0.4 else leaves[-1]
        return AtLeast(int(rng.integers(1, 3)), [formula(depth - 1), formula(depth - 1)])

    conditions, estimate = AtLeast(2, [leaves[0], formula(seed % 3)]), Estimate.fit(vectors[:1], np.ones(1))
    holds = judge(conditions, {leaf: leaf.matcher.score(None, np.arange(120)) for leaf in leaves}).scores >= 0.5
    expected = [row for row in rows_of(searching(vectors, estimate).run(120)) if holds[row]]
    ranking = searching(vectors, estimate, conditions).run(15)
    assert (rows_of(ranking), ranking.more) == (expected[:15], len(expected) > 15)


def posterior_of(vectors, screens):
    shown = vectors[[row for screen in screens for row in screen]]
    return Posterior(shown, np.array([len(it) for it in screens], np.float32), NONE, np.empty(0, np.float32), EVEN)


def sampled(vectors, posterior, allowed=None):
    hits = searching(vectors, posterior).run(257, allowed).hits
    rows = np.array([int(hit.image_id) for hit in hits[:256]])
    return rows, *probabilities(posterior.log_weights(vectors[rows]), hits[256].score)


def test_a_sample_tells_the_probabilities_of_the_whole_collection():
    vectors = clusters(5000)
    posterior = posterior_of(vectors, [range(9), range(10, 19)])
    exact = np.exp(posterior.log_weights(vectors))
    exact /= exact.sum()
    rows, own, standing_for = sampled(vectors, posterior)
    assert own == pytest.approx(exact[rows], rel=0.2)
    assert remaining_candidates(own, standing_for) == pytest.approx(remaining_candidates(exact, exact), rel=0.3)


def test_a_target_is_found_although_the_first_pick_is_wrong():
    vectors, needed = clusters(1000), []
    for target in range(500, 507):
        screens, allowed = [], np.ones(1000, bool)
        while allowed[target]:
            rows, own, standing_for = sampled(vectors, posterior_of(vectors, screens), allowed)
            shown = rows[next_screen(vectors[rows], own, standing_for, 9)]
            order = distances(vectors[[target]], vectors[shown])[0].argsort()
            screens.append(shown[order if screens else order[::-1]])
            allowed[shown] = False
        needed.append(len(screens))
    assert np.median(needed) <= 7


def test_groups_divide_a_collection_far_larger_than_the_sample():
    vectors = clusters(20_000, kinds=5)
    hits = searching(vectors, Zoom(NONE, np.empty(0), np.empty(0))).run(401).hits
    assert population(400, hits[400].score) == pytest.approx(20_000, rel=0.15)
    rows = np.array([int(hit.image_id) for hit in hits[:400]])
    medoids = rows[representatives(vectors[rows], 5)[0]]
    assert set(medoids % 5) == set(range(5))
    zooms = [Zoom(vectors[medoids], np.array([5]), np.array([pick])) for pick in range(5)]
    assert (sum(zoom.scores(vectors, np.full(20_000, 0.5)) > 0 for zoom in zooms) == 1).all()


def test_copies_share_a_group_and_an_odd_one_gets_its_own():
    medoids, groups = representatives(clusters(2)[[0] * 700 + [1]], 12)
    assert (len(medoids), np.bincount(groups).tolist()) == (2, [700, 1])


@pytest.mark.parametrize("name", PARTS)
def test_the_part_that_images_share_gains_or_loses_weight(name):
    vectors = np.random.default_rng(0).standard_normal((8, DIMENSIONS))
    vectors[:, PARTS[name]] = vectors[0, PARTS[name]]
    vectors, number = stored(vectors), list(PARTS).index(name)
    pairs, no_levels = vectors.reshape(4, 2, -1), np.empty(0)
    together = learn_weights(NONE, no_levels, pairs, np.zeros(4, bool))
    apart = learn_weights(NONE, no_levels, pairs, np.ones(4, bool))
    judged = learn_weights(vectors, np.ones(8), pairs[:0], np.ones(0, bool))
    assert together.argmax() == judged.argmax() == apart.argmin() == number
    assert together.mean() == pytest.approx(1, abs=0.03)
    near, even, far = (distances(vectors[:1], vectors[1:2], weights) for weights in (together, EVEN, apart))
    assert near < even < far


def test_a_map_keeps_kinds_together_and_follows_dragging():
    vectors = clusters(60, kinds=4)
    apart = distances(vectors, vectors)
    places = lay_out(apart)
    assert ((places >= 0) & (places <= 1)).all()
    on_map = np.linalg.norm(places[:, None] - places, axis=2)
    for links in neighbor_links(on_map, 1), neighbor_links(apart, 2):
        assert (links[:, 0] % 4 == links[:, 1] % 4).mean() > 0.9
    dragged = lay_out(apart, [(0, 1, False), (2, 6, True)])
    assert np.linalg.norm(dragged[0] - dragged[1]) < on_map[0, 1] / 2
    assert np.linalg.norm(dragged[2] - dragged[6]) > on_map[2, 6] * 2


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_copies_get_places_of_their_own(count):
    assert len(np.unique(lay_out(np.zeros((count, count), np.float32)).round(2), axis=0)) == count


@pytest.mark.parametrize("apart", [False, True])
def test_a_lone_dragged_pair_spans_the_map(apart):
    places = lay_out(1 - np.eye(2, dtype=np.float32), [(0, 1, apart)])
    assert np.ptp(places, axis=0).max() == pytest.approx(1)


def test_look_alikes_lower_a_score_and_approval_raises_it():
    matcher = JudgedMatcher(
        Known([0.9, 0.2, 0.85, 0.1]), lambda: Known([0.8, 0.9, 0.98, 0.1]), {3: np.array([0.5, 0.5, 1, 1])}
    )
    found = matcher.score(None, np.arange(4))
    assert found.scores[:2].tolist() == [0.9, 0.2]
    assert found.scores[2] < 0.5 < found.scores[3]
    assert found.boxes[3].tolist() == [0.5, 0.5, 1, 1]
    assert matcher.propose(None, np.ones(4, bool), 1).tolist() == [3, 0]
