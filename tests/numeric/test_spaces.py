import numpy as np
import pytest
from skimage import color

from coloseek.types.taxonomy import INVARIANCES, TAXONOMY
from coloseek_engine.channels.features.registry import Colors
from coloseek_engine.color.spaces import SPACES

PIXELS = np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)
PIXELS[0, :8] = 255 * (np.arange(8)[:, None] >> np.arange(3) & 1)


def convert(space, *rgb):
    return SPACES[space].convert(np.array([[rgb]], np.uint8))[0, 0]


def test_every_space_is_classified():
    assert list(SPACES) == list(TAXONOMY)


@pytest.mark.parametrize(
    ("space", "reference", "tolerance"),
    [
        ("xyz", color.rgb2xyz, 2e-4),
        ("lab", color.rgb2lab, 0.5),  # OpenCV interpolates in a table
        ("luv", color.rgb2luv, 0.1),
        ("yiq", color.rgb2yiq, 2e-3),
        ("yuv", color.rgb2yuv, 1e-3),
        ("gray", lambda pixels: color.rgb2yuv(pixels)[..., :1], 1e-6),  # rgb2gray has other weights than eq. 1
        ("hsv", lambda pixels: color.rgb2hsv(pixels) * [360, 1, 1], 1e-2),
    ],
)
def test_conversions_agree_with_scikit_image(space, reference, tolerance):
    assert abs(SPACES[space].convert(PIXELS) - reference(PIXELS)).max() < tolerance


@pytest.mark.parametrize(
    ("space", "rgb", "expected"),
    [
        ("cmy", (255, 51, 0), (0, 0.8, 1)),
        ("normalized-rgb", (255, 255, 0), (0.5, 0.5)),
        ("normalized-xyz", (255, 255, 255), (0.3127, 0.3290)),
        ("normalized-xyz", (255, 0, 0), (0.64, 0.33)),
        ("uvw", (255, 255, 255), (0, 0, 99.04)),
        ("uvw", (255, 0, 0), (171.8, 24.7, 52.26)),
        ("i1i2i3", (255, 0, 51), (0.4, 0.4, -0.3)),
        ("opponent", (255, 0, 51), (1, -0.6, 1.2)),
        ("hsi", (0, 0, 255), (240, 1, 1 / 3)),
        ("hsi", (51, 153, 51), (120, 0.4, 1 / 3)),
        ("hsi", (102, 102, 102), (0, 0, 0.4)),
        ("hsi", (0, 0, 0), (0, 0, 0)),
    ],
)
def test_the_other_conversions_give_known_values(space, rgb, expected):
    assert convert(space, *rgb) == pytest.approx(expected, rel=3e-3, abs=0.05 if space == "uvw" else 1e-3)


def test_ratios_are_those_of_their_equations():
    f, n, m = (SPACES[f"ratio-{name}"].convert(PIXELS) for name in "fnm")
    ratios = np.exp(f)
    assert np.allclose(n, (ratios - 1) / (ratios + 1), atol=1e-5)
    assert np.allclose(np.exp(m), ratios[..., [0, 2]] / ratios[..., [1]], rtol=1e-4)


def relit(change, seed):
    """A scene of matte patches before and after a change, by the dichromatic reflection model."""
    rng = np.random.default_rng(seed)
    light = rng.uniform(0.1, 0.55, (12, 12, 3)).repeat(4, axis=0).repeat(4, axis=1)
    patches = rng.uniform(size=(16, 16, 1)).repeat(3, axis=0).repeat(3, axis=1)
    changed = {
        "viewpoint": light * np.geomspace(0.3, 1.5, 48)[:, None],  # the light falls off over a flat surface
        "shading": light * (0.3 + patches),
        "highlights": light + 0.4 * patches,
        "brightness": light * rng.uniform(0.3, 0.5),
        "light_color": light * rng.permutation([0.3, 0.5, 1]),
    }[change]
    return [np.rint(255 * (1.055 * scene ** (1 / 2.4) - 0.055)).astype(np.uint8) for scene in (light, changed)]


@pytest.mark.parametrize("change", INVARIANCES)
@pytest.mark.parametrize("space", SPACES)
def test_a_space_is_invariant_just_where_figure_2_says(space, change):
    for seed in range(3):
        before, after = (
            Colors.of(pixels, SPACES[space]).points.reshape(48, 48, -1)[8:-8, 8:-8] for pixels in relit(change, seed)
        )
        moved = np.linalg.norm(after - before, axis=2).mean() / np.linalg.norm(before.std(axis=(0, 1)))
        assert moved < 0.05 if change in TAXONOMY[space].invariant_to else moved > 0.15


@pytest.mark.parametrize(
    ("space", "unstable"),
    [(space, (6, 2, 4)) for space in ("normalized-rgb", "normalized-xyz", "saturation", "uvw", "ratio-f", "ratio-m")]
    + [(space, (128, 127, 129)) for space in ("hue", "hsv", "hsi")],
)
def test_unstable_pixels_count_less(space, unstable):
    weak, firm = Colors.of(np.array([[unstable, (200, 90, 40)]], np.uint8), SPACES[space]).weights
    assert weak < firm / 3
