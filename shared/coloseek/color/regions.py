"""Which color codes a name, a single color or a range covers."""

import math
from functools import cache, lru_cache

import numpy as np

from coloseek.arrays import Array, Floats, Pixels, frozen
from coloseek.color.codes import Looks, code_looks, code_points, encode, looks_of, points_of
from coloseek.color.names import BASIC, EVERYDAY, FINER, Named, Rgb, Span, Zone, parse_color
from coloseek.color.terms import ColorTerm
from coloseek.errors import InvalidInputError

TOLERANCE = 10.0  # of a single color; a name's own region needs none
_LEAST_HUED = 6  # the chroma below which a color has no hue to speak of
_ROUNDING = 1e-3
_SHADE_STEP, _DULLING, _BRIGHTENING = 18, 0.7, 1.15  # what a modifier does to a single color

# For each basic name: where its dark shades end and its light ones begin in lightness, and then where its dull
# shades end and its vivid ones begin in chroma.
_SHADES = {
    "gray": (42, 66, 6, 0),
    "beige": (72, 80, 18, 18),
    "pink": (58, 74, 35, 52),
    "red": (35, 52, 50, 62),
    "orange": (62, 70, 58, 66),
    "yellow": (76, 86, 55, 66),
    "brown": (32, 47, 26, 36),
    "green": (42, 68, 32, 52),
    "blue": (34, 66, 26, 42),
    "purple": (32, 58, 32, 55),
}


@lru_cache(maxsize=128)
def region_of(term: ColorTerm) -> Array:
    """For each code, whether the term covers it."""
    looks = code_looks()
    covered = np.ones(len(looks.hue), bool)
    if term.color:
        named = parse_color(term.color)
        tolerance = term.tolerance if term.tolerance is not None else 0 if is_region(named) else TOLERANCE
        covered = distances(named, tolerance) <= tolerance
    if term.hue:
        covered &= _within_hues(looks.hue, term.hue) & (looks.chroma >= _LEAST_HUED)
    for values, span in ((looks.saturation, term.saturation), (looks.intensity, term.intensity)):
        if span:
            covered &= _within(values, span)
    return frozen(covered)


def is_region(named: Named) -> bool:
    return isinstance(named.base, str)


@lru_cache(maxsize=64)
def distances(named: Named, reach: float) -> Floats:
    """How far each code is from the color, or from the region's edge. It may be infinite if it is beyond `reach`."""
    if isinstance(named.base, str):
        return frozen(_distances_from_region(_named_region(named.base, named.modifiers), reach))
    offsets = code_points() - _modified_point(named.base, named.modifiers)
    found = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    found[found.argmin() if named.modifiers else encode(np.array(named.base, np.uint8))] = 0
    return frozen(found)


def name_colors(rgb: Pixels) -> list[str]:
    """The everyday name of each of (n, 3) colors."""
    looks, names = looks_of(rgb), []
    for number, lightness in zip(_basic_numbers(looks).tolist(), looks.lightness.tolist(), strict=True):
        name = EVERYDAY[number]
        dark, light, *_ = _SHADES.get(name, (-1, 101))
        shade = "dark " if lightness <= dark else "light " if lightness >= light else ""
        names.append(name if name in ("red", "yellow", "orange") and shade == "light " else shade + name)
    return names


def _named_region(name: str, modifiers: tuple[str, ...]) -> Array:
    looks = code_looks()
    if name in FINER:
        covered = _in_zone(looks, FINER[name])
    else:
        covered = code_names() == EVERYDAY.index(name)
    if name in _SHADES:
        dark, light, dull, vivid = _SHADES[name]
    else:  # a narrow name is halved
        dark = light = np.median(looks.lightness[covered])
        dull = vivid = np.median(looks.chroma[covered])
    is_light, is_dull, is_vivid = looks.lightness >= light, looks.chroma <= dull, looks.chroma >= vivid
    is_dark = looks.lightness <= dark
    if name in ("white", "black", "gray"):  # their chroma is only a tint
        is_dull, is_vivid = is_dark if name == "white" else covered, is_light
    for modifier in modifiers:
        match modifier:
            case "dark" | "deep":
                covered = covered & is_dark
            case "light":
                covered = covered & is_light
            case "pale" | "pastel":
                covered = covered & is_light & (looks.purity <= max(0.5, np.median(looks.purity[covered & is_light])))
            case "bright" | "vivid":
                covered = covered & is_vivid & (looks.value >= min(0.7, np.median(looks.value[covered])))
            case _:
                covered = covered & is_dull
        if not (covered & is_light if {"pale", "pastel"} & {*modifiers} else covered).any():
            raise InvalidInputError(f"no color is {' '.join([*modifiers, name])}")
    return covered


def _modified_point(rgb: Rgb, modifiers: tuple[str, ...]) -> Floats:
    point = points_of(np.array(rgb, np.uint8))
    for modifier in modifiers:
        lighter = {"dark": -1, "deep": -1, "light": 1, "pale": 1, "pastel": 1}.get(modifier, 0)
        point[0] = np.clip(point[0] + lighter * _SHADE_STEP, 0, 100)
        point[1:] *= _DULLING if modifier in ("pale", "pastel", "dull", "muted") else 1 if lighter else _BRIGHTENING
    return point


def _distances_from_region(covered: Array, reach: float) -> Floats:
    """A distance transform, axis by axis, on a grid that is as coarse as the reach allows."""
    if not reach:
        return np.where(covered, np.float32(0), np.float32(np.inf))
    step, points = max(2.0, reach / 6), code_points()
    cells = ((points.T - points.T.copy().min(axis=1, keepdims=True)) / step).astype(np.intp, order="C")
    shape, far = cells.max(axis=1) + 1, 200
    flat, squares = np.ravel_multi_index(tuple(cells), shape), np.full(shape, far, np.uint8)
    squares.ravel()[flat[covered]] = 0
    for _ in range(3):
        before = squares.copy()
        for shift in range(1, math.floor(reach / step) + 1):
            np.minimum(squares[shift:], before[:-shift] + shift**2, out=squares[shift:])
            np.minimum(squares[:-shift], before[shift:] + shift**2, out=squares[:-shift])
        squares = squares.transpose(1, 2, 0).copy()
    found = squares.ravel()[flat].astype(np.float32)
    return np.where(covered, 0, np.where(found < far, step * np.sqrt(np.maximum(found, 0.25)), np.inf))


@cache
def code_names() -> Pixels:
    """Each code's basic name, as its place in `EVERYDAY`."""
    return frozen(_basic_numbers(code_looks()))


def _basic_numbers(looks: Looks) -> Array:
    numbers = np.zeros(len(looks.hue), np.uint8)
    for name, zone in reversed(BASIC):
        numbers[_in_zone(looks, zone)] = EVERYDAY.index(name)
    return numbers


def _in_zone(looks: Looks, zone: Zone) -> Array:
    covered = _within_hues(looks.hue, zone.hue)
    for name in ("purity", "value", "lightness", "chroma"):
        covered &= _within(getattr(looks, name), getattr(zone, name))
    return covered


def _within(values: Floats, span: Span) -> Array:
    return (values >= span[0] - _ROUNDING) & (values <= span[1] + _ROUNDING)


def _within_hues(hues: Floats, span: Span) -> Array:
    low, width = span[0] % 360, 360 if span[1] - span[0] >= 360 else (span[1] - span[0]) % 360
    return _within(hues, (low, low + width)) | _within(hues, (low - 360, low + width - 360))
