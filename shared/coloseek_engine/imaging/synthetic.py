"""Made-up pictures for training: a second view of a photo, and scenes that stand in while a collection is small."""

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.color.spaces import rgb

_STRETCH, _EXPOSURE, _TINT, _MOST_BLUR, _MOST_NOISE = 0.18, 0.22, 0.06, 1.0, 4
_MOST_SIDE = 640


def second_view(pixels: Pixels, turn: float, rng: np.random.Generator) -> tuple[Pixels, Array]:
    """The picture turned, smaller, slanted, relit, blurred and noisy; and the 2×3 matrix that maps points into it.

    Of a large picture it shows only the middle.
    """
    height, width = pixels.shape[:2]
    slant = rotation(rng.uniform(0, np.pi))
    stretch = np.exp(rng.normal(0, _STRETCH))
    linear = rng.uniform(0.6, 1) * rotation(turn) @ slant @ np.diag([stretch, 1 / stretch]) @ slant.T
    size = min(width, _MOST_SIDE), min(height, _MOST_SIDE)
    matrix = np.column_stack([linear, (size - linear @ [width, height]) / 2])
    blurred = cv2.GaussianBlur(pixels, (5, 5), rng.uniform(0.3, _MOST_BLUR))
    view = cv2.warpAffine(blurred, matrix, size, borderMode=cv2.BORDER_REFLECT)
    return relight(np.asarray(view), rng, _EXPOSURE, _TINT, rng.uniform(0, _MOST_NOISE)), matrix


def rotation(angle: float) -> Floats:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]], np.float32)


def relight(pixels: Pixels, rng: np.random.Generator, exposure: float, tint: float, noise: float) -> Pixels:
    """Another exposure, tone curve and color of light, drawn with these standard deviations; and sensor noise."""
    gains = np.exp(rng.normal(0, exposure) + rng.normal(0, tint, 3))
    curves = 255 * gains * np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, exposure))
    relit = cv2.LUT(pixels, np.clip(curves + 0.5, 0, 255).astype(np.uint8)[None])
    grain = np.resize(rng.normal(0, noise, 10_007).round().astype(np.int16), pixels.shape)
    return np.asarray(cv2.add(relit, grain, dtype=cv2.CV_8U))


def dead_leaves(rng: np.random.Generator, width: int = 320, height: int = 240) -> Pixels:
    """Overlapping shapes of all sizes: a classic stand-in for the statistics of photos."""
    tint = rng.normal(0, 15, 2)
    canvas = np.full((height, width, 3), 128, np.uint8)
    for radius in np.sort(3 * rng.uniform(0.0005, 1, 700) ** -0.6)[::-1]:
        x = rng.uniform(0, width)
        y = rng.uniform(0, height)
        color = rng.uniform(0, 255), *(128 + tint + rng.laplace(0, 14, 2))
        box = ((x, y), (2 * radius, radius * rng.uniform(0.3, 2)), rng.uniform(0, 180))
        if rng.random() < 0.5:
            cv2.ellipse(canvas, box, color, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(canvas, cv2.boxPoints(box).astype(np.int32), color, cv2.LINE_AA)
    return rgb(canvas)
