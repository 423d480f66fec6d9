"""What people call colors. A name is a region of color space. This module is plain data, for clients too."""

import difflib
import re
import unicodedata
from dataclasses import dataclass, replace

from coloseek.errors import InvalidInputError

Span = tuple[float, float]
Rgb = tuple[int, int, int]
_MAX_LENGTH = 80


@dataclass(frozen=True)
class Zone:
    """The colors within all these bounds, which are those of `codes.Looks`. A hue span may pass through 0."""

    hue: Span = (0, 360)
    purity: Span = (0, 1)
    value: Span = (0, 1)
    lightness: Span = (0, 100)
    chroma: Span = (0, 200)


# A color's basic name is the first that fits, so these divide all colors among them.
BASIC: tuple[tuple[str, Zone], ...] = (
    ("black", Zone(value=(0, 0.11))),
    ("black", Zone(lightness=(0, 15), chroma=(0, 13))),
    ("black", Zone(lightness=(0, 21), chroma=(0, 8))),
    ("white", Zone(lightness=(87, 100), chroma=(0, 8))),
    ("white", Zone((30, 70), lightness=(94, 100), chroma=(0, 11))),
    ("gray", Zone(chroma=(0, 8))),
    ("gray", Zone(lightness=(28, 72), chroma=(0, 11.5))),
    ("gray", Zone((235, 18), lightness=(21, 78), chroma=(0, 15))),  # purple and pink are seen late
    ("gray", Zone((48, 75), lightness=(35, 82), chroma=(0, 13))),
    ("beige", Zone((16, 52), (0, 0.42), lightness=(60, 100))),
    ("beige", Zone((52, 66), (0, 0.26), lightness=(72, 100))),
    ("pink", Zone((335, 16), (0, 0.58), lightness=(70, 100))),
    ("pink", Zone((335, 6), (0, 0.62), lightness=(56, 100), chroma=(20, 200))),
    ("pink", Zone((6, 16), (0, 0.54), (0.76, 1), chroma=(20, 200))),
    ("pink", Zone((298, 335), lightness=(62, 100))),
    ("pink", Zone((298, 341), value=(0.76, 1))),
    ("pink", Zone((318, 338), value=(0.6, 1), chroma=(28, 200))),
    ("pink", Zone((325, 352), (0, 0.68), (0.66, 1))),
    ("red", Zone((338, 9), (0.52, 1), (0.24, 1), chroma=(27, 200))),
    ("red", Zone((338, 9), (0.44, 1), (0.5, 1))),
    ("red", Zone((9, 11), (0.6, 1), (0.7, 1))),
    ("red", Zone((9, 14), (0.72, 1), (0.42, 1))),
    ("orange", Zone((6, 40), (0.42, 1), (0.88, 1))),
    ("orange", Zone((9, 40), (0.54, 1), (0.82, 1))),
    ("orange", Zone((9, 40), (0.66, 1), (0.72, 1))),
    ("yellow", Zone((40, 66), (0.26, 1), (0.78, 1))),
    ("yellow", Zone((66, 68), (0.26, 1), (0.88, 1))),
    ("yellow", Zone((42, 62), (0.55, 1), (0.68, 1))),
    ("brown", Zone((346, 50))),
    ("green", Zone((50, 170))),
    ("green", Zone((170, 182), value=(0, 0.62))),
    ("blue", Zone((170, 248))),
    ("blue", Zone((248, 256), (0.7, 1))),
    ("black", Zone(lightness=(0, 21), chroma=(0, 15))),
    ("purple", Zone()),
)

