"""Which color codes a name, a single color or a range covers."""

from functools import lru_cache

import numpy as np

from coloseek.types.color_names import EVERYDAY, FINER, MODIFIERS, Named, Rgb, css_color, parse_color
from coloseek.types.color_terms import ColorTerm
from coloseek_engine.arrays import Array, Floats, Pixels, frozen
from coloseek_engine.color.codes import code_looks, code_points, encode, looks_of, points_of
from coloseek_engine.color.gaps import gaps_from_point, gaps_from_region
from coloseek_engine.color.zones import basic_names, code_names, in_zone, within, within_hues

TOLERANCE = 10.0  # of a single color; a name's own region needs none
_LEAST_HUED = 6  # the chroma below which a color has no hue to speak of
_PALEST, _BRIGHT = 0.55, 0.7  # the most purity of a pale color, and the least value of a bright one
_VAGUENESS, _CSS_REACH = 7.0, 3.0
_TINGED = 16  # the most chroma of white, gray and black
_SHADE_STEP, _DULLING, _BRIGHTENING = 18, 0.7, 1.15  # what a modifier does to a single color

# For each basic name: where its dark shades end and its light ones begin in lightness, and then where its dull
# shades end and its vivid ones begin in chroma.
_SHADES = {
    "gray": (42, 66, 8, 0),
    "beige": (72, 80, 18, 18),
    "pink": (60, 74, 42, 52),
    "red": (33, 52, 58, 62),
    "orange": (62, 70, 58, 66),
    "yellow": (78, 86, 65, 66),
    "brown": (32, 47, 26, 36),
    "green": (42, 68, 45, 52),
    "blue": (34, 66, 32, 42),
    "purple": (27, 58, 32, 55),
}
_CALLED_LIGHT = ("gray", "brown", "green", "blue", "purple")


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
        covered &= within_hues(looks.hue, term.hue) & _has_hue()
    for values, span in ((looks.saturation, term.saturation), (looks.intensity, term.intensity)):
        if span:
            covered &= within(values, span)
    return frozen(covered)


def is_region(named: Named) -> bool:
    return isinstance(named.base, str)


def distances(named: Named, reach: float) -> Floats:
    """How far each code is from the color, or from the region's edge. It may be infinite if it is beyond `reach`."""
    if isinstance(named.base, str):
        return gaps_from_region(_named_region(named.base, named.modifiers), reach)
    found = gaps_from_point(_modified_point(named.base, named.modifiers))
    found[found.argmin() if named.modifiers else encode(np.array(named.base, np.uint8))] = 0
    return found


def name_colors(rgb: Pixels) -> list[str]:
    """The everyday name of each of (n, 3) colors."""
    looks, names = looks_of(rgb), []
    for index, number in enumerate(basic_names(looks).tolist()):
        name, lightness = EVERYDAY[number], looks.lightness[index]
        dark, light, *_ = _SHADES.get(name, (-1, 101))
        if name != "beige" and lightness <= dark and (dark > 50 or looks.value[index] <= _BRIGHT):
            name = f"dark {name}"
        elif name in _CALLED_LIGHT and lightness >= light and looks.purity[index] <= _PALEST:
            name = f"light {name}"
        names.append(name)
    return names


def _named_region(name: str, modifiers: tuple[str, ...] = ()) -> Array:
    covered = in_zone(code_looks(), FINER[name]) if name in FINER else code_names() == EVERYDAY.index(name)
    if (rgb := css_color(name.replace(" ", ""))) and not covered[encode(np.array(rgb, np.uint8))]:
        covered |= distances(Named(rgb), _CSS_REACH) <= _CSS_REACH  # CSS's brown is a red to most people
    for number, modifier in enumerate(reversed(modifiers)):
        if modifier in MODIFIERS:
            # "Dark turquoise" is darker than any turquoise, while "dark red" is still red.
            among = _widened(covered) if name in FINER and not number else covered
            covered = _modified(covered, among, modifier, None if number else _SHADES.get(name))
        else:
            covered = _tinted(covered, _named_region(modifier))
    return covered


def _modified(covered: Array, among: Array, modifier: str, shades: tuple[int, int, int, int] | None) -> Array:
    """Without stated shades the cut is at the region's median. Something is always left."""
    looks = code_looks()

    def below(values: Floats, limit: float | None) -> Array:
        own = values[covered & among]
        return among & (values <= (limit if limit is not None and limit > own.min() else np.median(own)))

    dark, light, dull, vivid = shades or (None,) * 4
    match modifier:
        case "dark" | "deep":
            if dark and dark <= 50:  # pure blue has a low lightness, but nobody calls it dark
                among = below(looks.value, _BRIGHT)
            return below(looks.lightness, dark)
        case "light":
            return below(-looks.lightness, light and -light)
        case "pale" | "pastel":
            among = below(-looks.lightness, light and -light)
            return below(looks.purity, _PALEST)
        case "bright" | "vivid":
            among = below(-looks.value, -_BRIGHT)
            return below(-looks.chroma, vivid and -vivid) if looks.chroma[covered].max() > _TINGED else among
    return below(looks.chroma, dull)


def _tinted(covered: Array, tint: Array) -> Array:
    """Both sides of their border, or if they have none, the third of the region that is nearest to the tint."""
    if (border := _widened(covered) & _widened(tint) & (covered | tint)).any():
        return border & (_has_hue() | covered)
    gaps = np.linalg.norm(code_points() - code_points()[tint].mean(axis=0), axis=1)
    return covered & (gaps <= np.quantile(gaps[covered], 1 / 3))


def _widened(covered: Array) -> Array:
    return gaps_from_region(covered, _VAGUENESS) <= _VAGUENESS


def _has_hue() -> Array:
    return code_looks().chroma >= _LEAST_HUED


def _modified_point(rgb: Rgb, modifiers: tuple[str, ...]) -> Floats:
    point = points_of(np.array(rgb, np.uint8))
    for modifier in modifiers:
        lighter = {"dark": -1, "deep": -1, "light": 1, "pale": 1, "pastel": 1}.get(modifier, 0)
        point[0] = np.clip(point[0] + lighter * _SHADE_STEP, 0, 100)
        point[1:] *= _DULLING if modifier in ("pale", "pastel", "dull", "muted") else 1 if lighter else _BRIGHTENING
    return point
