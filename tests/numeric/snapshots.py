import numpy as np

from coloseek_engine.arrays import pack, unpack
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.recipe import describe
from coloseek_engine.segment import Segment, build_segment, encode_image
from coloseek_engine.snapshot import Snapshot


def segment_of(model, rows):
    return Segment(unpack(pack(build_segment(model, rows))))


def snapshot_of(model, rows, *groups):
    """Each group of row numbers becomes a segment. An image's id is its number."""
    groups = groups or [range(len(rows))]
    segments = [segment_of(model, [rows[number] for number in group]) for group in groups]
    ids = [str(number) for group in groups for number in group]
    return Snapshot(model, segments, ids, np.concatenate([s.sizes for s in segments]), np.ones(len(ids), bool))


def with_pictures(model, rows, *pictures):
    """A snapshot whose first ids are these pictures."""
    return snapshot_of(model, [encode_image(model, describe(Picture(pixels))) for pixels in pictures] + rows)
