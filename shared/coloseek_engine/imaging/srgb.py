"""From any pixel layout and color profile to the 8-bit sRGB that a viewer shows on a white page."""

import io
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

_SRGB = ImageCms.createProfile("sRGB")
_SAME_COLOR = 2  # of 255: the many sRGB profiles in circulation differ by this much
_PROBE = np.random.default_rng(0).integers(0, 256, (1, 512, 3), np.uint8)


def flatten(image: Image.Image) -> Image.Image:
    """Opaque 8-bit pixels in mode L, RGB or CMYK, still in the file's own color space."""
    if image.mode.startswith(("I", "F")):
        return _eight_bit_gray(image)
    _rescale_png_color_key(image)
    if image.has_transparency_data:
        gray = image.mode in ("1", "L", "LA")
        layer = image if image.mode in ("LA", "RGBA") else image.convert("LA" if gray else "RGBA")
        page = Image.new("L" if gray else "RGB", image.size, "white")
        page.paste(layer, mask=layer)
        return page
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Apply a file's ICC profile to its flattened pixels."""
    transform = profile_transform(profile, image.mode)
    if transform:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def profile_transform(profile: bytes | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The conversion to sRGB, or None if the profile is absent, is sRGB, or is one that viewers ignore too."""
    if not profile:
        return None
    try:
        # Little CMS's one-pixel cache is all that keeps threads from sharing a transform.
        transform = ImageCms.buildTransform(io.BytesIO(profile), _SRGB, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except ImageCms.PyCMSError:
        return None
    probe = Image.fromarray(_PROBE).convert(mode)
    change = np.asarray(transform.apply(probe), np.int16) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > _SAME_COLOR else None


def _eight_bit_gray(image: Image.Image) -> Image.Image:
    """Scale deep gray values, which Pillow's own conversion would clip to white."""
    tags = getattr(image, "tag_v2", {})
    values = np.asarray(image)
    if image.mode.startswith("I;16"):
        bits = tags.get(ExifTags.Base.BitsPerSample, (16,))[0]
        gray = (values >> (bits - 8)).astype(np.uint8)
    else:  # 32-bit and floating-point samples have no agreed white: take 0 to 1, or else the image's own range
        values = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
        black, white = min(float(values.min()), 0.0), max(float(values.max()), 1.0)
        gray = np.rint((values - black) * (255 / (white - black))).astype(np.uint8)
    if tags.get(ExifTags.Base.PhotometricInterpretation) == 0:  # "white is zero"
        gray = 255 - gray
    if "transparency" in image.info:
        gray[values == image.info["transparency"]] = 255
    return Image.fromarray(gray)


def _rescale_png_color_key(image: Image.Image) -> None:
    """Pillow brings a PNG's samples to 8 bits, but leaves its one transparent color at the file's depth."""
    key, tiles = image.info.get("transparency"), getattr(image, "tile", None)
    if image.format != "PNG" or key is None or not tiles:
        return
    layout = tiles[0].args
    if layout in ("L;2", "L;4"):
        image.info["transparency"] = key * 255 // (2 ** int(layout[-1]) - 1)
    elif layout == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in key)
