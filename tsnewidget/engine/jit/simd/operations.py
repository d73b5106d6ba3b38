"""Operations on vectors, beyond the arithmetic operators. Kernels and formulas can both call them."""

import math
from collections.abc import Sequence
from typing import Any

from llvmlite import ir

from tsnewidget.engine.jit.simd.formula import formula
from tsnewidget.engine.jit.simd.values import (
    BOOL,
    FLOAT,
    INT32,
    INT64,
    LANES,
    Memory,
    Value,
    builder,
    call,
    shuffle,
    unify,
    value_of,
)

_MASK = ir.IntType(LANES)


@formula
def splat(number: Any) -> Value:
    """`number` in every lane."""
    return value_of(number).broadcast()


@formula
def lane_numbers() -> Value:
    """0, 1, … 15."""
    return Value(ir.Constant(ir.VectorType(INT32, LANES), list(range(LANES))))


@formula
def where(condition: Value, chosen: Any, otherwise: Any) -> Value:
    a, b = unify(splat(chosen) if condition.is_vector else chosen, otherwise)
    return Value(builder.get().select(condition.llvm, a.llvm, b.llvm))


@formula
def minimum(a: Any, b: Any) -> Value:
    return where(value_of(a) < b, a, b)


@formula
def maximum(a: Any, b: Any) -> Value:
    return where(value_of(a) > b, a, b)


@formula
def sqrt(x: Value) -> Value:
    return call("sqrt", x)


@formula
def total(lanes: Value) -> Value:
    return call("vector.reduce.fadd", value_of(0.0), lanes, result=FLOAT)


@formula
def largest(lanes: Value) -> Value:
    return call("vector.reduce.fmax", lanes, result=FLOAT)


@formula
def smallest(lanes: Value) -> Value:
    return call("vector.reduce.fmin", lanes, result=FLOAT)


@formula
def bits(condition: Value) -> Value:
    """An integer whose bit i says whether the condition holds in lane i."""
    return Value(builder.get().zext(builder.get().bitcast(condition.llvm, _MASK), INT64))


@formula
def lanes_of(mask: Value) -> Value:
    """The inverse of `bits`."""
    return Value(builder.get().bitcast(mask.to(_MASK).llvm, ir.VectorType(BOOL, LANES)))


@formula
def lowest_bit(mask: Value) -> Value:
    """The place of the lowest set bit of an integer that is not zero."""
    return Value(builder.get().cttz(mask.llvm, BOOL(1)))


@formula
def count_bits(mask: Value) -> Value:
    """How many bits of an integer are set."""
    return Value(builder.get().ctpop(mask.llvm))


@formula
def splat_wide(integer: Value) -> Value:
    """A 64-bit integer in every lane; `splat` would narrow it to 32 bits."""
    lanes = ir.Constant(ir.VectorType(INT64, LANES), None)
    for lane in range(LANES):
        lanes = builder.get().insert_element(lanes, integer.llvm, INT32(lane))
    return Value(lanes)


@formula
def prefetch(array: Memory, index: Value) -> None:
    """Start fetching an element, counted as if the array were flat."""
    array.prefetch(index)


def totals(vectors: Sequence[Value]) -> Value:
    """Lane i has the total of vector i. There must be 2, 4, 8 or 16 of them."""
    halves = range(0, 2 * LANES, 2), range(1, 2 * LANES, 2)
    for _ in range(4):  # each step adds up adjacent lanes, of two vectors at once
        pairs = zip(vectors[::2], vectors[1::2] or vectors, strict=True)
        parts = ([Value(shuffle(a.llvm, b.llvm, half)) for half in halves] for a, b in pairs)
        vectors = [even + odd for even, odd in parts]
    return vectors[0]


@formula
def exp(x: Value) -> Value:
    """eˣ for x ≤ 0, as 2ᵏ · eʳ with |r| ≤ ½ log 2. It bottoms out at e⁻⁸⁰, clear of denormals."""
    power = maximum(x, -80.0) * (1 / math.log(2))
    k = (power - 0.5).to(INT32)
    r = (power - k) * math.log(2)
    series: Any = 1 / math.factorial(6)
    for degree in range(5, -1, -1):
        series = series * r + 1 / math.factorial(degree)
    return series * ((k + 127) << 23).view(FLOAT)


@formula
def power(x: Value, exponent: Any) -> Value:
    """x ** exponent to four digits, for x ≥ 1 and exponent < 0. It bottoms out at 2⁻⁸⁰, clear of denormals.

    The polynomials are fits of log₂(1 + t) and 2ᵗ from 0 to 1, and exact at both ends.
    """
    bits = x.view(INT32)
    t = (bits & 0x007FFFFF | 0x3F800000).view(FLOAT) - 1
    fit = 1.4425936 + t * (-0.716358 + t * (0.4386467 + t * (-0.2216850 + t * 0.0568027)))
    log2 = maximum(exponent * ((bits >> 23) - 127 + t * fit), -80.0)
    whole = call("floor", log2)
    t = log2 - whole
    fit = 1 + t * (0.6953944 + t * (0.2264417 + t * 0.0781639))
    return (fit.view(INT32) + (whole.to(INT32) << 23)).view(FLOAT)


@formula
def log(x: Value) -> Value:
    """log x for x > 0, as k log 2 + 2 artanh((m − 1) / (m + 1)), where x = 2ᵏ · m and √½ ≤ m < √2."""
    root_half = 0x3F3504F3
    k = (x.view(INT32) - root_half) >> 23
    m = (x.view(INT32) - (k << 23)).view(FLOAT)
    t = (m - 1) / (m + 1)
    tt = t * t
    return k * math.log(2) + t * (2 + tt * (2 / 3 + tt * (2 / 5 + tt * (2 / 7))))
