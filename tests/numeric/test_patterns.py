from dataclasses import asdict

import cv2
import numpy as np
import pytest
from skimage import data

from coloseek.types.pattern_training import PatternTraining
from coloseek_engine.arrays import group, nest, pack, unpack
from coloseek_engine.channels.pattern import lists, matcher
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.codebook import PatternCodebook, as_pictures, as_vectors, compress, expand
from coloseek_engine.channels.pattern.matcher import PatternMatcher, prototypes, query_window, rejected
from coloseek_engine.channels.pattern.table import PatternTable, build_pattern_table, encode_patterns
from coloseek_engine.channels.pattern.training import choose_thresholds, sanger_axes, train_patterns
from coloseek_engine.channels.pattern.windows import HARRIS, SYMMETRY, best_points, cut_patterns, pattern_maps
from coloseek_engine.learning.pca import wide_axes
from coloseek_engine.model import Model
from coloseek_engine.search.ranking import search
from coloseek_engine.segment import merge_segments
from tests.numeric.snapshots import snapshot_of, with_pictures

LIGHT, DARK = (np.full((32, 32, 3), color, np.uint8) for color in ((250, 240, 230), (10, 10, 40)))


@pytest.fixture(scope="module")
def sample(scenes):
    return [cut_patterns(pixels) for pixels in scenes[:50]]


@pytest.fixture(scope="module")
def photo_windows():
    rng, photo = np.random.default_rng(0), data.astronaut()
    windows = np.array([photo[y : y + 32, x : x + 32] for y, x in rng.integers(0, 480, (600, 2))])
    vectors = as_vectors(windows, PatternTraining())
    return vectors - vectors.mean(axis=0)


def find(snapshot, windows, top=5, one_cell=False, **options):
    codebook = snapshot.model[PATTERN]
    sought = prototypes(codebook, windows, [1] * len(windows), **options)
    return search(snapshot, PatternMatcher(codebook, sought, one_cell=one_cell), top).hits


def test_windows_are_the_raw_pixels_of_their_places():
    photo = data.coffee()
    patterns = cut_patterns(photo)
    assert patterns.places[0].tolist() == [120, 20, 360]
    assert set(patterns.places[1:, 2].tolist()) == {32, 64, 128}
    for (left, top, side), window in zip(patterns.places.tolist(), patterns.pixels, strict=True):
        square = photo[top : top + side, left : left + side]
        assert square.shape == (side, side, 3)
        assert np.abs(cv2.resize(square, (32, 32), interpolation=cv2.INTER_AREA) - window.astype(int)).mean() < 1.5


@pytest.mark.parametrize("size", [(1, 1), (2, 700), (33, 33), (128, 128), (131, 2000)])
def test_any_picture_has_a_global_window(size):
    patterns = cut_patterns(np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8))
    assert patterns.accepted(np.full(2, 1e30))[0] == 0
    assert patterns.pixels.shape[1:] == (32, 32, 3)


@pytest.mark.parametrize("radius", [12, 25, 50])
def test_each_radius_sees_a_disc_of_its_size_and_no_larger(radius):
    def disc(size):
        picture = cv2.circle(np.zeros((400, 480, 3), np.uint8), (250, 190), round(size), (200, 200, 200), -1)
        return pattern_maps(picture)[f"symmetry {radius}"].points()

    x, y, height, _ = max(disc(0.8 * radius).tolist(), key=lambda point: point[2])
    assert (x, y) == pytest.approx((250.5, 190.5), abs=3)
    assert all(point[2] < height / 10 for point in disc(1.7 * radius) if np.hypot(point[0] - x, point[1] - y) < 4)


def test_harris_points_are_those_of_the_papers_formula():
    photo = data.astronaut()
    gray = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float64)
    dx, dy = cv2.Sobel(gray, -1, 1, 0, ksize=5), cv2.Sobel(gray, -1, 0, 1, ksize=5)
    xx, xy, yy = (cv2.GaussianBlur(product, (0, 0), 2) for product in (dx * dx, dx * dy, dy * dy))
    measure = (xx * yy - xy**2 - 0.06 * (xx + yy) ** 2)[16:-16, 16:-16]
    peaks = np.where(measure == cv2.dilate(measure, np.ones((3, 3))), measure, 0)
    rows, columns = np.unravel_index(np.argsort(-peaks, axis=None)[:20], peaks.shape)
    ours = best_points(pattern_maps(photo), HARRIS)
    gaps = np.hypot(columns[:, None] + 16.5 - ours[:, 0], rows[:, None] + 16.5 - ours[:, 1]).min(axis=1)
    assert (gaps < 3).mean() >= 0.85


