"""Eight float32 numbers that compiled code holds in one vector register, one for each demon of a block.

Arithmetic and comparisons work lane by lane, and a plain number stands for itself in every lane. Uncompiled, lanes are
numpy arrays and the Python bodies below run. Nothing is fused or reordered, so every caller gets the same bits.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from coagent.kernels.jit import F32, Bools

WIDTH = 8
Lanes = NDArray[np.floating[Any]]
Function = TypeVar("Function", bound=Callable[..., Any])

_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    pass


_LANES, _MASK = _LanesType("lanes"), _LanesType("lane_mask")


@register_model(_LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR if kind == _LANES else ir.VectorType(ir.IntType(1), WIDTH))  # type: ignore[no-untyped-call]


class _Emitter:
    """What the lowering of one call needs: the IR builder, and each argument in the form that it wants."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.kinds, self.values = context, builder, signature.args, values

    def lanes(self, n: int) -> Any:
        if isinstance(self.kinds[n], _LanesType):
            return self.values[n]
        return self.pack([self.context.cast(self.builder, self.values[n], self.kinds[n], types.float32)] * WIDTH)

    def pack(self, numbers: list[Any]) -> Any:
        vector = _VECTOR(None)
        for lane, number in enumerate(numbers):
            vector = self.builder.insert_element(vector, number, _INT(lane))
        return vector

    def index(self, n: int) -> Any:
        return self.context.cast(self.builder, self.values[n], self.kinds[n], types.intp)

    def pointer(self, n: int, at: Any, span: int = 1) -> Any:
        array = self.context.make_array(self.kinds[n])(self.context, self.builder, self.values[n])
        if self.context.enable_boundscheck:
            for end in (at, self.builder.add(at, at.type(span - 1))):
                cgutils.do_boundscheck(self.context, self.builder, end, array.nitems)
        return self.builder.gep(array.data, [at])

    def vector_pointer(self) -> Any:
        return self.builder.bitcast(self.pointer(0, self.index(1), WIDTH), _VECTOR.as_pointer())

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)

    def choose(self, comparison: str) -> Any:
        a, b = self.lanes(0), self.lanes(1)
        return self.builder.select(self.builder.fcmp_ordered(comparison, a, b), a, b)


def _native(result: Any, emit: Callable[[_Emitter], Any]) -> Callable[[Function], Function]:
    """Make compiled calls of a function into the instructions that `emit` writes."""

    def register(function: Function) -> Function:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            emitted = emit(_Emitter(context, builder, signature, values))
            return context.get_dummy_value() if result == types.none else emitted

        type_callable(function)(lambda context: lambda a, b=None, c=None, d=None: result)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _operator(function: Any, result: Any, instruction: str, *symbol: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        call = _Emitter(context, builder, signature, values)
        return getattr(builder, instruction)(*symbol, call.lanes(0), call.lanes(1))

    type_callable(function)(lambda context: lambda a, b: result if _LANES in (a, b) else None)
    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *kinds)(lower)


_operator(operator.add, _LANES, "fadd")
_operator(operator.sub, _LANES, "fsub")
_operator(operator.mul, _LANES, "fmul")
_operator(operator.truediv, _LANES, "fdiv")
_operator(operator.lt, _MASK, "fcmp_ordered", "<")
_operator(operator.gt, _MASK, "fcmp_ordered", ">")


@_native(_LANES, lambda call: call.lanes(0))
def spread(number: float) -> Lanes:
    return np.full(WIDTH, number, np.float32)


@_native(_LANES, lambda call: call.builder.load(call.vector_pointer(), align=4))
def load(array: F32, at: int) -> Lanes:
    return array[at : at + WIDTH].copy()


@_native(types.none, lambda call: call.builder.store(call.lanes(2), call.vector_pointer(), align=4))
def store(array: F32, at: int, value: Lanes | float) -> None:
    array[at : at + WIDTH] = value


def _emit_gather(call: _Emitter) -> Any:
    builder, numbers = call.builder, []
    for lane in range(WIDTH):
        at = call.index(3)
        index = builder.zext(builder.load(call.pointer(2, builder.add(at, at.type(lane)))), at.type)
        number = builder.load(call.pointer(0, builder.add(call.index(1), index)))
        numbers.append(call.context.cast(builder, number, call.kinds[0].dtype, types.float32))
    return call.pack(numbers)


@_native(_LANES, _emit_gather)
def gather(array: NDArray[Any], start: int, order: NDArray[np.uint32], at: int) -> Lanes:
    """The elements `start + order[at + lane]` of a contiguous array, taken as flat."""
    return array.reshape(-1)[start + order[at : at + WIDTH]].astype(np.float32)


@_native(types.float32, lambda call: call.builder.extract_element(call.lanes(0), call.index(1)))
def one_lane(value: Lanes, lane: int) -> float:
    return float(value[lane])


@_native(_LANES, lambda call: call.builder.select(call.values[0], call.lanes(1), call.lanes(2)))
def where(mask: Bools, chosen: Lanes | float, otherwise: Lanes | float) -> Lanes:
    return np.where(mask, chosen, otherwise).astype(np.float32)


@_native(types.boolean, lambda call: call.call(f"llvm.vector.reduce.or.v{WIDTH}i1", ir.IntType(1), call.values[0]))
def any_lane(mask: Bools) -> bool:
    return bool(mask.any())


@_native(_LANES, lambda call: call.choose(">"))
def maximum(a: Lanes, b: Lanes | float) -> Lanes:
    """The greater of the two; `b` if either is NaN."""
    return where(a > b, a, b)


@_native(_LANES, lambda call: call.choose("<"))
def minimum(a: Lanes, b: Lanes | float) -> Lanes:
    """The lesser of the two; `b` if either is NaN."""
    return where(a < b, a, b)


@_native(_LANES, lambda call: call.call(f"llvm.fabs.v{WIDTH}f32", _VECTOR, call.lanes(0)))
def magnitude(value: Lanes) -> Lanes:
    return np.abs(value)


@_native(_LANES, lambda call: call.call(f"llvm.sqrt.v{WIDTH}f32", _VECTOR, call.lanes(0)))
def sqrt(value: Lanes) -> Lanes:
    return np.sqrt(value)


def _emit_prefetch(call: _Emitter) -> Any:
    address = call.builder.bitcast(call.pointer(0, call.index(1)), cgutils.voidptr_t)
    return call.call("llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))


@_native(types.none, _emit_prefetch)
def prefetch(array: F32, at: int) -> None:
    """Start fetching an element from memory, to be read soon."""
