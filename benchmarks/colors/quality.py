"""Whether sketches find their photos, shares agree with the pixels, and names with what people say."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import ImageColor

from benchmarks.colors.columns import snapshot_of, stacked
from benchmarks.colors.drawing import HANDS, draw
from benchmarks.tables import Table
from coloseek.types.color_names import EVERYDAY, FINER
from coloseek.types.color_terms import ColorTerm
from coloseek_engine.arrays import Array, Pixels
from coloseek_engine.channels.colormap.channel import map_colors
from coloseek_engine.channels.colormap.has_color import ColorMatcher
from coloseek_engine.channels.colormap.sketch import SketchMatcher
from coloseek_engine.color.codes import encode, looks_of
from coloseek_engine.color.regions import region_of
from coloseek_engine.color.zones import basic_names, in_zone
from coloseek_engine.imaging.decode import make_working_copy
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.search.ranking import search
from coloseek_engine.snapshot import Snapshot

_BASIC = [name for name in EVERYDAY if name not in FINER]
_COUNTED = 100  # photos whose every pixel is named


def map_photos(paths: Sequence[Path]) -> tuple[Snapshot, float]:
    """With the CPU milliseconds that one map takes."""
    maps, seconds = [], []
    for path in paths:
        pixels, start = _read(path), time.process_time()
        maps.append(map_colors(Picture(pixels)))
        seconds.append(time.process_time() - start)
    return snapshot_of(stacked(maps), len(maps)), 1000 * float(np.median(seconds))


def sketches(snapshot: Snapshot, paths: Sequence[Path]) -> Table:
    """Every photo is sketched once in each hand."""
    rng = np.random.default_rng(0)
    ranks = {name: list[int]() for name in HANDS}
    for image_id, path in zip(snapshot.ids, paths, strict=True):
        photo = _read(path)
        for name, hand in HANDS.items():
            found = [hit.image_id for hit in search(snapshot, SketchMatcher(draw(photo, hand, rng)), 10).hits]
            ranks[name].append(found.index(image_id) if image_id in found else 10)
    return {
        name: {"first": 100 * float(np.mean(np.equal(own, 0))), "in the top 10": 100 * float(np.mean(np.less(own, 10)))}
        for name, own in ranks.items()
    }


def shares(snapshot: Snapshot, paths: Sequence[Path]) -> Table:
    """Against every pixel's own 24-bit color."""
    rows = np.arange(0, len(paths), max(1, len(paths) // _COUNTED))
    counted = []
    for row in rows.tolist():
        looks = looks_of(_read(paths[row]).reshape(-1, 3))
        basic = basic_names(looks)
        counted.append(
            [in_zone(looks, FINER[it]).mean() if it in FINER else (basic == n).mean() for n, it in enumerate(EVERYDAY)]
        )
    truth = np.array(counted).T
    errors = 100 * np.abs(truth - [ColorMatcher(ColorTerm(name)).shares(snapshot, rows) for name in EVERYDAY])
    is_basic = np.isin(EVERYDAY, _BASIC)[:, None]
    is_there = truth >= 0.01
    return {
        "basic names": _spread(errors[is_basic & is_there]),
        "basic names, shares of 1 to 5%": _spread(errors[is_basic & is_there & (truth <= 0.05)]),
        "finer names": _spread(errors[~is_basic & is_there]),
    }


def names() -> Table:
    """Randall Munroe's color survey (CC0), as matplotlib carries it: is "sea green" covered by "green"?"""
    from matplotlib.colors import XKCD_COLORS

    covered: dict[str, list[bool]] = {"seen while drawing the regions": [], "the other half": []}
    survey = {name.removeprefix("xkcd:").replace("grey", "gray"): str(color) for name, color in XKCD_COLORS.items()}
    for number, (name, color) in enumerate(sorted(survey.items())):
        if (noun := name.replace("/", " ").split()[-1]) in _BASIC:
            code = encode(np.array(ImageColor.getrgb(color), np.uint8))
            list(covered.values())[number % 2].append(bool(region_of(ColorTerm(noun))[code]))
    return {f"{half} ({len(own)})": {"covered": 100 * float(np.mean(own))} for half, own in covered.items()}


def _spread(errors: Array) -> dict[str, float]:
    return {"mean": errors.mean(), "95th percentile": float(np.percentile(errors, 95)), "largest": errors.max()}


def _read(path: Path) -> Pixels:
    return make_working_copy(path.read_bytes()).pixels
