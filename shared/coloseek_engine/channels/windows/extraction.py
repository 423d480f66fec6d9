"""Which windows are cut from a stored image, and which from an example.

An example is cut more finely in scale and position, so that some of its windows line up with the stored ones.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coloseek_engine.arrays import Arrays, Floats, Pixels, group, nest
from coloseek_engine.channels.color_windows import descriptor as colors
from coloseek_engine.channels.colormap.colormap import map_colors
from coloseek_engine.channels.features.summary import summarize
from coloseek_engine.channels.pattern.windows import Patterns, cut_patterns
from coloseek_engine.channels.shape import descriptor as shape
from coloseek_engine.channels.thumbnail.mosaic import make_thumbnail
from coloseek_engine.color.reduction import reduced
from coloseek_engine.color.spaces import luma_chroma
from coloseek_engine.imaging.pyramid import MARGIN, SIDE, Level, build_pyramid

DIMENSIONS = {"shape": shape.DIMENSIONS, "color": colors.DIMENSIONS}
KINDS = tuple(DIMENSIONS)
MAX_LEVELS = 16

# Shape windows are shared among the levels as size to the power of minus the falloff.
_STORED_SHAPES, _STORED_FALLOFF = 500, 1.65
_STORED_FINEST_COLORS = 160
_EXAMPLE_SHAPES, _EXAMPLE_FALLOFF = (96, 288), 1.1  # from a small example to a large one
_EXAMPLE_SHAPES_PER_PIXEL = 1.7  # of its side
_EXAMPLE_COLOR_LEVELS, _EXAMPLE_COLORS_PER_LEVEL = 6, 12
_EXAMPLE_LEAST_SIDE, _EXAMPLE_LEAST_SHARE = 10, 1 / 20


@dataclass(frozen=True)
class Windows:
    places: Floats  # (n, 4): center x and y, side, and angle in radians
    descriptors: Pixels  # (n, dimensions)


def extract(pixels: Pixels, detail: int = 1, features: Sequence[str] = ()) -> Arrays:
    """All that the index needs of an sRGB working copy. The windows grow in number with the square of `detail`."""
    planes = luma_chroma(pixels)
    windows = stored_windows(planes, detail)
    arrays: Arrays = {"size": np.array(pixels.shape[1::-1], np.uint16), "thumbnail": make_thumbnail(planes, detail)}
    arrays |= {"windows": windows["shape"].places, "descriptors": windows["shape"].descriptors}
    arrays |= nest("color", {"windows": windows["color"].places, "descriptors": windows["color"].descriptors})
    arrays |= nest("pattern", cut_patterns(pixels)._asdict()) | nest("colormap", map_colors(pixels))
    arrays |= nest("summary", summarize(reduced(pixels), features))
    return arrays | {"features": np.frombuffer(" ".join(features).encode(), np.uint8)}


def has_features(extracted: Arrays, features: Sequence[str]) -> bool:
    """Whether `extract` was asked for all of these."""
    return set(features) <= set(extracted["features"].tobytes().decode().split())


def extracted_windows(arrays: Arrays) -> dict[str, Windows]:
    """The windows of each kind in the result of `extract`."""
    parts = {"shape": arrays, "color": group("color", arrays)}
    return {kind: Windows(part["windows"], part["descriptors"]) for kind, part in parts.items()}


def extracted_patterns(arrays: Arrays) -> Patterns:
    return Patterns(**group("pattern", arrays))


def stored_windows(pixels: Pixels, detail: int = 1) -> dict[str, Windows]:
    """Windows of a luma-chroma picture from 16 px up, in steps of √2."""
    count = min(MAX_LEVELS, max(1, int(2 * math.log2(min(pixels.shape[:2]) / SIDE) + 1.5)))
    levels = build_pyramid(pixels, 1, count + 2, 2)
    # The color grid starts on the finest level that it can cover with overlapping windows.
    strides = [math.sqrt(level.width * level.height / (_STORED_FINEST_COLORS * detail**2)) for level in levels[:count]]
    finest = next((number for number, stride in enumerate(strides) if stride < 0.9 * SIDE), count - 1)
    grids = [colors.color_windows(level, max(10.0, strides[finest])) for level in levels[finest:count:2]]
    weights = _interest(levels[count // 2], detail)
    return {"shape": _shapes(levels, 2, _STORED_SHAPES * detail**2, _STORED_FALLOFF, weights), "color": _joined(grids)}


def example_windows(pixels: Pixels, weights: Floats) -> dict[str, Windows]:
    """Windows of a luma-chroma example from its short side down, in steps of 2^¼, more of them where `weights` is high.

    The largest shape windows come again as negatives, since a mark may be light on dark or dark on light.
    """
    short, mean = min(pixels.shape[:2]), math.sqrt(pixels.shape[0] * pixels.shape[1])
    short = max(short, mean / 6)  # a sliver is stretched rather than cut into thousands of windows
    steps = max(0, int(4 * math.log2(short / max(_EXAMPLE_LEAST_SIDE, mean * _EXAMPLE_LEAST_SHARE))))
    levels = build_pyramid(pixels, short / SIDE * 2 ** (-steps / 4), steps + 6, 4)
    grids = [
        colors.color_windows(level, max(6.0, math.sqrt(level.width * level.height / _EXAMPLE_COLORS_PER_LEVEL)))
        for level in levels[steps::-2][:_EXAMPLE_COLOR_LEVELS]
    ]
    budget = int(np.clip(24 * round(_EXAMPLE_SHAPES_PER_PIXEL * mean / 24), *_EXAMPLE_SHAPES))  # fills blocks of 32
    shapes, largest = _shapes(levels, 4, budget, _EXAMPLE_FALLOFF, weights), slice(budget // 3)
    negatives = shape.negatives(shapes.places[largest], shapes.descriptors[largest])
    return {"shape": _joined([(shapes.places, shapes.descriptors), negatives]), "color": _joined(grids)}


def _interest(level: Level, detail: int) -> Floats:
    """Where a stored picture deserves more windows than its contrast alone would bring."""
    grid = 24 * detail
    colors = cv2.resize(level.pixels[MARGIN:-MARGIN, MARGIN:-MARGIN], (grid, grid), interpolation=cv2.INTER_AREA)
    chroma = colors[..., 1] + 1j * colors[..., 2]
    # A color that stands out, such as a stamp's among black text, which has more contrast.
    oddity = abs(chroma - chroma.mean())
    standing_out = np.clip(oddity / (3 * oddity.mean() + 0.5), 1, 8)
    # Photographers put what matters in the middle. That holds less for the scans that need more detail.
    off_center = np.add.outer(*[np.linspace(-1, 1, grid) ** 2] * 2)
    return (standing_out * np.exp(-0.8 * off_center / detail**2)).astype(np.float32)


def _shapes(levels: list[Level], per_octave: int, budget: int, falloff: float, weights: Floats) -> Windows:
    """Share a budget among levels, coarse ones first: what they cannot use goes to the finer ones."""
    shares = [level.scale**-falloff for level in levels[:-per_octave]]
    parts = []
    for number in reversed(range(len(shares))):
        count = round(budget * shares[number] / sum(shares[: number + 1]))
        parts.append(shape.shape_windows(levels[number], levels[number + per_octave], count, weights))
        budget -= len(parts[-1][0])
    return _joined(parts)


def _joined(parts: Iterable[tuple[Floats, Pixels]]) -> Windows:
    places, descriptors = zip(*parts, strict=True)
    return Windows(np.concatenate(places), np.concatenate(descriptors))
