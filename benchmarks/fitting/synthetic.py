"""A suite made from some photos and nothing else."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.fitting import lookalikes, scenes, sizes
from coloseek_engine.arrays import Pixels

BY_COLOR = "medley"  # the task whose images are true matches only by color
TASKS = {  # each with its share of the families
    "swatch": (scenes.swatches, 0.3),
    "paper": (scenes.papers, 0.8),
    "piece": (scenes.pieces, 1.5),
    "print": (scenes.prints, 1.2),
    "emblem": (scenes.emblems, 1),
    "mover": (scenes.movers, 1),
    "solid": (scenes.solids, 1),
    "control": (lookalikes.controls, 2),
    "frame": (lookalikes.frames, 1.5),
    "page": (lookalikes.pages, 0.6),
    "hidden": (lookalikes.hidden, 1.2),
    "speck": (sizes.specks, 0.7),
    "miniature": (sizes.miniatures, 0.6),
    "cutout": (sizes.cutouts, 1.2),
    BY_COLOR: (scenes.medleys, 1),
    "wordmark": (lookalikes.wordmarks, 1.2),
}
_BOXED = ("paper", "piece", "emblem", "mover", "control", "cutout")  # the others' examples hold more than the thing


def make_suite(photos: Sequence[Pixels], folder: Path, families: int, seed: int) -> None:
    """Write a suite. A query excludes the images of other families that were made from one of its own photos."""
    rng, used = np.random.default_rng(seed), set[int]()
    sources: dict[str, set[int]] = {}
    queries: list[tuple[dict[str, Any], list[str], int | None, set[int]]] = []

    def draw() -> Pixels:
        used.add(number := int(rng.integers(len(photos))))
        # Photo libraries hold series of one animal or place. Other colors and a mirror keep those apart.
        planes = rng.permutation(3) if rng.random() < 0.7 else [0, 1, 2]
        return np.ascontiguousarray(photos[number][:, :: rng.choice([1, -1]), planes])

    def save(name: str, pixels: Pixels) -> str:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        is_exact = pixels.shape[2] == 4 or (pixels.size < 2**20 and rng.random() < 0.2)
        Image.fromarray(pixels).save(
            folder / name, "PNG" if is_exact else "JPEG", quality=int(rng.integers(55, 95)), compress_level=1
        )
        return name.removeprefix("images/")

    for task, (make, share) in TASKS.items():
        for number in range(round(share * families)):
            used = set()
            family, name = make(draw, rng), f"{task}-{number}"
            pictures = [pixels for pixels, _ in family.views] + family.lookalikes
            ids = [save(f"images/{name}-{at}", pixels) for at, pixels in enumerate(pictures)]
            sources |= dict.fromkeys(ids, used)
            for at, (pixels, origin) in enumerate(family.examples):
                relevant = {
                    ids[view]: [box] * (task in _BOXED) for view, (_, box) in enumerate(family.views) if view != origin
                }
                query: dict[str, Any] = {
                    "id": f"{name}-{at}",
                    "task": task,
                    "examples": [{"file": save(f"queries/{name}-{at}", pixels)}],
                }
                queries.append((query | {"relevant": relevant}, ids, origin, used))
    with (folder / "queries.jsonl").open("w") as lines:
        for query, ids, origin, own in queries:
            shared = [image_id for image_id, theirs in sources.items() if theirs & own and image_id not in ids]
            print(json.dumps(query | {"exclude": shared + ([] if origin is None else [ids[origin]])}), file=lines)
