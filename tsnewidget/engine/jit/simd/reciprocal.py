"""The one operation that is worth a particular processor's instruction."""

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

from tsnewidget.engine.jit.simd.values import LANES, Value, builder


def reciprocal(lanes: Value) -> Value:
    """1 / x to four digits, which AVX-512 gives in one instruction. Elsewhere it is a full division."""
    *_, features = cpu_target.target_context.codegen().magic_tuple()
    if "+avx512f" not in features.split(","):
        return 1 / lanes
    emit, kind, mask = builder.get(), lanes.llvm.type, ir.IntType(LANES)
    signature = ir.FunctionType(kind, [kind, kind, mask])
    function = cgutils.get_or_insert_function(emit.module, signature, "llvm.x86.avx512.rcp14.ps.512")
    return Value(emit.call(function, [lanes.llvm, lanes.llvm, mask(-1)]))
