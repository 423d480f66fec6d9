"""Making segments, from extracted images or from other segments."""

from collections.abc import Sequence

import numpy as np

from coloseek.arrays import Arrays, group, nest
from coloseek.index.lists import build_lists
from coloseek.index.patterns import build_pattern_table, encode_patterns
from coloseek.index.places import pack_places
from coloseek.index.segment import MAX_ROWS, RowMask, Segment, windows_of
from coloseek.model.model import Model
from coloseek.windows.extraction import KINDS, extracted_patterns, extracted_windows

LEAST_LISTED_ROWS = 32  # a smaller segment is scanned as quickly as it is routed


def encode_image(model: Model, extracted: Arrays) -> Arrays:
    """One image's row."""
    row = {"size": extracted["size"].copy(), "thumbnail": extracted["thumbnail"].copy()}
    for kind, windows in extracted_windows(extracted).items():
        cells, codes = model.codebooks[kind].stored_codes(windows.descriptors)
        places, order = pack_places(windows.places, row["size"].max()), np.argsort(cells, kind="stable")
        row |= nest(kind, {"cells": cells[order], "codes": codes[order], "places": places[order]})
    return row | nest("pattern", encode_patterns(model.patterns, extracted_patterns(extracted)))


def build_segment(model: Model, encoded: Sequence[Arrays]) -> Arrays:
    """A segment whose row i is `encoded[i]`."""
    if not 0 < len(encoded) <= MAX_ROWS:
        raise ValueError(f"a segment holds 1 to {MAX_ROWS} images, not {len(encoded)}")
    thumbnails = [row["thumbnail"] for row in encoded]
    arrays: Arrays = {"sizes": np.array([row["size"] for row in encoded])}
    arrays |= nest("thumbnail", {"starts": np.cumsum([0, *map(len, thumbnails)]), "bytes": np.concatenate(thumbnails)})
    for kind in KINDS:
        arrays |= nest(kind, _build_table(model, kind, encoded))
    return arrays | nest("pattern", build_pattern_table([group("pattern", row) for row in encoded]))


def merge_segments(model: Model, parts: Sequence[tuple[Segment, RowMask]]) -> Arrays:
    """A segment of the rows that the masks keep, in the order given."""
    return build_segment(
        model, [_row(segment, row) for segment, keep in parts for row in np.flatnonzero(keep).tolist()]
    )


def _build_table(model: Model, kind: str, encoded: Sequence[Arrays]) -> Arrays:
    cells, codes, places = (
        np.concatenate([row[f"{kind}/{name}"] for row in encoded]) for name in ("cells", "codes", "places")
    )
    counts = [len(row[f"{kind}/cells"]) for row in encoded]
    rows, slots = np.repeat(np.arange(len(encoded), dtype=np.uint16), counts), np.arange(len(cells), dtype=np.uint32)
    lists: Arrays = {}
    if len(encoded) >= LEAST_LISTED_ROWS and len(codes):
        order, lists = build_lists(model.codebooks[kind], cells, codes)
        codes, places, rows = (array.take(order, axis=0) for array in (codes, places, rows))
        slots[order] = slots.copy()
    table = {
        "codes": codes,
        "places": places,
        "rows": rows,
        "starts": np.cumsum([0, *counts]),
        "slots": slots,
        "cells": cells,
    }
    return table | nest("lists", lists)


def _row(segment: Segment, number: int) -> Arrays:
    row = {"size": segment.sizes[number], "thumbnail": segment.thumbnail(number)}
    for kind, table in segment.tables.items():
        cells, codes, slots = windows_of(table, number)
        row |= nest(kind, {"cells": cells, "codes": codes, "places": table.places[slots]})
    return row | nest("pattern", segment.patterns.row(number))
