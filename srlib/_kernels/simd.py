"""Short vectors for Numba kernels, so that hot loops are vectorised by construction.

A vector is 64 bytes: 16 float32 or 32 int16 lanes. LLVM splits it to fit the processor. `+`, `-`, `*`, `/`
and `>>` work lane by lane; int16 sums saturate. Offsets count elements of a C-contiguous array, whatever
its shape, and are not checked.
"""

import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_jitable, register_model

FLOATS, SHORTS = 16, 32
_I32 = ir.IntType(32)
_FAST = ("contract",)


class Vector(types.Type):
    """Numba's type for 64 bytes of one element type."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.lanes = dtype, 512 // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, lanes: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), lanes)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _call(builder: Any, name: str, result: Any, *values: Any, **options: Any) -> Any:
    """Call the LLVM intrinsic `name` on vectors."""
    vector = next(value.type for value in values if isinstance(value.type, ir.VectorType))
    signature = ir.FunctionType(result, [value.type for value in values])
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), values, **options)


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, lanes), ir.Undefined)
    first = builder.insert_element(blank, value, _I32(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_I32, lanes), None))


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The vector that starts at `offset`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(
            _pointer(context, builder, array, values[0], values[1], signature.return_type.lanes), align=1
        )

    return Vector(array.dtype)(array, types.intp), build


@intrinsic
def load_floats(typing: Any, array: Any, offset: Any) -> Any:
    """Sixteen signed integers or floats, as float32."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        narrow = builder.load(_pointer(context, builder, array, values[0], values[1], FLOATS), align=1)
        if array.dtype == types.float32:
            return narrow
        return builder.sitofp(narrow, context.get_value_type(signature.return_type))

    return Vector(types.float32)(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector at `offset`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _pointer(context, builder, array, values[0], values[1], vector.lanes), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), build


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """A number in every lane: float32 for a float, int16 for an integer."""
    vector = Vector(types.float32 if isinstance(value, types.Float) else types.int16)

    return vector(vector.dtype), lambda context, builder, _, values: _repeat(builder, values[0], vector.lanes)


@intrinsic
def spread(typing: Any, array: Any, offset: Any) -> Any:
    """The float at `offset`, in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        single = builder.load(_pointer(context, builder, array, values[0], values[1], 1), align=4)
        return _repeat(builder, builder.extract_element(single, _I32(0)), FLOATS)

    return Vector(types.float32)(array, types.intp), build


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of a float vector's lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zero = ir.FloatType()(-0.0)
        return _call(builder, "vector.reduce.fadd", zero.type, zero, values[0], fastmath=("reassoc",))

    return types.float32(vector), build


def _exchange(builder: Any, vector: Any, distance: int) -> Any:
    partners = ir.Constant(ir.VectorType(_I32, FLOATS), [lane ^ distance for lane in range(FLOATS)])
    return builder.shuffle_vector(vector, vector, partners)


@intrinsic
def swap_pairs(typing: Any, vector: Any) -> Any:
    """Exchange a float vector's lanes 0 and 1, 2 and 3, and so on."""
    return vector(vector), lambda context, builder, _, values: _exchange(builder, values[0], 1)


@intrinsic
def magnitude(typing: Any, vector: Any) -> Any:
    """The absolute value of each float lane."""
    return vector(vector), lambda context, builder, _, values: _call(builder, "fabs", values[0].type, *values)


