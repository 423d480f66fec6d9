"""Hits between Python values and protobuf messages. A reply may have thousands, so this is written out for speed."""

from coloseek.types.hits import Hit, LeafMatch, Occurrence
from coloseek.v1 import query_pb2
from coloseek.wire.values import box_from_wire, box_to_wire, metadata_from_wire


def hit_to_wire(hit: Hit, message: query_pb2.Hit) -> None:
    """Fills in a message of the reply, which is several times quicker than building one and copying it."""
    message.image_id, message.score, message.mirrored = hit.image_id, hit.score, hit.mirrored
    box = message.box
    box.x, box.y, box.width, box.height = hit.box.x, hit.box.y, hit.box.width, hit.box.height
    for leaf in hit.leaves:
        entry = message.leaves.add()
        entry.score, entry.mirrored = leaf.score, leaf.mirrored
        entry.box.CopyFrom(box if leaf.box is hit.box else box_to_wire(leaf.box))
        for place in leaf.occurrences:
            entry.occurrences.add(score=place.score, box=box_to_wire(place.box), mirrored=place.mirrored)


def hit_from_wire(hit: query_pb2.Hit) -> Hit:
    box, entries = box_from_wire(hit.box), hit.leaves[:]
    leaves = [
        LeafMatch(
            leaf.score,
            box if len(entries) == 1 else box_from_wire(leaf.box),  # a lone leaf's is the hit's
            leaf.mirrored,
            tuple(map(_occurrence_from_wire, leaf.occurrences[:])),  # slices, which are quicker to go through
        )
        for leaf in entries
    ]
    metadata = metadata_from_wire(hit.metadata) if hit.metadata else {}
    return Hit(hit.image_id, hit.score, box, hit.mirrored, tuple(leaves), metadata, hit.location)


def _occurrence_from_wire(place: query_pb2.Occurrence) -> Occurrence:
    return Occurrence(place.score, box_from_wire(place.box), place.mirrored)