# These overlap the basic names and each other.
FINER: dict[str, Zone] = {
    "amber": Zone((34, 48), (0.7, 1), (0.8, 1)),
    "burgundy": Zone((328, 358), (0.5, 1), (0.24, 0.54)),
    "charcoal": Zone(lightness=(15, 34), chroma=(0, 9)),
    "coral": Zone((0, 19), (0.48, 0.74), (0.85, 1)),
    "cream": Zone((30, 64), (0.07, 0.3), lightness=(86, 100)),
    "crimson": Zone((340, 357), (0.72, 1), (0.52, 0.95)),
    "cyan": Zone((170, 196), (0.35, 1), (0.72, 1)),
    "gold": Zone((38, 54), (0.55, 1), (0.68, 1)),
    "indigo": Zone((245, 278), (0.5, 1), lightness=(10, 38), chroma=(28, 200)),
    "ivory": Zone((32, 66), (0.03, 0.22), lightness=(90, 100)),
    "khaki": Zone((36, 60), (0.22, 0.52), lightness=(55, 92)),
    "lavender": Zone((236, 290), (0.06, 0.45), lightness=(64, 94), chroma=(9.5, 200)),
    "lilac": Zone((262, 305), (0.14, 0.48), lightness=(60, 88)),
    "lime": Zone((72, 124), (0.55, 1), (0.74, 1)),
    "magenta": Zone((294, 328), (0.6, 1), (0.6, 1)),
    "maroon": Zone((335, 8), (0.55, 1), (0.22, 0.54)),
    "mauve": Zone((280, 348), (0.15, 0.45), lightness=(42, 72)),
    "mint": Zone((120, 166), (0.14, 0.55), lightness=(78, 100)),
    "mustard": Zone((43, 57), (0.62, 1), (0.66, 0.9)),
    "navy": Zone((208, 248), (0.42, 1), (0.16, 0.56), (0, 27), (13, 200)),
    "ochre": Zone((29, 48), (0.6, 1), (0.62, 0.84)),
    "olive": Zone((50, 77), (0.35, 1), (0.24, 0.62)),
    "peach": Zone((14, 35), (0.2, 0.55), (0.9, 1)),
    "rust": Zone((10, 26), (0.68, 1), (0.5, 0.78)),
    "salmon": Zone((358, 18), (0.38, 0.62), (0.85, 1)),
    "sand": Zone((30, 52), (0.2, 0.52), lightness=(66, 90)),
    "scarlet": Zone((353, 11), (0.82, 1), (0.72, 1)),
    "sepia": Zone((20, 40), (0.3, 0.85), lightness=(22, 55)),
    "silver": Zone(lightness=(66, 87), chroma=(0, 7)),
    "sky blue": Zone((190, 218), (0.2, 0.68), (0.72, 1)),
    "tan": Zone((24, 44), (0.26, 0.55), lightness=(56, 80)),
    "teal": Zone((168, 194), (0.42, 1), (0.28, 0.7)),
    "terracotta": Zone((8, 23), (0.52, 0.76), (0.62, 0.9)),
    "turquoise": Zone((162, 190), (0.35, 1), (0.62, 1)),
    "violet": Zone((256, 302), (0.35, 1), (0.4, 1)),
}
_SYNONYMS = {
    "aqua": "cyan",
    "charcoalgray": "charcoal",
    "fuchsia": "magenta",
    "golden": "gold",
    "limegreen": "lime",
    "mintgreen": "mint",
    "mustardyellow": "mustard",
    "navyblue": "navy",
    "ocher": "ochre",
    "offwhite": "ivory",
    "olivegreen": "olive",
    "salmonpink": "salmon",
    "wine": "burgundy",
}
MODIFIERS = ("dark", "deep", "light", "pale", "pastel", "bright", "vivid", "dull", "muted")
_OTHER_MODIFIERS = {"baby": "pale", "soft": "pale", "neon": "vivid", "electric": "vivid", "dusty": "dull"}
# "Reddish brown" and "red-brown" are the browns that are nearest to red.
TINTS = {
    "blueish": "blue",
    "bluish": "blue",
    "brownish": "brown",
    "grayish": "gray",
    "greenish": "green",
    "orangish": "orange",
    "pinkish": "pink",
    "purplish": "purple",
    "reddish": "red",
    "yellowish": "yellow",
}
EVERYDAY = (*dict.fromkeys(name for name, _ in BASIC), *FINER)
_BY_SPELLING = {name.replace(" ", ""): name for name in EVERYDAY} | _SYNONYMS | TINTS


@dataclass(frozen=True)
class Named:
    """A region, or a single color for hex and CSS names. Modifiers and tints apply from the last."""

    base: str | Rgb
    modifiers: tuple[str, ...] = ()


def parse_color(text: str) -> Named:
    """Reads "red", "Dark Grey", "pale-blue", "olive green", "steelblue", "#704214" or "rgb(112, 66, 20)"."""
    if not (isinstance(text, str) and text.strip() and len(text) <= _MAX_LENGTH):
        raise InvalidInputError(f'a color is a name such as "dark red" or hex such as "#704214", not {text!r:.80}')
    plain = unicodedata.normalize("NFKC", text).strip().lower().replace("grey", "gray")
    words = [_OTHER_MODIFIERS.get(word, word) for word in re.findall(r"[^\s_/\u2010-\u2015-]+", plain)]
    if named := _from_code(plain) or _from_words(words):
        return named
    modified = (f"{modifier} {name}" for modifier in MODIFIERS for name in EVERYDAY)
    near = difflib.get_close_matches(plain, dict.fromkeys([*EVERYDAY, *modified, *_css_names()]), cutoff=0.7)
    advice = f"did you mean {' or '.join(map(repr, near))}?" if near else 'try a name like "dark red", or "#704214"'
    raise InvalidInputError(f"there is no color {text!r}; {advice}")


def css_color(name: str) -> Rgb | None:
    from PIL import ImageColor

    if name not in _css_names():
        return None
    red, green, blue, *_ = ImageColor.getrgb(name)
    return red, green, blue


def _from_code(text: str) -> Named | None:
    from PIL import ImageColor

    code = re.sub(r"^(0x)?(?=[0-9a-f]{6}$)", "#", text)
    code = re.sub(r"(?<=[\d%])\s+(?=\d)", ",", code)  # CSS also writes rgb(112 66 20)
    if not (code.startswith("#") or "(" in code):
        return None
    try:
        red, green, blue, *alpha = ImageColor.getrgb(code)
    except ValueError:
        return None
    if max(red, green, blue) > 255 or alpha not in ([], [255]):
        raise InvalidInputError(f"the color {text!r} must be opaque, with channels from 0 to 255")
    return Named((red, green, blue))


def _from_words(words: list[str]) -> Named | None:
    spelling = "".join(words)
    if spelling in _BY_SPELLING:
        return Named(_BY_SPELLING[spelling])
    # Apart, "dark gray" is what people mean by it. CSS's "darkgray" is lighter than its gray.
    if len(words) > 1 and words[0] in MODIFIERS and (rest := _from_words(words[1:])):
        return replace(rest, modifiers=(words[0], *rest.modifiers))
    if len(words) > 2 and words[0] == "very" and words[1] in MODIFIERS:
        return _from_words([words[1], *words[1:]])
    if rgb := css_color(spelling):
        return Named(rgb)
    if len(words) == 2 and (tint := TINTS.get(words[0], words[0])) in TINTS.values() and words[1] in _BY_SPELLING:
        return Named(_BY_SPELLING[words[1]], ("dull" if tint == "gray" else tint,))
    for modifier in MODIFIERS:
        if spelling.startswith(modifier) and (name := _BY_SPELLING.get(spelling.removeprefix(modifier))):
            return Named(name, (modifier,))
    return None


def _css_names() -> list[str]:
    from PIL import ImageColor

    return [name for name in ImageColor.colormap if "grey" not in name]
