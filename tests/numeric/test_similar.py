import cv2
import numpy as np
import pytest
from skimage import data

from coloseek.errors import InvalidInputError, PreconditionError
from coloseek.types.feature_specs import DEFAULT_SPECS, VIEWS
from coloseek.types.needs import Needs
from coloseek_engine.arrays import pack, unpack
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.channels.features.matcher import SimilarMatcher, describe
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.features.registry import summarize
from coloseek_engine.channels.features.table import FeatureTable, build_feature_table
from coloseek_engine.color.reduction import reduced
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.search.ranking import score_rows, search
from tests.numeric.snapshots import snapshot_of


@pytest.fixture(scope="module")
def snapshot(model, rows):
    return snapshot_of(model, rows)


def matcher(model, pictures, weights=(1,), **options):
    return SimilarMatcher(
        model[FEATURES], [describe(model[FEATURES], Picture(pixels)) for pixels in pictures], weights, **options
    )


def table_of(features, rows):
    return FeatureTable(unpack(pack(build_feature_table(features, rows))))


@pytest.mark.parametrize("feature", [*VIEWS, *DEFAULT_SPECS, "ratio-m/histogram/quadratic"])
def test_scores_read_only_the_query_the_model_and_the_image(model, rows, scenes, snapshot, feature):
    query = matcher(model, scenes[40:43], [1, 0.5, -1], feature=feature)
    hits = search(snapshot, query, 30).hits
    assert hits == search(snapshot_of(model, rows, range(119, 50, -1), [50], range(50)), query, 30).hits
    assert hits == [score_rows(snapshot, query, np.array([int(hit.image_id)]))[0] for hit in hits]
    assert {hit.image_id for hit in hits[:2]} == {"40", "41"}
    assert 1 >= hits[1].score > 0.99 > hits[-1].score >= 0
    assert score_rows(snapshot, query, np.array([42]))[0].score < 0.05


def test_an_upload_is_described_as_its_stored_image(model, scenes, snapshot):
    assert pack(describe(model[FEATURES], Picture(scenes[77]))) == pack(snapshot.segments[0][FEATURES].row(77))


def test_a_smaller_compressed_copy_is_found(model, scenes, snapshot):
    for number in range(40, 50):
        jpeg = cv2.imencode(".jpg", cv2.resize(scenes[number], (200, 150), interpolation=cv2.INTER_AREA))[1]
        query = matcher(model, [cv2.imdecode(jpeg, cv2.IMREAD_COLOR)], needs=Needs("target"))
        (hit,) = search(snapshot, query, 1).hits
        assert (hit.image_id, hit.score > 0.5) == (str(number), True)


def test_a_negative_example_pushes_back_its_like_and_raises_nothing(model, scenes, snapshot):
    everything = np.arange(len(scenes))
    plain = matcher(model, [scenes[60]]).scan(snapshot, everything)
    rival = np.argsort(-plain)[1]
    pushed = matcher(model, [scenes[60], scenes[rival][8:, 8:]], [1, -1]).scan(snapshot, everything)
    assert (pushed <= plain + 1e-6).all()
    assert pushed[rival] < plain[rival] / 2
    assert pushed[60] > 0.99


def test_weights_are_relative_and_zero_takes_no_part(model, scenes, snapshot):
    everything = np.arange(len(scenes))
    one, scaled, padded = (
        matcher(model, scenes[: len(weights)], weights).scan(snapshot, everything)
        for weights in ([2, 1], [2e300, 1e300], [2, 1, 0])
    )
    assert (one == scaled).all() and (one == padded).all()
    assert (one != matcher(model, scenes[:2], [1, 2]).scan(snapshot, everything)).any()


def test_a_tiny_weight_still_counts_beside_a_huge_negative_one(model, scenes, snapshot):
    assert search(snapshot, matcher(model, scenes[60:62], [1e-300, -1e300]), 1).hits[0].image_id == "60"


def test_the_default_set_is_scanned_and_no_feature_takes_a_things_box(model, scenes):
    for feature in (*VIEWS, *DEFAULT_SPECS, "ratio-m/histogram/quadratic"):
        query = matcher(model, scenes[:1], feature=feature)
        assert query.is_cheap != feature.endswith("quadratic") and not query.finds_things