@intrinsic
def argmax(typing: Any, vector: Any) -> Any:
    """The first lane that holds a float vector's maximum."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        largest = values[0]
        for distance in (8, 4, 2, 1):
            largest = _pick(">")(builder, largest, _exchange(builder, largest, distance))
        mask = builder.bitcast(builder.fcmp_unordered("==", values[0], largest), ir.IntType(FLOATS))
        return builder.cttz(mask, cgutils.false_bit)

    return types.uint16(vector), build


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    """The square root of each lane."""
    return vector(vector), lambda context, builder, _, values: _call(builder, "sqrt", values[0].type, *values)


@intrinsic
def l1_distance(typing: Any, first: Any, offset: Any, second: Any, other_offset: Any) -> Any:
    """The sum of absolute differences of two runs of 128 unsigned bytes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(_I32, 128)
        a = builder.load(_pointer(context, builder, first, values[0], values[1], 128), align=1)
        b = builder.load(_pointer(context, builder, second, values[2], values[3], 128), align=1)
        difference = builder.sub(builder.zext(a, wide), builder.zext(b, wide))
        return _call(builder, "vector.reduce.add", _I32, _call(builder, "abs", wide, difference, cgutils.true_bit))

    return types.int32(first, types.intp, second, types.intp), build


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Ask the processor to fetch the cache line at `offset`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.bitcast(_pointer(context, builder, array, values[0], values[1], 1), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.intp), build


def _lanewise(on_floats: Any, on_shorts: Any) -> Any:
    """A binary operation on vectors, from its two ways of emitting code."""

    @intrinsic
    def operation(typing: Any, first: Any, second: Any) -> Any:
        emit = on_floats if first.dtype == types.float32 else on_shorts
        return first(first, first), lambda context, builder, signature, values: emit(builder, *values)

    return operation


def _named(name: str) -> Any:
    return lambda builder, a, b: _call(builder, name, a.type, a, b)


def _pick(comparison: str) -> Any:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _define(operators: list[Any], operation: Any) -> None:
    for each in operators:
        overload(each)(lambda a, b: (lambda a, b: operation(a, b)) if isinstance(a, Vector) else None)


minimum = _lanewise(_pick("<"), _named("smin"))
maximum = _lanewise(_pick(">"), _named("smax"))
_define([operator.add, operator.iadd], _lanewise(lambda b, x, y: b.fadd(x, y, flags=_FAST), _named("sadd.sat")))
_define([operator.sub, operator.isub], _lanewise(lambda b, x, y: b.fsub(x, y, flags=_FAST), _named("ssub.sat")))
_define([operator.mul], _lanewise(lambda b, x, y: b.fmul(x, y, flags=_FAST), None))
_define([operator.rshift], _lanewise(None, lambda b, x, y: b.ashr(x, y)))
_define([operator.truediv], _lanewise(lambda b, x, y: b.fdiv(x, y), None))


@register_jitable
def room(rows: int, columns: int) -> Any:
    """Uninitialised float32 that starts on a cache line. A vector that straddles two lines costs double."""
    spare = np.empty(rows * columns + FLOATS, np.float32)
    start = -np.int64(spare.ctypes.data // 4) % FLOATS
    return spare[start : start + rows * columns].reshape(rows, columns)


def aligned(array: Any) -> Any:
    """A float32 copy that starts on a cache line."""
    copy = room(1, array.size).reshape(array.shape)
    copy[:] = array
    return copy


@numba.njit(inline="always")
def eight_sums(
    weights: Any, first: int, step: int, gap: int, vectors: Any, start: int, pitch: int, count: int,
    out: Any, at: int, out_pitch: int,
) -> None:  # fmt: skip
    """The heart of a matrix product. For f from 0 to 7, with the sum over t below `count`:

    vector out[at + f·out_pitch] = Σ weights[first + t·step + f·gap] × vector vectors[start + t·pitch]
    """
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0.0)
    for t in range(count):
        vector, k = load(vectors, start + t * pitch), first + t * step
        s0, s1 = s0 + spread(weights, k) * vector, s1 + spread(weights, k + gap) * vector
        s2, s3 = s2 + spread(weights, k + 2 * gap) * vector, s3 + spread(weights, k + 3 * gap) * vector
        s4, s5 = s4 + spread(weights, k + 4 * gap) * vector, s5 + spread(weights, k + 5 * gap) * vector
        s6, s7 = s6 + spread(weights, k + 6 * gap) * vector, s7 + spread(weights, k + 7 * gap) * vector
    for f, value in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
        store(out, at + f * out_pitch, value)
