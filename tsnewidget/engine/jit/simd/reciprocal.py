"""The one operation that is worth a particular processor's instruction."""

from llvmlite import ir

from tsnewidget.engine.jit.simd.values import HAS_AVX512, LANES, Value, intrinsic


def reciprocal(lanes: Value) -> Value:
    """1 / x to four digits, which AVX-512 gives in one instruction. AVX2's has too few, so others divide."""
    if not HAS_AVX512:
        return 1 / lanes
    x = lanes.llvm
    return Value(intrinsic("x86.avx512.rcp14.ps.512", x.type, x, x, ir.IntType(LANES)(-1)))
