"""From a window's measures to its descriptor, by a network of one hidden layer.

`benchmarks.fitting.descriptor` fits it on warped and relit pairs of windows. It sees 16 × 16 pixels and knows no
object: only which changes of the measures mean nothing.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coloseek_engine.arrays import Array, Arrays, Floats, Pixels
from coloseek_engine.channels.shape.descriptor import GRADIENTS
from coloseek_engine.kernels.simd import (
    LANES,
    add_byte_products,
    as_floats,
    f32,
    greatest,
    i64,
    kernel,
    load,
    load_word,
    splat,
    splat_int,
    store,
    total,
)

DIMENSIONS = 48
WEIGHTS = Path(__file__).with_suffix(".npz")
_USUAL_GRADIENT = 44
_TOGETHER, _BLOCK = 4, 2 * LANES  # the windows and the units whose sums are in registers at a time


class _Layer(NamedTuple):
    """With its weights rounded to bytes, which moves a descriptor far less than its coding does."""

    words: Array  # (blocks, inputs / 4, `_BLOCK`): the weights of four inputs in each int32
    steps: Floats  # for each unit, what a weight of 1 stands for
    biases: Floats


def descriptors_of(measures: Pixels) -> Pixels:
    """(n, measures) to (n, `DIMENSIONS`): unit vectors, as bytes around 128."""
    return _run(np.ascontiguousarray(measures), *_layers())


def measures_behind(changes: Floats) -> Floats:
    """The differences in measures that typically go with some differences between descriptors."""
    return changes @ _weights()["inverse"]


@kernel
def _run(measures: Pixels, hidden: _Layer, last: _Layer) -> Pixels:
    descriptors = np.empty((len(measures), DIMENSIONS), np.uint8)
    units = len(hidden.steps)
    sums, levels = np.empty((_TOGETHER, units), np.float32), np.empty((_TOGETHER, units), np.uint8)
    peaks = np.empty(_TOGETHER, np.float32)
    for first in range(0, len(measures), _TOGETHER):
        _multiply(measures, first, hidden, sums)
        for row in range(_TOGETHER):
            most = splat(1e-6)
            for at in range(0, units, LANES):
                activations = max(load(sums, row * units + at) + load(hidden.biases, at), splat(0))
                store(sums, row * units + at, activations)
                most = max(most, activations)
            peaks[row] = greatest(most)
            for at in range(row * units, (row + 1) * units, LANES):
                store(levels, at, load(sums, at) * splat(f32(255) / peaks[row]) + splat(0.5))
        _multiply(levels, i64(0), last, sums)
        for row in range(min(_TOGETHER, len(measures) - first)):
            squares = splat(1e-12)
            for at in range(0, DIMENSIONS, LANES):
                outputs = load(sums, row * units + at) * splat(peaks[row] / f32(255)) + load(last.biases, at)
                store(sums, at, outputs)
                squares += outputs * outputs
            gain = splat(f32(200) / np.sqrt(total(squares)))
            for at in range(0, DIMENSIONS, LANES):
                values = min(max(splat(128.5) + gain * load(sums, at), splat(0)), splat(255))
                store(descriptors, (first + row) * DIMENSIONS + at, values)
    return descriptors


@kernel
def _multiply(inputs: Pixels, first: int, layer: _Layer, sums: Floats) -> None:
    """Fills `sums` for four rows of `inputs`, of which the last is repeated if there are fewer."""
    length = inputs.shape[1]
    end = len(inputs) - 1
    words = layer.words
    b = min(first + 1, end) * length
    c = min(first + 2, end) * length
    d = min(first + 3, end) * length
    for unit in range(0, len(layer.steps), _BLOCK):
        a1 = a2 = b1 = b2 = c1 = c2 = d1 = d2 = splat_int(0)
        for at in range(0, length, 4):
            start = unit * (length // 4) + at * (_BLOCK // 4)
            low, high = load(words, start), load(words, start + LANES)
            word = load_word(inputs, first * length + at)
            a1, a2 = add_byte_products(a1, word, low), add_byte_products(a2, word, high)
            word = load_word(inputs, b + at)
            b1, b2 = add_byte_products(b1, word, low), add_byte_products(b2, word, high)
            word = load_word(inputs, c + at)
            c1, c2 = add_byte_products(c1, word, low), add_byte_products(c2, word, high)
            word = load_word(inputs, d + at)
            d1, d2 = add_byte_products(d1, word, low), add_byte_products(d2, word, high)
        for number, products in enumerate((a1, a2, b1, b2, c1, c2, d1, d2)):
            at = unit + (number & 1) * LANES
            store(sums, (number >> 1) * sums.shape[1] + at, as_floats(products) * load(layer.steps, at))


@cache
def _layers() -> tuple[_Layer, _Layer]:
    weights = _weights()
    usual = np.full(len(weights["inputs"]), 128, np.float32)
    usual[GRADIENTS] = _USUAL_GRADIENT
    hidden = _rounded(weights["inputs"], weights["biases"] - 128 * weights["inputs"].sum(axis=0), usual)
    return hidden, _rounded(weights["outputs"], weights["offsets"], np.zeros(len(weights["outputs"]), np.float32))


def _rounded(weights: Floats, biases: Floats, usual: Floats) -> _Layer:
    """From (inputs, units) weights. The biases make up for the rounding at the `usual` inputs."""
    weights = np.pad(weights, ((0, 0), (0, -len(biases) % _BLOCK)))
    biases = np.pad(biases, (0, -len(biases) % _BLOCK))
    steps = (abs(weights).max(axis=0) + np.float32(1e-12)) / 127
    rounded = np.rint(weights / steps)
    words = rounded.astype(np.int8).reshape(-1, 4, len(steps) // _BLOCK, _BLOCK).transpose(2, 0, 3, 1).copy()
    return _Layer(words.view(np.int32)[..., 0], steps, biases + usual @ (weights - steps * rounded))


@cache
def _weights() -> Arrays:
    with np.load(WEIGHTS) as stored:
        return {name: array.astype(np.float32) for name, array in stored.items()}
