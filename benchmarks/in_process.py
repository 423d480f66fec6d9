"""A suite indexed and searched by the library alone, for studies of the method that need no services."""

import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.costs import Costs
from benchmarks.scoring import DEPTH, RunHit, run_line
from benchmarks.suite import Query, Suite
from coloseek.query import examples
from coloseek.types.hits import Hit
from coloseek_engine.arrays import Arrays, Pixels, pack
from coloseek_engine.channels.network.channel import NETWORK, describe_example
from coloseek_engine.channels.network.weights import pin
from coloseek_engine.imaging.decode import make_working_copy, read_example
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.imaging.transparency import is_blank
from coloseek_engine.model import FULL_SAMPLE, Model, train_model
from coloseek_engine.recipe import Recipe, describe
from coloseek_engine.search.like import Example, LikeMatcher
from coloseek_engine.search.like.second_opinion import SecondOpinion
from coloseek_engine.search.like.verdict import Verdict
from coloseek_engine.search.ranking import search
from coloseek_engine.segment import RowMask, Segment, build_segment, encode_image
from coloseek_engine.snapshot import Snapshot
from coloseek_engine.warmup import warm_up


def index_suite(suite: Suite, network: str = "") -> Snapshot:
    paths = list(suite.images.values())
    recipe = Recipe.current(network=pin(network)) if network else Recipe.current()
    sample = np.random.default_rng(0).permutation(len(paths))[:FULL_SAMPLE]
    model = train_model((make_working_copy(paths[number].read_bytes()).picture for number in sample), recipe)
    rows, sizes = [], []
    for path in paths:
        copy = make_working_copy(path.read_bytes())
        rows.append(encode_image(model, describe(copy.picture, recipe)))
        sizes.append((copy.original_width, copy.original_height))
    return Snapshot(
        model, [Segment(build_segment(model, rows))], list(suite.images), np.array(sizes), np.ones(len(rows), bool)
    )


def run_library(_name: str, suite: Suite, run_file: Path) -> Costs:
    """Timed as the peers are: one thread in this process, from files on disk, with no catalog and no gRPC."""
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        warm_up()
        start = time.process_time()
        snapshot = index_suite(suite)
        indexing = time.process_time() - start
        allowed = [allowed_for(snapshot, query) for query in suite.queries]
        seconds = []
        for top in (20, DEPTH):
            start = time.process_time()
            answers = [
                find(snapshot, examples_of(query), top, mask)
                for query, mask in zip(suite.queries, allowed, strict=True)
            ]
            seconds.append((time.process_time() - start) / len(answers))
    hits = ([RunHit(hit.image_id, hit.score, hit.box) for hit in answer] for answer in answers)
    run_file.write_text("\n".join(map(run_line, suite.queries, hits)))
    index_bytes = sum(array.nbytes for array in snapshot.segments[0].arrays.values()) + len(pack(snapshot.model.arrays))
    return Costs(
        1000 * indexing / len(suite.images), 1000 * seconds[0], 1000 * seconds[1], index_bytes / len(suite.images)
    )


def examples_of(query: Query, model: Model | None = None) -> list[Example]:
    """As the model's network sees them too, if it has one."""
    pictures = (read_example(examples.Example(it.file.read_bytes(), it.box)) for it in query.examples)
    return [
        Example(it.pixels, 1, it.mask, seen_by(model, it) if model and not is_blank(it) else None) for it in pictures
    ]


def seen_by(model: Model, picture: Picture) -> Arrays | None:
    """What the model's network makes of a picture, if it has one."""
    network = model.recipe.settings.get(NETWORK.name)
    return describe_example(network, picture) if network else None


def allowed_for(snapshot: Snapshot, query: Query) -> RowMask:
    return np.array([image_id not in query.exclude for image_id in snapshot.ids])


def find(
    snapshot: Snapshot,
    views: Sequence[Example | Pixels],
    top: int,
    allowed: RowMask | None = None,
    verdict: Verdict | None = None,
    opinion: SecondOpinion | None = None,
) -> list[Hit]:
    views = [view if isinstance(view, Example) else Example(view) for view in views]
    return search(snapshot, LikeMatcher(snapshot.model, views, "both", verdict, opinion), top, allowed).hits
