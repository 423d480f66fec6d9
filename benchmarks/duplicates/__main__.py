"""python -m benchmarks.duplicates SUITE: recall and precision beside pHash and PDQ, and the growth of time."""

import io
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Annotated

import imagehash
import numpy as np
import pdqhash
import psutil
import typer
from PIL import Image

from benchmarks.duplicates.material import EDITS, Item, copies, look_alikes
from benchmarks.tables import show
from coloseek import Client, NewImage
from coloseek_engine.arrays import Array

Pairs = set[frozenset[str]]
_PHASH_BITS, _PDQ_BITS = 10, 31  # the usual thresholds


def measure(
    suite: Annotated[Path, typer.Argument(exists=True, help="The `regions` suite.")],
    growth: Annotated[int, typer.Option(help="Instead, time this many images and a tenth of them.")] = 0,
    seed: int = 2,
) -> None:
    """The thresholds were chosen with seed 1 on `wang` and `logos`, so the photos that are edited here are `bsds`."""
    folders = {it.name: sorted(it.iterdir()) for it in (suite / "images").iterdir()}
    rng = random.Random(seed)
    if growth:
        _show_growth(rng.sample(folders["wang"] + folders["bsds"], growth // 5), folders, growth, rng)
        return
    photos = rng.sample(folders["bsds"], 112)
    items = [*copies(photos[:100], rng), *look_alikes(photos[100:], photos[:100], rng)]
    items += map(_shot, folders["subjects"] + folders["covers"])
    pictures = [Image.open(io.BytesIO(it.data)).convert("RGB") for it in items]
    phashes = np.array([[imagehash.phash(it).hash.ravel()] for it in pictures])
    pdqs = np.array([pdqhash.compute_dihedral(np.asarray(it))[0] for it in pictures])
    found = {
        "ColoSeek": _run(items)[0],
        "pHash": _near(items, phashes, _PHASH_BITS),
        "PDQ, 8 ways": _near(items, pdqs, _PDQ_BITS),
    }
    show(f"{len(items)} images", {name: _figures(items, pairs) for name, pairs in found.items()}, ".3f")
    true = _true_pairs(items)
    for pair in sorted(map(sorted, found["ColoSeek"] - true)):
        print("false:", *pair, sep="  ")


def _show_growth(photos: Sequence[Path], folders: dict[str, list[Path]], size: int, rng: random.Random) -> None:
    """A third of the images are single, and the others in fives."""
    table = {}
    for count in (size // 10, size):
        items = list(copies(photos[: count * 2 // 15], rng))
        singles = sorted({path for paths in folders.values() for path in paths}.difference(photos))
        items += map(_shot, rng.sample(singles, count - len(items)))
        pairs, seconds = _run(items)
        table[f"{count:,}"] = {"CPU seconds": seconds, "recall": _figures(items, pairs)["recall"]}
    show("images", table)


def _shot(path: Path) -> Item:
    name = f"{path.parent.name}-{path.stem}"
    return Item(name, name, "shot", path.read_bytes())


def _run(items: Sequence[Item]) -> tuple[Pairs, float]:
    """The pairs that share a group, and the CPU seconds of finding them."""
    with tempfile.TemporaryDirectory() as data, Client.local(data) as client:
        client.add(NewImage(it.id, it.data) for it in items)
        client.wait(settled=True)
        client.duplicates(items[0].data)  # loads the kernels
        start = _cpu_seconds()
        groups = client.duplicates()
        return _pairs(it.images for it in groups), _cpu_seconds() - start


def _cpu_seconds() -> float:
    return float(sum(sum(it.cpu_times()[:2]) for it in (psutil.Process(), *psutil.Process().children(recursive=True))))


def _pairs(groups: Iterable[Sequence[str]]) -> Pairs:
    return {frozenset(pair) for group in groups for pair in combinations(group, 2)}


def _true_pairs(items: Sequence[Item]) -> Pairs:
    groups = defaultdict(list)
    for item in items:
        groups[item.picture].append(item.id)
    return _pairs(groups.values())


def _near(items: Sequence[Item], hashes: Array, bits: int) -> Pairs:
    """From (images, ways of turning each, bits)."""
    signs = 2 * hashes.astype(np.float32) - 1
    distances = (hashes.shape[2] - (signs @ signs[:, 0].T).max(axis=1)) / 2
    return {frozenset((items[a].id, items[b].id)) for a, b in np.argwhere(distances <= bits) if a != b}


def _figures(items: Sequence[Item], pairs: Pairs) -> dict[str, float]:
    """Over all pairs; then for each edit, how often the copy is found with its original."""
    true = _true_pairs(items)
    by_edit = {
        kind: float(np.mean([frozenset((it.id, it.picture)) in pairs for it in items if it.kind == kind]))
        for kind in EDITS
    }
    return {"recall": len(pairs & true) / len(true), "precision": len(pairs & true) / max(1, len(pairs)), **by_edit}


if __name__ == "__main__":
    typer.run(measure)
