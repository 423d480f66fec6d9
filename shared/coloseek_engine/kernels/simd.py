"""Vectors of 16 numbers, for kernels whose inner loops LLVM does not vectorize well.

A vector holds float32 or int32, and LLVM maps it to whatever registers the machine has. Indices count elements from
the start of a C-contiguous array, whatever its shape, and are not checked.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from coloseek_engine.kernels.compiler import inlined as inlined
from coloseek_engine.kernels.compiler import kernel as kernel

LANES = 16
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.extending.intrinsic
# Casts that keep a kernel's arithmetic narrow. To the type checker their results are plain numbers.
f32 = cast(Callable[[Any], float], np.float32)
i32, i64 = cast(Callable[[Any], int], np.int32), cast(Callable[[Any], int], np.int64)
c64 = cast(Callable[[Any], complex], np.complex64)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES)
        super().__init__(manager, lanes, vector)  # type: ignore[no-untyped-call]


_floats, _ints = Lanes(types.float32), Lanes(types.int32)
_I32 = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_I32, LANES)
_BYTES, _SHORTS = ir.VectorType(ir.IntType(8), LANES), ir.VectorType(ir.IntType(16), 2 * LANES)
_FAST = ("fast",)
_ROOT_OF_HALF = int(np.float32(0.5**0.5).view(np.int32))
_LOG_OF_TWO = float(np.log(2))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    element = builder.gep(data, [context.cast(builder, arguments[1], signature.args[1], types.intp)])
    return builder.bitcast(element, pointee.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    function_type = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments, fastmath=flags)


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(lanes))([_I32(lane) for lane in lanes]))


def _repeat(builder: Any, number: Any) -> Any:
    vector = builder.insert_element(ir.VectorType(number.type, LANES)(ir.Undefined), number, _I32(0))
    return _pick(builder, vector, [0] * LANES)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """16 elements of a float32 or int32 array; those of an int8 or uint8 array become floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        vector = builder.load(_address(context, builder, signature, arguments, stored), align=1)
        if array.dtype.bitwidth > 8:
            return vector
        return (builder.sitofp if array.dtype.signed else builder.uitofp)(vector, _FLOATS)

    kinds = {types.float32: _floats, types.int8: _floats, types.uint8: _floats, types.int32: _ints}
    return kinds[array.dtype](array, index), generate


@intrinsic
def load_word(_: Any, array: Any, index: Any) -> Any:
    """Four bytes of an array, as one int32 in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(builder, builder.load(_address(context, builder, signature, arguments, _I32), align=1))

    return _ints(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write 16 elements. For a uint8 array, floats from 0 to 255 are rounded down."""
    is_bytes = array.dtype == types.uint8 and vector == _floats

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value = builder.trunc(builder.fptosi(arguments[2], _INTS), _BYTES) if is_bytes else arguments[2]
        builder.store(value, _address(context, builder, signature, arguments, value.type), align=1)

    return (types.void(array, index, vector), generate) if is_bytes or array.dtype == vector.dtype else None


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for an element to be brought into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _address(context, builder, signature, arguments, ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _I32(0), _I32(3), _I32(1))  # read, keep, data

    return types.void(array, index), generate


def _filler(lanes: Lanes) -> Any:
    @intrinsic
    def fill(_: Any, value: Any) -> Any:
        return lanes(value), lambda context, builder, _s, values: _repeat(
            builder, context.cast(builder, values[0], value, lanes.dtype)
        )

    return fill


splat, splat_int = _filler(_floats), _filler(_ints)  # one number in every lane


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a float vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(
            builder, "llvm.vector.reduce.fadd.v16f32", ir.FloatType(), ir.FloatType()(0), *arguments, flags=_FAST
        )

    return types.float32(_floats), generate


