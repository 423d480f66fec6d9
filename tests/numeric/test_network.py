"""What the real small network adds to searches. Its life in a collection is in tests/services/test_network.py."""

import cv2
import numpy as np
import pytest
from skimage import data

from coloseek.types.boxes import Box
from coloseek_engine.channels.network.channel import NETWORK, describe_example, patch_signs
from coloseek_engine.channels.network.inference import run_network
from coloseek_engine.channels.network.weights import pin
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.model import train_model
from coloseek_engine.recipe import Recipe, describe
from coloseek_engine.search.like import Example, LikeMatcher
from coloseek_engine.search.like.network_evidence import examine_network, prepare_meaning
from coloseek_engine.search.ranking import score_rows, search
from coloseek_engine.segment import Segment, build_segment, encode_image, merge_segments
from coloseek_engine.snapshot import Snapshot

NAMES = ["chelsea", "coffee", "astronaut", "rocket"]


@pytest.fixture(scope="module")
def settings():
    pytest.importorskip("transformers")
    return pin("dinov2-small")


@pytest.fixture(scope="module")
def snapshot(settings):
    recipe, pictures = Recipe.current(network=settings), [Picture(getattr(data, name)()) for name in NAMES]
    model = train_model(pictures, recipe)
    segment = Segment(build_segment(model, [encode_image(model, describe(it, recipe)) for it in pictures]))
    return Snapshot(model, [segment], NAMES, segment.sizes, np.ones(len(NAMES), bool))


def like(snapshot, settings, pixels):
    return LikeMatcher(snapshot.model, [Example(pixels, seen=describe_example(settings, Picture(pixels)))])


@pytest.mark.parametrize("size", [(1, 1), (3, 4000), (4000, 3), (200, 300)])
def test_any_shape_of_picture_fits_a_row_of_under_11_kb(settings, size):
    row = NETWORK.describe(Picture(cv2.resize(data.coffee(), size)), settings)
    assert row["grid"].min() >= 2 and row["grid"].prod() <= len(row["patches"])
    assert sum(array.nbytes for array in row.values()) < 11_000


def test_bits_keep_the_likeness_of_patches(settings):
    row, (_, patches) = NETWORK.describe(Picture(data.coffee()), settings), run_network(settings, data.coffee(), 208)
    exact, signs = patches.reshape(-1, 384), patch_signs(row["patches"], row["grid"])
    exact = exact / np.linalg.norm(exact, axis=1, keepdims=True)
    assert np.corrcoef((exact @ exact.T).ravel(), (signs @ signs.T).ravel())[0, 1] > 0.93


def test_a_mirrored_cat_scores_more_than_by_windows_and_other_things_stay_far_off(snapshot, settings):
    mirrored = np.ascontiguousarray(data.chelsea()[:, ::-1])
    first, second = search(snapshot, like(snapshot, settings, mirrored), 2).hits
    (plain,) = score_rows(snapshot, LikeMatcher(snapshot.model, [Example(mirrored)]), np.array([0]))
    assert first.image_id == "chelsea" and first.score > plain.score and second.score < 0.3


def test_patches_place_a_thing_without_the_windows(snapshot, settings):
    meaning = prepare_meaning(describe_example(settings, Picture(data.astronaut()[20:220, 130:320])), None)
    _, ((left, top, right, bottom),) = examine_network(meaning, snapshot, np.array([2]), np.array([[0, 0, 1, 1.0]]))
    assert Box(left, top, right - left, bottom - top).scaled(512, 512).overlap(Box(130, 20, 190, 200)) > 0.5


def test_a_score_and_its_first_occurrence_do_not_depend_on_the_other_images(snapshot, settings):
    matcher = like(snapshot, settings, data.coffee()[50:300, 150:450])
    best = search(snapshot, matcher, 4, occurrences=True).hits[0]
    alone = Segment(merge_segments(snapshot.model, [(snapshot.segments[0], np.array(NAMES) == "coffee")]))
    (same,) = search(Snapshot(snapshot.model, [alone], ["coffee"], alone.sizes, np.ones(1, bool)), matcher, 1).hits
    assert (best.image_id, best.score, best.box) == ("coffee", same.score, same.box)
    assert [(it.score, it.box) for it in best.leaves[0].occurrences] == [(best.score, best.box)]
