"""Conversions between Python values and protobuf messages. Those of searches are in the other `wire_*` modules."""

import math
import numbers
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from google.rpc import code_pb2, error_details_pb2, status_pb2

from coloseek.errors import ColoSeekError, InvalidInputError
from coloseek.types import values
from coloseek.types.boxes import Box
from coloseek.types.features import StoredFeature
from coloseek.types.labels import Label, label_name
from coloseek.types.pattern_training import PatternTraining, Space
from coloseek.v1 import collection_pb2, feature_pb2, image_pb2, pattern_training_pb2, query_service_pb2

Name = TypeVar("Name")

ERROR_DOMAIN = "coloseek"
DEFAULT_COLLECTION = "default"  # what an empty name in a request means
_SPACES: dict[Space, pattern_training_pb2.PatternSpace.ValueType] = {
    "rgb": pattern_training_pb2.PATTERN_SPACE_UNSPECIFIED,
    "lab": pattern_training_pb2.PATTERN_SPACE_LAB,
    "gray": pattern_training_pb2.PATTERN_SPACE_GRAY,
}
IMAGE_STATES: dict[values.ImageState, image_pb2.ImageState.ValueType] = {
    "pending": image_pb2.IMAGE_STATE_PENDING,
    "searchable": image_pb2.IMAGE_STATE_SEARCHABLE,
    "failed": image_pb2.IMAGE_STATE_FAILED,
    "removed": image_pb2.IMAGE_STATE_REMOVED,
}
_TIME_RANGE = range(-62_135_596_800, 253_402_300_800)  # the years 1 to 9999
_STATE_NAMES = {number: name for name, number in IMAGE_STATES.items()}


def error_to_status(error: ColoSeekError) -> status_pb2.Status:
    status = status_pb2.Status(code=code_pb2.Code.Value(error.code), message=str(error))
    status.details.add().Pack(error_details_pb2.ErrorInfo(domain=ERROR_DOMAIN, reason=error.reason))
    return status


def error_from_status(status: status_pb2.Status) -> ColoSeekError:
    """The error that the server raised or, for a status that gRPC itself made, the most general one with its code."""
    info = error_details_pb2.ErrorInfo()
    if any(detail.Unpack(info) for detail in status.details):
        return _error(info.reason, status.message)
    code = code_pb2.Code.Name(status.code)
    return next((kind for kind in _family(ColoSeekError) if kind.code == code), ColoSeekError)(status.message)


def _error(reason: str, message: str) -> ColoSeekError:
    return next((kind for kind in _family(ColoSeekError) if kind.reason == reason), ColoSeekError)(message)


def _family(kind: type[ColoSeekError]) -> Iterator[type[ColoSeekError]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)


def _failure(message: image_pb2.Image | query_service_pb2.ItemResult) -> ColoSeekError | None:
    return failure_from_wire(message.failure) if message.HasField("failure") else None


def failure_to_wire(error: ColoSeekError) -> image_pb2.Failure:
    return image_pb2.Failure(reason=error.reason, message=str(error))


def failure_from_wire(failure: image_pb2.Failure) -> ColoSeekError:
    return _error(failure.reason, failure.message)


def box_to_wire(box: Box) -> image_pb2.Box:
    return image_pb2.Box(x=box.x, y=box.y, width=box.width, height=box.height)


def box_from_wire(box: image_pb2.Box) -> Box:
    return Box(box.x, box.y, box.width, box.height)


def text_to_wire(text: str, what: str) -> str:
    """Refuse, by name, what protobuf would refuse with a bare TypeError or UnicodeError."""
    try:
        str.encode(text)
    except (TypeError, UnicodeEncodeError):
        raise InvalidInputError(f"{what} must be Unicode text, not {text!r}") from None
    return text


def name_of(number: int, numbers: Mapping[Name, int], what: str) -> Name:
    """The Python name of an enum's value."""
    for name, known in numbers.items():
        if known == number:
            return name
    raise InvalidInputError(f"there is no {what} {number}")


def ids_to_wire(ids: Iterable[str]) -> list[str]:
    if isinstance(ids, str):  # its letters would pass for ids
        raise InvalidInputError(f"give a list of ids, such as [{ids!r}]")
    return [text_to_wire(image_id, "an id") for image_id in ids]


def metadata_to_wire(metadata: values.Metadata) -> dict[str, image_pb2.Value]:
    return {text_to_wire(key, "a metadata key"): value_to_wire(key, value) for key, value in metadata.items()}


def metadata_from_wire(metadata: Mapping[str, image_pb2.Value]) -> dict[str, values.MetadataValue]:
    return {key: value_from_wire(metadata[key]) for key in sorted(metadata)}


