"""Images, and the writes to them, between Python values and protobuf messages."""

from collections.abc import Iterable, Mapping
from datetime import UTC
from typing import TypeVar

from coloseek.errors import ColoSeekError, InvalidInputError
from coloseek.types.images import ImageState, ImageUpdate, ItemResult, Labels, Metadata, NewImage, Origin, StoredImage
from coloseek.types.labels import Label, label_name
from coloseek.types.vectors import Vectors, as_floats, vector_name
from coloseek.v1 import image_pb2, query_service_pb2, vector_pb2
from coloseek.wire.errors import failure_from_wire
from coloseek.wire.values import (
    label_from_wire,
    label_to_wire,
    metadata_from_wire,
    metadata_to_wire,
    text_to_wire,
)

_Item = TypeVar("_Item")
IMAGE_STATES: dict[ImageState, image_pb2.ImageState.ValueType] = {
    "pending": image_pb2.IMAGE_STATE_PENDING,
    "searchable": image_pb2.IMAGE_STATE_SEARCHABLE,
    "failed": image_pb2.IMAGE_STATE_FAILED,
    "removed": image_pb2.IMAGE_STATE_REMOVED,
}
_STATE_NAMES = {number: name for name, number in IMAGE_STATES.items()}


def _failure(message: image_pb2.Image | query_service_pb2.ItemResult) -> ColoSeekError | None:
    return failure_from_wire(message.failure) if message.HasField("failure") else None


def _labels_to_wire(labels: Labels) -> list[image_pb2.Label]:
    if isinstance(labels, Mapping):
        return [label_to_wire(Label(name, probability)) for name, probability in labels.items()]
    each = [labels] if isinstance(labels, str) or not isinstance(labels, Iterable) else labels
    return [label_to_wire(label if isinstance(label, Label) else Label(label)) for label in each]


def _origin_to_wire(origin: Origin) -> image_pb2.Origin:
    return image_pb2.Origin(source=origin.source, fingerprint=origin.fingerprint, location=origin.location)


def _imported_to_wire(metadata: Metadata | None) -> image_pb2.Imported | None:
    return None if metadata is None else image_pb2.Imported(metadata=metadata_to_wire(metadata))


def _vectors_to_wire(vectors: Vectors) -> dict[str, vector_pb2.Vector]:
    return {vector_name(name): vector_pb2.Vector(values=as_floats(name, it).tolist()) for name, it in vectors.items()}


def _by_name(vectors: Mapping[str, _Item]) -> Mapping[str, _Item]:
    if not isinstance(vectors, Mapping):
        raise InvalidInputError('vectors go by name: write {"NAME": vector}')
    return vectors


def new_image_to_wire(image: NewImage, data: bytes) -> query_service_pb2.NewImage:
    return query_service_pb2.NewImage(
        id=text_to_wire(image.id, "an id"),
        data=data,
        all_pages=True,
        metadata=metadata_to_wire(image.metadata),
        origin=_origin_to_wire(image.origin),
        labels=_labels_to_wire(image.labels),
        imported=_imported_to_wire(image.imported),
        restore=image.restore,
        vectors=_vectors_to_wire(_by_name(image.vectors)),
    )


def update_to_wire(update: ImageUpdate) -> query_service_pb2.ImageUpdate:
    changes = update.metadata.items()
    removed = update.remove_labels
    vectors = _by_name(update.vectors).items()
    return query_service_pb2.ImageUpdate(
        id=text_to_wire(update.id, "an id"),
        set_metadata=metadata_to_wire({key: value for key, value in changes if value is not None}),
        remove_metadata=[text_to_wire(key, "a metadata key") for key, value in changes if value is None],
        origin=_origin_to_wire(update.origin) if update.origin else None,
        set_labels=_labels_to_wire(update.labels),
        remove_labels=map(label_name, [removed] if isinstance(removed, str) else removed),
        imported=_imported_to_wire(update.imported),
        new_id=text_to_wire(update.new_id, "an id"),
        version=update.version,
        set_vectors=_vectors_to_wire({name: it for name, it in vectors if it is not None}),
        remove_vectors=[vector_name(name) for name, it in vectors if it is None],
    )


def item_from_wire(item: query_service_pb2.ItemResult) -> ItemResult:
    return ItemResult(item.id, _failure(item), item.version, item.existed)


def image_from_wire(image: image_pb2.Image) -> StoredImage:
    return StoredImage(
        id=image.id,
        version=image.version,
        state=_STATE_NAMES[image.state],
        error=_failure(image),
        searchable=image.searchable,
        width=image.width,
        height=image.height,
        metadata=metadata_from_wire(image.metadata),
        origin=Origin(image.origin.source, image.origin.fingerprint, image.origin.location),
        added_at=image.added_at.ToDatetime(UTC),
        working_copy=image.working_copy,
        labels=tuple(map(label_from_wire, image.labels)),
        imported=metadata_from_wire(image.imported.metadata) if image.HasField("imported") else None,
        damaged=image.damaged,
        improvable=image.improvable,
        vectors={name: image.vectors[name].values[:] for name in sorted(image.vectors)},
    )
