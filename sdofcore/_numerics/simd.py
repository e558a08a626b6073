"""A number type for the kernels: `LANES` floats that every operation treats at once.

A filter's recursion is serial, so the compiler cannot vectorise it. Written on this type, the same lines run eight
filters side by side in registers, on any processor. A plain number that meets lanes is repeated across them.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Lanes: TypeAlias = Any  # exists only in compiled code

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_POSITION = ir.IntType(32)
# Adding this leaves a whole number in a float's lowest bits.
_SHIFTER = 1.5 * 2.0**52
# Each is a part with few enough bits that its multiples are exact, and the rest.
_LOG_2, _PI = (0.6931471803691238, 1.9082149292705877e-10), (3.1415926534682512, 1.2154201013012384e-10)
# A lane's exponential is 0 below this, since products that underflow are slow.
_LEAST_EXPONENT = -100.0


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_TYPE = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _TYPE:
        return value
    first = builder.insert_element(_VECTOR(None), context.cast(builder, value, kind, types.float64), _POSITION(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_POSITION, LANES)(None))


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f64"), values)


def _define(function: Callable, count: int, emit: Callable[..., Any]) -> None:
    """Teach numba `function` of `count` arguments, at least one of which is lanes."""

    def result(*kinds: Any) -> Any:
        numeric = all(kind == _TYPE or isinstance(kind, types.Number) for kind in kinds)
        return _TYPE if numeric and _TYPE in kinds else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_as_lanes(context, builder, *each) for each in zip(values, signature.args, strict=True)))

    if count == 1:
        type_callable(function)(lambda _: lambda x: result(x))
        lower_builtin(function, _LanesType)(lower)
    else:
        type_callable(function)(lambda _: lambda x, y: result(x, y))
        for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(function, *kinds)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, instruction)(*values, flags=("contract",))


def _mathematics(name: str) -> Callable[..., Any]:
    return lambda builder, *values: _call(builder, name, _VECTOR, *values)


def _constant(number: float) -> Any:
    return _VECTOR([number] * LANES)


def _times_plus(builder: Any, first: Any, second: Any, added: Any) -> Any:
    return _call(builder, "fmuladd", _VECTOR, first, second, added)


def _polynomial(builder: Any, x: Any, coefficients: Sequence[float]) -> Any:
    """By Estrin's scheme, whose halves need not wait for each other."""
    if len(coefficients) == 1:
        return _constant(coefficients[0])
    even, odd = (_polynomial(builder, builder.fmul(x, x), coefficients[first::2]) for first in (0, 1))
    return _times_plus(builder, odd, x, even)


def _reduced(builder: Any, x: Any, period: tuple[float, float]) -> tuple[Any, Any]:
    """x less the nearest multiple of `period`, and bits that end in that multiple."""
    shifted = _times_plus(builder, x, _constant(1 / sum(period)), _constant(_SHIFTER))
    multiple = builder.fsub(shifted, _constant(_SHIFTER))
    for part in period:
        x = _times_plus(builder, multiple, _constant(-part), x)
    return x, builder.bitcast(shifted, _BITS)


def _exponential(less: float) -> Callable[..., Any]:
    """eˣ − `less`, for x under 700. LLVM's own exp, sin and cos would call the C library lane by lane."""

    def emit(builder: Any, x: Any) -> Any:
        rest, bits = _reduced(builder, x, _LOG_2)
        rise = builder.fmul(rest, _polynomial(builder, rest, [1 / math.factorial(k) for k in range(1, 14)]))
        power = builder.bitcast(builder.shl(builder.add(bits, _BITS([1023] * LANES)), _BITS([52] * LANES)), _VECTOR)
        result = _times_plus(builder, power, rise, builder.fsub(power, _constant(less)))
        return builder.select(builder.fcmp_ordered("<", x, _constant(_LEAST_EXPONENT)), _constant(0 - less), result)

    return emit


def _sinusoid(odd: int) -> Callable[..., Any]:
    """The sine if `odd` is 1, and the cosine if it is 0."""

    def emit(builder: Any, x: Any) -> Any:
        rest, bits = _reduced(builder, x, _PI)
        # Past 2⁵¹ a float has no phase left, and the series must only stay finite.
        is_reduced = builder.fcmp_ordered("<", _call(builder, "fabs", _VECTOR, rest), _constant(2.0))
        rest = builder.select(is_reduced, rest, _constant(0.0))
        series = [(-1) ** k / math.factorial(2 * k + odd) for k in range(11)]
        result = _polynomial(builder, builder.fmul(rest, rest), series)
        unsigned = builder.bitcast(builder.fmul(result, rest) if odd else result, _BITS)
        return builder.bitcast(builder.xor(unsigned, builder.shl(bits, _BITS([63] * LANES))), _VECTOR)

    return emit


for _operator, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _operator), 2, _arithmetic(_instruction))
    _define(getattr(operator, f"i{_operator}"), 2, _arithmetic(_instruction))
_define(operator.neg, 1, _arithmetic("fneg"))
_define(abs, 1, _mathematics("fabs"))
_define(math.sqrt, 1, _mathematics("sqrt"))
_define(math.log, 1, _mathematics("log"))
_define(math.exp, 1, _exponential(0.0))
_define(math.expm1, 1, _exponential(1.0))
_define(math.sin, 1, _sinusoid(1))
_define(math.cos, 1, _sinusoid(0))
_define(min, 2, _mathematics("minnum"))
_define(max, 2, _mathematics("maxnum"))


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    """`number` in every lane."""
    return _TYPE(number), lambda context, builder, _, values: _as_lanes(context, builder, values[0], number)


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """The largest lane that is not NaN."""
    return types.float64(_TYPE), lambda _, builder, __, x: _call(builder, "vector.reduce.fmax", ir.DoubleType(), *x)


@intrinsic
def any_negative(_: Any, x: Any) -> Any:
    """Whether a plain number, or any lane, is below 0."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        below = builder.fcmp_ordered("<", values[0], values[0].type(None))
        if x != _TYPE:
            return below
        mask = ir.IntType(LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(below, mask), mask(0))

    return types.boolean(x), lower


@intrinsic
def where_negative(_: Any, x: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` where x is below 0, and else `otherwise`. All three are plain floats, or all are lanes."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", values[0], values[0].type(None)), *values[1:])

    return (x(x, x, x), lower) if x == chosen == otherwise else None


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    first = cgutils.get_item_pointer(context, builder, kind, array, values[1:3])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _is_table(kind: Any) -> bool:
    return isinstance(kind, types.Array) and (kind.dtype, kind.ndim, kind.layout) == (types.float64, 2, "C")


@intrinsic
def load(_: Any, table: Any, row: Any, column: Any) -> Any:
    """`table[row, column : column + LANES]`, which must lie within the table: nothing checks."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return (_TYPE(table, types.intp, types.intp), lower) if _is_table(table) else None


@intrinsic
def store(_: Any, table: Any, row: Any, column: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[3], _address(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    return (types.none(table, types.intp, types.intp, _TYPE), lower) if _is_table(table) else None
