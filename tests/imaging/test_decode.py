import io
import random
from datetime import datetime

import numpy as np
import pytest
from PIL import Image
from skimage import data

from coloseek.errors import InvalidInputError, LimitExceededError, UnreadableImageError
from coloseek.types.boxes import Box
from coloseek_engine.imaging.decode import decode_example, is_original, make_working_copy, read_working_copy
from coloseek_engine.imaging.files import capture_time, count_pages
from tests.imaging import formats
from tests.imaging.formats import save

PHOTO = np.ascontiguousarray(data.coffee()[::2, ::2])  # 300 x 200
TWINS = formats.twins(PHOTO)


def difference(left, right):
    assert left.shape == right.shape
    return np.abs(left.astype(int) - right).mean()


@pytest.mark.parametrize("name", TWINS)
def test_every_format_shows_what_its_plain_twin_shows(name):
    file, shown = TWINS[name]
    copy = make_working_copy(file)
    assert (copy.original_width, copy.original_height) == (300, 200)
    assert difference(copy.pixels, shown) < 4
    assert np.array_equal(copy.pixels, read_working_copy(copy.data).pixels)
    assert difference(decode_example(file, Box(20, 30, 150, 100)), shown[30:130, 20:170]) < 4


@pytest.mark.parametrize("orientation", formats.STORED_AS)
def test_a_box_in_a_large_turned_jpeg_is_cut_before_it_is_reduced(orientation):
    large = Image.fromarray(PHOTO).resize((1501, 1003))
    file = formats.oriented(np.asarray(large), orientation, quality=95)
    expected = large.crop((101, 53, 1001, 653)).resize((150, 100))
    assert difference(decode_example(file, Box(101, 53, 900, 600), long_side=150), np.asarray(expected)) < 2
    copy = make_working_copy(file, detail=1)
    assert (copy.original_width, copy.original_height) == (1501, 1003)
    assert difference(copy.pixels, np.asarray(large.resize((640, 428)))) < 3


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"keep_rgb": True}, {"restart_marker_blocks": 3}])
def test_a_small_plain_jpeg_keeps_its_pixels_and_loses_its_metadata(options):
    exif = Image.Exif()
    exif[0x013B] = "secret artist"
    file = save(
        PHOTO, "JPEG", exif=exif, comment=b"secret \xff\xd9 note", icc_profile=formats.srgb_profile(), **options
    )
    copy = make_working_copy(file + b"secret video")
    assert np.array_equal(copy.pixels, np.asarray(Image.open(io.BytesIO(file))))
    assert b"secret" not in copy.data


def test_a_reduced_copy_has_no_metadata_either():
    file = save(np.tile(PHOTO, (3, 3, 1)), "JPEG", comment=b"secret", xmp=b"<secret/>")
    assert b"secret" not in make_working_copy(file, detail=1).data


@pytest.mark.parametrize(("size", "working"), [((1, 1), (1, 1)), ((500, 1), (500, 1)), ((1, 5000), (1, 5000))])
@pytest.mark.parametrize("file_format", ["PNG", "JPEG"])
def test_extreme_proportions_keep_at_least_one_pixel(size, working, file_format):
    copy = make_working_copy(save(Image.new("RGB", size, "red"), file_format))
    assert copy.pixels.shape == (*working[::-1], 3)


def test_a_png_color_key_is_laid_on_white():
    deep = np.full((8, 8), 1000, np.uint16)
    assert decode_example(save(deep, transparency=1000)).min() == 255
    assert decode_example(save(np.zeros((8, 8, 3), np.uint8), transparency=(0, 0, 0))).min() == 255


def test_a_damaged_profile_or_exif_block_does_not_hide_the_picture():
    for options in ({"icc_profile": b"nonsense" * 30}, {"exif": b"Exif\0\0nonsense"}, {"exif": b"MM\0*\0"}):
        assert np.array_equal(decode_example(save(PHOTO, **options)), PHOTO)


@pytest.mark.parametrize(("file_format", "loss"), [("TIFF", 0), ("PDF", 3)])
def test_each_page_can_be_read(file_format, loss):
    file = formats.multi_page(PHOTO, PHOTO[:50, :70], file_format=file_format)
    assert count_pages(file) == 2
    assert difference(decode_example(file, page=1), PHOTO[:50, :70]) <= loss
    with pytest.raises(InvalidInputError, match="no page 3"):
        decode_example(file, page=2)


@pytest.mark.parametrize("name", TWINS)
def test_a_truncated_file_is_called_so(name):
    file = TWINS[name][0]
    with pytest.raises(UnreadableImageError, match="truncated or damaged"):
        make_working_copy(file[: len(file) // 4])


def test_an_unfinished_download_is_truncated_but_padding_after_the_picture_is_harmless():
    file = save(PHOTO, "JPEG")
    with pytest.raises(UnreadableImageError, match="truncated"):
        make_working_copy(file[:4000].ljust(len(file), b"\0"))
    assert make_working_copy(file + bytes(4000)).data == make_working_copy(file).data


@pytest.mark.parametrize(("file", "cause"), [(b"", "empty"), (b"<html>404</html>", "not an image")])
def test_other_unreadable_files_name_their_cause(file, cause):
    with pytest.raises(UnreadableImageError, match=cause):
        make_working_copy(file)


def test_randomly_damaged_files_decode_or_raise_our_error():
    chance = random.Random(1)
    outcomes = set()
    for file, _ in formats.twins(PHOTO[:48, :64]).values():
        for _ in range(8):
            damaged = bytearray(file)
            damaged[chance.randrange(min(len(file), 400))] ^= 1 << chance.randrange(8)
            try:
                outcomes.add(make_working_copy(bytes(damaged)).pixels.shape[2])
            except InvalidInputError:
                outcomes.add("refused")
    assert outcomes == {3, "refused"}


@pytest.mark.parametrize("size", [(15_000, 15_000), (60_000, 60_000), (200_000, 1)])
def test_an_image_past_the_limits_is_refused_from_its_header(size):
    with pytest.raises(LimitExceededError, match="limit of"):
        make_working_copy(formats.bmp_claiming(*size))


@pytest.mark.parametrize(
    "box", [Box(400, 0, 10, 10), Box(100, 100, 250, 150), Box(-5, 0, 20, 20), Box(5, 5, 0, 9), Box(np.nan, 0, 9, 9)]
)
def test_a_box_outside_the_image_is_refused(box):
    with pytest.raises(InvalidInputError, match="the box"):
        decode_example(save(PHOTO), box)


def test_a_box_rounded_just_past_the_edge_is_accepted():
    assert np.array_equal(decode_example(save(PHOTO), Box(-0.5, 100, 301, 100.6)), PHOTO[100:])


@pytest.mark.parametrize(
    ("text", "moment"), [("2021:03:04 05:06:07", datetime(2021, 3, 4, 5, 6, 7)), ("0000:00:00 00:00:00", None)]
)
def test_capture_time(text, moment):
    assert capture_time(formats.dated(PHOTO, text)) == moment


def test_overlap_is_intersection_over_union():
    assert Box(0, 0, 4, 4).overlap(Box(2, 2, 4, 4)) == 4 / 28
    assert Box(0, 0, 4, 4).overlap(Box(9, 0, 4, 4)) == 0
    assert Box(-2, 1, 20, 2).clipped(10, 10) == Box(0, 1, 10, 2)


def test_a_working_copy_tells_whether_it_is_the_file_itself():
    kept, encoded = (make_working_copy(save(PHOTO, kind)).data for kind in ("JPEG", "PNG"))
    assert is_original(kept) and not is_original(encoded)
