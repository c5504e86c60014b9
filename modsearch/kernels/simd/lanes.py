"""Explicit vector types for numba: one number, or one 3-vector, in each of several lanes.

They are LLVM vectors, which become AVX-512, AVX2, SSE or NEON instructions as the processor allows. An array of
shape (rows, width) holds one `Lanes` a row. Comparisons give an integer with one bit a lane. Scalars mix
in freely. The same source thus compiles for 16 float32 lanes, which search, and for 1 float64 lane, which checks.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
ALL = (1 << WIDTH) - 1

_FUSE = ("contract",)
Emit = Callable[..., Any]


class Lanes(types.Type):
    """`components` numbers (1 or 3) in each lane."""

    def __init__(self, dtype: Any, components: int = 1) -> None:
        self.dtype, self.components = dtype, components
        self.width = WIDTH if dtype == types.float32 else 1
        super().__init__(f"Lanes({dtype}, {components})")

    @property
    def register(self) -> Any:
        return ir.VectorType(ir.FloatType() if self.dtype == types.float32 else ir.DoubleType(), self.width)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(lanes.register, lanes.components))


def _widest(*operands: Any) -> Lanes | None:
    """The type of an operation's result, or None if it is not one of ours."""
    lanes = [operand for operand in operands if isinstance(operand, Lanes)]
    if lanes and all(isinstance(operand, Lanes | types.Number) for operand in operands):
        return max(lanes, key=lambda operand: operand.components)
    return None


def _unpack(context: Any, builder: Any, value: Any, kind: Any, wanted: Lanes) -> list[Any]:
    """`value` as one register for each component of `wanted`."""
    if isinstance(kind, Lanes):
        return [builder.extract_value(value, k % kind.components) for k in range(wanted.components)]
    empty = ir.Constant(wanted.register, ir.Undefined)
    one = builder.insert_element(empty, context.cast(builder, value, kind, wanted.dtype), ir.IntType(32)(0))
    zeros = ir.Constant(ir.VectorType(ir.IntType(32), wanted.width), None)
    return [builder.shuffle_vector(one, empty, zeros)] * wanted.components


def _columns(context: Any, builder: Any, values: Any, kinds: Any) -> list[tuple[Any, ...]]:
    """The operands' registers, component by component."""
    wanted = _widest(*kinds)
    assert wanted is not None
    unpacked = [_unpack(context, builder, v, kind, wanted) for v, kind in zip(values, kinds, strict=True)]
    return list(zip(*unpacked, strict=True))


def _elementwise(emit: Emit) -> Emit:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        columns = _columns(context, builder, values, signature.args)
        return cgutils.pack_array(builder, [emit(builder, *column) for column in columns])

    return generate


def _comparison(symbol: str) -> Emit:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.fcmp_ordered(symbol, *_columns(context, builder, values, signature.args)[0])
        return builder.zext(builder.bitcast(bits, ir.IntType(bits.type.count)), ir.IntType(64))

    return generate


def _call(name: str, reduces: bool = False) -> Emit:
    def emit(builder: Any, x: Any) -> Any:
        suffix = f"v{x.type.count}{x.type.element.intrinsic_name}"
        kind = ir.FunctionType(x.type.element if reduces else x.type, [x.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), [x])

    return emit


def _define(functions: tuple[Any, ...], arity: int, generate: Emit, result: Any = None) -> None:
    def typer(*operands: Any) -> Any:
        return _widest(*operands) and (result or _widest(*operands))

    for function in functions:
        type_callable(function)(lambda _: (lambda a: typer(a)) if arity == 1 else (lambda a, b: typer(a, b)))
        for kinds in product((Lanes, types.Number), repeat=arity):
            if Lanes in kinds:
                lower_builtin(function, *kinds)(generate)


