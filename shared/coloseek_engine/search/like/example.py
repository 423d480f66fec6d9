"""An example, and all that is worked out about it once for a whole search."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.channels.color_windows.channel import COLOR_WINDOWS
from coloseek_engine.channels.color_windows.descriptor import COLORS
from coloseek_engine.channels.shape.channel import SHAPE
from coloseek_engine.channels.windows.codebook import Codebook
from coloseek_engine.channels.windows.pyramids import Windows, example_pyramid
from coloseek_engine.color.spaces import luma_chroma
from coloseek_engine.model import Model
from coloseek_engine.search.like.alignment import Templates, make_solvers, make_templates
from coloseek_engine.search.like.comparison import weighted_histogram
from coloseek_engine.search.like.foreground import content, foreground

Aspect = Literal["both", "shape", "color"]  # what a match goes by
KINDS = {channel.name: channel for channel in (SHAPE, COLOR_WINDOWS)}
_BACKGROUND = 0.15  # the weight of the background, where the foreground has 1
# For each kind: how many times farther than chance a pair may be, and the powers of foreground and size in its gain.
_PROBING = {"shape": (1.03, 0.3, 0.15), "color": (1.5, 0.7, 0.3)}
TRAITS = ("example size", "example aspect", "shape probes", "color chance", "foreground share", "background contrast")


@dataclass(frozen=True)
class Example:
    pixels: Pixels  # sRGB, already cut to the box
    weight: float = 1.0
    mask: Pixels | None = None  # (height, width) from 0, absent, to 255; None if all is opaque


class Probes(NamedTuple):
    """An example's windows of one kind."""

    vectors: Floats
    blocks: Array  # see `model.codes`
    floors: Floats  # the cosine from which a pair counts
    centers: Array
    inverse_frames: Array
    gains: Floats  # scale their votes
    salience: Floats  # their shares of the example's foreground


class Appearance(NamedTuple):
    """An example's pixels, ready for verification."""

    size: complex
    templates: Templates
    solvers: Templates
    palettes: Floats


@dataclass(frozen=True)
class PreparedExample:
    probes: dict[str, Probes]
    appearance: Appearance
    traits: Floats
    outline: Array  # points around the whole example, from the center of its content


def prepare(model: Model, pixels: Pixels, by: Aspect = "both") -> PreparedExample:
    whole = luma_chroma(pixels)
    if by == "shape":
        whole[..., 1:] = 128
    rows, columns, outline = content(whole)
    colors = np.ascontiguousarray(whole[rows, columns])
    height, width = colors.shape[:2]
    size, mask = complex(width, height), foreground(colors)
    weights = _BACKGROUND + (1 - _BACKGROUND) * mask
    templates = make_templates(colors, weights)
    palettes, chance, contrast = _palettes(templates[-1], model[COLOR_WINDOWS].mean[COLORS] / 254)
    pyramid = example_pyramid(colors)
    windows = {kind: channel.example_windows(pyramid, weights**1.5) for kind, channel in KINDS.items()}
    for kind in windows.keys() - {by} if by != "both" else ():
        windows[kind] = Windows(windows[kind].places[:0], windows[kind].descriptors[:0])
    probes = {kind: _probes(model[KINDS[kind]], kind, windows[kind], size, weights) for kind in windows}
    traits = [np.log(width * height) / 2, abs(np.log(width / height)), np.log1p(len(probes["shape"].vectors))]
    traits += [chance, mask.mean(), contrast]
    appearance = Appearance(size, templates, make_solvers(templates, size), palettes)
    return PreparedExample(
        probes, appearance, np.array(traits, np.float32), outline - complex(columns.start, rows.start) - size / 2
    )


def _probes(codebook: Codebook, kind: str, windows: Windows, size: complex, weights: Floats) -> Probes:
    lenience, by_foreground, by_size = _PROBING[kind]
    vectors = codebook.embed(windows.descriptors)
    blocks = codebook.probes(vectors)
    floors = 1 - np.float32(lenience) * (1 - codebook.chance(blocks)[: len(vectors)])
    x, y, side, angle = windows.places.T
    centers, inverse_frames = (
        (x + 1j * y - size / 2).astype(np.complex64),
        (np.exp(-1j * angle) / side).astype(np.complex64),
    )
    inside = _mean_under(weights, x / size.real, y / size.imag, side / 3 / size.real, side / 3 / size.imag)
    gains = inside**by_foreground * side**by_size
    salience = inside**3 * np.exp(-4 * ((x / size.real - 0.5) ** 2 + (y / size.imag - 0.5) ** 2))
    gains, salience = gains * len(gains) / (gains.sum() + 1e-9), salience / (salience.sum() + 1e-9)
    return Probes(
        vectors, blocks, floors, centers, inverse_frames, gains.astype(np.float32), salience.astype(np.float32)
    )


def _mean_under(weights: Floats, x: Floats, y: Floats, half_width: Floats, half_height: Floats) -> Floats:
    """The mean of a map under boxes that are given in shares of its size."""
    sums, (height, width) = cv2.integral(weights), weights.shape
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
