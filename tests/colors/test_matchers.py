import numpy as np
import pytest
from skimage import data

from coloseek.errors import InvalidInputError
from coloseek.types.boxes import Box
from coloseek.types.color_names import EVERYDAY
from coloseek.types.color_terms import ColorTerm
from coloseek_engine.channels.colormap.channel import SAMPLES, map_colors
from coloseek_engine.channels.colormap.explanation import color_mask, image_palette
from coloseek_engine.channels.colormap.palette import PaletteMatcher
from coloseek_engine.channels.colormap.sketch import SketchMatcher
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.reflection import Reflection
from tests.colors.pictures import HEIGHT, WIDTH, color, hits, holds, picture, scores, snapshot_of

RED = (220, 20, 30)


def red_share(share):
    return picture("white", ("red", 0, 0, share, 1))


@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (500, 2), (640, 640)])
def test_a_map_has_one_size_and_counts_every_sample(shape):
    stored = map_colors(Picture(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)))
    assert sum(array.nbytes for array in stored.values()) == 1792
    assert stored["counts"].sum() == SAMPLES and stored["counts"][stored["map"]].all()


@pytest.mark.parametrize("photo", [data.astronaut, data.coffee, data.chelsea, data.rocket])
def test_shares_agree_with_counting_pixels(photo):
    pixels = photo()
    snapshot = snapshot_of(pixels)
    for name in EVERYDAY[:12]:
        counted = (color_mask(Picture(pixels), [ColorTerm(name)]) > 0).mean()
        assert color(name).shares(snapshot, np.array([0]))[0] == pytest.approx(counted, abs=0.012)


@pytest.mark.parametrize("where", ["patch", "rows", "columns", "scattered"])
def test_an_accent_of_three_percent_is_found(where):
    plain = np.ascontiguousarray(data.rocket()[:384, :512])
    marked = plain.copy()
    spots = np.random.default_rng(0).random(plain.shape[:2]) < 0.03
    marked[{"patch": np.s_[9:86, 9:86], "rows": np.s_[5::32], "columns": np.s_[:, ::32], "scattered": spots}[where]] = (
        RED
    )
    assert holds(color("red"), marked, plain) == [True, False]
    assert holds(color("red", 0.025, 0.04), marked) == [True]


def test_scores_cross_a_half_at_the_limits_and_are_graded():
    pictures = [red_share(share) for share in (0, 0.1, 0.28, 0.3, 0.45, 0.6, 0.62, 1)]
    assert holds(color("red", 0.3), *pictures) == [False] * 3 + [True] * 5
    assert holds(color("red", None, 0.3), *pictures) == [True] * 4 + [False] * 4
    assert holds(color("red", 0.3, 0.6), *pictures) == [False] * 3 + [True] * 3 + [False] * 2
    assert holds(color("red", None, 0), *pictures) == [True] + [False] * 7
    assert holds(color("red", 1), *pictures) == [False] * 7 + [True]
    assert holds(color("red", 0), *pictures) == holds(color("red", None, 1), *pictures) == [True] * 8
    for query in (color("red"), color("red", 0.3), color("red", 0), color("white", None, 0.3)):
        found = scores(query, *pictures)
        assert found == sorted(set(found)) and found[0] >= 0 and found[-1] <= 1


def test_the_box_is_where_the_color_lies():
    pixels = picture("white", ("red", 0.6, 0.1, 0.3, 0.4), ("red", 0.02, 0.9, 0.04, 0.04))
    assert hits(color("red"), pixels)[0].box.overlap(Box(60, 10, 30, 40)) > 0.8


