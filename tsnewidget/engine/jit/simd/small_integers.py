"""Dot products of the small integers that are packed in each 32-bit lane."""

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

from tsnewidget.engine.jit.simd.values import INT32, LANES, Value, builder, shuffle, unify

_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_BYTES, _SHORTS = ir.VectorType(ir.IntType(8), 4 * LANES), ir.VectorType(ir.IntType(16), 2 * LANES)


def add_short_products(sums: Value, a: Value, b: Value) -> Value:
    """`sums` + a₀b₀ + a₁b₁, for the two 16-bit integers in each lane."""
    emit, wide = builder.get(), ir.VectorType(INT32, 2 * LANES)
    products = emit.mul(*(emit.sext(emit.bitcast(lanes.llvm, _SHORTS), wide) for lanes in unify(a, b)))
    # LLVM recognises the sum of the even and the odd products as one multiply-add instruction.
    return sums + Value(emit.add(*(shuffle(products, products, range(i, 2 * LANES, 2)) for i in (0, 1))))


def add_byte_products(sums: Value, a: Value, b: Value) -> Value:
    """`sums` + a₀b₀ + … + a₃b₃, for the four bytes in each lane, which must be from 0 to 127.

    Such bytes read the same with and without a sign, and two of their products fit 16 bits.
    """
    emit, (a, b) = builder.get(), unify(a, b)
    if "+avx512vnni" in _FEATURES:
        return Value(_intrinsic("x86.avx512.vpdpbusd.512", sums.llvm.type, sums.llvm, a.llvm, b.llvm))
    if "+avx2" in _FEATURES:
        left, right = (emit.bitcast(lanes.llvm, _BYTES) for lanes in (a, b))
        short = ir.VectorType(_SHORTS.element, LANES)
        low, high = (
            _intrinsic("x86.avx2.pmadd.ub.sw", short, shuffle(left, left, half), shuffle(right, right, half))
            for half in (range(2 * LANES), range(2 * LANES, 4 * LANES))
        )
        pairs = shuffle(low, high, range(2 * LANES))
    else:
        even = (emit.bitcast((lanes & 0x00FF00FF).llvm, _SHORTS) for lanes in (a, b))
        odd = (emit.bitcast((lanes >> 8 & 0x00FF00FF).llvm, _SHORTS) for lanes in (a, b))
        pairs = emit.add(emit.mul(*even), emit.mul(*odd))
    return add_short_products(sums, Value(emit.bitcast(pairs, sums.llvm.type)), Value(INT32(0x00010001)))


def add_short_squares(sums: Value, a: Value, b: Value) -> Value:
    """`sums` + Σ (aᵢ − bᵢ)², where the differences fit 16 bits too."""
    emit = builder.get()
    gaps = emit.sub(*(emit.bitcast(lanes.llvm, _SHORTS) for lanes in (a, b)))
    return add_short_products(sums, *[Value(emit.bitcast(gaps, sums.llvm.type))] * 2)


def add_byte_squares(sums: Value, a: Value, b: Value) -> Value:
    """`sums` + Σ (aᵢ − bᵢ)²."""
    emit = builder.get()
    signed = emit.sub(*(emit.bitcast(lanes.llvm, _BYTES) for lanes in (a, b)))
    gaps = emit.select(emit.icmp_signed("<", signed, _BYTES(None)), emit.sub(_BYTES(None), signed), signed)
    return add_byte_products(sums, *[Value(emit.bitcast(gaps, sums.llvm.type))] * 2)


def add_shared_bits(sums: Value, a: Value, b: Value) -> Value:
    """`sums` + the number of bits that are set in both."""
    return sums + Value(_intrinsic(f"ctpop.v{LANES}i32", sums.llvm.type, (a & b).llvm))


def _intrinsic(name: str, result: ir.Type, *operands: ir.Value) -> ir.Value:
    emit, signature = builder.get(), ir.FunctionType(result, [operand.type for operand in operands])
    return emit.call(cgutils.get_or_insert_function(emit.module, signature, f"llvm.{name}"), operands)