def value_to_wire(key: str, value: Any) -> image_pb2.Value:
    what = f"the metadata value of {key!r}"
    if hasattr(value, "dtype") and hasattr(value, "tolist"):  # from numpy, whose finest times would become integers
        value = (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()
    match value:
        case bool():
            return image_pb2.Value(flag=value)
        case str():
            return image_pb2.Value(text=text_to_wire(value, what))
        case numbers.Integral():
            if -(2**63) <= int(value) < 2**63:
                return image_pb2.Value(integer=int(value))
        case numbers.Real() if math.isfinite(value):
            return image_pb2.Value(number=float(value))
        case datetime():
            with suppress(OverflowError, ValueError):  # its zone takes it out of the years 1 to 9999
                message = image_pb2.Value()
                message.time.FromDatetime(value)
                return message
        case list() | tuple():
            return image_pb2.Value(texts=image_pb2.TextList(values=[text_to_wire(text, what) for text in value]))
    raise InvalidInputError(
        f"{what} must be text, a list of texts, a 64-bit integer, a finite number, a boolean or a time, not {value!r}"
    )


def check_value(key: str, value: image_pb2.Value) -> None:
    is_time = value.time.seconds in _TIME_RANGE and 0 <= value.time.nanos < 10**9
    if not (value.WhichOneof("kind") and math.isfinite(value.number) and is_time):
        raise InvalidInputError(f"the metadata value of {key!r} is missing, not finite, or not a valid time")


def value_from_wire(value: image_pb2.Value) -> values.MetadataValue:
    match value.WhichOneof("kind"):
        case "integer":
            return value.integer
        case "number":
            return value.number
        case "flag":
            return value.flag
        case "time":
            return value.time.ToDatetime(UTC)
        case "texts":
            return list(value.texts.values)
    return value.text


def label_to_wire(label: Label) -> image_pb2.Label:
    box = box_to_wire(label.box) if label.box else None
    return image_pb2.Label(name=label.name, probability=label.probability, box=box, spread=label.spread)


def label_from_wire(label: image_pb2.Label) -> Label:
    box = box_from_wire(label.box) if label.HasField("box") else None
    return Label(label.name, label.probability if label.HasField("probability") else 1.0, box, label.spread)


def _labels_to_wire(labels: values.Labels) -> list[image_pb2.Label]:
    if isinstance(labels, Mapping):
        return [label_to_wire(Label(name, probability)) for name, probability in labels.items()]
    each = [labels] if isinstance(labels, str) or not isinstance(labels, Iterable) else labels
    return [label_to_wire(label if isinstance(label, Label) else Label(label)) for label in each]


def _origin_to_wire(origin: values.Origin) -> image_pb2.Origin:
    return image_pb2.Origin(source=origin.source, fingerprint=origin.fingerprint)


def _imported_to_wire(metadata: values.Metadata | None) -> image_pb2.Imported | None:
    return None if metadata is None else image_pb2.Imported(metadata=metadata_to_wire(metadata))


def new_image_to_wire(image: values.NewImage, data: bytes) -> query_service_pb2.NewImage:
    return query_service_pb2.NewImage(
        id=text_to_wire(image.id, "an id"),
        data=data,
        all_pages=True,
        metadata=metadata_to_wire(image.metadata),
        origin=_origin_to_wire(image.origin),
        labels=_labels_to_wire(image.labels),
        imported=_imported_to_wire(image.imported),
        restore=image.restore,
    )


def update_to_wire(update: values.ImageUpdate) -> query_service_pb2.ImageUpdate:
    changes, removed = update.metadata.items(), update.remove_labels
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
    )


def item_from_wire(item: query_service_pb2.ItemResult) -> values.ItemResult:
    return values.ItemResult(item.id, _failure(item), item.version, item.existed)


def image_from_wire(image: image_pb2.Image) -> values.StoredImage:
    return values.StoredImage(
        id=image.id,
        version=image.version,
        state=_STATE_NAMES[image.state],
        error=_failure(image),
        searchable=image.searchable,
        width=image.width,
        height=image.height,
        metadata=metadata_from_wire(image.metadata),
        origin=values.Origin(image.origin.source, image.origin.fingerprint),
        added_at=image.added_at.ToDatetime(UTC),
        working_copy=image.working_copy,
        labels=tuple(map(label_from_wire, image.labels)),
        imported=metadata_from_wire(image.imported.metadata) if image.HasField("imported") else None,
        damaged=image.damaged,
        improvable=image.improvable,
    )


def status_from_wire(status: collection_pb2.CollectionStatus) -> values.CollectionStatus:
    counts = {field.name: getattr(status, field.name) for field in fields(values.CollectionStatus)}
    return replace(values.CollectionStatus(**counts), problems=list(status.problems))


def collection_from_wire(collection: collection_pb2.Collection) -> values.Collection:
    return values.Collection(
        name=collection.name,
        detail=collection.detail or None,
        created_at=collection.created_at.ToDatetime(UTC),
        status=status_from_wire(collection.status),
        pattern_training=training_from_wire(collection.pattern_training),
        shards=collection.shards,
        features=[feature_from_wire(feature) for feature in collection.features],
        aliases=list(collection.aliases),
    )


def feature_from_wire(feature: feature_pb2.StoredFeature) -> StoredFeature:
    return StoredFeature(feature.name, feature.ready, feature.added)


def training_to_wire(training: PatternTraining) -> pattern_training_pb2.PatternTraining:
    return pattern_training_pb2.PatternTraining(
        space=_SPACES[training.space],
        gaussian_mask=training.gaussian_mask,
        single_cell=training.single_cell,
        sanger=training.sanger,
    )


def training_from_wire(message: pattern_training_pb2.PatternTraining) -> PatternTraining:
    space = name_of(message.space, _SPACES, "color space")
    return PatternTraining(space, message.gaussian_mask, message.single_cell, message.sanger)


def verification_from_wire(reply: query_service_pb2.VerifyResponse) -> values.Verification:
    damage = [values.Damage(found.file, found.cause, list(found.image_ids)) for found in reply.damage]
    return values.Verification(reply.files, reply.bytes, damage, reply.upgrading)
