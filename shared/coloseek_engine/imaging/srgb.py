"""From a file's own color space, given by an ICC profile or named by tags, to 8-bit sRGB."""

import io
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageCms

from coloseek_engine.arrays import Floats


class ColorTags(NamedTuple):
    """The code points of ITU-T H.273, which HEIC and AVIF call nclx and PNG calls cICP."""

    primaries: int
    transfer: int
    full_range: bool = True


ColorSpace = bytes | ColorTags | None  # None is sRGB
ADOBE_RGB = ColorTags(-1, 4)  # H.273 has its gamma, but no number for its primaries

_SRGB = ImageCms.createProfile("sRGB")
_SAME_COLOR = 2  # of 255: the many sRGB profiles in circulation differ by this much
_PROBE = np.random.default_rng(0).integers(0, 256, (1, 512, 3), np.uint8)

# The x and y of red, green and blue. Those of standard video are so near to sRGB's that viewers take them for it.
_SRGB_PRIMARIES = (0.64, 0.33), (0.30, 0.60), (0.15, 0.06)
_P3_PRIMARIES = (0.68, 0.32), (0.265, 0.69), (0.15, 0.06)
_WIDE_PRIMARIES = {
    ADOBE_RGB.primaries: ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06)),
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    11: _P3_PRIMARIES,
    12: _P3_PRIMARIES,
}
_D65 = 0.95046, 1.0, 1.08906
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_PQ, _HLG = 16, 18
_WHITE_NITS = 203  # of a sheet of paper in an HDR picture, by ITU-R BT.2408
_KNEE = 0.75  # light above this is squeezed to make room for highlights


def to_srgb(image: Image.Image, space: ColorSpace) -> Image.Image:
    """From mode L, RGB or CMYK to mode RGB."""
    if isinstance(space, bytes) and (transform := _profile_transform(space, image.mode)):
        return transform.apply(image)
    image = image if image.mode == "RGB" else image.convert("RGB")
    return _apply_tags(image, space) if isinstance(space, ColorTags) and not is_srgb(space, "RGB") else image


def is_srgb(space: ColorSpace, mode: str) -> bool:
    """Whether pixels in this space need no conversion."""
    if isinstance(space, ColorTags):
        is_usual = space.primaries not in _WIDE_PRIMARIES and space.transfer not in (*_GAMMAS, _PQ, _HLG)
        return is_usual and space.full_range
    return not space or _profile_transform(space, mode) is None


@lru_cache(maxsize=8)
def _profile_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if the profile is sRGB, or is one that viewers ignore too."""
    try:
        # Little CMS's one-pixel cache is all that keeps threads from sharing a transform.
        transform = ImageCms.buildTransform(io.BytesIO(profile), _SRGB, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except ImageCms.PyCMSError:
        return None
    probe = Image.fromarray(_PROBE).convert(mode)
    change = np.asarray(transform.apply(probe), np.int16) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > _SAME_COLOR else None


def _apply_tags(image: Image.Image, tags: ColorTags) -> Image.Image:
    levels = np.arange(256) / 255 if tags.full_range else np.clip((np.arange(256) - 16) / 219, 0, 1)
    light = _light(levels, tags.transfer).astype(np.float32)[np.asarray(image)]
    to_xyz = _to_xyz(_WIDE_PRIMARIES.get(tags.primaries, _SRGB_PRIMARIES))
    if tags.transfer == _HLG:  # it encodes the scene; this is how a screen of 1,000 nits shows that
        light *= (light @ to_xyz[1])[..., None] ** 0.2 * (1000 / _WHITE_NITS)
    light = light @ np.linalg.solve(_to_xyz(_SRGB_PRIMARIES), to_xyz).T
    light = np.clip(_with_highlights_squeezed(light) if tags.transfer in (_PQ, _HLG) else light, 0, 1)
    encoded = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray(np.rint(encoded * 255).astype(np.uint8))


def _light(signal: Floats, transfer: int) -> Floats:
    """Linear light, with white at 1."""
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        return nits / _WHITE_NITS
    if transfer == _HLG:
        return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    if transfer in _GAMMAS:
        return signal ** _GAMMAS[transfer]
    return np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _to_xyz(primaries: tuple[tuple[float, float], ...]) -> Floats:
    columns = np.array([(x, y, 1 - x - y) for x, y in primaries]).T
    return (columns * np.linalg.solve(columns, _D65)).astype(np.float32)


def _with_highlights_squeezed(light: Floats) -> Floats:
    """Reinhard's curve above the knee brings the picture's peak to white. All channels follow, so hues stay."""
    brightest = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
    excess = (brightest - _KNEE) / (1 - _KNEE)
    peak = max(1.0, float(np.percentile(excess, 99.5)))
    squeezed = np.minimum(excess * (1 + excess / peak**2) / (1 + excess), 1)
    return light * ((_KNEE + (1 - _KNEE) * squeezed) / brightest)
