"""Valid files that a plain use of the decoders gets wrong."""

import io
import random
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pypdfium2
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from coloseek.errors import LimitExceededError, UnreadableImageError
from coloseek.limits import MAX_PAGES, MAX_PIXELS
from coloseek_engine.imaging.decode import decode_drawing, decode_example, make_working_copy
from coloseek_engine.imaging.files import count_pages, open_image
from tests.imaging import formats
from tests.imaging.formats import save, tiff
from tests.imaging.gallery import photo

PHOTO = photo(0)
SMALL = PHOTO[:48, :64].copy()
SMALL[0, :2] = [[0], [255]]  # so that its own range is the full one


def error(file, shown):
    return np.abs(decode_example(file).astype(int) - np.atleast_3d(shown)).mean()


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"])
@pytest.mark.parametrize("order", "<>")
def test_every_type_of_tiff_sample(kind, order):
    low, high = (0, 1) if kind[0] == "f" else (float(np.iinfo(kind).min), np.nextafter(np.iinfo(kind).max + 1.0, 0))
    packings = [{}, {"compression": "zlib", "tile": (32, 48)}, {"compression": "lzw", "rowsperstrip": 7}]
    packings += [{"compression": "lzw", "predictor": True}] * (kind not in ("u8", "i8"))
    for shown in (SMALL, SMALL[..., 1]):
        values = np.minimum(low + shown / 255 * (high - low), high).astype(kind)
        for packing in packings:
            assert error(tiff(values, byteorder=order, **packing), shown) < 1, packing


@pytest.mark.parametrize(
    ("kind", "white", "mark", "tagged"),
    [
        ("f4", 1, -9999, False),
        ("f4", 4000, -9999, False),
        ("f4", 1, np.nan, False),
        ("f4", 1, np.finfo("f4").min, False),
        ("f8", 1, np.inf, False),
        ("i2", 2550, -32768, False),
        ("u4", 2550, 2**32 - 1, False),
        ("f4", 1, -7, True),
    ],
)
@pytest.mark.parametrize("rows", [1, 30])
def test_pixels_without_data_are_absent_and_change_no_others(kind, white, mark, tagged, rows):
    values = (SMALL[..., 1] / 255 * white).astype(kind)
    values[-rows:, : 2 * rows] = mark
    layers = decode_drawing(tiff(values, extratags=[(42113, "s", 0, str(mark))] * tagged))
    assert np.abs(layers[:-rows, :, 0].astype(int) - SMALL[:-rows, :, 1]).max() <= 1
    assert (layers[..., 3] == 0).sum() == 2 * rows**2


def test_one_stray_value_does_not_flatten_a_float_tiff():
    values = PHOTO[..., 1] / np.float32(255)
    values[5, 5] = 1e6
    assert error(tiff(values), PHOTO[..., 1]) < 1


def test_100_megapixels_of_floats_decode_in_little_memory(tmp_path):
    tile = zlib.compress(np.full((2000, 2000), 0.5, "f4").tobytes())
    options = {"shape": (10_000, 10_000), "dtype": "f4", "tile": (2000, 2000), "compression": "zlib"}
    (tmp_path / "large.tif").write_bytes(tiff(iter([tile] * 25), **options))
    code = """if True:
        import sys
        from coloseek_engine.imaging.decode import decode_example
        print(decode_example(open(sys.argv[1], "rb").read()).mean())
        print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
    """
    gray, kilobytes = subprocess.check_output([sys.executable, "-c", code, tmp_path / "large.tif"]).split()
    assert float(gray) == 128 and int(kilobytes) < 350_000


JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_blocks": 2}, {"optimize": True, "subsampling": 0}]


@pytest.mark.parametrize("options", JPEG_KINDS)
def test_a_jpeg_needs_its_pixels_but_no_end_marker(options):
    pixels = PHOTO.copy()
    pixels[150:] = 128  # the gray that a decoder puts in place of what is missing
    file = save(pixels, "JPEG", quality=90, **options)
    video = b"\0\0\0\x18ftypmp42" + random.Random(1).randbytes(300_000)
    for tail in (b"", b"\xff", bytes(5000), video):
        assert np.array_equal(decode_example(file[:-2] + tail), decode_example(file))
        assert make_working_copy(file[:-2] + tail).data.endswith(b"\xff\xd9")


@pytest.mark.parametrize("options", JPEG_KINDS)
def test_a_jpeg_may_lack_its_last_bytes_but_no_real_part(options):
    file = save(PHOTO, "JPEG", quality=90, **options)
    assert error(file[:-10], decode_example(file)) < 0.5
    for share in (0.3, 0.5, 0.7, 0.9, 0.96):
        for tail in (b"", bytes(5000)):
            with pytest.raises(UnreadableImageError, match="truncated"):
                make_working_copy(file[: int(share * len(file))] + tail)


