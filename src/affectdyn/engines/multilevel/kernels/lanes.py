"""A number for each of 16 persons at once.

A series must be walked occasion by occasion, but persons are independent, so the processor's vector
unit can walk 16 side by side. These numba types let a kernel be written as if for one person:
arithmetic and comparisons act on every lane, and `where` takes the place of `if`.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

LANES = 16

# For annotations only: what a kernel sees is one of the numba types below.
Lanes: TypeAlias = Any
Mask: TypeAlias = Any
Words: TypeAlias = Any


class VectorType(types.Type):
    def __init__(self, scalar: types.Type) -> None:
        self.scalar = scalar
        super().__init__(f"Vector({scalar})")

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if isinstance(other, types.Number | types.Boolean) else None


lanes, mask, words = VectorType(types.float64), VectorType(types.boolean), VectorType(types.uint64)
_INT32 = ir.IntType(32)
_IR = {
    lanes: ir.VectorType(ir.DoubleType(), LANES),
    mask: ir.VectorType(ir.IntType(1), LANES),
    words: ir.VectorType(ir.IntType(64), LANES),
}


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, _IR[kind])


@lower_cast(types.Number, VectorType)
@lower_cast(types.Boolean, VectorType)
def _broadcast(context: Any, builder: Any, source: Any, target: VectorType, value: Any) -> Any:
    empty = ir.Constant(_IR[target], ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, source, target.scalar), _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, LANES), None))


def _define(function: Any, result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """Teach numba `function` on these operand types; a scalar beside a vector fills all its lanes."""

    def match(*given: Any) -> Any:
        fits = all(
            kind == wanted or not isinstance(kind, VectorType)
            for kind, wanted in zip(given, operands, strict=True)
        )
        return result if fits and any(isinstance(kind, VectorType) for kind in given) else None

    typers: dict[int, Any] = {
        1: lambda a: match(a),
        2: lambda a, b: match(a, b),
        3: lambda a, b, c: match(a, b, c),
    }
    type_callable(function)(lambda context: typers[len(operands)])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cast = zip(values, signature.args, operands, strict=True)
        return emit(builder, *(context.cast(builder, *each) for each in cast))

    *with_a_vector, _ = product(*((wanted, types.Number) for wanted in operands))
    for pattern in with_a_vector:
        lower_builtin(function, *pattern)(lower)
    return function


def _primitive(name: str, result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    def compiled_only(*values: Any) -> Any:
        raise TypeError(f"{name} works only inside a kernel")

    compiled_only.__name__ = compiled_only.__qualname__ = name
    return _define(compiled_only, result, operands, emit)


def _llvm(name: str, builder: Any, result: Any, *values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values, **options)


def _elementwise(name: str) -> Callable[..., Any]:
    return lambda builder, x: _llvm(f"llvm.{name}.v{LANES}f64", builder, x.type, x)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, x, y: builder.fcmp_ordered(symbol, x, y)


for _kind, _instructions in {
    lanes: {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"},
    words: {"add": "add", "and": "and_", "or": "or_", "xor": "xor", "lshift": "shl", "rshift": "lshr"},
    mask: {"and": "and_", "or": "or_", "xor": "xor"},
}.items():
    for _name, _instruction in _instructions.items():
        for _function in (getattr(operator, f"__{_name}__"), getattr(operator, f"__i{_name}__")):
            _define(_function, _kind, (_kind, _kind), getattr(ir.IRBuilder, _instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), mask, (lanes, lanes), _comparison(_symbol))
_define(operator.neg, lanes, (lanes,), ir.IRBuilder.fneg)
_define(operator.invert, mask, (mask,), ir.IRBuilder.not_)
_define(abs, lanes, (lanes,), _elementwise("fabs"))
_define(math.sqrt, lanes, (lanes,), _elementwise("sqrt"))


def _sum(builder: Any, x: Any) -> Any:
    zero = ir.DoubleType()(-0.0)
    return _llvm(f"llvm.vector.reduce.fadd.v{LANES}f64", builder, zero.type, zero, x, fastmath=("reassoc",))


def _any(builder: Any, flags: Any) -> Any:
    bits = builder.bitcast(flags, ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


# Conversions pass through 32 bits, which processors without AVX-512 also have instructions for.
_SMALL = ir.VectorType(_INT32, LANES)

where = _primitive("where", lanes, (mask, lanes, lanes), ir.IRBuilder.select)
total = _primitive("total", types.float64, (lanes,), _sum)
any_lane = _primitive("any_lane", types.boolean, (mask,), _any)
nearest = _primitive("nearest", lanes, (lanes,), _elementwise("rint"))
bits_of = _primitive("bits_of", words, (lanes,), lambda b, x: b.bitcast(x, _IR[words]))
from_bits = _primitive("from_bits", lanes, (words,), lambda b, x: b.bitcast(x, _IR[lanes]))
to_words = _primitive("to_words", words, (lanes,), lambda b, x: b.sext(b.fptosi(x, _SMALL), _IR[words]))
to_lanes = _primitive("to_lanes", lanes, (words,), lambda b, x: b.sitofp(b.trunc(x, _SMALL), _IR[lanes]))
