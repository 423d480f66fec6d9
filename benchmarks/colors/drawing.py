"""Sketches made from photos: six flat colors, warped, and a third left blank."""

from dataclasses import dataclass

import cv2
import numpy as np

from coloseek_engine.arrays import Array, Pixels

_SIDE, _COLORS, _BLANK = 96, 6, 1 / 3


@dataclass(frozen=True)
class Hand:
    """How badly someone draws. Each is a standard deviation."""

    warp: float  # of the displacement along each axis, as a share of the side
    lightness: float = 0.0  # of each color's error in CIELAB
    hue: float = 0.0  # degrees
    vividness: float = 1.0  # not a deviation: people choose colors with this many times the true chroma


HANDS = {
    "warped": Hand(0.04),
    "warped more": Hand(0.07),
    "warped, rough colors": Hand(0.04, 10, 15, 1.5),
    "warped more, rough colors": Hand(0.07, 10, 15, 1.5),
}


def draw(photo: Pixels, hand: Hand, rng: np.random.Generator) -> Pixels:
    """A square RGBA picture, whatever the photo's shape."""
    small = cv2.GaussianBlur(cv2.resize(photo, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), (0, 0), 1.2)
    lab = cv2.cvtColor(small / np.float32(255), cv2.COLOR_RGB2Lab).reshape(-1, 3)
    cv2.setRNGSeed(int(rng.integers(2**31)))
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 8, 0.0)
    _, labels, colors = cv2.kmeans(lab, _COLORS, np.empty(0, np.int32), stop, 1, cv2.KMEANS_PP_CENTERS)
    regions = cv2.medianBlur(labels.reshape(_SIDE, _SIDE).astype(np.uint8), 5)
    y, x = (along + _SIDE * hand.warp * _waves(rng) for along in np.indices((_SIDE, _SIDE), np.float32))
    warped = cv2.remap(regions, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    blank = _waves(rng)
    alpha = np.where(blank > np.quantile(blank, _BLANK), 255, 0).astype(np.uint8)
    return np.dstack([_chosen(colors, hand, rng)[warped.astype(np.intp)] * (alpha[..., None] > 0), alpha])


def _waves(rng: np.random.Generator) -> Array:
    """A smooth field whose root mean square is 1."""
    field = cv2.resize(rng.standard_normal((4, 4), np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
    return np.asarray(field / np.sqrt((field**2).mean()))


def _chosen(colors: Array, hand: Hand, rng: np.random.Generator) -> Pixels:
    turns = np.exp(1j * np.radians(rng.normal(0, hand.hue, _COLORS)))
    sides = (colors[:, 1] + 1j * colors[:, 2]) * turns * hand.vividness
    lightness = np.clip(colors[:, 0] + rng.normal(0, hand.lightness, _COLORS), 0, 100)
    lab = np.stack([lightness, sides.real, sides.imag], axis=1).astype(np.float32)
    return np.asarray(np.rint(255 * cv2.cvtColor(lab[None], cv2.COLOR_Lab2RGB)[0].clip(0, 1)), np.uint8)
