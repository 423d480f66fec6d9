"""One picture, saved in every way that people have it."""

import io
import struct

import numpy as np
import pillow_heif
import tifffile
from PIL import ExifTags, Image, ImageCms

pillow_heif.register_heif_opener()

# How a camera that writes each EXIF orientation stores an upright scene.
STORED_AS = {
    1: lambda pixels: pixels,
    2: lambda pixels: pixels[:, ::-1],
    3: lambda pixels: pixels[::-1, ::-1],
    4: lambda pixels: pixels[::-1],
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: lambda pixels: np.rot90(pixels, 1),
    7: lambda pixels: pixels[::-1, ::-1].swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}


def save(picture, file_format="PNG", **options):
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(np.ascontiguousarray(picture))
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def oriented(pixels, orientation, file_format="JPEG", **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return save(STORED_AS[orientation](pixels), file_format, exif=exif.tobytes(), **options)


def dated(pixels, text):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = text
    return save(pixels, "JPEG", exif=exif, quality=95)


def multi_page(*pictures, file_format="TIFF", **options):
    first, *others = (Image.fromarray(picture) for picture in pictures)
    usual = {"TIFF": {"compression": "tiff_lzw"}, "PDF": {"resolution": 300, "quality": 95}}.get(file_format, {})
    return save(first, file_format, save_all=True, append_images=others, **usual | options)


def tiff(values, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, values, **options)
    return buffer.getvalue()


def channel_by_channel(pixels):
    return tiff(pixels.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def swapped_profile():
    """A profile whose first channel is blue and whose last is red, so that ignoring it shows."""
    return srgb_profile().replace(b"rXYZ", b"?XYZ", 1).replace(b"bXYZ", b"rXYZ", 1).replace(b"?XYZ", b"bXYZ", 1)


def bmp_claiming(width, height):
    """A few bytes whose header announces a picture of any size."""
    data = bytearray(save(np.zeros((2, 2, 3), np.uint8), "BMP"))
    struct.pack_into("<ii", data, 18, width, height)
    return bytes(data)


def _with_clear_corner(pixels):
    """The top left corner is white in the twin, and clear over black here."""
    layers = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    layers[:40, :40] = 0
    return layers


def twins(photo):
    """name -> (a file, the sRGB pixels that a viewer shows for it)."""
    image = Image.fromarray(photo)
    gray, palette = np.asarray(image.convert("L")), image.quantize(256)
    gray_rgb, palette_rgb = np.dstack([gray] * 3), np.asarray(palette.convert("RGB"))
    on_white = photo.copy()
    on_white[:40, :40] = 255
    blue_first = photo[..., ::-1]
    return {
        "progressive.jpg": (save(photo, "JPEG", quality=95, progressive=True), photo),
        "cmyk.jpg": (save(image.convert("CMYK"), "JPEG", quality=95), photo),
        "gray.jpg": (save(gray, "JPEG", quality=95), gray_rgb),
        "profile.jpg": (save(blue_first, "JPEG", quality=95, icc_profile=swapped_profile()), photo),
        **{f"orientation-{n}.jpg": (oriented(photo, n, quality=95), photo) for n in STORED_AS},
        "palette.png": (save(palette), palette_rgb),
        "16-bit.png": (save(gray.astype(np.uint16) * 257), gray_rgb),
        "alpha.png": (save(_with_clear_corner(photo)), on_white),
        "profile.png": (save(blue_first, icc_profile=swapped_profile()), photo),
        "turned.png": (oriented(photo, 6, "PNG"), photo),
        "lossy.webp": (save(photo, "WEBP", quality=95), photo),
        "alpha.webp": (save(_with_clear_corner(photo), "WEBP", lossless=True, method=0), on_white),
        "turned.webp": (oriented(photo, 8, "WEBP", quality=95), photo),
        "animated.gif": (save(palette, "GIF", save_all=True, append_images=[palette.rotate(180)]), palette_rgb),
        "plain.bmp": (save(photo, "BMP"), photo),
        "lzw.tif": (save(photo, "TIFF", compression="tiff_lzw"), photo),
        "cmyk.tif": (save(image.convert("CMYK"), "TIFF"), photo),
        "16-bit.tif": (save(gray.astype(np.uint16) * 257, "TIFF"), gray_rgb),
        "planar-16-bit.tif": (channel_by_channel(photo.astype(np.uint16) * 257), photo),
        "float.tif": (save(gray.astype(np.float32) / 255, "TIFF"), gray_rgb),
        "turned-float.tif": (tiff(STORED_AS[6](photo) / 255, extratags=[(274, "H", 1, 6)]), photo),
        "page.pdf": (save(photo, "PDF", resolution=300, quality=95), photo),
        "turned.tif": (oriented(photo, 6, "TIFF", compression="tiff_lzw"), photo),
        "turned-raw.tif": (oriented(photo, 7, "TIFF"), photo),
        "plain.avif": (save(photo, "AVIF", quality=95, speed=10), photo),
        "turned.avif": (oriented(photo, 6, "AVIF", quality=95, speed=10), photo),
        "phone.heic": (oriented(photo, 6, "HEIF", quality=80, enc_params={"preset": "ultrafast"}), photo),
    }
