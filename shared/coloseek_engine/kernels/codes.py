"""Comparing int8 codes with probes: the innermost loop of both indexing and searching.

A probe is an embedded vector written in the basis of every cell, so its cosine with any code is one short dot
product. Probes are stored as bytes around 128, in blocks of `PROBE_BLOCK`, four components to an int32.
"""

from typing import Any

import numpy as np

from coloseek_engine.arrays import Array, Floats, Pixels
from coloseek_engine.kernels.simd import LANES, add_small_products, f32, inlined, kernel, load, splat_int, store

CODE_LENGTH = 32
PROBE_BLOCK = 2 * LANES
UNIT = 127 * 127  # the dot product that stands for a cosine of 1
WORDS = CODE_LENGTH // 4
# A match is one int32: the dot product above the number of the code, so that the greater match is the closer one.
NUMBER_BITS = 15
NO_MATCH = -(2**31)
_ZERO_BITS = 3  # at the end of each number of a code, which is widened from four bits


@kernel
def pack_probes(weights: Floats) -> Array:
    """(probes, cells × `CODE_LENGTH`) weights within ±127 as (blocks, cells, words, `PROBE_BLOCK`) int32."""
    count, length = weights.shape
    size = -(-count // PROBE_BLOCK) * PROBE_BLOCK * (length // 4)
    room = np.full(size + LANES, -0x7F7F7F80, np.int32)  # four bytes of 128
    first = -np.int64(room.ctypes.data) % 64 // 4  # a load that spans two cache lines takes twice as long
    blocks = room[first : first + size].reshape(-1, length // 4, PROBE_BLOCK)
    row = np.empty(length, np.uint8)
    words = row.view(np.int32)
    for probe in range(count):
        for at in range(length):
            row[at] = np.int32(weights[probe, at] + f32(128.5))
        for word in range(len(words)):
            blocks[probe // PROBE_BLOCK, word, probe % PROBE_BLOCK] = words[word]
    return blocks.reshape(len(blocks), length // CODE_LENGTH, WORDS, PROBE_BLOCK)


@kernel
def best_matches(cells: Pixels, codes: Array, blocks: Array, skipped: Array | None = None) -> Array:
    """Each probe's three closest codes, as (3, probes padded to blocks), closest first.

    Takes up to 32,768 codes as `nibbles.widen` gives them, and is quickest when they are sorted by cell.
    `skipped` is a (blocks, cells) mask.
    """
    offsets = np.empty(len(codes), np.int32)
    runs = np.empty(len(codes) + 1, np.int64)
    count = 0
    small = np.empty((len(codes), CODE_LENGTH), np.int8)
    for number in range(len(codes)):
        runs[count] = number
        count += number == 0 or cells[number] != cells[number - 1]
        offset = np.int32(0)
        for axis in range(CODE_LENGTH):
            small[number, axis] = value = codes[number, axis] >> _ZERO_BITS
            offset = np.int32(offset - np.int32(value))
        offsets[number] = 128 * offset
    runs[count] = len(codes)
    words = small.reshape(-1).view(np.int32)
    width = len(blocks) * PROBE_BLOCK
    matches = np.empty((3, width), np.int32)
    shift = splat_int(NUMBER_BITS + _ZERO_BITS)
    for block in range(len(blocks)):
        a1 = a2 = a3 = b1 = b2 = b3 = splat_int(NO_MATCH)
        for run in range(count):  # within a run of one cell, the probes stay in registers
            if skipped is not None and skipped[block, cells[runs[run]]]:
                continue
            start = (block * blocks.shape[1] + cells[runs[run]]) * WORDS * PROBE_BLOCK
            for number in range(runs[run], runs[run + 1]):
                a = b = splat_int(offsets[np.uint64(number)])
                for word in range(0, WORDS, 4):
                    code = _four_words(words, number * WORDS + word)
                    a = add_small_products(a, _four_rows(blocks, start + word * PROBE_BLOCK), code)
                    b = add_small_products(b, _four_rows(blocks, start + word * PROBE_BLOCK + LANES), code)
                a, b = (a << shift) + splat_int(number), (b << shift) + splat_int(number)
                a1, a2, a3 = max(a1, a), max(a2, min(a1, a)), max(a3, min(a2, a))
                b1, b2, b3 = max(b1, b), max(b2, min(b1, b)), max(b3, min(b2, b))
        for rank, (low, high) in enumerate(((a1, b1), (a2, b2), (a3, b3))):
            store(matches, rank * width + block * PROBE_BLOCK, low)
            store(matches, rank * width + block * PROBE_BLOCK + LANES, high)
    return matches


@inlined
def _four_words(words: Array, first: int) -> Any:
    a, b = words[np.uint64(first)], words[np.uint64(first + 1)]
    c, d = words[np.uint64(first + 2)], words[np.uint64(first + 3)]
    return splat_int(a), splat_int(b), splat_int(c), splat_int(d)


@inlined
def _four_rows(blocks: Array, at: int) -> Any:
    step = PROBE_BLOCK
    return load(blocks, at), load(blocks, at + step), load(blocks, at + 2 * step), load(blocks, at + 3 * step)


@kernel
def cosine_of(match: int) -> float:
    """Far below -1 for `NO_MATCH`."""
    return f32(match >> NUMBER_BITS) * f32(1 / UNIT)


@kernel
def number_of(match: int) -> int:
    return match & (1 << NUMBER_BITS) - 1
