"""A suite indexed and searched by the library alone, for studies of the method that need no services."""

from collections.abc import Sequence

import numpy as np

from benchmarks.suite import Query, Suite
from coloseek.arrays import Pixels
from coloseek.imaging.decode import make_working_copy
from coloseek.index.building import build_segment, encode_image
from coloseek.index.segment import RowMask, Segment
from coloseek.model.training import FULL_SAMPLE, train_model
from coloseek.search.like import Example, LikeMatcher
from coloseek.search.ranking import Hit, search
from coloseek.search.snapshot import Snapshot
from coloseek.windows.extraction import extract


def index_suite(suite: Suite) -> Snapshot:
    paths = list(suite.images.values())
    sample = np.random.default_rng(0).permutation(len(paths))[:FULL_SAMPLE]
    model = train_model(make_working_copy(paths[number].read_bytes()).pixels for number in sample)
    rows, sizes = [], []
    for path in paths:
        copy = make_working_copy(path.read_bytes())
        rows.append(encode_image(model, extract(copy.pixels)))
        sizes.append((copy.original_width, copy.original_height))
    return Snapshot(
        model, [Segment(build_segment(model, rows))], list(suite.images), np.array(sizes), np.ones(len(rows), bool)
    )


def allowed_for(snapshot: Snapshot, query: Query) -> RowMask:
    return np.array([image_id not in query.exclude for image_id in snapshot.ids])


def find(snapshot: Snapshot, examples: Sequence[Pixels], top: int, allowed: RowMask | None = None) -> list[Hit]:
    return search(snapshot, LikeMatcher(snapshot.model, [Example(pixels) for pixels in examples]), top, allowed).hits
