"""The registry of color spaces (Worring and Gevers §3). `taxonomy.py` says what each is good for.

A conversion takes (height, width, 3) sRGB bytes and gives (height, width, channels) floats. Those that are to be
invariant work on linear light, in which shading is a factor and a highlight is a sum.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from coloseek_engine.arrays import Floats, Pixels

_ENCODED = np.arange(256, dtype=np.float32) / 255
_LIGHT = np.where(_ENCODED < 0.04045, _ENCODED / 12.92, ((_ENCODED + 0.055) / 1.055) ** 2.4)
_LIGHT[0] = _LIGHT[1] / 2  # black divides, and has a logarithm
_LOG_LIGHT = np.log(_LIGHT)
_SURROUND = (15, 15)  # pixels; between direct neighbors a ratio is mostly noise
_LEAST_WEIGHT = 0.001  # so that a picture with no stable pixel still has features

_LUMA = (0.299, 0.587, 0.114)
_XYZ = ((0.412453, 0.357580, 0.180423), (0.212671, 0.715160, 0.072169), (0.019334, 0.119193, 0.950227))
_WHITE_UV = (0.19784, 0.31221)  # D65 in the CIE 1960 diagram


def luma_chroma(rgb: Pixels) -> Pixels:
    """Luma and two opponent colors (Y, Cr, Cb), with gray at 128: the working space of windows and thumbnails."""
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb))


def rgb(luma_and_chroma: Pixels) -> Pixels:
    """The inverse of `luma_chroma`."""
    return np.asarray(cv2.cvtColor(luma_and_chroma, cv2.COLOR_YCrCb2RGB))


def _encoded(pixels: Pixels) -> Floats:
    return np.asarray(cv2.LUT(pixels, _ENCODED))


def _light(pixels: Pixels) -> Floats:
    return np.asarray(cv2.LUT(pixels, _LIGHT))


def _mixed(colors: Floats, *rows: tuple[float, ...]) -> Floats:
    return np.atleast_3d(np.asarray(cv2.transform(colors, np.array(rows, np.float32))))


def _linear(*rows: tuple[float, ...]) -> Callable[[Pixels], Floats]:
    return lambda pixels: _mixed(_encoded(pixels), *rows)


def _opencv(code: int) -> Callable[[Pixels], Floats]:
    return lambda pixels: np.asarray(cv2.cvtColor(_encoded(pixels), code))


def _xyz(pixels: Pixels) -> Floats:
    return _mixed(_light(pixels), *_XYZ)


def _chromaticity(colors: Floats) -> Floats:
    """Eq. 2–4 and 8–10. The third share is what the first two leave."""
    return _mixed(colors, (1, 0, 0), (0, 1, 0)) / _mixed(colors, (1, 1, 1), (1, 1, 1))


def _uvw(pixels: Pixels) -> Floats:
    xyz = _xyz(pixels)
    lightness = 25 * np.cbrt(np.maximum(100 * xyz[..., 1:2], 1)) - 17  # the CIE defines it from Y = 1
    uv = _mixed(xyz, (4, 0, 0), (0, 6, 0)) / _mixed(xyz, (1, 15, 3))
    return np.dstack([13 * lightness * (uv - np.array(_WHITE_UV, np.float32)), lightness])


def _hue(colors: Floats) -> Floats:
    """Eq. 15, in degrees."""
    across, up = cv2.split(_mixed(colors, (2, -1, -1), (0, 1, -1)))  # whole factors, so that gray gives exactly 0
    return np.atleast_3d(np.asarray(cv2.phase(across, 3**0.5 * up, angleInDegrees=True)))


def _saturation(colors: Floats) -> Floats:
    """Eq. 16, with the factor 3 that makes it 0 for gray."""
    return 1 - (3 * _least(colors)[..., None] + 1e-9) / (_mixed(colors, (1, 1, 1)) + 1e-9)


def _hsi(pixels: Pixels) -> Floats:
    colors = _encoded(pixels)
    return np.dstack([_hue(colors), _saturation(colors), _mixed(colors, (1 / 3,) * 3)])


def _ratio_f(pixels: Pixels) -> Floats:
    """The logarithm of eq. 18. The second place is the pixel's surround, so that no direction is preferred."""
    logarithms = np.asarray(cv2.LUT(pixels, _LOG_LIGHT))
    return logarithms - cv2.blur(logarithms, _SURROUND)


def _ratio_n(pixels: Pixels) -> Floats:
    """Eq. 17, which is (F − 1) / (F + 1)."""
    return np.tanh(_ratio_f(pixels) / 2)


def _ratio_m(pixels: Pixels) -> Floats:
    """The logarithm of eq. 19, for red and for blue against green."""
    return _mixed(_ratio_f(pixels), (1, -1, 0), (0, -1, 1))


def _least(colors: Floats | Pixels) -> Floats:
    red, green, blue = cv2.split(colors)
    return np.asarray(cv2.min(cv2.min(red, green), blue), np.float32)


