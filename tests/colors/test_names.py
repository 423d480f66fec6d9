import subprocess
import sys

import numpy as np
import pytest
from PIL import ImageColor

from coloseek.errors import InvalidInputError
from coloseek.query.leaves.palette import palette
from coloseek.types.color_names import EVERYDAY, MODIFIERS, TINTS, parse_color
from coloseek.types.color_terms import ColorTerm, Swatch, scheme, share_limits
from coloseek_engine.color.codes import code_colors, encode, points_of
from coloseek_engine.color.regions import name_colors, region_of


def covers(sample, name="", **term):
    return region_of(ColorTerm(name, **term))[encode(np.array(ImageColor.getrgb(sample), np.uint8))]


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("red", "#ff0000 #8b0000 #dc143c #c83232 #ff4020", "#ff8000 #ffc0cb #8b4513 #ff00ff #201818"),
        ("orange", "#ffa500 #ff7800 #e07020", "#ff0000 #ffff00 #8b4513 #f5deb3"),
        ("yellow", "#ffff00 #ffd700 #f0e060", "#ffa500 #808000 #fffff0 #7cfc00"),
        ("green", "#00ff00 #008000 #556b2f #98fb98 #143c1e", "#ffff00 #00bfff #808080"),
        ("blue", "#0000ff #87ceeb #000080 #4682b4 #00bfff", "#800080 #008000 #808080"),
        ("purple", "#800080 #8a2be2 #9370db #4b0082", "#0000ff #ff69b4 #8a8090"),
        ("pink", "#ffc0cb #ff69b4 #ff1493", "#ff0000 #800080 #a09090"),
        ("brown", "#8b4513 #704214 #a0522d #a52a2a", "#ff0000 #ffa500 #f5f5dc #000000"),
        ("black", "#000000 #1c1c1c #100818", "#000080 #505050"),
        ("white", "#ffffff #f0f0f0 #fffff0", "#c0c0c0 #ffff99 #add8e6"),
        ("gray", "#808080 #404040 #c8c8c8 #708090", "#000000 #ffffff #4682b4"),
        ("dark gray", "#404040", "#a9a9a9"),
        ("dark blue", "#00008b #102a54", "#0000ff #87ceeb"),
        ("light blue", "#add8e6 #87ceeb", "#0000ff #ffffff"),
        ("pale green", "#c8f0c0", "#00ff00 #006400"),
        ("bright red", "#ff0000", "#8b0000 #a05050"),
        ("very dark green", "#062e03", "#1e6e28"),
        ("reddish brown", "#7f2b0a", "#806020"),
        ("#ff0000", "#ff0000 #f01010", "#ff6a30 #8b0000"),
    ],
)
def test_a_name_covers_what_people_call_by_it(name, inside, outside):
    assert [sample for sample in inside.split() if not covers(sample, name)] == []
    assert [sample for sample in outside.split() if covers(sample, name)] == []


def test_every_css_name_covers_its_own_color():
    assert [name for name in list(ImageColor.colormap) if not covers(name, name)] == []


@pytest.mark.parametrize("modifier", [*MODIFIERS, "bluish", "reddish"])
def test_no_modifier_leaves_a_name_empty(modifier):
    names = ["white", "black", "gray", "yellow", "navy", "ivory", "steelblue" if modifier not in TINTS else "teal"]
    assert all(region_of(ColorTerm(f"{modifier} {name}")).any() for name in names)


def test_the_basic_names_leave_no_color_out():
    assert np.any([region_of(ColorTerm(name)) for name in EVERYDAY[:12]], axis=0).all()


