"""Making segments, from extracted images or from other segments."""

from collections.abc import Sequence

import numpy as np

from coloseek.arrays import Arrays, group, nest
from coloseek.index.lists import build_lists
from coloseek.index.places import pack_places
from coloseek.index.segment import RowMask, Segment
from coloseek.model.model import Model
from coloseek.windows.extraction import KINDS, extracted_windows

LEAST_LISTED_ROWS = 24  # a smaller segment is scanned as quickly as it is routed
_RAGGED = {"thumbnail": ("bytes",)} | dict.fromkeys(KINDS, ("cells", "codes", "places"))


def encode_image(model: Model, extracted: Arrays) -> Arrays:
    """One image's row."""
    row = {"size": extracted["size"].copy(), "thumbnail/bytes": extracted["thumbnail"].copy()}
    for kind, windows in extracted_windows(extracted).items():
        codebook = model.codebooks[kind]
        cells, codes = codebook.encode(codebook.embed(windows.descriptors))
        places, order = pack_places(windows.places, extracted["size"].max()), np.argsort(cells, kind="stable")
        row |= nest(kind, {"cells": cells[order], "codes": codes[order], "places": places[order]})
    return row


def build_segment(model: Model, encoded: Sequence[Arrays]) -> Arrays:
    """A segment whose row i is `encoded[i]`. There must be at least one."""
    arrays: Arrays = {"sizes": np.array([row["size"] for row in encoded])}
    for prefix, names in _RAGGED.items():
        arrays[f"{prefix}/starts"] = np.cumsum([0] + [len(row[f"{prefix}/{names[0]}"]) for row in encoded])
        arrays |= nest(prefix, {name: np.concatenate([row[f"{prefix}/{name}"] for row in encoded]) for name in names})
    for kind in KINDS:
        table = group(kind, arrays)
        if len(encoded) >= LEAST_LISTED_ROWS and len(table["codes"]):
            arrays |= nest(f"{kind}/lists", build_lists(model.codebooks[kind], table["cells"], table["codes"]))
    return arrays


def merge_segments(model: Model, parts: Sequence[tuple[Segment, RowMask]]) -> Arrays:
    """A segment of the rows that the masks keep, in the order given."""
    return build_segment(model, [_row(segment.arrays, row) for segment, keep in parts for row in np.flatnonzero(keep)])


def _row(arrays: Arrays, number: int) -> Arrays:
    row = {"size": arrays["sizes"][number]}
    for prefix, names in _RAGGED.items():
        first, last = arrays[f"{prefix}/starts"][number : number + 2]
        row |= {f"{prefix}/{name}": arrays[f"{prefix}/{name}"][first:last] for name in names}
    return row
