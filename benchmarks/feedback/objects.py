"""A user who judges the first screen of an object search truly."""

import statistics
import time
from collections import defaultdict
from collections.abc import Collection, Sequence

from benchmarks.suite import Query
from coloseek import Client, Judgement, example, like

_SCREEN, _DEPTH = 5, 100


def report(client: Client, queries: Sequence[Query]) -> None:
    """Judged images are left out of both rankings, so only what is newly found counts."""
    precisions, seconds = defaultdict(list), []
    for one in queries:
        query = like(*(example(it.file, box=it.box) for it in one.examples))
        screen = [hit.image_id for hit in client.search(query, _SCREEN, exclude=one.exclude).hits]
        if not (left := one.relevant.keys() - screen):
            continue
        on_images = [Judgement(image_id, 2 if image_id in one.relevant else -2) for image_id in screen]
        on_boxes = [
            Judgement(it.image_id, it.level, next(iter(one.relevant.get(it.image_id, ())), None)) for it in on_images
        ]
        exclude, row = one.exclude.union(screen), []
        for judgements in None, on_images, on_boxes:
            hits = client.search(query, _DEPTH, judgements=judgements, exclude=exclude).hits
            row.append(_average_precision([hit.image_id for hit in hits], left))
        precisions[one.task].append(row)
        start = time.perf_counter()
        client.search(query, 20, judgements=on_images, exclude=exclude)
        seconds.append(time.perf_counter() - start)
    precisions["all"] = [row for rows in precisions.values() for row in rows]
    print(f"{'task':10} queries  before  images judged  boxes drawn")
    for task, rows in precisions.items():
        before, images, boxes = map(statistics.mean, zip(*rows, strict=True))
        print(f"{task:10} {len(rows):7} {before:7.3f} {images:14.3f} {boxes:12.3f}")
    print(f"a round of 20 takes {1000 * statistics.median(seconds):.0f} ms at the median")


def _average_precision(ranked: Sequence[str], relevant: Collection[str]) -> float:
    ranks = [rank for rank, image_id in enumerate(ranked, 1) if image_id in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant)