@pytest.mark.parametrize(
    "spellings",
    [
        ["dark gray", " Dark  GREY ", "dark-grey", "dark_gray"],
        ["#704214", "704214", "#704214FF", "rgb(112, 66, 20)"],
        ["steelblue", "Steel Blue", "#4682B4"],
        ["navy", "navy blue"],
    ],
)
def test_spellings_agree(spellings):
    assert len(set(map(parse_color, spellings))) == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ColorTerm("purpel"), "did you mean 'purple'"),
        (lambda: ColorTerm("drak green"), "'dark green'"),
        (lambda: ColorTerm("#12345"), "no color '#12345'"),
        (lambda: ColorTerm("---"), "no color"),
        (lambda: ColorTerm("dark " * 50 + "red"), "a color is a name"),
        (lambda: ColorTerm("#ff000080"), "opaque"),
        (lambda: ColorTerm("rgb(300, 0, 0)"), "0 to 255"),
        (lambda: ColorTerm(), "give a color"),
        (lambda: ColorTerm("red", float("nan")), "tolerance"),
        (lambda: ColorTerm(hue=(0, 30), tolerance=5), "tolerance"),
        (lambda: ColorTerm(hue=30), "range"),
        (lambda: ColorTerm(saturation=(20, 80)), "0 to 1"),
        (lambda: ColorTerm(intensity=(0.8, 0.2)), "low to high"),
        (lambda: share_limits(30, None), "min_share"),
        (lambda: share_limits(0.5, 0.2), "above max_share"),
        (lambda: scheme([]), "1 to 16"),
        (lambda: scheme([("red", 0)]), "above 0"),
        (lambda: scheme([("red", float("inf"))]), "finite"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(InvalidInputError, match=message):
        make()


def test_hue_is_cyclic_and_gray_has_none():
    samples = ["#ff0000", "#ff0040", "#ff4000", "#00ff00", "#808080"]
    assert [covers(sample, hue=(330, 30)) for sample in samples] == [True, True, True, False, False]
    assert [covers(sample, hue=(30, 330)) for sample in samples] == [False, False, False, True, False]
    assert [covers(sample, hue=(0, 360)) for sample in samples] == [True, True, True, True, False]
    assert (region_of(ColorTerm(hue=(-30, 30))) == region_of(ColorTerm(hue=(330, 30)))).all()
    assert covers("#ff0000", hue=(330, 360))


def test_saturation_and_intensity_are_those_of_hsi():
    assert covers("#c86432", saturation=(0.54, 0.6), intensity=(0.43, 0.49))  # 0.57 and 0.46; HSV has 0.75 and 0.78
    assert covers("#800000", "red", intensity=(0, 0.2)) and not covers("#ff0000", "red", intensity=(0, 0.2))


@pytest.mark.parametrize("name", ["teal", "#704214"])
def test_a_tolerance_only_widens(name):
    regions = [region_of(ColorTerm(name, tolerance)) for tolerance in (0, 4, 15, 40, 100)]
    assert 0 < regions[0].sum() < regions[1].sum() < regions[2].sum() < regions[3].sum() < regions[4].sum()
    assert all((wider >= regions[0]).all() for wider in regions)


def test_a_code_looks_like_its_colors():
    colors = np.random.default_rng(0).integers(0, 256, (20_000, 3), np.uint8)
    errors = np.linalg.norm(points_of(code_colors()[encode(colors)]) - points_of(colors), axis=1)
    assert errors.mean() < 1.5 and errors.max() < 6


def test_colors_get_their_plain_names():
    named = {"#ff0000": "red", "#0000ff": "blue", "#00ff00": "green", "#ffa500": "orange", "#ffc0cb": "pink"}
    named |= {"#800080": "purple", "#000080": "dark blue", "#add8e6": "light blue", "#303030": "black"}
    assert name_colors(np.array([ImageColor.getrgb(sample) for sample in named], np.uint8)) == list(named.values())


def test_checking_a_name_loads_no_numeric_library():
    code = "import sys, coloseek; coloseek.has_color('plum'); print({'cv2', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("\uff32\uff45\uff44", "red"),
        ("blue\u2013green", "blue-green"),
        ("Blue/Green", "blue-green"),
        ("reddish", "red"),
        ("baby blue", "pale blue"),
        ("rgb(112 66 20)", "#704214"),
        ("0x704214", "#704214"),
    ],
)
def test_other_ways_to_type_a_color(typed, plain):
    assert parse_color(typed) == parse_color(plain)


def test_a_palette_takes_lists_pairs_and_pixels():
    scheme = palette({"red": 1, "#0000ff": 1})
    assert palette(["red", "#0000ff"]) == palette("red", np.array([0, 0, 255], np.uint8)) == scheme
    assert palette([("red", 1), ((0, 0, 255), 1)]) == palette([Swatch("red", 1, ""), "#0000ff"]) == scheme
    assert palette((0, 0, 255)) == palette("#0000ff")
