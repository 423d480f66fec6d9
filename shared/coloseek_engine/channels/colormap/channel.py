"""What is stored of an image's colors: a palette with counts, a small picture in that palette, and a blurred layout.

Pixels are sampled and never averaged, so thin lines and specks keep their own color.
"""

from functools import cache

import numpy as np

from coloseek.types.color_names import BASIC
from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, frozen
from coloseek_engine.channel import Channel
from coloseek_engine.color.codes import CODES, code_of, code_points, encode, shortfall_steps
from coloseek_engine.color.zones import code_names
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.kernels.simd import kernel

ENTRIES = 128  # of the palette
MAP_SIDE, LAYOUT_SIDE, _SAMPLE_SIDE = 32, 8, 128
SAMPLES = _SAMPLE_SIDE**2
ABSENT, COVERED = 255, 127
_DEALT = ENTRIES + 1 - len(dict(BASIC))  # the rest are for starting a new entry at each basic name
_RARITY = 0.75  # entries are dealt by this power of the counts, so that rare colors get more than their share


class ColormapChannel(Channel[Arrays, Arrays]):
    name = "colormap"
    version = 2

    def describe(self, picture: Picture, settings: str) -> Arrays:
        return map_colors(picture)


COLORMAP = ColormapChannel()


def map_colors(picture: Picture) -> Arrays:
    """From a picture of any size. The grids are stretched over it, whatever its shape. What is absent has no color.

    codes, counts  (ENTRIES,): the palette's colors, and how many of the `SAMPLES` each stands for
    map            (MAP_SIDE, MAP_SIDE): the entry of one pixel in each cell, or `ABSENT`
    layout         (4, LAYOUT_SIDE, LAYOUT_SIDE): each cell's mean in `points_of`, and how much is there, to `COVERED`
    """
    samples, present = picture.once(_sample)
    codes, counts, entries, layout = _map_colors(
        frozen(samples), frozen(present), *_tables(), code_names(), shortfall_steps(), code_points()
    )
    cover = layout[3]
    overall = layout[:3].sum(axis=(1, 2), keepdims=True) / max(cover.sum(), 1e-6)
    layout[:3] = np.where(cover > 0, layout[:3] / np.maximum(cover, 1e-6), overall)
    cover *= COVERED
    counts *= not picture.is_absent
    return {"codes": codes, "counts": counts, "map": entries, "layout": np.rint(layout).astype(np.int8)}


def palette_colors(picture: Picture) -> tuple[Floats, Floats]:
    """The palette for people to see: the mean sRGB color of each entry's samples, not rounded to a code, and counts."""
    _, curve, _ = _tables()
    samples = picture.once(_sample)[0].reshape(-1, 3)
    stored = map_colors(picture)
    along = curve.argsort()[encode(samples)].argsort(kind="stable")
    counts = stored["counts"][stored["counts"] > 0].astype(np.intp)
    sums = np.add.reduceat(samples[along].astype(np.float64), counts.cumsum() - counts)
    return sums / counts[:, None], counts.astype(np.float64)


def _sample(picture: Picture) -> tuple[Pixels, Pixels]:
    """A square of samples, and 1 where they lie on the picture. The others are taken again from where it is present."""
    width, height = picture.size
    ys, xs = (_tables()[0] * np.array([height, width])[:, None, None]).astype(np.intp)
    places = ys * width + xs
    present = np.ones(ys.shape, bool)
    if picture.mask is not None:
        present = picture.present[ys, xs]
        choices = np.flatnonzero(picture.present)
        if len(choices):
            places[~present] = np.random.default_rng(0).choice(choices, np.count_nonzero(~present))
    return picture.own_colors.reshape(-1, 3).take(places, axis=0), present.view(np.uint8)


@cache
def _tables() -> tuple[Floats, Array, Floats]:
    """Where the samples lie, the codes in an order that keeps neighbors together, and what each count is worth."""
    # Each sample lies at random in its own cell: a regular grid could miss regular lines.
    jitter = np.random.default_rng(0).uniform(0.001, 0.999, (2, _SAMPLE_SIDE, _SAMPLE_SIDE))
    places = ((np.indices(jitter.shape[1:]) + jitter) / _SAMPLE_SIDE).astype(np.float32)
    curve = _along_curve(code_points())
    curve = curve[code_names()[curve].argsort(kind="stable")]
    return places, curve, (np.arange(SAMPLES + 1) ** _RARITY).astype(np.float32)


