"""An example, and all that is worked out about it once for a whole search."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, Pixels
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS, example_colors
from coloseek_engine.channels.color_windows.descriptor import COLORS
from coloseek_engine.channels.shape.channel import SHAPE, described, example_measures
from coloseek_engine.channels.shape.descriptor import negatives
from coloseek_engine.channels.windows.channel import WindowChannel
from coloseek_engine.channels.windows.codebook import Codebook
from coloseek_engine.channels.windows.pyramids import Pyramid, Windows, example_pyramid
from coloseek_engine.color.spaces import luma_chroma
from coloseek_engine.imaging.pyramid import MARGIN
from coloseek_engine.model import Model
from coloseek_engine.search.like.alignment import REFINED, make_solvers, make_templates
from coloseek_engine.search.like.blocks import rate_blocks
from coloseek_engine.search.like.comparison import weighted_histogram
from coloseek_engine.search.like.evidence import EITHER, Aspect, Evidence
from coloseek_engine.search.like.foreground import find_thing
from coloseek_engine.search.like.pixel_evidence import Appearance
from coloseek_engine.search.like.votes import Probes

# Of an opaque example's shape probes, the largest are cut from its negative too.
_NEGATIVES, _MOST_NEGATIVES = 0.45, 448
TRAITS = (
    Evidence("example_size", "both", EITHER),
    Evidence("example_aspect", "both", EITHER),
    Evidence("foreground_share", "both", EITHER),
    Evidence("masked", "both", EITHER),
    Evidence("shape_probes", "shape", EITHER),
    Evidence("shape_chance", "shape", EITHER),  # how near its probes come to the windows of any image
    Evidence("flatness", "shape", EITHER),  # high for graphics, and low for photos
    Evidence("color_chance", "color", EITHER),
    Evidence("usual_colors", "color", EITHER),
    Evidence("background_contrast", "color", EITHER),
)


@dataclass(frozen=True)
class Example:
    pixels: Pixels  # (height, width, 3) sRGB, already cut to the box
    weight: float = 1.0
    mask: Pixels | None = None  # (height, width): 0 where the example is absent, and `pixels` show a plain ground
    seen: Arrays | None = None  # by the collection's network, if that is to be heard: a row of its channel


class Probing(NamedTuple):
    """How one kind of probe is matched."""

    channel: WindowChannel
    aspect: Aspect
    lenience: float  # how many times farther than chance a pair may be
    by_foreground: float  # the powers of foreground and of size in a probe's gain
    by_size: float
    least_pull: float  # see `Codebook.by_cell`; it trades comparisons for votes


# Each kind of probe finds a pose. The second is the example's negative: a mark may be light on dark or dark on light.
PROBING = (
    Probing(SHAPE, "shape", 1.25, 0.3, 0.08, 1.6),
    Probing(SHAPE, "shape", 1.25, 0.3, 0.08, 1.6),
    Probing(COLOR_WINDOWS, "color", 1.6, 0.4, 0.3, 0.0),
)


@dataclass(frozen=True)
class PreparedExample:
    probes: tuple[Probes, ...]  # as in `PROBING`
    appearance: Appearance
    traits: Floats
    outline: Array  # points around the whole example, from the center of its content


def prepare(model: Model, example: Example, by: Aspect = "both") -> PreparedExample:
    whole = luma_chroma(example.pixels)
    if by == "shape":
        whole[..., 1:] = 128
    colors, weights, outline = find_thing(whole, example.mask)
    size = complex(*colors.shape[1::-1])
    templates = make_templates(colors, weights)
    pyramid = example_pyramid(colors)
    shapes = example_measures(pyramid, weights**1.5)
    count = len(shapes.places)
    largest = shapes.first(min(int(_NEGATIVES * count), _MOST_NEGATIVES) if example.mask is None else count)
    windows = described(shapes), described(Windows(*negatives(*largest))), example_colors(pyramid)
    probes = tuple(
        make_probes(model[kind.channel], kind, cut if by in ("both", kind.aspect) else cut.first(0), size, weights)
        for kind, cut in zip(PROBING, windows, strict=True)
    )
    palettes, usual, contrast = _palettes(templates[REFINED], model[COLOR_WINDOWS].mean[COLORS] / 254)
    traits = {
        "example_size": np.log(size.real * size.imag) / 2,
        "example_aspect": abs(np.log(size.real / size.imag)),
        "foreground_share": weights.mean(),
        "masked": example.mask is not None,
        "shape_probes": np.log1p(len(probes[0].floors)),
        "shape_chance": probes[0].floors @ probes[0].salience,
        "flatness": _flatness(pyramid),
        "color_chance": probes[2].floors @ probes[2].salience,
        "usual_colors": usual,
        "background_contrast": contrast,
    }
    ratings = tuple(map(rate_blocks, templates))
    appearance = Appearance(size, templates, make_solvers(templates, size), ratings, palettes)
    return PreparedExample(probes, appearance, np.array([traits[kind.name] for kind in TRAITS], np.float32), outline)


def _flatness(pyramid: Pyramid) -> float:
    """The share of the finest level's pixels that equal the next one."""
    luma = pyramid.levels[0].pixels[MARGIN:-MARGIN:2, MARGIN : -MARGIN + 1, 0]
    return float(np.mean(luma[:, 1:] == luma[:, :-1]))


