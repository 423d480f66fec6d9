import os
import subprocess
import sys

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features

from coloseek_engine.arrays import frozen, pack, unpack
from coloseek_engine.channel import SecondView
from coloseek_engine.channels.shape.channel import SHAPE
from coloseek_engine.channels.windows.codebook import unit
from coloseek_engine.channels.windows.lists import Lists
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.synthetic import second_view
from coloseek_engine.kernels.codes import UNIT, best_matches, cosine_of, number_of, pack_probes
from coloseek_engine.kernels.nibbles import padded, widen
from coloseek_engine.learning.clustering import nearest, quantize
from coloseek_engine.learning.pca import fit_local_pca
from coloseek_engine.model import Model, train_model
from coloseek_engine.recipe import describe


@pytest.mark.parametrize("seed", range(5))
def test_no_reference_vector_is_left_starved(seed):
    rng = np.random.default_rng(seed)
    vectors = np.vstack([rng.normal(0, 1, (2000, 8)), rng.normal(0, 300, (12, 8))]).astype(np.float32)
    references = quantize(vectors, 16, rng)
    assert len(references) >= 6
    assert np.bincount(nearest(vectors, references), minlength=len(references)).min() > 12


def test_equal_vectors_make_one_cell():
    assert len(quantize(np.ones((100, 4), np.float32), 16, np.random.default_rng(0))) == 1


def test_local_pca_finds_each_clusters_own_axis():
    rng = np.random.default_rng(0)
    vectors = rng.normal(0, 0.1, (2, 500, 5)).astype(np.float32)
    vectors[0, :, 1] *= 20
    vectors[1, :, 2] *= 30
    vectors[1, :, 0] += 100
    local = fit_local_pca(vectors.reshape(-1, 5), 2, 2, rng)
    order = local.means[:, 0].argsort()
    np.testing.assert_allclose(abs(local.components[order, 0]), np.eye(5)[[1, 2]], atol=0.02)
    np.testing.assert_allclose(local.eigenvalues[order, 0], [4, 9], rtol=0.2)


def random_codes(count, probes):
    rng = np.random.default_rng(count)
    cells = rng.integers(0, 3, count, dtype=np.uint8)
    codes = widen(rng.integers(-(2**31), 2**31, (count, 4), dtype=np.int32))
    weights = rng.integers(-12, 13, (probes, 3, 32))
    weights[:, :, 0] = rng.choice([-127, 127], (probes, 3))
    products = np.einsum("pca,ca->pc", weights[:, cells], codes.astype(int))
    return cells, codes, pack_probes(weights.reshape(probes, -1).astype(np.float32)), products


@pytest.mark.parametrize("count", [0, 1, 2, 50, 700])
def test_best_matches_equal_plain_dot_products(count):
    cells, codes, blocks, products = random_codes(count, 45)
    matches = best_matches(cells, codes, blocks)
    for probe in range(45):
        for rank, expected in enumerate(np.sort(products[probe])[::-1][:3]):
            assert round(cosine_of(matches[rank, probe]) * UNIT) == expected
            assert products[probe, number_of(matches[rank, probe])] == expected
        assert all(cosine_of(match) < -1 for match in matches[count:, probe])


@pytest.mark.parametrize("seed", range(3))
def test_a_window_is_assigned_to_the_nearest_list_of_its_cell(seed):
    rng, starts, centers = np.random.default_rng(seed), np.array([0, 1, 38, 70]), padded(70)
    centers[:70] = rng.integers(-(2**31), 2**31, (70, 4))
    weights, cells = rng.integers(-12, 13, (45, 32)), rng.integers(0, 3, 45, dtype=np.uint8)
    lists = Lists(frozen(starts), frozen(centers))
    chosen, cosines = lists.assign(pack_probes(weights.astype(np.float32)), cells)
    dots = np.einsum("pa,ca->pc", weights, widen(centers[:70]).astype(int))
    dots[lists.cells != cells[:, None]] = -(10**6)
    np.testing.assert_array_equal(dots[np.arange(45), chosen], dots.max(axis=1))
    np.testing.assert_allclose(cosines * UNIT, dots.max(axis=1), atol=0.01)


