"""Storing only some lanes of a vector, side by side."""

from llvmlite import ir

from tsnewidget.engine.jit.simd.operations import count_bits
from tsnewidget.engine.jit.simd.values import (
    BOOL,
    HAS_AVX512,
    INT64,
    LANES,
    Memory,
    Value,
    builder,
    intrinsic,
    shuffle,
)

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
    for first in (0, _HALF):
        part, part_mask = shuffle(lanes.llvm, lanes.llvm, range(first, first + _HALF)), mask >> first & 0xFF
        condition = emit.bitcast(part_mask.to(ir.IntType(_HALF)).llvm, chosen)
        # LLVM's portable form compresses straight into memory, which some processors do very slowly.
        packed = intrinsic("x86.avx512.mask.compress.v8i64", half, part, ir.Constant(half, None), condition)
        emit.store(packed, memory.address((row, start), _HALF), align=8)
        start = start + count_bits(part_mask)
    return start
