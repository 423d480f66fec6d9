"""The imaging conditions of §5.5.1. Noise and occlusion are the paper's; the two kinds of lighting are simulated."""

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Pixels


def noise(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """-20 to 20 in each channel, on 30% of the pixels."""
    return _clipped(pixels + rng.integers(-20, 21, pixels.shape) * (rng.random((*pixels.shape[:2], 1)) < 0.3))


def side_light(pixels: Pixels, _: np.random.Generator) -> Pixels:
    """Brightness is taken for a relief and shaded from 30° to the left, with a fall-off across the picture."""
    heights = cv2.GaussianBlur(pixels.mean(axis=2, dtype=np.float32), (0, 0), 3) / 8
    down, across = np.gradient(heights)
    shading = (np.cos(np.pi / 6) + np.sin(np.pi / 6) * across) / np.sqrt(1 + across**2 + down**2) / np.cos(np.pi / 6)
    return _clipped(pixels * (shading * np.linspace(1.15, 0.85, pixels.shape[1]))[:, :, None])


def neon_light(pixels: Pixels, _: np.random.Generator) -> Pixels:
    """Cooler, greener and softer."""
    return _clipped(255 * (pixels / 255) ** 0.9 * [0.9, 1.02, 1.08])


def occlude(pixels: Pixels, place: Array, other: Pixels, rng: np.random.Generator) -> Pixels:
    """A rectangle from another picture covers 20% of one window, anywhere in it."""
    left, top, side = place.tolist()
    width = round(side * rng.uniform(0.3, 2 / 3))
    height = round(0.2 * side**2 / width)
    x, y = left + rng.integers(side - width + 1), top + rng.integers(side - height + 1)
    patch = np.roll(other, (rng.integers(other.shape[0]), rng.integers(other.shape[1])), axis=(0, 1))
    covered = pixels.copy()
    covered[y : y + height, x : x + width] = patch[:height, :width]
    return covered


def _clipped(values: Array) -> Pixels:
    return np.asarray(np.clip(values + 0.5, 0, 255), np.uint8)


WHOLE_PICTURE = {"noise": noise, "light direction": side_light, "light source": neon_light}
