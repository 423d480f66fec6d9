"""A user who judges the first screen of an object search truly."""

import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.suite import Query
from benchmarks.tables import show
from coloseek import Client, Judgement, example, like
from coloseek_engine.evaluation.scoring import DEPTH, score_query

_SCREEN = 5
_WAYS = ("before", "images judged", "boxes drawn")


def report(client: Client, queries: Sequence[Query]) -> None:
    """Judged images are left out of both rankings, so only what is newly found counts."""
    precisions, seconds = defaultdict(list), []
    for one in queries:
        query = like(*(example(it.file, box=it.box) for it in one.examples))
        screen = [hit.image_id for hit in client.search(query, _SCREEN, exclude=one.exclude).hits]
        if not (left := {key: boxes for key, boxes in one.relevant.items() if key not in screen}):
            continue
        on_images = [Judgement(image_id, 2 if image_id in one.relevant else -2) for image_id in screen]
        on_boxes = [
            Judgement(it.image_id, it.level, next(iter(one.relevant.get(it.image_id, ())), None)) for it in on_images
        ]
        exclude, row = one.exclude.union(screen), []
        for judgements in None, on_images, on_boxes:
            hits = client.search(query, DEPTH, judgements=judgements, exclude=exclude).hits
            row.append(score_query(replace(one, relevant=left), hits).map)
        precisions[one.task].append(row)
        start = time.perf_counter()
        client.search(query, 20, judgements=on_images, exclude=exclude)
        seconds.append(time.perf_counter() - start)
    precisions["all"] = [row for rows in precisions.values() for row in rows]
    table = {
        f"{task} ({len(rows)})": dict(zip(_WAYS, map(statistics.mean, zip(*rows, strict=True)), strict=True))
        for task, rows in precisions.items()
    }
    show("mAP", table)
    print(f"a round of 20 takes {1000 * statistics.median(seconds):.0f} ms at the median")
