"""Codes as they are stored: four bits for each number, and the comparison of one probe with a run of them.

The nibble n stands for the int8 16 n - 120. Byte b holds component b in its high half and component 16 + b in its low.
"""

from typing import Any

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.kernels.codes import CODE_LENGTH, PROBE_BLOCK, WORDS
from coloseek_engine.kernels.simd import LANES, add_small_products, f32, inlined, kernel, load, pair_sums, splat_int

PACKED_WORDS = WORDS // 2  # int32 in a packed code
_HALF = CODE_LENGTH // 2
_STRIDE, _EXTREME = 16, 120
_ALONG = 12  # how much worse a rounding error is along the code than across it, where close probes cancel it


@kernel
def round_codes(vectors: Floats, cells: Pixels, steps: Floats) -> Array:
    """Vectors of about unit length as packed codes. Later numbers make up for the rounding of earlier ones."""
    values = np.empty((CODE_LENGTH, len(vectors)), np.float32)
    sizes = np.empty((CODE_LENGTH, len(vectors)), np.float32)
    for number in range(len(vectors)):
        for axis in range(vectors.shape[1]):
            values[axis, number], sizes[axis, number] = vectors[number, axis], steps[cells[number], axis]
    nibbles = np.empty(values.shape, np.uint8)
    along = np.zeros(len(vectors), np.float32)
    for axis in range(len(values)):
        for number in range(len(vectors)):  # the inner loop, so that it is vectorized
            value, step = values[axis, number], sizes[axis, number]
            aim = value - f32(_ALONG) * along[number] * value / (f32(1) + f32(_ALONG) * value * value)
            nibble = min(max(np.rint((aim / step + f32(_EXTREME)) * f32(1 / _STRIDE)), f32(0)), f32(15))
            along[number] += ((nibble * f32(_STRIDE) - f32(_EXTREME)) * step - value) * value
            nibbles[axis, number] = np.int32(nibble)
    packed = np.empty((len(vectors), _HALF), np.uint8)
    for number in range(len(vectors)):
        for axis in range(vectors.shape[1] // 2):  # a constant would be unrolled, which takes long to compile
            packed[number, axis] = nibbles[axis, number] << 4 | nibbles[_HALF + axis, number]
    return packed.view(np.int32)


@kernel
def widen(packed: Array) -> Array:
    """(n, `PACKED_WORDS`) int32 as (n, `CODE_LENGTH`) int8."""
    stored = packed.view(np.int64)
    codes = np.empty((len(packed), CODE_LENGTH // 8), np.int64)
    high, offset = ~0x0F0F0F0F0F0F0F0F, ~0x7777777777777777
    for number in range(len(packed)):
        for half in range(2):
            codes[number, half] = stored[number, half] & high ^ offset
            codes[number, half + 2] = stored[number, half] << 4 & high ^ offset
    return codes.view(np.int8)


def padded(count: int) -> Array:
    """Room for `count` packed codes, and for `products` to read past the last."""
    return np.zeros((count + LANES, PACKED_WORDS), np.int32)


@inlined
def aim_probe(blocks: Array, probe: int, cell: int, scratch: Array) -> tuple[Any, Any, Any]:
    """A probe as `products` takes it for the codes of one cell. `scratch` holds 2 × `LANES` int32."""
    total = 0
    for word in range(WORDS):
        unsigned = blocks[probe // PROBE_BLOCK, cell, word, probe % PROBE_BLOCK]
        for copy in range(4):
            scratch[word // PACKED_WORDS * LANES + copy * PACKED_WORDS + word % PACKED_WORDS] = unsigned ^ 0x80808080
            total += (unsigned >> 8 * copy & 255) - 128
    return load(scratch, 0), load(scratch, LANES), splat_int(-_EXTREME * total)


@inlined
def _quarter(packed: Array, first: int, high: Any, low: Any) -> Any:
    words = load(packed, first * PACKED_WORDS)
    mask = splat_int(0x0F0F0F0F)
    return add_small_products(splat_int(0), (words >> splat_int(4) & mask, words & mask), (high, low))


@inlined
def products(packed: Array, first: int, aimed: tuple[Any, Any, Any]) -> Any:
    """The dot products of a probe with the 16 codes from `first` on, exactly as `codes.best_matches` has them."""
    high, low, offset = aimed
    early = pair_sums(_quarter(packed, first, high, low), _quarter(packed, first + 4, high, low))
    late = pair_sums(_quarter(packed, first + 8, high, low), _quarter(packed, first + 12, high, low))
    return (pair_sums(early, late) << splat_int(4)) + offset
