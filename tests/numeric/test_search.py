from dataclasses import replace

import cv2
import numpy as np
import pytest
from skimage import data

from benchmarks.in_process import find
from coloseek.types.boxes import Box
from coloseek_engine.deadline import Deadline
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.model import train_model
from coloseek_engine.search.like import Example, LikeMatcher
from coloseek_engine.search.ranking import score_rows, search
from tests.numeric.snapshots import snapshot_of, with_pictures

FACE = Box(140, 40, 170, 170)


def cut(pixels, box):
    return pixels[int(box.y) : int(box.bottom), int(box.x) : int(box.right)]


@pytest.fixture(scope="module")
def photos(model, rows):
    return with_pictures(model, rows, data.astronaut(), data.coffee(), data.chelsea(), data.rocket())


def test_a_score_reads_only_the_query_the_model_and_the_image(model, rows, scenes):
    example, numbers = [scenes[3][40:200, 60:220]], np.random.default_rng(0).permutation(len(rows))
    reference = {hit.image_id: hit for hit in find(snapshot_of(model, rows), example, len(rows))}
    layouts = [[range(120)], [[3]], [numbers[:50], numbers[50:55], numbers[55:]], [range(2, 40), range(90, 95)]]
    for groups in layouts:
        snapshot = snapshot_of(model, rows, *groups)
        for top in (1, 7, 60):
            hits = find(snapshot, example, top)
            assert hits[0].image_id == "3"
            assert hits == [reference[hit.image_id] for hit in hits]
        scored = score_rows(snapshot, LikeMatcher(model, [Example(example[0])]), np.array([0]))
        assert scored == [reference[snapshot.ids[0]]]


@pytest.mark.parametrize("degrees, zoom", [(0, 1), (37, 1), (90, 0.5), (180, 2), (250, 0.7), (0, 0.25), (0, 3.5)])
def test_a_region_is_found_at_any_angle_and_size(photos, degrees, zoom):
    matrix = cv2.getRotationMatrix2D((225, 125), degrees, 1)
    example = cut(cv2.warpAffine(data.astronaut(), matrix, (512, 512)), FACE)
    best, second = find(photos, [cv2.resize(example, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)], 2)
    side = 170 * (abs(np.cos(np.radians(degrees))) + abs(np.sin(np.radians(degrees))))
    assert (best.image_id, best.score >= 0.5, second.score >= 0.5) == ("0", True, False)
    assert best.box.overlap(Box(225 - side / 2, 125 - side / 2, side, side)) > 0.85


def test_a_negative_is_found(photos):
    (hit,) = find(photos, [255 - cut(data.astronaut(), FACE)], 1)
    assert hit.image_id == "0" and hit.box.overlap(FACE) > 0.7


@pytest.mark.parametrize(("color", "least"), [((30, 90, 200), 0.5), ((240, 200, 20), 0.5), ((200, 40, 120), 0.4)])
def test_a_plain_color_is_found(model, rows, scenes, color, least):
    """The last is far from all that the model has seen, which makes it less sure."""
    wall = scenes[0].copy()
    wall[60:200, 100:280] = color
    flat = [np.full((200, 200, 3), it, np.uint8) for it in (color, (60, 160, 90), np.add(color, (0, 50, 0)))]
    hits = find(with_pictures(model, rows, wall, *flat), [flat[0][:50, :70]], 5)
    assert {hit.image_id for hit in hits if hit.score >= least} == {"0", "1"}


def test_boxes_are_in_pixels_of_the_original(photos):
    (hit,) = find(replace(photos, sizes=photos.sizes * [3, 2]), [cut(data.astronaut(), FACE)], 1)
    assert hit.box.overlap(FACE.scaled(3, 2)) > 0.9


def test_any_of_several_examples_is_enough_and_weights_order_them(photos):
    face, cup = cut(data.astronaut(), FACE), data.coffee()[50:250, 200:400]
    for weights, expected in (((1, 1e-3), ["0", "1"]), ((1e-3, 1), ["1", "0"])):
        matcher = LikeMatcher(photos.model, [Example(face, weights[0]), Example(cup, weights[1])])
        assert [hit.image_id for hit in search(photos, matcher, 2).hits] == expected


