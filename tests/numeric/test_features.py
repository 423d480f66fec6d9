import numpy as np
import pytest
from scipy.spatial import distance

from coloseek.types.feature_specs import MEASURE_NAMES, MEASURES_OF, Spec
from coloseek_engine.arrays import pack, unpack
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.channels.features.columns import Column
from coloseek_engine.channels.features.matcher import describe
from coloseek_engine.channels.features.measures import MEASURES
from coloseek_engine.channels.features.model import FeatureModel
from coloseek_engine.channels.features.registry import FEATURE_KINDS, Colors, summarize
from coloseek_engine.channels.features.vectors import PARTS
from coloseek_engine.color.reduction import AREA, reduced
from coloseek_engine.color.spaces import SPACES
from coloseek_engine.imaging.picture import Picture

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
NOISE = np.random.default_rng(0).integers(0, 256, (48, 48, 3), np.uint8)


def stripes(*colors):
    return np.tile(np.array(colors, np.uint8).repeat(48 // len(colors), axis=0), (48, 1, 1))


def feature(name, pixels, space="rgb"):
    return FEATURE_KINDS[name].describe(Colors.of(np.ascontiguousarray(pixels), SPACES[space]))


def test_the_registries_hold_what_can_be_named():
    assert list(FEATURE_KINDS) == list(MEASURES_OF)
    assert tuple(MEASURES) == MEASURE_NAMES


@pytest.mark.parametrize("space", SPACES)
def test_any_picture_has_every_feature_at_one_length(space):
    pictures = [NOISE, NOISE[:1, :1], NOISE[:1], NOISE[:, :2], stripes((0, 0, 0)), stripes(WHITE), stripes(RED, BLUE)]
    for name, entry in FEATURE_KINDS.items():
        rows = np.array([feature(name, pixels, space) for pixels in pictures])
        assert np.isfinite(rows).all(), name
        assert not entry.shares or -1e-6 <= rows.min() <= rows.max() <= 1.001, name


def test_a_histogram_holds_the_shares_of_the_colors():
    shares = feature("histogram", stripes(RED, RED, RED, BLUE)).reshape(6, 6, 6)
    assert (shares[5, 0, 0], shares[0, 0, 5], shares.sum()) == pytest.approx((0.75, 0.25, 1), abs=1e-4)


def test_hue_wraps_around():
    below, above, far = (stripes(color) for color in ((255, 0, 40), (255, 40, 0), GREEN))
    for name in ("histogram", "moments", "dominant-colors", "regions"):
        one, other, third = (feature(name, pixels, "hue") for pixels in (below, above, far))
        assert np.linalg.norm(one - other) < np.linalg.norm(one - third) / 4, name


def test_a_cumulative_histogram_knows_near_colors_from_far_ones():
    black, dim, white = (feature("cumulative-histogram", stripes((level,) * 3), "gray") for level in (0, 51, 255))
    assert abs(black - dim).sum() / abs(black - white).sum() == pytest.approx(0.2, abs=0.01)


def test_a_pattern_card_ignores_amounts():
    card = feature("pattern-card", stripes(RED, BLUE))
    assert card.sum() == 2
    assert (card == feature("pattern-card", stripes(*[RED] * 11, BLUE))).all()


def test_moments_are_mean_deviation_and_skew():
    expected = 0.25, (3 / 16) ** 0.5, (3 / 32) ** (1 / 3)
    assert feature("moments", stripes(*[(0, 0, 0)] * 3, WHITE), "gray") == pytest.approx(expected, abs=1e-4)


def test_dominant_colors_are_few_and_keep_their_shares():
    assert (feature("dominant-colors", NOISE) > 0).sum() <= 6 * 8 < (feature("histogram", NOISE) > 0).sum()
    pixels = stripes(RED, RED, GREEN, BLUE)
    assert feature("dominant-colors", pixels) == pytest.approx(feature("histogram", pixels), abs=1e-4)


@pytest.mark.parametrize("name", ["correlogram", "regions"])
def test_grain_tells_equal_histograms_apart_wherever_the_colors_are(name):
    broad, fine = stripes(RED, BLUE), stripes(*[RED, BLUE] * 24)
    assert abs(feature(name, broad) - feature(name, fine)).sum() > 0.5
    assert feature(name, broad) == pytest.approx(feature(name, broad.transpose(1, 0, 2)), abs=1e-4)


@pytest.mark.parametrize("name", ["spatial-chromatic", "grid", "quadtree", "wavelet"])
def test_layouts_tell_where_colors_are(name):
    one, nearly, swapped = (
        feature(name, stripes(*colors)) for colors in ((RED, BLUE), ((250, 0, 0), BLUE), (BLUE, RED))
    )
    assert np.linalg.norm(one - nearly) < np.linalg.norm(one - swapped) / 4


def test_measures_equal_their_equations():
    rng = np.random.default_rng(0)
    shares, centers = rng.dirichlet(np.ones(20), 5), rng.uniform(size=(20, 3))
    roots, apart = np.sqrt(shares), distance.cdist(centers, centers)
    offsets = shares - shares[0]
    expected = {
        "euclidean": distance.cdist(roots[:1], roots)[0],
        "manhattan": distance.cdist(roots[:1], roots, "minkowski", p=1)[0],
        "chebyshev": distance.cdist(roots[:1], roots, "chebyshev")[0],
        "cosine": np.sqrt(2 * abs(distance.cdist(roots[:1], roots, "cosine")[0])),
        "cross-correlation": np.sqrt(2 * abs(distance.cdist(roots[:1], roots, "correlation")[0])),
        "intersection": 1 - np.minimum(shares[0], shares).sum(axis=1),
        "quadratic": np.sqrt((offsets @ (1 - apart / apart.max()) * offsets).sum(axis=1)),
        "average-color": np.linalg.norm(offsets @ centers, axis=1),
    }
    for name, measure in MEASURES.items():
        points = measure.placing(centers)(roots.astype(np.float32))
        assert measure.distance(points[0], points) == pytest.approx(expected[name], abs=2e-3), name


def test_clustered_bins_go_where_the_collections_colors_are():
    darks = [NOISE // 4 + level for level in range(8)]
    sample = np.array([feature("clustered-histogram", pixels) for pixels in darks])
    column = Column.fit(Spec("rgb", "clustered-histogram", "euclidean"), sample)
    assert column.arrays["centers"].max() < 0.35
    assert np.square(column.encode(sample[0]) / 127).sum() == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("name", FEATURE_KINDS)
def test_every_measure_is_normalized_over_the_collection(scenes, name):
    sample = np.array([feature(name, reduced(pixels, 1200), "hsv") for pixels in scenes[:40]])
    column = Column.from_arrays(unpack(pack(Column.fit(Spec("hsv", name, "euclidean"), sample).to_arrays())))
    for measure in MEASURES_OF[name]:
        points = column.placing(measure)(np.array([column.encode(row) for row in sample]))
        scores = column.calibrations[measure].scores(np.array([MEASURES[measure].distance(p, points) for p in points]))
        others = scores[~np.eye(len(scores), dtype=bool)]
        assert (scores.diagonal() == 1).all()
        assert np.median(others) == pytest.approx(0.1, abs=0.02)
        assert (others >= 0.5).mean() < 0.06


@pytest.mark.parametrize("shape", [(1, 1), (1, 640), (640, 2), (7, 9), (480, 640), (1000, 333), (2560, 2560)])
def test_any_shape_is_reduced_and_has_a_vector_of_full_length(model, shape):
    pixels = np.resize(NOISE, (*shape, 3))
    assert reduced(pixels).size <= 1.02 * 3 * AREA
    assert reduced(pixels).mean() == pytest.approx(pixels.mean(), abs=1)
    assert np.linalg.norm(describe(model[FEATURES], Picture(pixels))["vector"].astype(float)) == pytest.approx(
        127, abs=2
    )


def test_only_the_layout_sees_a_mirror(model, scenes):
    plain, mirrored, other = (
        describe(model[FEATURES], Picture(pixels))["vector"].astype(float)
        for pixels in (scenes[50], scenes[50][:, ::-1], scenes[51])
    )
    moved = {
        part: np.linalg.norm((plain - mirrored)[at]) / np.linalg.norm((plain - other)[at]) for part, at in PARTS.items()
    }
    assert max(moved["color"], moved["texture"]) < 0.35 < moved["layout"]


def test_a_stored_model_encodes_as_the_fitted_one(scenes):
    specs = ["Lab / Clustered Histogram / quadratic", "hsv/moments/cosine"]
    summaries = [summarize(reduced(pixels), specs) for pixels in scenes[:3]]
    fitted = FeatureModel.fit(summaries, specs)
    loaded = FeatureModel.from_arrays(unpack(pack(fitted.to_arrays())))
    assert loaded.specs == ("hsv/moments/cosine", "lab/clustered-histogram/quadratic")
    assert pack(loaded.encode(summaries[0])) == pack(fitted.encode(summaries[0]))


def test_the_default_set_is_small(model, scenes):
    assert sum(array.nbytes for array in describe(model[FEATURES], Picture(scenes[0])).values()) < 400
