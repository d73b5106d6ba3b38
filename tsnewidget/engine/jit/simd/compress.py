"""Storing only some lanes of a vector, side by side."""

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

from tsnewidget.engine.jit.simd.operations import count_bits
from tsnewidget.engine.jit.simd.values import BOOL, INT32, INT64, LANES, Memory, Value, builder

HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_HALF = LANES // 2


def compress_store(memory: Memory, row: Value, start: Value, lanes: Value, mask: Value) -> Value:
    """Store the 64-bit lanes that the bits of `mask` choose at `memory[row, start]`, and return their end.

    All 16 places from `start` on may be overwritten.
    """
    if not HAS_AVX512:
        for lane in range(LANES):
            memory[row, start] = lanes[lane]
            start = start + (mask >> lane & 1)
        return start
    emit, half, chosen = builder.get(), ir.VectorType(INT64, _HALF), ir.VectorType(BOOL, _HALF)
    # LLVM's portable form compresses straight into memory, which some processors do very slowly.
    compress = cgutils.get_or_insert_function(
        emit.module, ir.FunctionType(half, [half, half, chosen]), "llvm.x86.avx512.mask.compress.v8i64"
    )
    for first in (0, _HALF):
        picks = ir.Constant(ir.VectorType(INT32, _HALF), list(range(first, first + _HALF)))
        part, part_mask = emit.shuffle_vector(lanes.llvm, lanes.llvm, picks), mask >> first & 0xFF
        condition = emit.bitcast(part_mask.to(ir.IntType(_HALF)).llvm, chosen)
        packed = emit.call(compress, [part, ir.Constant(half, None), condition])
        emit.store(packed, memory.address((row, start), _HALF), align=8)
        start = start + count_bits(part_mask)
    return start
