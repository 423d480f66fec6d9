"""An image's metadata and labels. The catalog stores them together, as the bytes of an Image message."""

from collections.abc import Iterable, Mapping

from coloseek import limits
from coloseek.errors import InvalidInputError
from coloseek.limits import check_limit
from coloseek.types.boxes import check_inside
from coloseek.types.labels import Label, label_name, lineage
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.image_pb2 import Image, Value
from coloseek.wire import label_from_wire, label_to_wire
from coloseek_services.catalog.listing import Write
from coloseek_services.query.calls.validation import check_value


def of_new_image(image: calls.NewImage) -> bytes:
    return _checked(image.metadata, map(label_from_wire, image.labels))


def updated(write: Write, change: calls.ImageUpdate) -> bytes:
    old = Image.FromString(write.metadata)
    metadata = {key: value for key, value in old.metadata.items() if key not in change.remove_metadata}
    removed = set(map(label_name, change.remove_labels))
    kept = [label_from_wire(label) for label in old.labels if removed.isdisjoint(lineage(label.name))]
    new = [label_from_wire(label) for label in change.set_labels]
    for label in new:
        if label.box and write.width:
            check_inside(label.box, write.width, write.height)
    return _checked(metadata | dict(change.set_metadata), kept + new)


def with_spread_label(stored: bytes, name: str, probability: float | None) -> bytes:
    """None removes the spread label. An image that was given this one, or has no room for another, gets none."""
    old = Image.FromString(stored)
    labels = [label_from_wire(label) for label in old.labels if not (label.spread and label.name == name)]
    if probability is not None and len(labels) < limits.MAX_LABELS and all(label.name != name for label in labels):
        labels.append(Label(name, probability, spread=True))
    return _checked(old.metadata, labels)


def _checked(metadata: Mapping[str, Value], labels: Iterable[Label]) -> bytes:
    """Of labels with the same name and box, the last counts. A given label ends the guess that spreading made."""
    check_limit(len(metadata), limits.MAX_METADATA_KEYS, "metadata keys")
    image = Image(metadata=metadata)
    check_limit(image.ByteSize(), limits.MAX_METADATA_BYTES, "bytes of metadata")
    for key, value in metadata.items():
        if not key:
            raise InvalidInputError("a metadata key must not be empty")
        check_value(key, value)
    distinct = {(label.name, label.box): label for label in labels}.values()
    given = {label.name for label in distinct if not label.spread}
    image.labels.extend(label_to_wire(label) for label in distinct if not (label.spread and label.name in given))
    check_limit(len(image.labels), limits.MAX_LABELS, "labels on one image")
    return image.SerializeToString(deterministic=True)