@pytest.mark.parametrize("detector", [SYMMETRY, HARRIS])
def test_three_in_five_images_get_ten_points_and_all_get_3_to_30(sample, detector):
    def counts(thresholds):
        local = [(image, image.accepted(thresholds)[1:]) for image in sample]
        return np.array(
            [
                ((image.detectors[kept] == detector) & ((image.places[kept, 2] == 32) | (detector == SYMMETRY))).sum()
                for image, kept in local
            ]
        )

    assert (counts(choose_thresholds(sample)) >= 10).mean() == pytest.approx(0.6, abs=0.07)
    assert np.median(counts(np.full(2, 1e30))) == counts(np.full(2, 1e30)).max() == 3
    assert counts(np.zeros(2)).max() == 30


@pytest.mark.parametrize("step", [1, 12])  # more dimensions than windows, and fewer
def test_exact_pca_equals_a_full_decomposition(photo_windows, step):
    vectors = np.ascontiguousarray(photo_windows[:, ::step])
    values, axes = wide_axes(vectors, 40, np.random.default_rng(0))
    _, singular, true_axes = np.linalg.svd(vectors, full_matrices=False)
    np.testing.assert_allclose(values, singular[:40] ** 2 / len(vectors), rtol=2e-3)
    assert np.linalg.svd(axes @ true_axes[:40].T)[1].min() > 0.99


def test_axes_beyond_the_rank_are_zero(photo_windows):
    values, axes = wide_axes(photo_windows[:5] - photo_windows[:5].mean(axis=0), 40, np.random.default_rng(0))
    assert np.count_nonzero(values) == 4
    np.testing.assert_allclose(np.linalg.norm(axes, axis=1), values > 0, atol=1e-3)


def test_sangers_rule_reaches_the_exact_subspace(photo_windows):
    exact_values, exact = wide_axes(photo_windows, 40, np.random.default_rng(0))
    values, learned = sanger_axes(photo_windows, 40, np.random.default_rng(0))
    np.testing.assert_allclose(learned @ learned.T, np.eye(40), atol=1e-4)
    np.testing.assert_allclose(values, exact_values, rtol=0.1)
    shared = ((exact @ learned.T) ** 2).sum(axis=1)  # how much of each exact component lies in the learned subspace
    assert shared[:30].min() > 0.97
    assert shared.mean() > 0.95


def test_components_survive_compression(photo_windows):
    _, axes = wide_axes(photo_windows, 40, np.random.default_rng(0))
    restored = expand(compress(axes), axes.shape[1])
    assert np.linalg.norm(restored - axes, axis=1).max() < 0.11
    assert len(compress(axes)) < axes.nbytes / 12


@pytest.mark.parametrize(
    "training",
    [
        PatternTraining(),
        PatternTraining(space="lab"),
        PatternTraining(space="gray"),
        PatternTraining(gaussian_mask=True),
        PatternTraining(single_cell=True, sanger=True),
    ],
    ids=str,
)
def test_each_training_finds_and_draws_a_window(sample, training):
    trained = train_patterns(sample[:30], sample[34:], training, np.random.default_rng(0))
    codebook = PatternCodebook.from_arrays(unpack(pack(trained.to_arrays())))
    assert codebook.training == training
    assert len(codebook.means) == 1 if training.single_cell else 8 < len(codebook.means) <= 16
    assert codebook.eigenwindows().shape == (len(codebook.means), 40, 32, 32, 3)
    table = PatternTable(**unpack(pack(build_pattern_table([encode_patterns(codebook, it) for it in sample]))))
    window = sample[33].pixels[2]
    (sought,) = prototypes(codebook, [window], [1])
    scores, _ = PatternMatcher(codebook, [sought]).best_windows(table, np.arange(len(sample)))
    assert scores.argmax() == 33
    assert scores[33] > 0.9
    seen = as_pictures(as_vectors(window[None], training), training.space)[0].astype(int)
    assert np.abs(sought.picture(codebook) - seen).mean() < 0.6 * np.abs(seen - seen.mean()).mean()
    assert (np.ptp(seen, axis=2).max() == 0) == (training.space == "gray")
    assert (seen[0, 0].max() == 0) == training.gaussian_mask


def test_the_majority_cell_wins_and_its_windows_are_averaged_by_weight(model):
    codebook, darker = model[PATTERN], LIGHT - 8
    found = prototypes(codebook, [DARK, LIGHT, darker], [9, 3, 1])
    assert [prototype.members for prototype in found] == [(1, 2), (0,)]
    assert rejected(found) == [0]
    _, projections = codebook.project(np.array([LIGHT, darker]))
    np.testing.assert_allclose(found[0].projection, 0.75 * projections[0] + 0.25 * projections[1], atol=0.01)
    assert prototypes(codebook, [DARK, LIGHT], [1, 2])[0].members == (1,)
    assert [it.members for it in prototypes(codebook, [DARK, LIGHT, darker], [1, 0, 0])] == [(0,)]
    assert len(prototypes(codebook, [DARK, LIGHT, darker], [1, 1, 1], each=True)) == 3