def test_a_png_with_megabytes_of_text_or_profile():
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", "<li/>" * 400_000, zip=True)
    info.add_text("history", "x" * 70_000_000, zip=True)
    assert error(save(SMALL, pnginfo=info), SMALL) == 0
    assert error(save(SMALL[..., ::-1], icc_profile=formats.swapped_profile() + bytes(3_000_000)), SMALL) < 1


@pytest.mark.parametrize("file_format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_an_animation_shows_its_first_frame_or_what_that_fades_in_to(file_format):
    def animation(*frames):
        return formats.multi_page(
            *(it.astype(np.uint8) for it in frames), file_format=file_format, quality=90, speed=10
        )

    first, other = PHOTO[::3, ::3], photo(1)[::3, ::3]
    for ground in (0, 255):
        fade = [first * share + ground * (1 - share) for share in (0, 0, 0.2, 0.5, 0.8, 1)]
        assert error(animation(*fade, other), first) < 6
    pale = first // 3 + 80
    assert error(animation(pale, other), pale) < 6


def light_of(colors):
    return np.where(colors <= 10, colors / 255 / 12.92, ((colors / 255 + 0.055) / 1.055) ** 2.4)


COLORS = np.array([[20, 160, 60], [220, 30, 30], [245, 130, 20], [30, 70, 220], [128, 128, 128], [255, 255, 255]])
LIGHT = light_of(COLORS)
ADOBE = LIGHT @ np.array([[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]]).T
P3 = LIGHT @ np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]).T
BT2020 = LIGHT @ np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]).T


def stripes(signal):
    return np.rint(signal * 255).astype(np.uint8)[None].repeat(32, 0).repeat(32, 1)


def pq(light):
    power = (light * 0.0203) ** 0.1593017578
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(light):
    scene = 0.203 * light / (0.203 * light @ [0.2627, 0.678, 0.0593])[:, None] ** (1 / 6)
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


def tagged(pixels, file_format, primaries, transfer):
    if file_format == "PNG":
        info = PngImagePlugin.PngInfo()
        info.add(b"cICP", bytes([primaries, transfer, 0, 1]))
        return save(pixels, pnginfo=info)
    if file_format == "AVIF":
        file = save(pixels, "AVIF", quality=100, subsampling="4:4:4", speed=10)
        start = file.index(b"colrnclx") + 8
        return file[:start] + struct.pack(">HH", primaries, transfer) + file[start + 4 :]
    tags = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 6}
    pillow_heif.encode("RGB", pixels.shape[1::-1], pixels.tobytes(), buffer := io.BytesIO(), quality=95, **tags)
    return buffer.getvalue()


def assert_shows_the_colors(file, tolerance):
    """The tolerance is a share of white's light."""
    assert np.abs(light_of(make_working_copy(file).pixels[16, 16::32]) - LIGHT).max() <= tolerance


@pytest.mark.parametrize("file_format", ["PNG", "AVIF", "HEIF"])
def test_wide_and_hdr_colors_that_are_named_by_code_points(file_format):
    assert_shows_the_colors(tagged(stripes(1.055 * P3 ** (1 / 2.4) - 0.055), file_format, 12, 13), 0.03)
    assert_shows_the_colors(tagged(stripes(pq(BT2020)), file_format, 9, 16), 0.05)
    assert_shows_the_colors(tagged(stripes(hlg(BT2020)), file_format, 9, 18), 0.05)
    assert_shows_the_colors(tagged(stripes(COLORS / 255), file_format, 1, 1), 0.03)


def test_hdr_highlights_keep_their_hue_and_their_order():
    shown = decode_example(tagged(stripes(pq(BT2020[2] * [[1], [2], [6]])), "PNG", 9, 16))[0, ::32].astype(int)
    assert shown[0, 0] < shown[1, 0] < shown[2, 0] == 255
    assert np.ptp(shown[:, 1] / shown[:, 0]) < 0.03


def test_adobe_rgb_as_cameras_name_it():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    assert_shows_the_colors(save(stripes(ADOBE ** (1 / 2.2)), "JPEG", quality=98, subsampling=0, exif=exif), 0.03)


def blank_pdf(pages, side):
    document = pypdfium2.PdfDocument.new()
    for _ in range(pages):
        document.new_page(side, side).close()
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_a_pdf_stays_inside_the_limits():
    with open_image(blank_pdf(1, 14_400)) as page:
        assert 0.9 * MAX_PIXELS < page.size[0] * page.size[1] <= MAX_PIXELS
    with pytest.raises(LimitExceededError, match="pages"):
        count_pages(blank_pdf(MAX_PAGES + 1, 72))
    file = save(np.zeros((1000, 1000), np.uint8), "PDF")
    with pytest.raises(LimitExceededError, match="pixels"):
        make_working_copy(file.replace(b"/Width 1000\n/Height 1000", b"/Width 50000/Height 9000"))


def test_a_turned_pdf_page_is_read_as_displayed():
    document = pypdfium2.PdfDocument(save(PHOTO, "PDF", resolution=300, quality=95))
    document[0].set_rotation(90)
    document.save(buffer := io.BytesIO())
    assert error(buffer.getvalue(), np.rot90(PHOTO, -1)) < 4
