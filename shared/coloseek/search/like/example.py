"""An example, and all that is worked out about it once for a whole search."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from coloseek.arrays import Array, Floats, Pixels
from coloseek.color.spaces import luma_chroma
from coloseek.model.codebook import Codebook
from coloseek.model.model import Model
from coloseek.search.like.alignment import Templates, descents, make_templates
from coloseek.search.like.comparison import focused_histogram
from coloseek.windows.colors import COLORS
from coloseek.windows.extraction import Windows, example_windows

P = dict(shape=1.0, color=1.6, gap_shape=0.12, gap_color=0.1)


@dataclass(frozen=True)
class Example:
    pixels: Pixels  # sRGB, already cut to the box
    weight: float = 1.0


class Probes(NamedTuple):
    """An example's windows of one kind."""

    vectors: Floats
    blocks: Floats  # see `Codebook.probes`
    floors: Floats  # the cosine from which a pair counts; out of reach for the padding
    centers: Array
    frames: Array
    salience: Floats  # how likely each one is on the object, not on its background


class Pattern(NamedTuple):
    """An example's pixels, ready for verification."""

    size: complex
    templates: Templates
    lumas: Templates
    solvers: Templates
    palettes: Floats
    traits: Floats


@dataclass(frozen=True)
class PreparedExample:
    probes: dict[str, Probes]
    pattern: Pattern


TRAITS = ("example size", "example aspect", "shape probes", "color chance", "foreground share")


def prepare(model: Model, pixels: Pixels) -> PreparedExample:
    height, width = pixels.shape[:2]
    size, colors = complex(width, height), luma_chroma(pixels)
    templates = make_templates(colors)
    palettes, chance, foreground = _palettes(templates[-1], model.codebooks["color"].mean[COLORS] / 254)
    probes = {}
    for kind, windows in example_windows(pixels).items():
        probes[kind] = _probes(model.codebooks[kind], kind, windows, size, palettes)
    traits = [
        np.log(width * height) / 2,
        abs(np.log(width / height)),
        np.log1p(len(probes["shape"].vectors)),
        chance,
        foreground,
    ]
    lumas, solvers = zip(*(descents(template, size) for template in templates), strict=True)
    return PreparedExample(probes, Pattern(size, templates, lumas, solvers, palettes[:3], np.array(traits, np.float32)))


def _probes(codebook: Codebook, kind: str, windows: Windows, size: complex, palettes: Floats) -> Probes:
    vectors = codebook.embed(windows.descriptors)
    blocks = codebook.probes(vectors)
    floors = 1 - np.float32(P[kind]) * np.maximum(1 - codebook.chance(blocks), np.float32(P["gap_" + kind]))
    floors[len(vectors) :] = 2
    x, y, side, angle = windows.places.T
    centers, frames = (x + 1j * y - size / 2).astype(np.complex64), (side * np.exp(1j * angle)).astype(np.complex64)
    salience = np.exp(-6 * ((centers.real / size.real) ** 2 + (centers.imag / size.imag) ** 2))
    if kind == "color":
        salience *= ((windows.descriptors[:, COLORS] / np.float32(254)) ** 2 @ palettes[3]) ** 2
    return Probes(vectors, blocks, floors, centers, frames, (salience / (salience.sum() + 1e-12)).astype(np.float32))


def _palettes(template: Floats, usual: Floats) -> tuple[Floats, float, float]:
    """The example's colors: plain, weighted by rarity, and without those of its rim; then each color's foreground share."""
    everywhere = np.ones(template.shape[1:], np.float32)
    middle, rim = focused_histogram(template, everywhere, 0.9), focused_histogram(template, everywhere, -1.0)
    foreground = (middle + 1e-4) / (middle + rim + 2e-4)
    palettes = np.sqrt(middle) * np.array([np.ones_like(middle), (usual + 0.01) ** -0.5, foreground**2])
    palettes /= np.linalg.norm(palettes, axis=1, keepdims=True)
    return (
        np.vstack([palettes, foreground]).astype(np.float32),
        float(np.sqrt(middle) @ usual),
        float(middle @ foreground),
    )
