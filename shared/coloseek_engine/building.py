"""Making segments, from extracted images or from other segments."""

from collections.abc import Sequence

import numpy as np

from coloseek_engine.arrays import Arrays, group, nest
from coloseek_engine.channels.features.table import build_feature_table
from coloseek_engine.channels.pattern.table import build_pattern_table, encode_patterns
from coloseek_engine.channels.windows.extraction import KINDS, extracted_patterns, extracted_windows
from coloseek_engine.channels.windows.table import ROW, build_window_table, encode_windows
from coloseek_engine.model import Model
from coloseek_engine.segment import RowMask, Segment

MAX_ROWS = np.iinfo(ROW).max + 1


def encode_image(model: Model, extracted: Arrays) -> Arrays:
    """One image's row."""
    row = {"size": extracted["size"].copy(), "thumbnail": extracted["thumbnail"].copy()}
    for kind, windows in extracted_windows(extracted).items():
        row |= nest(kind, encode_windows(model.codebooks[kind], windows, row["size"].max()))
    row |= nest("features", model.features.encode(group("summary", extracted)))
    row |= nest("colormap", {name: array.copy() for name, array in group("colormap", extracted).items()})
    return row | nest("pattern", encode_patterns(model.patterns, extracted_patterns(extracted)))


def model_fit(model: Model, extracted: Arrays) -> float:
    """The mean cosine of an image's color windows with their lists. It falls for images unlike the model's sample."""
    codebook = model.codebooks["color"]
    cosines = codebook.nearest_lists(codebook.embed(extracted_windows(extracted)["color"].descriptors[::8]))[1]
    return float(np.clip(cosines.mean(), 0, 1))


def build_segment(model: Model, encoded: Sequence[Arrays]) -> Arrays:
    """A segment whose row i is `encoded[i]`."""
    if not 0 < len(encoded) <= MAX_ROWS:
        raise ValueError(f"a segment holds 1 to {MAX_ROWS} images, not {len(encoded)}")
    thumbnails = [row["thumbnail"] for row in encoded]
    arrays: Arrays = {"sizes": np.array([row["size"] for row in encoded])}
    arrays |= nest("thumbnail", {"starts": np.cumsum([0, *map(len, thumbnails)]), "bytes": np.concatenate(thumbnails)})
    for kind in KINDS:
        arrays |= nest(kind, build_window_table(model.codebooks[kind].lists, [group(kind, row) for row in encoded]))
    for name in group("colormap", encoded[0]):
        arrays[f"colormap/{name}"] = np.array([row[f"colormap/{name}"] for row in encoded])
    arrays |= nest("features", build_feature_table(model.features, [group("features", row) for row in encoded]))
    return arrays | nest("pattern", build_pattern_table([group("pattern", row) for row in encoded]))


def merge_segments(model: Model, parts: Sequence[tuple[Segment, RowMask]]) -> Arrays:
    """A segment of the rows that the masks keep, in the order given."""
    return build_segment(
        model, [_row(segment, row) for segment, keep in parts for row in np.flatnonzero(keep).tolist()]
    )


def _row(segment: Segment, number: int) -> Arrays:
    row = {"size": segment.sizes[number], "thumbnail": segment.thumbnail(number)}
    for kind, table in segment.tables.items():
        row |= nest(kind, table.row(number))
    row |= nest("features", segment.features.row(number))
    row |= nest("colormap", {name: column[number] for name, column in segment.colors.items()})
    return row | nest("pattern", segment.patterns.row(number))
