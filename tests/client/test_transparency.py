"""Transparent means absent, in stored images and in examples."""

import io
import uuid

import numpy as np
import pytest
from PIL import Image, ImageDraw

from coloseek import Client, has_color, like, mirror, mostly, palette, pattern, similar, sketch, stored, within
from coloseek.errors import InvalidInputError
from coloseek.query.examples import example
from coloseek.query.phrasing import phrase
from coloseek.query.text import parse
from coloseek_engine.imaging.decode import make_working_copy, read_example
from tests.imaging.formats import save
from tests.imaging.gallery import jpeg, photo

FLAG = [(60, 30), (240, 50), (200, 90), (230, 130), (110, 110), (100, 180), (70, 170)]


def flag(color, ground=(0, 0, 0, 0), zoom=1):
    """300 x 200 pixels with soft edges, times `zoom`."""
    image = Image.new("RGBA", (1200, 800), ground)
    ImageDraw.Draw(image).polygon([(4 * x, 4 * y) for x, y in FLAG], color)
    return image.resize((300 * zoom, 200 * zoom))


@pytest.fixture(scope="module")
def shelf(server):
    images = {name: flag(name) for name in ("red", "white")} | {"red on white": flag("red", "white")}
    images |= {"large": flag("red", "blue", zoom=4), "blank": Image.new("RGB", (200, 200), "white")}
    images |= {"clear": Image.new("RGBA", (90, 90)), "teal": Image.new("RGB", (200, 200), "teal")}
    with Client(server, uuid.uuid4().hex) as client:
        assert not client.add(images | {str(n): jpeg(n) for n in range(3)}, wait=True).failures
        yield client


def sure(client, query):
    return {hit.image_id for hit in client.search(query, min_score=0.5)}


@pytest.mark.parametrize(("color", "ground"), [("red", 255), ("black", 255), ("white", 32), ("#ffd000", 32)])
def test_a_working_copy_is_a_jpeg_on_a_contrasting_ground_and_keeps_its_mask(color, ground):
    image = flag(color)
    copy = make_working_copy(save(image))
    seen = Image.open(io.BytesIO(copy.data))
    assert seen.format == "JPEG" and seen.getpixel((5, 5)) == (ground,) * 3
    assert np.array_equal(copy.picture.mask, image.getchannel("A"))
    again = read_example(example(copy.data))
    assert np.array_equal(again.mask, copy.picture.mask) and again.ground == ground


def test_a_large_mask_survives_and_an_opaque_image_has_none():
    noise = np.random.default_rng(0).integers(0, 256, (400, 600, 4), np.uint8)
    assert np.array_equal(make_working_copy(save(noise)).picture.mask, noise[..., 3])
    assert make_working_copy(save(flag("red", "white"))).picture.mask is None


def test_stored_transparency_counts_in_no_color(shelf):
    assert sure(shelf, mostly("red")) == {"red"}
    assert sure(shelf, mostly("white")) == {"white", "blank", "red on white"}
    assert sure(shelf, within(has_color("white"), (0.85, 0, 0.15, 1))) & {"red", "white", "clear"} == set()
    assert shelf.search(palette("red"))[0].image_id == "red"
    assert sure(shelf, sketch(Image.new("RGB", (64, 64), "red"))) == set()
    assert shelf.search(sketch(flag("red")), only=["red", "white", "clear"], min_score=0.5)[0].image_id == "red"
    for image in (stored("red"), flag("red"), stored("large", polygon=np.array(FLAG) * 4)):
        assert shelf.get_palette(image)[0].name == "red" and shelf.get_palette(image)[0].share > 0.97
    assert shelf.get_palette(stored("clear")) == []
    shown = shelf.explain(has_color("white") | has_color("red"), stored("red"))
    assert shown.shares[0] == 0 and shown.shares[1] > 0.97