def test_the_ranking_is_that_of_unrounded_distances_within_the_cell(model, rows, scenes, sample):
    codebook, window = model[PATTERN], sample[3].pixels[5]
    (cell,), (projection,) = codebook.project(window[None])
    np.testing.assert_allclose(
        projection, codebook.components(cell) @ (window.ravel() - codebook.means[cell].astype(float)), atol=0.05
    )
    distances = []
    for patterns in sample:
        cells, projections = codebook.project(patterns.pixels[patterns.accepted(codebook.thresholds)])
        distances.append(np.linalg.norm(projections[cells == cell] - projection, axis=1).min(initial=np.inf))
    hits = find(snapshot_of(model, rows[:50]), [window], top=50, one_cell=True)
    ranked = np.array([distances[int(hit.image_id)] for hit in hits])
    assert [hit.score > 0 for hit in hits] == np.isfinite(ranked).tolist()
    assert (ranked[1:] >= 0.96 * ranked[:-1]).all()


def test_a_hit_is_boxed_in_a_large_working_copy_too(model, rows):
    photo = cv2.resize(data.coffee(), (1280, 852))
    left, top, side = (2 * cut_patterns(photo).places[1]).tolist()
    snapshot = with_pictures(model, rows[:20], photo)
    best = find(snapshot, [query_window(photo[top : top + side, left : left + side], False)])[0]
    assert (best.image_id, best.score > 0.9) == ("0", True)
    assert (best.box.x, best.box.y, best.box.width, best.box.height) == pytest.approx((left, top, side, side), abs=0.1)
    assert find(snapshot, [query_window(photo, True)])[0].box.height == pytest.approx(0.9 * 852, abs=2)


def test_segments_and_merging_change_no_hit(model, rows, sample):
    whole, split = snapshot_of(model, rows[:30]), snapshot_of(model, rows[:30], range(7), range(7, 30))
    windows = [sample[4].pixels[1], sample[20].pixels[0]]
    hits = find(whole, windows, each=True)
    assert {hit.image_id for hit in hits[:2]} == {"4", "20"}
    assert find(split, windows, each=True) == hits
    merged = merge_segments(model, [(segment, np.ones(segment.rows, bool)) for segment in split.segments])
    for name, column in asdict(whole.segments[0][PATTERN]).items():
        np.testing.assert_array_equal(merged[f"pattern/{name}"], column)


def test_a_window_is_found_across_the_border_of_its_cell(model, rows, sample):
    codebook, snapshot, found = model[PATTERN], snapshot_of(model, rows[:50]), []
    for number, patterns in enumerate(sample):
        windows = patterns.pixels[patterns.accepted(codebook.thresholds)]
        lighter = cv2.add(windows.reshape(-1, 32, 3), (8, 8, 8, 0)).reshape(windows.shape)
        for window in lighter[codebook.project(windows)[0] != codebook.project(lighter)[0]][:1]:
            found.append([find(snapshot, [window], 1, it)[0].image_id == str(number) for it in (False, True)])
    across, within = np.mean(found, axis=0)
    assert len(found) > 20 and across > 0.9 and within < 0.6


@pytest.mark.parametrize("least_linked", [1, 10**6], ids=["graph", "scan"])
def test_lists_propose_the_best_allowed_rows(model, rows, sample, monkeypatch, least_linked):
    monkeypatch.setattr(lists, "_LEAST_LINKED", least_linked)
    own = [group("pattern", row) for row in rows]
    grown = Model(model.arrays | nest("pattern", PATTERN.grow(model[PATTERN], own, np.random.default_rng(0))))
    codebook = grown[PATTERN]
    filed = [nest("pattern", encode_patterns(codebook, patterns)) for patterns in sample]
    snapshot = snapshot_of(grown, [a | b for a, b in zip(rows, filed, strict=False)], range(20), range(20, 50))
    monkeypatch.setattr(matcher, "_READ", 150)
    monkeypatch.setattr(matcher, "_READ_EACH", 0)
    allowed, kept = np.arange(50) % 4 > 0, []
    for patterns in sample[:20]:
        query = PatternMatcher(codebook, prototypes(codebook, patterns.pixels[1:2], [1]))
        proposed = query.propose(snapshot, allowed, 5)
        assert len(proposed) == 5 and allowed[proposed].all()
        kept.append(np.isin(np.argsort(-query.scan(snapshot, np.arange(50)) * allowed)[:5], proposed).mean())
    assert np.mean(kept) > 0.9