def test_deleted_and_filtered_rows_never_come_back(photos):
    live, allowed = np.ones((2, len(photos.ids)), bool)
    live[0], allowed[3:] = False, False
    hits = find(replace(photos, live=live), [cut(data.astronaut(), FACE)], 10, allowed)
    assert sorted(hit.image_id for hit in hits) == ["1", "2"]
    assert find(replace(photos, live=live & False), [data.coffee()], 10) == []


def test_ties_go_by_id(model, rows, scenes):
    hits = find(snapshot_of(model, [rows[0]] * 100), [scenes[0]], 100)
    assert [hit.image_id for hit in hits] == sorted(map(str, range(100)))


def test_a_passed_deadline_gives_an_early_answer_that_says_so(photos):
    ranking = search(photos, LikeMatcher(photos.model, [Example(data.coffee())]), 100, deadline=Deadline(0))
    assert not ranking.complete and ranking.hits[0].image_id == "1"


def test_one_image_is_enough():
    model = train_model([Picture(data.astronaut())])
    snapshot = with_pictures(model, [], data.astronaut())
    (present,), (absent,) = find(snapshot, [cut(data.astronaut(), FACE)], 5), find(snapshot, [data.coffee()], 5)
    assert present.score >= 0.5 > absent.score


SHAPES = [(1, 1), (1, 500), (500, 1), (2, 3), (7, 640), (640, 9), (15, 17), (31, 33), (24, 24), (640, 640)]


@pytest.mark.parametrize("flat", [False, True])
def test_every_size_of_image_and_example_gives_valid_hits(flat):
    rng = np.random.default_rng(0)
    pictures = [rng.integers(0, 1 if flat else 256, (*shape, 3), dtype=np.uint8) for shape in SHAPES]
    snapshot = with_pictures(train_model(map(Picture, pictures)), [], *pictures * 8)
    for example in pictures:
        for top in (1, 80):
            hits = find(snapshot, [example], top)
            assert len(hits) == top
            for hit in hits:
                height, width = SHAPES[int(hit.image_id) % len(SHAPES)]
                assert 0 <= hit.score <= 1
                assert 0 <= hit.box.x < hit.box.right <= width + 1e-6
                assert 0 <= hit.box.y < hit.box.bottom <= height + 1e-6


def test_every_occurrence_is_listed_once(model, rows, scenes):
    face, wall = cv2.resize(cut(data.astronaut(), FACE), (110, 110)), np.hstack(scenes[:2]).repeat(2, axis=0)
    corners = [(20, 30), (260, 190), (500, 340)]
    for x, y in corners:
        wall[y : y + 110, x : x + 110] = face
    snapshot, matcher = with_pictures(model, rows[:1], wall), LikeMatcher(model, [Example(face)])
    found = matcher.occurrences(snapshot, 0)
    np.testing.assert_allclose(sorted((found.boxes[:, :2] * [640, 480]).tolist()), corners, atol=6)
    assert found.scores.min() >= 0.5 and list(found.scores) == sorted(found.scores, reverse=True)
    assert len(matcher.occurrences(snapshot, 1).scores) == 0


def test_a_match_can_go_by_shape_or_by_color_alone(model, rows):
    face = cut(data.astronaut(), FACE)[:168, :168]
    tiles = face.reshape(6, 28, 6, 28, 3).swapaxes(1, 2).reshape(36, 28, 28, 3)
    shuffled = np.random.default_rng(0).permutation(tiles).reshape(6, 6, 28, 28, 3).swapaxes(1, 2).reshape(168, 168, 3)
    recolored = cv2.cvtColor(cv2.cvtColor(face, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    snapshot = with_pictures(model, rows, recolored, shuffled)
    by_shape, by_color = (
        search(snapshot, LikeMatcher(model, [Example(face)], by), 1).hits[0] for by in ("shape", "color")
    )
    assert (by_shape.image_id, by_color.image_id) == ("0", "1")
    assert by_shape.score >= 0.5
