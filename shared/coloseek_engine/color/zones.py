"""Which colors lie within a zone's bounds, and so which basic name each color has."""

from functools import cache

import numpy as np

from coloseek.types.color_names import BASIC, EVERYDAY, Span, Zone
from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.color.codes import Looks, code_looks

_ROUNDING = 1e-3


@cache
def code_names() -> Pixels:
    """Each code's basic name, as its place in `EVERYDAY`."""
    return frozen(basic_names(code_looks()))


def basic_names(looks: Looks) -> Array:
    numbers = np.zeros(len(looks.hue), np.uint8)
    for name, zone in reversed(BASIC):
        numbers[in_zone(looks, zone)] = EVERYDAY.index(name)
    return numbers


def in_zone(looks: Looks, zone: Zone) -> Array:
    covered = np.ones(len(looks.hue), bool)
    for name, span in vars(zone).items():
        if span != getattr(Zone, name):
            covered &= (within_hues if name == "hue" else within)(getattr(looks, name), span)
    return covered


def within(values: Floats, span: Span) -> Array:
    return (values >= span[0] - _ROUNDING) & (values <= span[1] + _ROUNDING)


def within_hues(hues: Floats, span: Span) -> Array:
    low = span[0] % 360
    width = 360 if span[1] - span[0] >= 360 else (span[1] - span[0]) % 360
    return within(hues, (low, low + width)) | within(hues, (low - 360, low + width - 360))
