"""numba's translation of typed code into LLVM's, made to say the same in fewer instructions.

Compile time is in proportion to their number. numba copies an array's whole record to the stack for every
element that it reads, and a tuple of arrays for every field. LLVM removes all that again, slowly.
"""

import functools
import operator
from collections import Counter
from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler_machinery import register_pass
from numba.core.ir import Assign
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


class Elements:
    """Finds the elements of an array from its record, which stays in registers."""

    def __init__(self, context: Any, emit: ir.IRBuilder, kind: types.Array, array: ir.Value) -> None:
        self._context, self._emit, self._kind = context, emit, kind
        self._field = functools.partial(context.data_model_manager[kind].get, emit, array)

    @functools.cached_property
    def data(self) -> ir.Value:
        return self._field("data")

    @functools.cached_property
    def _geometry(self) -> tuple[list[ir.Value], list[ir.Value] | None]:
        shape = cgutils.unpack_tuple(self._emit, self._field("shape"))
        return shape, None if self._kind.is_contig else cgutils.unpack_tuple(
            self._emit, self._field("strides")
        )

    def pointer(self, indices: Sequence[ir.Value], check_bounds: bool) -> ir.Value:
        """To the element at 64-bit indices that count from the start."""
        shape, strides = self._geometry
        return cgutils.get_item_pointer2(
            self._context,
            self._emit,
            self.data,
            shape,
            strides,
            self._kind.layout,
            indices,
            False,
            check_bounds,
        )

    def from_start(self, index: ir.Value, axis: int) -> ir.Value:
        """An index that may be negative, as Python reads it."""
        emit, length = self._emit, self._geometry[0][axis]
        return emit.select(emit.icmp_signed("<", index, index.type(0)), emit.add(index, length), index)


class _Lower(Lower):
    def _find_singly_assigned_variable(self) -> None:
        # What only the first block assigns, such as the arguments, is good everywhere and needs no slot.
        super()._find_singly_assigned_variable()
        counts = Counter(
            each.target.name for block in self.blocks.values() for each in block.find_insts(Assign)
        )
        first = (each.target.name for each in self.blocks[self.firstblk].find_insts(Assign))
        self._singly_assigned_vars |= {name for name in first if counts[name] == 1}

    def storevar(self, value: ir.Value, name: str, argidx: int | None = None) -> None:
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))  # with no reference to the old value to give up

    @property
    def _disable_sroa_like_opt(self) -> bool:
        return False

    def lower_binop(self, resty: Any, expr: Any, op: Any) -> ir.Value:
        # numba would infer the types again, up to four times, in search of a version for constants.
        signature = self.fndesc.calltypes[expr]
        if op in (operator.pow, operator.ipow) or not all(
            isinstance(kind, types.Number) for kind in signature.args
        ):
            return super().lower_binop(resty, expr, op)
        operands = list(map(self._cast_var, (expr.lhs, expr.rhs), signature.args))
        result = self.context.get_function(op, signature)(self.builder, operands)
        return self.context.cast(self.builder, result, signature.return_type, resty)

    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> ir.Value:
        if not (pointer := self._element(value.name, index.name)):
            return super().lower_getitem(resty, expr, value, index, signature)
        kind = signature.return_type
        return self.context.cast(
            self.builder, self.context.unpack_value(self.builder, kind, pointer), kind, resty
        )

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> None:
        if not (pointer := self._element(target.name, index.name)):
            return super().lower_setitem(target, index, value, signature)
        kind = self.typeof(target.name).dtype
        self.context.pack_value(self.builder, kind, self._cast_var(value, kind), pointer)

    def _element(self, array: str, index: str) -> ir.Value | None:
        """A pointer, if the variables are an array of numbers and an integer for each of its axes."""
        kind, index_kind = self.typeof(array), self.typeof(index)
        several = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if several else [index_kind]
        if not (isinstance(kind, types.Array) and kind.aligned and isinstance(kind.dtype, types.Number)):
            return None
        if len(kinds) != kind.ndim or not all(isinstance(each, types.Integer) for each in kinds):
            return None
        elements, given = Elements(self.context, self.builder, kind, self.loadvar(array)), self.loadvar(index)
        indices = []
        for axis, part in enumerate(cgutils.unpack_tuple(self.builder, given) if several else [given]):
            wide = self.context.cast(self.builder, part, kinds[axis], types.intp)
            indices.append(elements.from_start(wide, axis) if kinds[axis].signed else wide)
        return elements.pointer(indices, self.context.enable_boundscheck)


@register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(NativeLowering):
    _name = "tsnewidget_lowering"
    lowering_class = _Lower
