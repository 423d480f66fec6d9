"""python -m benchmarks.scale.engine SUITE WORK: the engine alone, on a suite and on 100,000 images around it.

Describing takes most of the time, so two segments of collages are made, and each is stored four times.
"""

import io
import mmap
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.in_process import allowed_for, examples_of, find
from benchmarks.scale.growing import collage, unsought
from benchmarks.scoring import DEPTH, RunHit, score_run
from benchmarks.suite import Query, Suite, read_suite
from benchmarks.tables import show
from coloseek_engine.arrays import Arrays, Pixels, pack, unpack
from coloseek_engine.channels.pattern.channel import PATTERN
from coloseek_engine.channels.pattern.matcher import PatternMatcher, prototypes, query_window
from coloseek_engine.imaging.decode import make_working_copy
from coloseek_engine.model import FULL_SAMPLE, LIST_SAMPLE, Model, grow_model, train_model
from coloseek_engine.recipe import describe
from coloseek_engine.search.ranking import search
from coloseek_engine.segment import Segment, build_segment, encode_image
from coloseek_engine.snapshot import Snapshot

_SIZE, _SEGMENTS, _DISTINCT = 100_000, 8, 2
_TOP, _TIMED, _TURNS = 20, 60, 3


def main(
    folder: Annotated[Path, typer.Argument(metavar="SUITE", exists=True)],
    work: Annotated[Path, typer.Argument(help="Keeps the indexes; 3 GB. Empty it when a channel changes.")],
    quality: Annotated[bool, typer.Option(help="Also the mAP of all queries.")] = True,
) -> None:
    cv2.setNumThreads(1)
    threadpool_limits(1)
    suite = read_suite(folder)
    snapshots = {f"{len(it.ids):,}": it for it in small_and_large(suite, work)}
    queries = suite.queries[:: max(1, len(suite.queries) // _TIMED)]
    examples = list(map(examples_of, queries))
    windows = [query_window(views[0].pixels, False) for views in examples]
    searches: dict[str, Callable[[Snapshot, int], object]] = {
        "like, ms": lambda it, at: find(it, examples[at], _TOP),
        "pattern, ms": lambda it, at: search(it, _pattern(it, windows[at]), _TOP),
    }
    table: dict[str, dict[str, float]] = {name: {} for name in snapshots}
    for _ in range(_TURNS):  # in turns, so that a slow spell hits both sizes
        for name, snapshot in snapshots.items():
            bring_into_memory(snapshot)
            for column, run in searches.items():
                start = time.process_time()
                for at in range(len(queries)):
                    run(snapshot, at)
                took = 1000 * (time.process_time() - start) / len(queries)
                table[name][column] = min(took, table[name].get(column, took))
    for name, snapshot in snapshots.items():
        table[name][f"pattern's best {_TOP} found"] = float(np.mean([_pattern_recall(snapshot, it) for it in windows]))
    show("Images", table, ".3f")
    if quality:
        show("Images, mAP", {name: _maps(snapshot, suite.queries) for name, snapshot in snapshots.items()}, ".3f")


def small_and_large(suite: Suite, work: Path) -> tuple[Snapshot, Snapshot]:
    """Both have the suite's model, so that scores agree. The large one's lists are grown from a sample of itself."""
    work.mkdir(parents=True, exist_ok=True)
    paths = list(suite.images.values())
    rng = np.random.default_rng(0)
    if not (work / "done").exists():
        photos = [make_working_copy(path.read_bytes()).pixels for path in unsought(suite).values()]
        sizes = [Image.open(path).size for path in paths]
        each = (_SIZE - len(paths)) // _SEGMENTS

        def file_of(number: int) -> bytes:
            if number < len(paths):
                return paths[number].read_bytes()
            own = np.random.default_rng((number - len(paths)) % (_DISTINCT * each))
            file = io.BytesIO()
            Image.fromarray(collage(photos, sizes[own.integers(len(sizes))], own)).save(file, "JPEG", quality=80)
            return file.getvalue()

        small = train_model(make_working_copy(file_of(n)).picture for n in rng.permutation(len(paths))[:FULL_SAMPLE])
        large = grow_model(
            small, ((make_working_copy(file_of(n)).picture, {}) for n in rng.permutation(_SIZE)[:LIST_SAMPLE])
        )
        for name, model in (("small", small), ("large", large)):
            (work / f"{name}.model").write_bytes(pack(model.arrays))
            (work / f"{name}.0").write_bytes(pack(_segment(model, map(file_of, range(len(paths))))))
        for number in range(_SEGMENTS):
            first, file = len(paths) + number * each, work / f"large.{number + 1}"
            if number < _DISTINCT:
                file.write_bytes(pack(_segment(large, map(file_of, range(first, first + each)))))
            else:
                shutil.copy(work / f"large.{number % _DISTINCT + 1}", file)
        (work / "done").touch()
    return _opened(suite, work, "small", 1), _opened(suite, work, "large", 1 + _SEGMENTS)


def snapshot_around(suite: Suite, model: Model, segments: Sequence[Arrays]) -> Snapshot:
    """The first segment holds the suite."""
    sizes = np.concatenate([arrays["originals"] for arrays in segments])
    ids = [*suite.images, *(f"generated/{number}" for number in range(len(suite.images), len(sizes)))]
    return Snapshot(model, list(map(Segment, segments)), ids, sizes, np.ones(len(ids), bool))


def bring_into_memory(snapshot: Snapshot) -> None:
    for segment in snapshot.segments:
        for array in segment.arrays.values():
            array.reshape(-1).view(np.uint8)[:: mmap.PAGESIZE].sum()


def _segment(model: Model, files: Iterable[bytes]) -> Arrays:
    rows, sizes = [], []
    for copy in map(make_working_copy, files):
        rows.append(encode_image(model, describe(copy.picture)))
        sizes.append((copy.original_width, copy.original_height))
    return build_segment(model, rows) | {"originals": np.array(sizes)}


def _opened(suite: Suite, work: Path, name: str, count: int) -> Snapshot:
    def mapped(part: object) -> Arrays:
        with (work / f"{name}.{part}").open("rb") as file:
            return unpack(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    return snapshot_around(suite, Model(mapped("model")), list(map(mapped, range(count))))


def _pattern(snapshot: Snapshot, window: Pixels) -> PatternMatcher:
    return PatternMatcher(snapshot.model[PATTERN], prototypes(snapshot.model[PATTERN], [window], [1]))


def _pattern_recall(snapshot: Snapshot, window: Pixels) -> float:
    matcher = _pattern(snapshot, window)
    least = np.sort(matcher.scan(snapshot, np.arange(len(snapshot.ids))))[-_TOP]
    return float(np.mean([hit.score >= least - 1e-6 for hit in search(snapshot, matcher, _TOP).hits]))


def _maps(snapshot: Snapshot, queries: Sequence[Query]) -> dict[str, float]:
    run = {}
    for query in queries:
        hits = find(snapshot, examples_of(query), DEPTH, allowed_for(snapshot, query))
        run[query.id] = [RunHit(hit.image_id, hit.score, hit.box) for hit in hits]
    return {task: it.map for task, it in score_run(queries, run).items()}


if __name__ == "__main__":
    typer.run(main)