_define((operator.add, operator.iadd), 2, _elementwise(lambda b, x, y: b.fadd(x, y, flags=_FUSE)))
_define((operator.sub, operator.isub), 2, _elementwise(lambda b, x, y: b.fsub(x, y, flags=_FUSE)))
_define((operator.mul, operator.imul), 2, _elementwise(lambda b, x, y: b.fmul(x, y, flags=_FUSE)))
_define((operator.truediv,), 2, _elementwise(lambda b, x, y: b.fdiv(x, y)))
_define((operator.neg,), 1, _elementwise(lambda b, x: b.fneg(x)))
_define((abs,), 1, _elementwise(_call("fabs")))
for _function, _symbol in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">=")):
    _define((_function,), 2, _comparison(_symbol), types.int64)


def _unary(emit: Emit) -> Any:
    return intrinsic(lambda typing, x: (x(x), _elementwise(emit)))


def _binary(emit: Emit) -> Any:
    return intrinsic(lambda typing, x, y: (kind(x, y), _elementwise(emit)) if (kind := _widest(x, y)) else None)


sqrt = _unary(_call("sqrt"))
nearest_integer = _unary(_call("rint"))
# Where one operand is NaN, these give the second.
smaller = _binary(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
larger = _binary(lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
filled_like = _binary(lambda b, x, y: y)


@intrinsic
def least(typing: Any, x: Any) -> Any:
    """The smallest number in any lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call("vector.reduce.fmin", reduces=True)(builder, builder.extract_value(values[0], 0))

    return x.dtype(x), generate


@intrinsic
def total(typing: Any, x: Any) -> Any:
    """The sum of all lanes, by halves."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest = builder.extract_value(values[0], 0)
        while (half := rest.type.count // 2) > 0:
            places = (ir.Constant(ir.VectorType(ir.IntType(32), half), [*range(k, k + half)]) for k in (0, half))
            rest = builder.fadd(*(builder.shuffle_vector(rest, rest, own) for own in places))
        return builder.extract_element(rest, ir.IntType(32)(0))

    return x.dtype(x), generate


@intrinsic
def select(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes whose bit is set in `mask`, and `otherwise` in the rest."""
    kind = _widest(chosen, otherwise)
    if kind is None:
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(
            builder.trunc(values[0], ir.IntType(kind.width)), ir.VectorType(ir.IntType(1), kind.width)
        )
        columns = _columns(context, builder, values[1:], signature.args[1:])
        return cgutils.pack_array(builder, [builder.select(bits, *column) for column in columns])

    return kind(types.int64, chosen, otherwise), generate


@intrinsic
def vector(typing: Any, x: Any, y: Any, z: Any) -> Any:
    """A 3-vector a lane from its components, of which one at least is `Lanes`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, _columns(context, builder, values, signature.args)[0])

    kind = _widest(x, y, z)
    return kind and (Lanes(kind.dtype, 3)(x, y, z), generate)


@intrinsic
def components(typing: Any, v: Any) -> Any:
    """The x, y and z of a 3-vector."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [cgutils.pack_array(builder, [builder.extract_value(values[0], k)]) for k in range(3)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(Lanes(v.dtype), 3)(v), generate


def _rows(context: Any, builder: Any, signature: Any, values: Any, kind: Lanes) -> list[Any]:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    first = builder.mul(values[1], values[1].type(kind.components))
    rows = builder.bitcast(data, kind.register.as_pointer())
    return [builder.gep(rows, [builder.add(first, first.type(k))]) for k in range(kind.components)]


def _loader(count: int) -> Any:
    def load(typing: Any, array: Any, index: Any) -> Any:
        kind = Lanes(array.dtype, count)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            rows = _rows(context, builder, signature, values, kind)
            return cgutils.pack_array(builder, [builder.load(row, align=4) for row in rows])

        return kind(array, types.intp), generate

    return intrinsic(load)


load = _loader(1)
# For an array of shape (rows, 3, width).
load3 = _loader(3)


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """The inverse of `load` or `load3`; a scalar goes to every lane."""
    kind = value if isinstance(value, Lanes) else Lanes(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = _rows(context, builder, signature, values, kind)
        for row, register in zip(rows, _unpack(context, builder, values[2], value, kind), strict=True):
            builder.store(register, row, align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, value), generate
