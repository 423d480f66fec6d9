"""Simulated changes of a picture. Light is changed where it adds and multiplies, and then clipped as a camera would."""

from collections.abc import Sequence

import cv2
import numpy as np

from coloseek_engine.arrays import Floats, Pixels

Random = np.random.Generator


def brightness(pixels: Pixels, rng: Random) -> Pixels:
    """One to three stops darker, or up to one brighter."""
    return _photographed(
        _light(pixels) * 2 ** rng.choice([rng.uniform(-3, -1), rng.uniform(0.5, 1)], p=[0.7, 0.3]), rng
    )


def shading(pixels: Pixels, rng: Random) -> Pixels:
    """Patches of shade up to three stops deep."""
    return _photographed(_light(pixels) * 2 ** (-3 * _patches(pixels, rng)), rng)


def highlights(pixels: Pixels, rng: Random) -> Pixels:
    """Patches of white gloss."""
    return _photographed(0.8 * _light(pixels) + 0.25 * _patches(pixels, rng) ** 2, rng)


def light_color(pixels: Pixels, rng: Random) -> Pixels:
    """A lamp whose strongest channel has two to four times the power of its weakest."""
    powers = rng.permutation([0, rng.uniform(), 1])
    return _photographed(_light(pixels) * rng.uniform(2, 4) ** -powers, rng)


def occlusion(pixels: Pixels, others: Sequence[Pixels], rng: Random) -> Pixels:
    """A piece of another photo hides two fifths, from one side."""
    turns = int(rng.integers(4))
    hidden = np.rot90(pixels, turns).copy()
    edge = round(0.4 * len(hidden))
    hidden[:edge] = _piece(others, hidden[:edge].shape, rng)
    return np.ascontiguousarray(np.rot90(hidden, -turns))


def clutter(pixels: Pixels, others: Sequence[Pixels], rng: Random) -> Pixels:
    """The picture fills two fifths of a scene of two other photos."""
    height, width = pixels.shape[:2]
    scene = np.vstack([_piece(others, (round(0.8 * height), round(1.6 * width)), rng) for _ in range(2)])
    top, left = rng.integers(len(scene) - height), rng.integers(scene.shape[1] - width)
    scene[top : top + height, left : left + width] = pixels
    return scene


def reframed(pixels: Pixels, rng: Random, slant: float = 0.0) -> Pixels:
    """Another shot of about three quarters of the width and height. A `slant` moves each corner by up to that share."""
    size = np.array(pixels.shape[1::-1])
    share = rng.uniform(0.65, 0.85)
    frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    corners = frame * share + rng.uniform(0, 1 - share, 2) + rng.uniform(-slant, slant, (4, 2))
    matrix = cv2.getPerspectiveTransform((corners * size).astype(np.float32), (frame * size).astype(np.float32))
    return np.asarray(cv2.warpPerspective(pixels, matrix, size.tolist(), borderMode=cv2.BORDER_REFLECT), np.uint8)


def stretched(pixels: Pixels, width: int, height: int) -> Pixels:
    return np.asarray(cv2.resize(pixels, (width, height)), np.uint8)


def _piece(others: Sequence[Pixels], shape: Sequence[int], rng: Random) -> Pixels:
    return stretched(reframed(others[int(rng.integers(len(others)))], rng), shape[1], shape[0])


def _patches(pixels: Pixels, rng: Random) -> Floats:
    field = cv2.resize(rng.uniform(-0.2, 1.2, (5, 5)), pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return np.clip(field, 0, 1).astype(np.float32)[..., None]


def _light(pixels: Pixels) -> Floats:
    levels = np.arange(256, dtype=np.float32) / 255
    return np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)[pixels]


def _photographed(light: Floats, rng: Random) -> Pixels:
    light = light.astype(np.float32)
    levels = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    noise = 1.5 * rng.standard_normal(light.shape, np.float32)
    return np.asarray(np.clip(np.rint(255 * levels + noise), 0, 255), np.uint8)
