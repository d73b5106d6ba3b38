"""Teaching numba to call a formula, and to hold vectors in a kernel's variables."""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from tsnewidget.engine.jit.simd.values import (
    BOOL,
    FLOAT,
    INT32,
    INT64,
    LANES,
    Memory,
    Value,
    builder,
    value_of,
)

_SCALARS = {FLOAT: types.float32, BOOL: types.boolean, INT32: types.int32, INT64: types.int64}


class _Lanes(types.Type):
    def __init__(self, scalar: types.Type) -> None:
        self.scalar = scalar
        super().__init__(f"{scalar}x{LANES}")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.scalar).get_value_type(), LANES))


def formula(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let kernels call `function` with numbers, vectors, arrays and (named) tuples of those.

    Floats arrive as float32. The function itself is returned, so formulas call each other as usual.
    """

    def trace(context: Any, emit: ir.IRBuilder, kinds: Any, arguments: Any, check_bounds: bool) -> Any:
        builder.set(emit)
        return function(
            *(_stand_in(context, *pair, check_bounds) for pair in zip(kinds, arguments, strict=True))
        )

    @functools.cache
    def signature(kinds: tuple[types.Type, ...]) -> Any:
        # The type of the result is found by tracing into a function that is thrown away.
        context = cpu_target.target_context
        prototype = ir.FunctionType(ir.VoidType(), [context.get_value_type(kind) for kind in kinds])
        trial = ir.Function(ir.Module(), prototype, "trial")
        return _kind_of(trace(context, ir.IRBuilder(trial.append_basic_block()), kinds, trial.args, False))(
            *kinds
        )

    class Typing(AbstractTemplate):
        key = function

        def generic(self, args: Any, kws: Any) -> Any:
            return signature(tuple(types.unliteral(kind) for kind in args))

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def lower(context: Any, emit: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return _llvm_of(context, trace(context, emit, signature.args, arguments, context.enable_boundscheck))

    return function


def _stand_in(context: Any, kind: Any, llvm: ir.Value, check_bounds: bool) -> Any:
    emit = builder.get()
    if isinstance(kind, types.Tuple | types.UniTuple | types.NamedTuple | types.NamedUniTuple):
        parts = cgutils.unpack_tuple(emit, llvm, len(kind))
        items = [_stand_in(context, kind[i], part, check_bounds) for i, part in enumerate(parts)]
        return kind.instance_class(*items) if hasattr(kind, "instance_class") else tuple(items)
    if isinstance(kind, types.Array):
        return Memory(context, kind, llvm, check_bounds)
    if isinstance(kind, types.Number):
        llvm = context.cast(emit, llvm, kind, types.float32 if isinstance(kind, types.Float) else types.int64)
    return None if kind == types.none else Value(llvm)


def _kind_of(result: Any) -> types.Type:
    if result is None:
        return types.none
    if isinstance(result, tuple):
        named = type(result) if hasattr(result, "_fields") else None
        return types.BaseTuple.from_types([_kind_of(item) for item in result], named)
    value = value_of(result)
    return _Lanes(_SCALARS[value.element]) if value.is_vector else _SCALARS[value.element]


def _llvm_of(context: Any, result: Any) -> ir.Value:
    if result is None:
        return context.get_dummy_value()
    if isinstance(result, tuple):
        return context.make_tuple(
            builder.get(), _kind_of(result), [_llvm_of(context, item) for item in result]
        )
    return value_of(result).llvm