def _most(colors: Pixels) -> Floats:
    return 255 - _least(255 - colors)


def _ramp(levels: Floats, full: float, least: float = _LEAST_WEIGHT) -> Floats:
    return np.clip(levels / full, least, 1)


def _everywhere(pixels: Pixels) -> Floats:
    return np.ones(pixels.shape[:2], np.float32)


def _where_lit(pixels: Pixels) -> Floats:
    most = _most(pixels)
    return _ramp(most * most * most, 80**3)


def _where_colorful(pixels: Pixels) -> Floats:
    return _ramp(_most(pixels) - _least(pixels), 48)


def _rather_colorful(pixels: Pixels) -> Floats:
    """A gray pixel has no hue, but its intensity still counts."""
    return _ramp(_most(pixels) - _least(pixels), 24, 0.3)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    crowded: float | None = None  # the value, such as gray, near which most pixels lie and bins are narrowest
    knee: float = 1.0  # they widen beyond this share of half the range
    cyclic: bool = False

    def position(self, values: Floats) -> Floats:
        """From 0 to 1."""
        low, high = self.low, self.high
        if self.crowded is not None:
            values, low, high = (self._eased(value - self.crowded) for value in (values, low, high))
        return np.clip((values - low) / (high - low), 0, 1)

    def _eased(self, offset: Any) -> Any:
        return offset / (abs(offset) + self.knee * (self.high - self.low) / 2)


@dataclass(frozen=True)
class Space:
    convert: Callable[[Pixels], Floats]
    axes: tuple[Axis, ...]
    stability: Callable[[Pixels], Floats] = _everywhere  # (height, width): how much each pixel counts, up to 1


def _around(middle: float, reach: float, knee: float = 0.3) -> Axis:
    return Axis(middle - reach, middle + reach, middle, knee)


_UNIT, _PERCENT, _HUE = Axis(0, 1), Axis(0, 100), Axis(0, 360, cyclic=True)
_TRISTIMULUS = Axis(0, 1, 0, 0.3)
_CHROMA = _around(0, 0.5)

SPACES = {
    "gray": Space(_linear(_LUMA), (_UNIT,)),
    "rgb": Space(_encoded, (_UNIT,) * 3),
    "cmy": Space(lambda pixels: 1 - _encoded(pixels), (_UNIT,) * 3),
    "normalized-rgb": Space(lambda pixels: _chromaticity(_light(pixels)), (Axis(0, 1, 1 / 3, 0.3),) * 2, _where_lit),
    "xyz": Space(_xyz, (_TRISTIMULUS,) * 3),
    "normalized-xyz": Space(
        lambda pixels: _chromaticity(_xyz(pixels)),
        (Axis(0.15, 0.64, 0.313, 0.3), Axis(0.06, 0.6, 0.329, 0.3)),
        _where_lit,
    ),
    "lab": Space(_opencv(cv2.COLOR_RGB2Lab), (_PERCENT, _around(0, 100), _around(0, 100))),
    "luv": Space(_opencv(cv2.COLOR_RGB2Luv), (_PERCENT, _around(0, 140), _around(0, 120))),
    "uvw": Space(_uvw, (_around(0, 140), _around(0, 80), _PERCENT), _where_lit),
    "i1i2i3": Space(_linear((1 / 3,) * 3, (0.5, 0, -0.5), (-0.25, 0.5, -0.25)), (_UNIT, _CHROMA, _CHROMA)),
    "yiq": Space(_linear(_LUMA, (0.596, -0.274, -0.322), (0.211, -0.523, 0.312)), (_UNIT, _CHROMA, _CHROMA)),
    "yuv": Space(
        lambda pixels: _opencv(cv2.COLOR_RGB2YUV)(pixels) - np.array([0, 0.5, 0.5], np.float32),
        (_UNIT, _CHROMA, _CHROMA),
    ),
    "opponent": Space(_linear((1, -1, 0), (-1, -1, 2), (1, 1, 1)), (_around(0, 1), _around(0, 2), Axis(0, 3))),
    "hsi": Space(_hsi, (_HUE, _UNIT, _UNIT), _rather_colorful),
    "hsv": Space(_opencv(cv2.COLOR_RGB2HSV), (_HUE, _UNIT, _UNIT), _rather_colorful),
    "hue": Space(lambda pixels: _hue(_light(pixels)), (_HUE,), _where_colorful),
    "saturation": Space(lambda pixels: _saturation(_light(pixels)), (_UNIT,), _where_lit),
    "intensity": Space(_linear((1 / 3,) * 3), (_UNIT,)),
    "ratio-f": Space(_ratio_f, (_around(0, 3, 0.15),) * 3, _where_lit),
    "ratio-n": Space(_ratio_n, (_around(0, 1, 0.2),) * 3, _where_lit),
    "ratio-m": Space(_ratio_m, (_around(0, 2, 0.15),) * 2, _where_lit),
}