def test_colored_light_is_withstood_on_request(model, scenes, snapshot):
    def found(needs):
        lit = {number: (scenes[number] * [1, 0.8, 0.55]).astype(np.uint8) for number in range(40, 60)}
        return sum(search(snapshot, matcher(model, [lit[n]], needs=needs), 1).hits[0].image_id == str(n) for n in lit)

    assert found(Needs(None, invariant_to="light_color")) >= 18
    assert found(Needs()) < 15


def test_a_gray_example_is_not_compared_by_hue(model, scenes):
    needs = Needs(None, "narrow", "highlights")
    assert matcher(model, [scenes[0]], needs=needs).feature.startswith("hue/")
    assert matcher(model, [scenes[0][..., [1, 1, 1]]], needs=needs).feature in VIEWS


def test_a_feature_that_is_not_stored_is_named(model, scenes):
    assert matcher(model, scenes[:1]).note == ""
    assert "coloseek features add" in matcher(model, scenes[:1], needs=Needs(None, "narrow", occlusion=True)).note
    with pytest.raises(PreconditionError, match="features add lab/grid/cosine"):
        matcher(model, scenes[:1], feature="Lab/grid/cosine")


@pytest.mark.parametrize("weights", [[], [0], [-1], [1, float("nan")], [float("inf")]])
def test_bad_weights_are_refused(model, scenes, weights):
    with pytest.raises(InvalidInputError, match="weight"):
        matcher(model, scenes[: len(weights)], weights)


@pytest.mark.parametrize(("different", "copies"), [(1, 1), (2, 1), (4, 1), (1, 200)])
def test_a_poor_sample_still_tells_a_copy_from_another_photo(different, copies):
    photos = [data.astronaut(), data.coffee(), data.chelsea(), data.rocket()]
    features = FeatureModel.fit([summarize(reduced(photo)) for photo in photos[:different]] * copies)
    table = table_of(features, [describe(features, Picture(photo)) for photo in photos])
    for number, photo in enumerate(photos[:different]):
        scores = SimilarMatcher(features, [describe(features, Picture(photo[6:, 6:]))], [1]).scores(table, np.arange(4))
        assert np.flatnonzero(scores >= 0.5).tolist() == [number]


@pytest.fixture(scope="module")
def large(scenes):
    """Mixtures of the scenes' correlograms, a tenth of them copies of the first, in a table that has a graph."""
    spec, rng = "hsv/correlogram/intersection", np.random.default_rng(0)
    summaries = [summarize(reduced(pixels), [spec]) for pixels in scenes[:40]]
    features = FeatureModel.fit(summaries, [spec])
    mixtures = rng.dirichlet(np.full(40, 0.1), 4000) @ [summary["hsv/correlogram"] for summary in summaries]
    mixtures[::10] = mixtures[0]
    first = features.encode(summaries[0])
    rows = [first | {"hsv/correlogram": features.columns["hsv/correlogram"].encode(row)} for row in mixtures]
    return features, spec, table_of(features, rows)


@pytest.mark.parametrize("share", [1, 0.7, 0.01])
def test_a_graph_shortlists_the_best_allowed_rows(large, share):
    features, spec, table = large
    allowed, kept = np.random.default_rng(1).uniform(size=4000) < share, []
    for number in range(21):
        query = SimilarMatcher(features, [table.row(number)], [1], feature=spec)
        scores, listed = query.scores(table, np.arange(4000)) * allowed, query.shortlist(table, allowed, 10)
        assert not (listed & ~allowed).any()
        assert listed.sum() < 1000
        kept.append(listed[scores >= np.sort(scores)[-10]].mean())
    assert np.mean(kept) > 0.95


def test_look_alikes_in_the_sample_hardly_move_what_is_sure(scenes):
    rng = np.random.default_rng(0)
    pages = [np.repeat(255 * (rng.random((120, 90, 1)) > 0.1).astype(np.uint8), 3, axis=2) for _ in range(20)]
    summaries = [summarize(reduced(pixels)) for pixels in scenes[:80] + pages]
    alone, mixed = FeatureModel.fit(summaries[:80]), FeatureModel.fit(summaries)
    assert mixed.views["appearance"].sure == pytest.approx(alone.views["appearance"].sure, rel=0.15)
