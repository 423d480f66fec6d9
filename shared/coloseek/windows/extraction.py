"""Which windows are cut from a stored image, and which from an example.

An example is cut more finely in scale, position and angle, so that some of its windows line up with the stored ones.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from coloseek.arrays import Arrays, Floats, Pixels, group, nest
from coloseek.color.spaces import luma_chroma
from coloseek.windows import colors, shape
from coloseek.windows.pyramid import SIDE, Level, build_pyramid
from coloseek.windows.thumbnail import make_thumbnail

DIMENSIONS = {"shape": shape.DIMENSIONS, "color": colors.DIMENSIONS}
KINDS = tuple(DIMENSIONS)
MAX_LEVELS = 16
P = dict(n=420, fall=1.3, cn=170, qn=320, qfall=1.3, qdiv=16, qmin=9, second=0.7, qc=5, qcs=6.0, qcn=40)


@dataclass(frozen=True)
class Windows:
    places: Floats  # (n, 4): center x and y, side, and angle in radians
    descriptors: Pixels  # (n, dimensions)


def extract(pixels: Pixels, detail: int = 1) -> Arrays:
    """All that the index needs of an sRGB working copy. The windows grow in number with the square of `detail`."""
    windows = stored_windows(pixels, detail)
    arrays = {"size": np.array(pixels.shape[1::-1], np.uint16), "thumbnail": make_thumbnail(pixels, detail)}
    arrays |= {"windows": windows["shape"].places, "descriptors": windows["shape"].descriptors}
    return arrays | nest("color", {"windows": windows["color"].places, "descriptors": windows["color"].descriptors})


def extracted_windows(arrays: Arrays) -> dict[str, Windows]:
    """The windows of each kind in the result of `extract`."""
    parts = {"shape": arrays, "color": group("color", arrays)}
    return {kind: Windows(part["windows"], part["descriptors"]) for kind, part in parts.items()}


def stored_windows(pixels: Pixels, detail: int = 1) -> dict[str, Windows]:
    """Windows from 16 px up, in steps of √2."""
    count = min(MAX_LEVELS, max(1, int(2 * math.log2(min(pixels.shape[:2]) / SIDE) + 1.5)))
    levels = build_pyramid(luma_chroma(pixels), 1, count, 2)
    # The color grid starts on the finest level that it can cover with overlapping windows.
    strides = [math.sqrt(level.width * level.height / (P["cn"] * detail**2)) for level in levels]
    finest = next((number for number, stride in enumerate(strides) if stride < 0.9 * SIDE), len(levels) - 1)
    return {
        "shape": _shapes(levels, P["n"] * detail**2, P["fall"], 1.0),
        "color": _joined(
            "color", (colors.color_windows(level, max(10.0, strides[finest])) for level in levels[finest::2])
        ),
    }


def example_windows(pixels: Pixels) -> dict[str, Windows]:
    """Windows from the example's short side down, in steps of 2^¼."""
    short, mean = min(pixels.shape[:2]), math.sqrt(pixels.shape[0] * pixels.shape[1])
    steps = max(0, int(4 * math.log2(short / max(P["qmin"], mean / P["qdiv"]))))
    levels = build_pyramid(luma_chroma(pixels), short / SIDE * 2 ** (-steps / 4), steps + 1, 4)
    grids = [
        colors.color_windows(level, max(P["qcs"], math.sqrt(level.width * level.height / P["qcn"])))
        for level in levels[::-2][: P["qc"]]
    ]
    return {"shape": _shapes(levels, P["qn"], P["qfall"], P["second"]), "color": _joined("color", grids)}


def _shapes(levels: list[Level], budget: int, falloff: float, second_angle: float) -> Windows:
    """Share a budget among levels, coarse ones first: what they cannot use goes to the finer ones."""
    shares = np.array([level.scale**-falloff for level in levels])
    parts = []
    for number in reversed(range(len(levels))):
        count = round(budget * shares[number] / shares[: number + 1].sum())
        parts.append(shape.shape_windows(levels[number], max(count, 0), second_angle))
        budget -= len(parts[-1][0])
    return _joined("shape", parts)


def _joined(kind: str, parts: Iterable[tuple[Floats, Pixels]]) -> Windows:
    nothing = np.empty((0, 4), np.float32), np.empty((0, DIMENSIONS[kind]), np.uint8)
    places, descriptors = zip(nothing, *parts, strict=True)
    return Windows(np.concatenate(places), np.concatenate(descriptors))
