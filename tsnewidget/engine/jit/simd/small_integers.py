"""Dot products of the small integers that are packed in each 32-bit lane."""

from llvmlite import ir

from tsnewidget.engine.jit.simd.values import (
    FEATURES,
    INT32,
    LANES,
    Value,
    builder,
    intrinsic,
    shuffle,
    unify,
)

_HAS_VNNI = "+avx512vnni" in FEATURES
#: Other processors add up products of bytes twice as fast in 16 bits, which overflow, as in 32.
PRODUCT_BITS = 30 if _HAS_VNNI else 16
_BYTES, _SHORTS = ir.VectorType(ir.IntType(8), 4 * LANES), ir.VectorType(ir.IntType(16), 2 * LANES)


def add_short_products(sums: Value, a: Value, b: Value) -> Value:
    """`sums` + a₀b₀ + a₁b₁, for the two 16-bit integers in each lane."""
    emit, wide = builder.get(), ir.VectorType(INT32, 2 * LANES)
    products = emit.mul(*(emit.sext(emit.bitcast(lanes.llvm, _SHORTS), wide) for lanes in unify(a, b)))
    # LLVM recognises the sum of the even and the odd products as one multiply-add instruction.
    return sums + Value(emit.add(*(shuffle(products, products, range(i, 2 * LANES, 2)) for i in (0, 1))))


def _byte_pairs(a: Value, b: Value) -> ir.Value:
    """a₀b₀ + a₁b₁ and a₂b₂ + a₃b₃ in 16 bits each, for the four bytes in each lane, from 0 to 127.

    Such bytes read the same with and without a sign.
    """
    emit = builder.get()
    if "+avx2" in FEATURES:
        left, right = (emit.bitcast(lanes.llvm, _BYTES) for lanes in (a, b))
        short = ir.VectorType(_SHORTS.element, LANES)
        low, high = (
            intrinsic("x86.avx2.pmadd.ub.sw", short, shuffle(left, left, half), shuffle(right, right, half))
            for half in (range(2 * LANES), range(2 * LANES, 4 * LANES))
        )
        return shuffle(low, high, range(2 * LANES))
    even = (emit.bitcast((lanes & 0x00FF00FF).llvm, _SHORTS) for lanes in (a, b))
    odd = (emit.bitcast((lanes >> 8 & 0x00FF00FF).llvm, _SHORTS) for lanes in (a, b))
    return emit.add(emit.mul(*even), emit.mul(*odd))


def add_byte_products(sums: Value, a: Value, b: Value) -> Value:
    """Add a₀b₀ + … + a₃b₃ to `sums`, which only `byte_products` can read."""
    emit, (a, b) = builder.get(), unify(a, b)
    if _HAS_VNNI:
        return Value(intrinsic("x86.avx512.vpdpbusd.512", sums.llvm.type, sums.llvm, a.llvm, b.llvm))
    return Value(emit.bitcast(emit.add(emit.bitcast(sums.llvm, _SHORTS), _byte_pairs(a, b)), sums.llvm.type))


def byte_products(sums: Value) -> Value:
    """What `add_byte_products` has added up, of which the lowest `PRODUCT_BITS` are right."""
    return sums if _HAS_VNNI else sums + (sums >> 16)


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
    words = Value(emit.bitcast(gaps, sums.llvm.type))
    if _HAS_VNNI:
        return add_byte_products(sums, words, words)
    pairs = Value(emit.bitcast(_byte_pairs(words, words), sums.llvm.type))
    return add_short_products(sums, pairs, Value(INT32(0x00010001)))


def add_shared_bits(sums: Value, a: Value, b: Value) -> Value:
    """`sums` + the number of bits that are set in both."""
    return sums + Value(intrinsic(f"ctpop.v{LANES}i32", sums.llvm.type, (a & b).llvm))
