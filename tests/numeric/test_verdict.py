"""What 0.5 must mean: small and large things are found, and what only looks alike is not."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from benchmarks.in_process import find
from coloseek.types.boxes import Box
from coloseek_engine.imaging.decode import working_size
from coloseek_engine.imaging.transparency import lay_on_ground
from coloseek_engine.search.like import Example
from coloseek_engine.search.like.examination import ALL_EVIDENCE
from coloseek_engine.search.like.verdict import STAGES, fitted_verdict
from tests.imaging.gallery import photo
from tests.numeric.snapshots import with_pictures
from tests.numeric.test_search import FACE, cut


def sure(snapshot, example):
    return {int(hit.image_id): hit.box for hit in find(snapshot, [example], 20) if hit.score >= 0.5}


def sized(pixels, width, height):
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def write(image, place, text, size, color):
    ImageDraw.Draw(image).text(place, text, color, ImageFont.load_default(size), "mm", stroke_width=size // 30)
    return image


def test_buttons_of_one_style_are_told_apart_by_their_words(model):
    screens = []
    for number, word in enumerate(["Accept", "Reject", "Upload", "Search", "Rename"]):
        screen, x, y = Image.new("RGB", (1000, 600), "white"), 100 + 90 * number, 80 + 70 * number
        ImageDraw.Draw(screen).rounded_rectangle((x, y, x + 170, y + 54), 14, "#0a7d4f")
        screens.append(np.array(write(screen, (x + 85, y + 27), word, 32, "white")))
    snapshot = with_pictures(model, [], *screens)
    for number, screen in enumerate(screens):
        assert list(sure(snapshot, cut(screen, Box(96 + 90 * number, 76 + 70 * number, 180, 64)))) == [number]


def test_under_one_caption_the_photo_decides_unless_the_caption_is_the_example(model):
    bare = [sized(photo(number), 600, 400) for number in (0, 1, 2, 4)]
    caption = np.array(write(Image.new("RGB", (600, 70), "#123a8c"), (300, 35), "Daily picture contest", 50, "yellow"))
    captioned = [np.vstack([caption, pixels[70:]]) for pixels in bare]
    snapshot = with_pictures(model, [], *captioned, *bare)
    assert [sure(snapshot, pixels).keys() for pixels in captioned] == [{number, 4 + number} for number in range(4)]
    assert sure(snapshot, caption).keys() == set(range(4))


def test_a_thing_that_is_partly_hidden_or_out_of_frame_is_found(model):
    hidden = data.astronaut()
    hidden[150:260, 100:260] = photo(3)[:110, :160]
    snapshot = with_pictures(model, [], hidden, np.ascontiguousarray(data.astronaut()[:, :250]), data.coffee())
    assert sure(snapshot, cut(data.astronaut(), FACE)).keys() == {0, 1}


@pytest.mark.parametrize("color", ["white", "#e01818", "#18a030"])
def test_a_mark_on_a_clear_ground_is_found_on_any_background(model, color):
    mark, other = (write(Image.new("RGBA", (300, 110)), (150, 55), word, 90, color) for word in ("Tubex", "Golam"))
    scenes = [Image.fromarray(sized(photo(number), 600, 400) // 3 * 2) for number in (1, 2, 3, 2)]
    for scene, shown in zip(scenes, (mark, mark, mark, other), strict=True):
        scene.paste(shown, (200, 230), shown)
    picture = lay_on_ground(mark)
    found = sure(with_pictures(model, [], *map(np.array, scenes)), Example(picture.pixels, mask=picture.mask))
    assert found.keys() == {0, 1, 2}
    assert all(box.overlap(Box(220, 250, 260, 75)) > 0.5 for box in found.values())


@pytest.mark.parametrize(("columns", "rows"), [(6, 6), (1, 40)], ids=["three megapixels", "a strip"])
def test_a_small_thing_is_found_in_a_large_picture(model, scenes, columns, rows):
    large = np.vstack([np.hstack(scenes[row * columns : (row + 1) * columns]) for row in range(rows)])
    absent, place = large.copy(), Box(110, 1130, 96, 96)
    cut(large, place)[:] = sized(cut(data.astronaut(), FACE), 96, 96)
    ((number, box),) = sure(with_pictures(model, [], large, absent), cut(data.astronaut(), FACE)).items()
    assert number == 0 and box.overlap(place) > 0.8


@pytest.mark.parametrize("width", [24, 32, 48])
def test_a_tiny_file_is_found_by_its_original_and_by_itself(model, width):
    tiny = [sized(photo(number), width, width * 2 // 3) for number in range(4)]
    snapshot = with_pictures(model, [], *tiny)
    for number in range(4):
        assert list(sure(snapshot, photo(number))) == list(sure(snapshot, tiny[number])) == [number]


@pytest.mark.parametrize(
    ("original", "working"),
    [
        ((640, 480), (640, 480)),
        ((1920, 1080), (1920, 1080)),
        ((4032, 3024), (2016, 1512)),
        ((6000, 4000), (2156, 1438)),
        ((800, 24000), (480, 14400)),
        ((100000, 20), (65000, 13)),
    ],
)
def test_the_working_size_follows_the_picture(original, working):
    assert working_size(*original) == working


@pytest.mark.parametrize("by", ["both", "shape", "color"])
def test_the_fitted_weights_keep_to_the_signs_and_aspects_of_their_evidence(by):
    assert len({kind.name for kind in ALL_EVIDENCE}) == len(ALL_EVIDENCE)
    for stage, kinds in STAGES.items():
        network = getattr(fitted_verdict(by), stage)
        assert network.outputs.min() >= 0
        for kind, weights in zip(kinds, network.inputs, strict=True):
            assert (kind.sign * weights).min() >= 0 and (kind.counts(by) or not weights.any()), kind
