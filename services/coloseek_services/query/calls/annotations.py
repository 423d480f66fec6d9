"""An image's metadata, labels and location. The catalog stores them together, as the bytes of an Image message."""

from collections.abc import Iterable, Mapping, Sequence

from coloseek import limits
from coloseek.errors import InvalidInputError
from coloseek.limits import check_limit
from coloseek.types.boxes import check_inside
from coloseek.types.labels import Label, label_name, lineage
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.image_pb2 import Image, Imported, Value
from coloseek.wire.values import check_value, label_from_wire, label_to_wire
from coloseek_services.catalog import listing
from coloseek_services.catalog.images import Upload
from coloseek_services.catalog.listing import Write
from coloseek_services.catalog.removals import Removal


def of_new_image(image: calls.NewImage) -> bytes:
    notes = Image(imported=image.imported if image.HasField("imported") else None)
    notes.origin.location = image.origin.location
    return _checked(notes, image.metadata, map(label_from_wire, image.labels))


def inherited(upload: Upload, earlier: Sequence[Write] | Removal | None) -> bytes:
    """What an import brings, on top of what the image had. Spread labels go, as guesses from other pixels."""
    offer = Image.FromString(upload.metadata)
    if not offer.HasField("imported"):
        return upload.metadata
    last = earlier if isinstance(earlier, Removal | None) else _as_removal(earlier)
    old = Image.FromString(last.metadata if last else b"")
    is_same_picture = last and last.fingerprint == upload.fingerprint
    old.origin.location = offer.origin.location
    labels = [label for label in old.labels if is_same_picture or not label.spread]
    metadata = _reimported(old, offer.imported) | dict(offer.metadata)
    return _checked(old, metadata, map(label_from_wire, [*labels, *offer.labels]))


def removal_of(history: Sequence[Write], has_vectors: bool) -> Removal | None:
    """None if an import would bring back all that the image has."""
    notes = Image.FromString(listing.kept(history).metadata)
    has_own = notes.metadata != notes.imported.metadata or not all(label.spread for label in notes.labels)
    return _as_removal(history) if has_own or has_vectors else None


def updated(write: Write, change: calls.ImageUpdate) -> bytes:
    old = Image.FromString(write.metadata)
    if change.HasField("origin"):
        old.origin.location = change.origin.location
    known = _reimported(old, change.imported) if change.HasField("imported") else old.metadata
    metadata = {key: value for key, value in known.items() if key not in change.remove_metadata}
    removed = set(map(label_name, change.remove_labels))
    kept = [label_from_wire(label) for label in old.labels if removed.isdisjoint(lineage(label.name))]
    dropped = {(it.name, it.box, it.spread) for it in map(label_from_wire, change.drop_labels)}
    kept = [it for it in kept if (it.name, it.box, it.spread) not in dropped]
    new = [label_from_wire(label) for label in change.set_labels]
    refused = {it.name for it in old.labels if it.spread and not removed.isdisjoint(lineage(it.name))}
    kept += [Label(name, 0) for name in sorted(refused - {it.name for it in new})]
    for label in new:
        if label.box and write.width:
            check_inside(label.box, write.width, write.height)
    return _checked(old, metadata | dict(change.set_metadata), kept + new)


def with_spread_label(stored: bytes, name: str, probability: float | None) -> bytes:
    """None removes the spread label. An image that was given this one, or has no room for another, gets none."""
    old = Image.FromString(stored)
    labels = [label_from_wire(label) for label in old.labels if not (label.spread and label.name == name)]
    if probability is not None and len(labels) < limits.MAX_LABELS and all(label.name != name for label in labels):
        labels.append(Label(name, probability, spread=True))
    return _checked(old, old.metadata, labels)


def _as_removal(history: Sequence[Write]) -> Removal:
    """What is left of an id without its picture. It carries the size that its boxes refer to."""
    kept, newest = listing.kept(history), history[-1]
    notes = Image.FromString(kept.metadata)
    notes.MergeFrom(Image(width=kept.width, height=kept.height))
    return Removal(newest.image_id, notes.SerializeToString(), newest.source, newest.fingerprint, newest.added_at)


def _reimported(notes: Image, imported: Imported) -> dict[str, Value]:
    """Records the new import, and returns the metadata with it. What differs from the last import is a caller's."""
    before, now = notes.imported.metadata, notes.metadata
    own = {key for key in {*before, *now} if before.get(key) != now.get(key)}
    metadata = {key: value for key, value in imported.metadata.items() if key not in own}
    notes.imported.CopyFrom(imported)
    notes.imported.SetInParent()
    return metadata | {key: now[key] for key in own if key in now}


def _checked(rest: Image, metadata: Mapping[str, Value], labels: Iterable[Label]) -> bytes:
    """Of labels with the same name and box, the last counts. A given label ends the guess that spreading made."""
    check_limit(len(metadata), limits.MAX_METADATA_KEYS, "metadata keys")
    image = Image(metadata=metadata)
    check_limit(image.ByteSize(), limits.MAX_METADATA_BYTES, "bytes of metadata")
    check_limit(rest.imported.ByteSize(), limits.MAX_METADATA_BYTES, "bytes of imported metadata")
    image.MergeFrom(
        Image(width=rest.width, height=rest.height, imported=rest.imported if rest.HasField("imported") else None)
    )
    if rest.origin.location:
        image.origin.location = rest.origin.location
    for key, value in (*metadata.items(), *rest.imported.metadata.items()):
        if not key:
            raise InvalidInputError("a metadata key must not be empty")
        check_value(key, value)
    distinct = {(label.name, label.box): label for label in labels}.values()
    given = {label.name for label in distinct if not label.spread}
    image.labels.extend(label_to_wire(label) for label in distinct if not (label.spread and label.name in given))
    check_limit(len(image.labels), limits.MAX_LABELS, "labels on one image")
    return image.SerializeToString(deterministic=True)