@intrinsic
def greatest(_: Any, vector: Any) -> Any:
    """The greatest lane of a float vector."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.fmax.v16f32", ir.FloatType(), *arguments, flags=_FAST)

    return types.float32(_floats), generate


@intrinsic
def as_floats(_: Any, vector: Any) -> Any:
    return _floats(_ints), lambda _c, builder, _s, arguments: builder.sitofp(arguments[0], _FLOATS)


@intrinsic
def _same_bits(_: Any, vector: Any) -> Any:
    """Floats read as integers, or the reverse."""
    lanes, vector_type = (_ints, _INTS) if vector == _floats else (_floats, _FLOATS)
    return lanes(vector), lambda _c, builder, _s, arguments: builder.bitcast(arguments[0], vector_type)


@inlined
def logarithm(vector: Any) -> Any:
    """Of positive floats, to about six digits."""
    bits = _same_bits(vector) + splat_int(-_ROOT_OF_HALF)
    mantissa = _same_bits((bits & splat_int(2**23 - 1)) + splat_int(_ROOT_OF_HALF))
    ratio = (mantissa - splat(1)) / (mantissa + splat(1))
    series = ratio * (splat(2) + ratio * ratio * (splat(2 / 3) + ratio * ratio * splat(0.41)))
    return series + as_floats(bits >> splat_int(23)) * splat(_LOG_OF_TWO)


def _elementwise(name: str) -> Any:
    @intrinsic
    def apply(_: Any, vector: Any) -> Any:
        return _floats(_floats), lambda _c, builder, _s, values: _call(builder, f"llvm.{name}.v16f32", _FLOATS, *values)

    return apply


root, floor, magnitude = _elementwise("sqrt"), _elementwise("floor"), _elementwise("fabs")


@intrinsic
def above(_: Any, left: Any, right: Any) -> Any:
    """A bit for each lane in which `left` is greater."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        compare = builder.fcmp_ordered if left == _floats else builder.icmp_signed
        return builder.zext(builder.bitcast(compare(">", *arguments), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(left, left), generate


@intrinsic
def pair_sums(_: Any, left: Any, right: Any) -> Any:
    """The sums of adjacent lanes: eight of `left`, then eight of `right`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        even, odd = (_INTS([_I32(lane) for lane in range(first, 2 * LANES, 2)]) for first in (0, 1))
        add = builder.fadd if left == _floats else builder.add
        return add(builder.shuffle_vector(*arguments, even), builder.shuffle_vector(*arguments, odd))

    return left(left, left), generate


@inlined
def quad_sums(first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """The sums of every four lanes, in order. Done to four such results, it gives the totals of 16 vectors."""
    return pair_sums(pair_sums(first, second), pair_sums(third, fourth))


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda _c, builder, _s, arguments: builder.cttz(arguments[0], ir.IntType(1)(1))


@intrinsic
def add_byte_products(_: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Add to each lane the dot product of its four bytes in `unsigned` and in `signed`. Exact on every machine."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _byte_products(_features(context), builder, *arguments)

    return _ints(_ints, _ints, _ints), generate


@intrinsic
def add_small_products(_: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """`add_byte_products` for two tuples of vectors, in fewer instructions where there is only AVX2.

    The products of any two adjacent bytes, summed over the tuples, must fit 16 bits.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        features, result = _features(context), arguments[0]
        pairs = list(zip(*(cgutils.unpack_tuple(builder, it) for it in arguments[1:]), strict=True))
        if "+avx2" not in features or features & {"+avx512vnni", "+avxvnni"}:
            return reduce(lambda total, pair: _byte_products(features, builder, total, *pair), pairs, result)
        narrow = (_by_halves(builder, "llvm.x86.avx2.pmadd.ub.sw", 16, 8, *pair) for pair in pairs)
        ones = _SHORTS([1] * 2 * LANES)
        return builder.add(
            result, _by_halves(builder, "llvm.x86.avx2.pmadd.wd", 32, 16, reduce(builder.add, narrow), ones)
        )

    return _ints(_ints, unsigned, signed), generate


def _features(context: Any) -> set[str]:
    return set(context.codegen().magic_tuple()[2].split(","))


def _byte_products(features: set[str], builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    if "+avx512vnni" in features:
        return _call(builder, "llvm.x86.avx512.vpdpbusd.512", _INTS, sums, unsigned, signed)
    if "+avxvnni" in features:
        return _by_halves(builder, "llvm.x86.avx512.vpdpbusd.256", 32, 32, sums, unsigned, signed)
    # Written as sums of adjacent 16-bit products, which most processors have one instruction for.
    wide, eight = ir.VectorType(_I32, 2 * LANES), _SHORTS([8] * 2 * LANES)
    left, right = builder.bitcast(unsigned, _SHORTS), builder.bitcast(signed, _SHORTS)
    for a, b in ((builder.shl(left, eight), builder.shl(right, eight)), (left, right)):
        products = builder.mul(builder.sext(builder.lshr(a, eight), wide), builder.sext(builder.ashr(b, eight), wide))
        pairs = (_pick(builder, products, range(first, 2 * LANES, 2)) for first in (0, 1))
        sums = builder.add(sums, builder.add(*pairs))
    return sums


def _by_halves(builder: Any, instruction: str, result_bits: int, argument_bits: int, *vectors: Any) -> Any:
    """A 256-bit instruction on each half of some vectors, whose elements it takes to have so many bits."""
    count = 256 // argument_bits
    result_type = ir.VectorType(ir.IntType(result_bits), 256 // result_bits)
    elements = [builder.bitcast(it, ir.VectorType(ir.IntType(argument_bits), 2 * count)) for it in vectors]
    low, high = (
        _call(builder, instruction, result_type, *(_pick(builder, it, range(first, first + count)) for it in elements))
        for first in (0, count)
    )
    lanes = range(2 * result_type.count)
    return builder.shuffle_vector(low, high, ir.VectorType(_I32, len(lanes))(list(map(_I32, lanes))))


@intrinsic
def load_pairs(_: Any, array: Any, index: Any, offsets: Any) -> Any:
    """The elements of a uint8 or float32 array at `index` plus each of the `offsets`, and the elements after them."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = context.get_data_type(array.dtype)
        pair = ir.IntType(2 * array.dtype.bitwidth)
        base = _address(context, builder, signature, arguments, element)
        steps = builder.fptosi(arguments[2], _INTS)
        pairs = ir.VectorType(pair, LANES)(ir.Undefined)
        for lane in map(_I32, range(LANES)):
            pointer = builder.gep(base, [builder.zext(builder.extract_element(steps, lane), ir.IntType(64))])
            pairs = builder.insert_element(
                pairs, builder.load(builder.bitcast(pointer, pair.as_pointer()), align=1), lane
            )
        both = builder.bitcast(pairs, ir.VectorType(element, 2 * LANES))
        parts = [_pick(builder, both, range(first, 2 * LANES, 2)) for first in (0, 1)]
        if array.dtype == types.uint8:
            parts = [builder.uitofp(part, _FLOATS) for part in parts]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(_floats, 2)(array, index, _floats), generate


@inlined
def interpolate(array: Any, start: int, stride: int, x: Any, y: Any) -> Any:
    """Bilinear samples at 16 points of a plane that begins at `start`, with rows `stride` elements apart."""
    left, top = floor(x), floor(y)
    offsets = top * splat(stride) + left
    (a, b), (c, d) = load_pairs(array, start, offsets), load_pairs(array, start + stride, offsets)
    upper, lower = a + (x - left) * (b - a), c + (x - left) * (d - c)
    return upper + (y - top) * (lower - upper)


def _define(operation: Callable[..., Any], lanes: Lanes, emit: Callable[[Any, Any, Any], Any]) -> None:
    type_callable(operation)(lambda _: lambda left, right: lanes if left == right == lanes else None)
    lower_builtin(operation, lanes, lanes)(lambda _c, builder, _s, arguments: emit(builder, *arguments))


# The built-in `max` and `min` work lane by lane, too.
_define(operator.add, _floats, lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
_define(operator.iadd, _floats, lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
_define(operator.sub, _floats, lambda builder, a, b: builder.fsub(a, b, flags=_FAST))
_define(operator.mul, _floats, lambda builder, a, b: builder.fmul(a, b, flags=_FAST))
_define(operator.truediv, _floats, lambda builder, a, b: builder.fdiv(a, b, flags=_FAST))
_define(max, _floats, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(min, _floats, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(operator.add, _ints, lambda builder, a, b: builder.add(a, b))
_define(operator.lshift, _ints, lambda builder, a, b: builder.shl(a, b))
_define(operator.rshift, _ints, lambda builder, a, b: builder.ashr(a, b))
_define(operator.and_, _ints, lambda builder, a, b: builder.and_(a, b))
_define(max, _ints, lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
_define(min, _ints, lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
