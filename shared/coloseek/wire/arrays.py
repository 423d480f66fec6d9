"""numpy arrays to and from protobuf. Apart from `wire`, which the command line loads without numpy."""

import numpy as np

from coloseek.errors import InvalidInputError
from coloseek.v1 import array_pb2
from coloseek_engine.arrays import Array

_TYPES = {
    "|u1": array_pb2.ELEMENT_TYPE_UINT8,
    "|i1": array_pb2.ELEMENT_TYPE_INT8,
    "<f4": array_pb2.ELEMENT_TYPE_FLOAT32,
}
_NUMPY_TYPES = {number: name for name, number in _TYPES.items()}


def array_to_wire(array: Array) -> array_pb2.Array:
    return array_pb2.Array(type=_TYPES[array.dtype.str], shape=array.shape, data=array.tobytes())


def array_from_wire(array: array_pb2.Array) -> Array:
    try:
        return np.frombuffer(array.data, _NUMPY_TYPES[array.type]).reshape(tuple(array.shape))
    except (KeyError, ValueError):
        raise InvalidInputError("the array's type, shape and data do not agree") from None