def test_similar_sees_only_what_an_outline_leaves(shelf):
    outlined = stored("large", box=(0, 0, 1200, 800), polygon=np.array(FLAG) * 4)
    assert shelf.search(similar(outlined))[0].image_id == "red"
    assert shelf.search(similar(stored("large", mask=flag("black")), feature="color"))[0].image_id == "red"
    assert shelf.search(similar(stored("large")))[0].image_id == "large"


def test_a_stored_white_logo_is_found(shelf):
    for query in (like(flag("white")), like(stored("white")), mirror(90, like(flag("white").transpose(0)))):
        assert "white" in sure(shelf, query) and not sure(shelf, query) & {"blank", "clear", "0", "1", "2"}


def test_every_kind_of_outline_gives_the_same_cut_out():
    wanted, box = np.array(flag("black").getchannel("A")), (60, 30, 180, 150)
    masks = wanted, wanted > 127, (wanted > 127).astype(np.uint8), flag("black"), flag("white", "black", zoom=2)
    examples = [example(photo(0), mask=mask, box=box) for mask in (*masks, wanted[30:180, 60:240])]
    for picture in map(read_example, [*examples, example(photo(0), polygon=FLAG)]):
        assert (picture.present != (wanted[30:180, 60:240] > 127)).mean() < 0.015
        assert np.array_equal(picture.pixels[picture.mask == 255], photo(0)[30:180, 60:240][picture.mask == 255])
    assert read_example(example(photo(0), mask=wanted)).size == pytest.approx((180, 150), abs=3)


@pytest.mark.parametrize(
    ("outline", "cause"),
    [
        ({"mask": np.ones((50, 50), bool)}, "the mask: it is 50x50"),
        ({"mask": b"text"}, "the mask: not an image"),
        ({"polygon": [(0, 0), (9, 9)]}, "three corners"),
        ({"polygon": [0, 0, 9, 9, 0, 9]}, "list of"),
        ({"polygon": [(0, 0), (900, 9), (0, 90)]}, "polygon.*outside"),
    ],
)
def test_a_bad_outline_is_named(shelf, outline, cause):
    with pytest.raises(InvalidInputError, match=cause):
        shelf.search(like(jpeg(0), **outline))


def test_outlines_are_written_and_read_as_text():
    query = like(example(b"cup", mask=b"mask"), stored("a", polygon=[(0, 0.5), (9, 0), (9, 9)]))
    assert parse(phrase(query, bytes.decode), str.encode) == query


def test_an_example_with_nothing_in_it_gets_a_note_and_no_hits(shelf):
    paper = np.random.default_rng(0).normal((246, 243, 235), 2, (120, 120, 3)).clip(0, 255)
    absent = [example(Image.new("RGBA", (80, 80))), stored("clear"), example(jpeg(0), mask=np.zeros((200, 300)))]
    blank = [example(paper), stored("blank"), stored("red on white", polygon=[(250, 5), (295, 5), (270, 190)])]
    for query in [*map(like, absent + blank), *map(pattern, absent), similar(absent[0]), similar(absent[2])]:
        result = shelf.search(query, min_score=0.01)
        assert not result.hits and len(result.notes) == 1, query
    mixed = shelf.search(like(paper, jpeg(1)), min_score=0.5)
    assert [hit.image_id for hit in mixed] == ["1"] and "Example 1" in mixed.notes[0]
    assert shelf.search(within(like(paper), "top")).notes


def test_a_plain_color_that_was_asked_for_is_found(shelf):
    for query, found in (like(stored("teal")), "teal"), (like(stored("blank"), by="color"), "blank"):
        result = shelf.search(query, min_score=0.5)
        assert found in [hit.image_id for hit in result] and not result.notes
        assert not {"0", "1", "2", "large"} & {hit.image_id for hit in result}


def test_a_stored_image_that_is_all_transparent_is_similar_to_nothing(shelf):
    result = shelf.search(similar(stored("clear")), min_score=0.01)
    assert not result.hits and "transparent" in result.notes[0]
