"""Boxes, ids, metadata and labels between Python values and protobuf messages."""

import math
import numbers
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from coloseek.errors import InvalidInputError
from coloseek.types.boxes import Box
from coloseek.types.images import Metadata, MetadataValue
from coloseek.types.labels import Label
from coloseek.v1 import image_pb2

_TIME_RANGE = range(-62_135_596_800, 253_402_300_800)  # the years 1 to 9999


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


def ids_to_wire(ids: Iterable[str]) -> list[str]:
    if isinstance(ids, str):  # its letters would pass for ids
        raise InvalidInputError(f"give a list of ids, such as [{ids!r}]")
    return [text_to_wire(image_id, "an id") for image_id in ids]


def metadata_to_wire(metadata: Metadata) -> dict[str, image_pb2.Value]:
    return {text_to_wire(key, "a metadata key"): value_to_wire(key, value) for key, value in metadata.items()}


def metadata_from_wire(metadata: Mapping[str, image_pb2.Value]) -> dict[str, MetadataValue]:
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


def value_from_wire(value: image_pb2.Value) -> MetadataValue:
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