def make_probes(codebook: Codebook, kind: Probing, windows: Windows, size: complex, weights: Floats) -> Probes:
    vectors = codebook.embed(windows.descriptors)
    order, far_cells = codebook.by_cell(vectors, kind.least_pull)
    blocks = codebook.probes(vectors[order])
    floors = 1 - np.float32(kind.lenience) * (1 - codebook.chance(blocks)[: len(windows.places)])
    x, y, side, angle = windows.places[order].T
    centers, inverse_frames = np.array([x + 1j * y - size / 2, np.exp(-1j * angle) / side], np.complex64)
    inside = _mean_under(weights, x / size.real, y / size.imag, side / 3 / size.real, side / 3 / size.imag)
    gains = inside**kind.by_foreground * side**kind.by_size
    salience = inside**3 * np.exp(-4 * ((x / size.real - 0.5) ** 2 + (y / size.imag - 0.5) ** 2))
    gains, salience = gains * len(gains) / (gains.sum() + 1e-9), salience / (salience.sum() + 1e-9)
    reach = np.maximum((abs(centers.real) + side / 2) / size.real, (abs(centers.imag) + side / 2) / size.imag)
    innerness = np.clip((0.42 - reach) / 0.12, 0, 1)
    return Probes(
        blocks, far_cells, floors, centers, inverse_frames, *np.array([gains, salience, innerness], np.float32)
    )


def _mean_under(weights: Floats, x: Floats, y: Floats, half_width: Floats, half_height: Floats) -> Floats:
    """The mean of a map under boxes that are given in shares of its size."""
    sums = cv2.integral(weights)
    height, width = weights.shape
    left, right = np.clip(np.array([x - half_width, x + half_width]) * width, 0, width - 1).astype(int)
    top, bottom = np.clip(np.array([y - half_height, y + half_height]) * height, 0, height - 1).astype(int)
    right, bottom = right + 1, bottom + 1
    inside = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return np.asarray(inside / ((right - left) * (bottom - top)))


def _palettes(template: Floats, usual: Floats) -> tuple[Floats, float, float]:
    """The roots of the example's color histogram: all of it, its foreground, and that weighted by rarity.

    Then how usual its colors are, and how unlike its foreground and background.
    """
    front = template[3] ** 3
    whole, thing, ground = (
        np.sqrt(weighted_histogram(template, part)) for part in (front**0, front, abs(1 - template[3]) ** 3)
    )
    own = thing**2 / (thing**2 + ground**2 + 1e-4)
    palettes = np.array([whole, thing, thing * own * (usual + 0.01) ** -0.5], np.float32)
    return (
        palettes / (np.linalg.norm(palettes, axis=1, keepdims=True) + 1e-9),
        float(thing @ usual),
        1 - float(thing @ ground),
    )