def _along_curve(points: Floats, bits: int = 7) -> Array:
    """The order of the points on a Hilbert curve, by Skilling's method."""
    # Lightness is squeezed, since names differ less by it.
    axes = list(np.clip(points * (0.4, 1.4, 1.4) + (0, 64, 64), 0, 2**bits - 1).astype(np.int32).T)
    for bit in range(bits - 1, 0, -1):
        lower = (1 << bit) - 1
        for axis in range(3):
            is_set = axes[axis] >> bit & 1
            swapped = (axes[0] ^ axes[axis]) & lower * (1 - is_set)
            axes[axis] = axes[axis] ^ swapped
            axes[0] = axes[0] ^ swapped ^ lower * is_set
    position = sum((axes[axis] >> bit & 1) << (3 * bit + 2 - axis) for bit in range(bits) for axis in range(3))
    for shift in (1, 2, 4, 8, 16):  # undoes the Gray code
        position ^= position >> shift
    return np.argsort(position, kind="stable").astype(np.uint16)


@kernel
def _map_colors(
    pixels: Pixels,
    present: Pixels,
    places: Floats,
    curve: Array,
    worth: Floats,
    names: Pixels,
    steps: Pixels,
    points: Floats,
) -> tuple[Array, Array, Pixels, Floats]:
    samples = np.empty((_SAMPLE_SIDE, _SAMPLE_SIDE), np.uint16)
    histogram = np.zeros(CODES, np.uint16)
    layout = np.zeros((4, LAYOUT_SIDE, LAYOUT_SIDE), np.float32)
    step = _SAMPLE_SIDE // LAYOUT_SIDE
    for row in range(len(pixels)):
        for column in range(pixels.shape[1]):
            samples[row, column] = code_of(
                pixels[row, column, 0], pixels[row, column, 1], pixels[row, column, 2], steps
            )
        for cell in range(LAYOUT_SIDE):
            lightness = a = b = cover = np.float32(0)
            for column in range(cell * step, (cell + 1) * step):
                code = samples[row, np.uint32(column)]
                share = np.float32(present[row, np.uint32(column)])
                histogram[code] += 1
                lightness, cover = lightness + points[code, 0] * share, cover + share
                a, b = a + points[code, 1] * share, b + points[code, 2] * share
            for channel, value in enumerate((lightness, a, b, cover)):
                layout[channel, row // step, cell] += value / step**2

    used = np.empty(SAMPLES + 1, np.uint16)
    size = 0
    total = 0.0
    for code in curve:
        used[size] = code
        size += histogram[code] > 0
    for code in used[:size]:
        total += worth[histogram[code]]

    # The curve is cut into stretches of equal worth, and each is stood for by the color of its median sample.
    # No stretch spans two basic names, so their shares lose nothing by it.
    codes, counts = np.zeros(ENTRIES, np.uint16), np.zeros(ENTRIES, np.uint16)
    entry_of, passed = np.empty(CODES, np.uint8), 0.0
    for number, code in enumerate(used[:size]):
        own = worth[histogram[code]]
        entry_of[code] = number if size <= ENTRIES else int((passed + own / 2) / total * _DEALT) + names[code]
        counts[entry_of[code]] += histogram[code]
        passed += own
    seen = np.zeros(ENTRIES, np.int32)
    for code in used[:size]:
        entry = entry_of[code]
        if 2 * seen[entry] <= counts[entry]:
            codes[entry] = code
        seen[entry] += histogram[code]

    entries = np.empty((MAP_SIDE, MAP_SIDE), np.uint8)
    step = _SAMPLE_SIDE // MAP_SIDE
    for row in range(MAP_SIDE):
        for column in range(MAP_SIDE):  # which of the cell's samples is kept varies, again for regular lines
            pick = int(places[0, row, column] * 1e6) % step**2
            y, x = row * step + pick // step, column * step + pick % step
            entries[row, column] = entry_of[samples[y, x]] if present[y, x] else ABSENT
    return codes, counts, entries, layout