def test_rounding_keeps_a_windows_cosine_with_itself(model, scenes):
    codebook = model[SHAPE]
    vectors = codebook.embed(describe(Picture(scenes[99]))["shape/descriptors"])
    cells, codes = codebook.encode(vectors)
    exact = unit(np.einsum("wcd,wd->wc", codebook.bases[cells], vectors))
    assert np.median(abs((exact * codes * codebook.steps[cells]).sum(axis=1) - 1)) < 0.012


@pytest.mark.parametrize("features", ["", "+avx2", "+avx2,+avxvnni"])
def test_a_processor_with_other_byte_instructions_gives_the_same_matches(tmp_path, features):
    # A feature that this processor lacks is left out, and the case then repeats an earlier one.
    usable = ",".join(it for it in features.split(",") if get_host_cpu_features().get(it[1:]))
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": usable, "NUMBA_CACHE_DIR": str(tmp_path)}
    check = "from tests.numeric.test_model import *; test_best_matches_equal_plain_dot_products(700)"
    check += "; test_a_window_is_assigned_to_the_nearest_list_of_its_cell(0)"
    subprocess.run([sys.executable, "-c", check], env=os.environ | settings, check=True)


def test_routes_are_nearly_all_the_nearest_lists(model, scenes):
    codebook = model[SHAPE]
    lists, vectors = codebook.lists, codebook.embed(describe(Picture(scenes[99]))["shape/descriptors"])[:100]
    local = codebook.decode(lists.cells, lists.centers[: len(lists)])
    true = np.argsort(-vectors @ np.einsum("lc,lcd->dl", local, codebook.bases[lists.cells]), axis=1)[:, :4]
    found = lists.route(codebook.probes(vectors), 4)
    assert np.mean([np.isin(true[probe], found[probe]).mean() for probe in range(100)]) > 0.9
    for route in lists.route(codebook.probes(vectors[:1]), len(lists) + 2)[:1]:
        assert sorted(route) == [-1, -1, *range(len(lists))]


def test_training_repeats_itself_and_survives_a_file(scenes):
    first, second = (
        train_model(map(Picture, scenes[:2])),
        Model(unpack(pack(train_model(map(Picture, scenes[:2])).arrays))),
    )
    descriptors = describe(Picture(scenes[5]))["shape/descriptors"]
    for ours, theirs in zip(*(it[SHAPE].encode(it[SHAPE].embed(descriptors)) for it in (first, second)), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_codes_keep_most_of_an_unseen_window(model, scenes):
    codebook, descriptors = model[SHAPE], describe(Picture(scenes[99]))["shape/descriptors"]
    cells, codes = codebook.encode(codebook.embed(descriptors))
    restored = np.einsum("wc,wcd->wd", codes * codebook.steps[cells], codebook.bases[cells])
    assert (restored * codebook.embed(descriptors)).sum(axis=1).mean() > 0.9


def test_a_model_differs_only_from_one_of_other_kinds_of_picture(scenes):
    model = train_model(map(Picture, scenes[:80]))
    assert not train_model(map(Picture, scenes[20:100])).differs_from(model)
    assert train_model(Picture(pixels // 4 + np.uint8(190)) for pixels in scenes[:30]).differs_from(model)


def test_a_large_picture_is_studied_by_a_second_view_of_its_middle(scenes):
    large = np.vstack([np.hstack(scenes[row : row + 4]) for row in (0, 4, 8)])
    pixels, matrix = second_view(large, 0.1, np.random.default_rng(0))
    picture, view = Picture(large), SecondView(Picture(pixels), matrix, 0.1)
    described = SHAPE.describe(picture, "")
    changes, descriptors = SHAPE.study(described, picture, view)["changes"], described["descriptors"].astype(float)
    assert pixels.shape == (640, 640, 3) and len(changes) > 30
    assert np.median(np.linalg.norm(changes, axis=1)) < np.linalg.norm(descriptors.std(axis=0))
