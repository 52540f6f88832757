"""A portable SIMD vector for numba, and the decorator that compiles our kernels.

numba widens all scalar arithmetic to 64 bits, and its auto-vectoriser cannot keep a running maximum in
registers across a loop of unknown length. `Lanes` is LLVM's own vector type, which LLVM lowers to
whatever the CPU has: AVX2, SSE2, NEON or scalar code. Arithmetic wraps and nothing checks bounds.

numba's cache does not notice an edit here. After one, touch the files that import this module.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

# Four AVX2 registers of bytes: enough independent work to hide latency, and two vectors still fit.
WIDTH = 128


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Serial and free of the GIL, so that threads scale. Cached only where a cache can be written."""
    try:
        return numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:
        return numba.njit(nogil=True)(function)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


def _vector(dtype: Any) -> Any:
    return ir.VectorType(ir.IntType(dtype.bitwidth), WIDTH)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _vector(lanes.dtype))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    ]
    element = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(element, _vector(array_type.dtype).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The WIDTH elements of a C-contiguous array that start at an index tuple."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return Lanes(array.dtype)(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.void(array, index, Lanes(array.dtype)), emit


@intrinsic
def splat(_: Any, value: Any, like: Any) -> Any:
    """One value in every lane, with the element type of `like` (an array or other lanes)."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = context.cast(builder, arguments[0], signature.args[0], like.dtype)
        first = builder.insert_element(_vector(like.dtype)(ir.Undefined), element, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _vector(types.int32)(None))

    return Lanes(like.dtype)(value, like), emit


@intrinsic
def widen(_: Any, lanes: Any, like: Any) -> Any:
    """Lanes that are not negative, in the equal or wider element type of `like`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(arguments[0], _vector(like.dtype))

    return Lanes(like.dtype)(lanes, like), emit


@intrinsic
def if_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if left > right else otherwise`, comparing as signed numbers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *arguments[:2]), *arguments[2:])

    return then(left, left, then, then), emit


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _vector(lanes.dtype)
        name = f"llvm.vector.reduce.smax.v{WIDTH}i{lanes.dtype.bitwidth}"
        reduce = cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector.element, [vector]), name)
        return builder.call(reduce, arguments)

    return lanes.dtype(lanes), emit


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return left(left, right), lambda context, builder, _, pair: getattr(builder, instruction)(*pair)

    @overload(symbol)
    def for_lanes(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Lanes) and left == right else None


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
