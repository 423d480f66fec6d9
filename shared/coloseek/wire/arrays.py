"""numpy arrays, and the replies that hold them. The rest of `wire` loads without numpy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coloseek.errors import InvalidInputError
from coloseek.types.inspection import BackProjection, Components, Explanation, ImageInspection, Layer, Prototype
from coloseek.v1 import array_pb2
from coloseek.v1 import query_service_pb2 as calls

_TYPES = {
    "|u1": array_pb2.ELEMENT_TYPE_UINT8,
    "|i1": array_pb2.ELEMENT_TYPE_INT8,
    "<f4": array_pb2.ELEMENT_TYPE_FLOAT32,
}
_NUMPY_TYPES = {number: name for name, number in _TYPES.items()}


def array_to_wire(array: NDArray[Any]) -> array_pb2.Array:
    return array_pb2.Array(type=_TYPES[array.dtype.str], shape=array.shape, data=array.tobytes())


def array_from_wire(array: array_pb2.Array) -> NDArray[Any]:
    try:
        return np.frombuffer(array.data, _NUMPY_TYPES[array.type]).reshape(tuple(array.shape))
    except (KeyError, ValueError):
        raise InvalidInputError("the array's type, shape and data do not agree") from None


def back_projection_from_wire(reply: calls.BackProjectResponse) -> BackProjection:
    found = [Prototype(array_from_wire(it.picture), it.cell, list(it.examples)) for it in reply.prototypes]
    return BackProjection(found, list(reply.rejected), reply.model)


def explanation_from_wire(reply: calls.ExplainResponse) -> Explanation:
    masks = {it.leaf: array_from_wire(it.mask) for it in reply.evidence}
    return Explanation(array_from_wire(reply.picture), masks, reply.absent)


def inspection_from_wire(reply: calls.InspectImageResponse) -> ImageInspection:
    layers = {
        it.name: Layer(array_from_wire(it.saliency) if it.HasField("saliency") else None, array_from_wire(it.windows))
        for it in reply.layers
    }
    return ImageInspection(array_from_wire(reply.picture), layers)


def components_from_wire(reply: calls.InspectModelResponse) -> dict[str, Components]:
    return {
        it.name: Components(array_from_wire(it.eigenvalues), array_from_wire(it.eigenwindows))
        for it in reply.components
    }
