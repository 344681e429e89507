"""A vector of float32 lanes for numba kernels.

numba cannot keep a tile of running sums in registers by itself. These operations
map to LLVM's portable vector instructions, so they compile on every processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from .._core.jit import HAS_AVX512

# Four running sums of this width fill half of the processor's vector registers.
LANES = 64 if HAS_AVX512 else 16

intrinsic: Callable[..., Any] = extending.intrinsic  # Its own type hints mislead.

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _Vector(types.Type):
    pass


_vector = _Vector(f"float32x{LANES}")
register_model(_Vector)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS)
)


def _operation(result: types.Type, emit: Callable[..., Any], *operands: Any) -> Any:
    """Pair a signature with ``emit(builder, *values)``, as ``intrinsic`` wants."""
    return result(*operands), lambda _, builder, __, values: emit(builder, *values)


def _address(builder: Any, array: Any, start: Any) -> Any:
    data = builder.extract_value(array, 4)  # The data pointer of numba's array struct.
    return builder.bitcast(builder.gep(data, [start]), _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """Read ``LANES`` values from a contiguous array, at the flat index ``start``."""

    def emit(builder: Any, array: Any, start: Any) -> Any:
        return builder.load(_address(builder, array, start), align=4)

    return _operation(_vector, emit, array, types.intp)


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    """Put one value in every lane."""

    def emit(builder: Any, value: Any) -> Any:
        first = builder.insert_element(_FLOATS(ir.Undefined), value, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return _operation(_vector, emit, types.float32)


@intrinsic
def lane(_: Any, vector: Any, index: Any) -> Any:
    """Read one lane."""
    return _operation(types.float32, ir.IRBuilder.extract_element, _vector, types.intp)


@intrinsic
def lanes_below(_: Any, vector: Any, limit: Any) -> Any:
    """Set a bit for each lane that is below its limit. NaN never is."""

    def emit(builder: Any, vector: Any, limit: Any) -> Any:
        below = builder.fcmp_ordered("<", vector, limit)
        return builder.zext(builder.bitcast(below, ir.IntType(LANES)), ir.IntType(64))

    return _operation(types.int64, emit, _vector, _vector)


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """Find the lowest bit that is set."""

    def emit(builder: Any, bits: Any) -> Any:
        return builder.cttz(bits, cgutils.true_bit)

    return _operation(types.int64, emit, types.int64)


@intrinsic
def magnitude(_: Any, vector: Any) -> Any:
    """Take the absolute value of each lane."""

    def emit(builder: Any, vector: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        fabs = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.fabs.v{LANES}f32"
        )
        return builder.call(fabs, [vector])

    return _operation(_vector, emit, _vector)


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        # "contract" lets a product and a sum fuse, and reorders nothing.
        return getattr(builder, instruction)(left, right, flags=["contract"])

    apply = intrinsic(lambda _, left, right: _operation(_vector, emit, left, right))
    overload(symbol)(
        lambda left, right: (
            (lambda left, right: apply(left, right))
            if left == right == _vector
            else None
        )
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