def test_a_palette_ranks_by_colors_and_by_shares():
    def two(first, share, second):
        return picture(second, (first, 0, 0, share, 1))

    ranked = [two("#704214", 0.6, "ivory"), two("#784a1c", 0.5, "ivory"), two("#704214", 0.15, "ivory")]
    ranked += [two("#704214", 0.6, "blue"), two("green", 0.6, "blue")]
    found = scores(PaletteMatcher([("#704214", 0.6), ("ivory", 0.4)]), *ranked)
    assert found == sorted(set(found), reverse=True) and found[0] > 0.98 and found[1] > 0.5 > found[2]
    assert scores(PaletteMatcher([("ivory", 1), ("#704214", 3), ("Ivory", 1), ("red", 0)]), *ranked) == pytest.approx(
        found
    )
    assert holds(PaletteMatcher([("blue", 9), ("red", 1)]), picture("blue")) == [False]
    assert scores(PaletteMatcher([("blue", 1), ("navy", 1)]), two("navy", 0.5, "dodgerblue"))[0] > 0.95


def test_an_image_is_explained_by_its_palette():
    pixels = picture("#f0f0f0", ("#2050c8", 0, 0, 1, 0.3), ("#dc141e", 0, 0.7, 0.1, 0.3))
    swatches = image_palette(Picture(pixels))
    assert [swatch[:2] for swatch in swatches] == [("#f0f0f0", "white"), ("#2050c8", "blue"), ("#dc141e", "red")]
    assert [swatch.share for swatch in swatches] == pytest.approx([0.67, 0.3, 0.03], abs=0.004)
    assert (color_mask(Picture(pixels), [ColorTerm("red"), ColorTerm("blue")]) == 255 * (pixels[..., 1] < 200)).all()


@pytest.mark.parametrize("count", [1, 5, 16])
def test_a_photo_matches_its_own_palette(count):
    swatches = image_palette(Picture(data.coffee()), count)
    assert len(swatches) <= count and sum(swatch.share for swatch in swatches) == pytest.approx(1)
    own, other = scores(PaletteMatcher([(it.hex, it.share) for it in swatches]), data.coffee(), data.rocket())
    assert own > other and (own > 0.5 or count == 1)


def drawing(*patches):
    pixels = picture("#010203", *patches)
    return np.dstack([pixels, np.where((pixels == (1, 2, 3)).all(axis=2), 0, 255).astype(np.uint8)])


SKY, SUN = ("#4080e0", 0, 0, 1, 0.5), ("#f0d020", 0.1, 0.1, 0.25, 0.25)


def test_unpainted_parts_do_not_matter():
    rgba = drawing(SKY, SUN)
    found = scores(SketchMatcher(rgba), *(picture(ground, SKY, SUN) for ground in ("green", "black", "white")))
    assert min(found) > 0.9 and max(found) - min(found) < 1e-3
    rgba[rgba[..., 3] == 0] = 255, 0, 0, 0
    on_paper = np.dstack([picture("white", SKY, SUN), np.full((HEIGHT, WIDTH), 255, np.uint8)])
    for same in (rgba, on_paper, rgba[::2], rgba[:, ::20].repeat(2, axis=0)):
        (hit,) = hits(SketchMatcher(same), picture("green", SKY, SUN))
        assert hit.score == pytest.approx(found[0], abs=0.02) and hit.box == Box(0, 0, 100, 50)


def test_a_rough_sketch_finds_its_layout_and_mirrors():
    rough = drawing(("#2060ff", 0, 0, 1, 0.45), ("yellow", 0.14, 0.05, 0.25, 0.3), ("lime", 0, 0.6, 1, 0.4))
    scene = picture("#50a030", SKY, SUN)
    others = scene[:, ::-1], scene[::-1], picture("#50a030", SKY)
    own, *rest = scores(SketchMatcher(rough), scene, *others)
    assert own > max(0.5, *rest)
    assert scores(SketchMatcher(rough, Reflection().after(90)), others[0])[0] == pytest.approx(own, abs=0.02)


@pytest.mark.parametrize("value", [0, 255])
def test_an_empty_sketch_is_refused(value):
    with pytest.raises(InvalidInputError, match="nothing is painted"):
        SketchMatcher(np.full((8, 8, 4), value, np.uint8))


def test_colors_that_look_the_same_are_one_color_of_a_scheme():
    pixels = picture("#c81414", ("white", 0, 0, 1, 0.5))
    (score,) = scores(PaletteMatcher([("#c81414", 1), ("#c81618", 1), ("white", 2)]), pixels)
    assert score > 0.95
