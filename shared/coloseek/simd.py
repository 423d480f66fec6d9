"""The `kernel` decorator, and a vector of 16 floats for kernels whose inner loops LLVM does not vectorize well.

LLVM maps the vector to whatever registers the machine has. Indices count elements from the start of a C-contiguous
array, whatever its shape, and are not checked. numba notices a change only in a kernel's own file: after editing a
kernel that another file calls, delete the `__pycache__` folders.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    return cast(Function, numba.njit(function, cache=True, nogil=True, fastmath=True, error_model="numpy"))


def inlined(function: Function) -> Function:
    """A piece of a kernel's inner loop, pasted into its callers: a real call would count references to its arrays."""
    return cast(Function, numba.njit(function, inline="always", fastmath=True, error_model="numpy"))


_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FAST = ("fast",)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _LanesType()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [context.cast(builder, arguments[1], signature.args[1], types.intp)])


def _call(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = _FAST) -> Any:
    function_type = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments, fastmath=flags)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """16 elements of a float32 or int8 array, as floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        pointer = builder.bitcast(_address(context, builder, signature, arguments), stored.as_pointer())
        vector = builder.load(pointer, align=1)
        return builder.sitofp(vector, _VECTOR) if array.dtype == types.int8 else vector

    return (_lanes(array, index), generate) if array.dtype in (types.float32, types.int8) else None


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write 16 elements of a float32 array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer())
        builder.store(arguments[2], pointer, align=1)

    return (types.void(array, index, vector), generate) if array.dtype == types.float32 else None


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for an element to be brought into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        read, keep, data = (ir.IntType(32)(value) for value in (0, 3, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, read, keep, data, flags=())

    return types.void(array, index), generate


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = context.cast(builder, arguments[0], value, types.float32)
        first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _lanes(value), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.fadd.v16f32", ir.FloatType(), ir.FloatType()(0), arguments[0])

    return types.float32(vector), generate


@intrinsic
def root(_: Any, vector: Any) -> Any:
    """The square root of each lane."""
    return _lanes(vector), lambda _c, builder, _s, arguments: _call(builder, "llvm.sqrt.v16f32", _VECTOR, *arguments)


@intrinsic
def above(_: Any, left: Any, right: Any) -> Any:
    """A bit for each lane in which `left` is greater."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(left, right), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda _c, builder, _s, arguments: builder.cttz(arguments[0], ir.IntType(1)(1))


def _define(operation: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _lanes(left, right), lambda _c, builder, _s, arguments: emit(builder, *arguments)

    @overload(operation)
    def choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if left == right == _lanes else None


def larger(left: Any, right: Any) -> Any:
    """The greater value in each lane; exists in kernels only."""
    raise NotImplementedError


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
_define(operator.iadd, lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FAST))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FAST))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b, flags=_FAST))
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b, flags=_FAST), a, b))
