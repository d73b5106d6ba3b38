"""The stand-ins that a formula computes with: numbers, vectors and arrays whose operators emit LLVM."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

from tsnewidget.engine.jit.lowering import Elements

LANES = 16
FLOAT, BOOL, INT32, INT64 = ir.FloatType(), ir.IntType(1), ir.IntType(32), ir.IntType(64)
FAST = ("fast",)
#: The instruction sets of the processor that numba compiles for, such as "+avx2".
FEATURES = set(cpu_target.target_context.codegen().magic_tuple()[2].split(","))
HAS_AVX512 = "+avx512f" in FEATURES
# Pairs that are loaded in this order part into their first and second items by one shuffle of AVX2's.
_PAIR_ORDER = [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15]

#: Where the formula now being traced puts its instructions.
builder: ContextVar[ir.IRBuilder] = ContextVar("builder")


def _arithmetic(on_floats: str, on_integers: str, reflected: bool = False) -> Callable[[Any, Any], "Value"]:
    def operator(self: "Value", other: Any) -> "Value":
        a, b = unify(other, self) if reflected else unify(self, other)
        if a.element == FLOAT:
            return Value(getattr(builder.get(), on_floats)(a.llvm, b.llvm, flags=FAST))
        return Value(getattr(builder.get(), on_integers)(a.llvm, b.llvm))

    return operator


def _comparison(symbol: str) -> Callable[[Any, Any], "Value"]:
    def operator(self: "Value", other: Any) -> "Value":
        a, b = unify(self, other)
        if a.element == FLOAT:
            return Value(builder.get().fcmp_ordered(symbol, a.llvm, b.llvm))
        return Value(builder.get().icmp_signed(symbol, a.llvm, b.llvm))

    return operator


class Value:
    """A float32, an integer or a truth value, alone or in each of 16 lanes. A scalar meets every lane."""

    def __init__(self, llvm: ir.Value) -> None:
        self.llvm = llvm
        self.is_vector = isinstance(llvm.type, ir.VectorType)
        self.element = llvm.type.element if self.is_vector else llvm.type

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul", "mul")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", reflected=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv", ""), _arithmetic("fdiv", "", reflected=True)
    __floordiv__ = _arithmetic("", "udiv")  # of integers that are not negative
    __and__, __or__, __xor__ = _arithmetic("", "and_"), _arithmetic("", "or_"), _arithmetic("", "xor")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "ashr")
    __lt__, __le__, __gt__, __ge__, equals = map(_comparison, ["<", "<=", ">", ">=", "=="])

    def __neg__(self) -> "Value":
        return 0 - self

    def __abs__(self) -> "Value":
        return call("fabs", self)

    def __invert__(self) -> "Value":
        return Value(builder.get().not_(self.llvm))

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot branch on a run-time value. Use where().")

    def __getitem__(self, lane: Any) -> "Value":
        return Value(builder.get().extract_element(self.llvm, value_of(lane).llvm))

    def to(self, element: ir.Type) -> "Value":
        """The same number as another type; a float is truncated."""
        if element == self.element:
            return self
        emit = builder.get()
        if FLOAT in (element, self.element):
            convert = emit.sitofp if element == FLOAT else emit.fptosi
        else:
            convert = emit.sext if element.width > self.element.width else emit.trunc
        return Value(convert(self.llvm, self._shaped(element)))

    def view(self, element: ir.Type) -> "Value":
        """The same bits as another type."""
        return Value(builder.get().bitcast(self.llvm, self._shaped(element)))

    def broadcast(self) -> "Value":
        if self.is_vector:
            return self
        scalar = self.to(INT32) if self.element == INT64 else self
        empty = ir.Constant(ir.VectorType(scalar.element, LANES), None)
        first = builder.get().insert_element(empty, scalar.llvm, INT32(0))
        return Value(shuffle(first, empty, [0] * LANES))

    def _shaped(self, element: ir.Type) -> ir.Type:
        return ir.VectorType(element, LANES) if self.is_vector else element


def value_of(number: Any) -> Value:
    if isinstance(number, Value):
        return number
    return Value(INT64(number) if isinstance(number, int) else FLOAT(float(number)))


def unify(*numbers: Any) -> list[Value]:
    """The operands of one instruction, brought to one type."""
    values = [value_of(number) for number in numbers]
    elements = {value.element for value in values}
    if len(elements) > 1:
        values = [value.to(FLOAT if FLOAT in elements else INT32) for value in values]
    return [value.broadcast() for value in values] if any(value.is_vector for value in values) else values


def intrinsic(name: str, result: ir.Type, *operands: ir.Value, flags: tuple[str, ...] = ()) -> ir.Value:
    emit, signature = builder.get(), ir.FunctionType(result, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(emit.module, signature, f"llvm.{name}")
    return emit.call(function, operands, fastmath=flags)


def call(name: str, *operands: Value, result: ir.Type | None = None) -> Value:
    """Call one of LLVM's float intrinsics, in the form that suits the last operand."""
    last = operands[-1]
    name = f"{name}.{f'v{LANES}' * last.is_vector}f32"
    return Value(intrinsic(name, result or last.llvm.type, *(each.llvm for each in operands), flags=FAST))


def shuffle(a: ir.Value, b: ir.Value, picks: Sequence[int]) -> ir.Value:
    return builder.get().shuffle_vector(a, b, ir.Constant(ir.VectorType(INT32, len(picks)), list(picks)))


def aligned(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeroed words that start on a cache line: a vector that straddles two takes two loads."""
    words = np.zeros(np.prod(shape) + LANES, dtype)
    skip = -words.ctypes.data // 4 % LANES
    return words[skip : skip - LANES].reshape(shape)


class Memory:
    """A C-ordered array of float32 or signed integers. Storing a vector fills 16 consecutive elements."""

    def __init__(self, context: Any, kind: Any, llvm: ir.Value, check_bounds: bool) -> None:
        self._context, self._kind, self._check_bounds = context, kind, check_bounds
        self._elements = Elements(context, builder.get(), kind, llvm)

    def __getitem__(self, index: Any) -> Value:
        return Value(builder.get().load(self.address(index)))

    def __setitem__(self, index: Any, number: Any) -> None:
        value = value_of(number).to(self._context.get_data_type(self._kind.dtype))
        builder.get().store(value.llvm, self.address(index, LANES if value.is_vector else None), align=4)

    def lanes(self, *index: Any) -> Value:
        """The 16 consecutive elements from `index` on."""
        return Value(builder.get().load(self.address(index, LANES), align=4))

    def gather(self, starts: Sequence[Any], width: int) -> tuple[Value, ...]:
        """Of a flat array, `width` (a power of two) elements from each of 16 starts, as `width` vectors."""
        order = _PAIR_ORDER if width == 2 else range(LANES)
        pieces = [builder.get().load(self.address(starts[lane], width), align=4) for lane in order]
        while len(pieces) > 1:
            both = range(2 * pieces[0].type.count)
            pieces = [shuffle(a, b, both) for a, b in zip(pieces[::2], pieces[1::2], strict=True)]
        picks = ([order.index(lane) * width + i for lane in range(LANES)] for i in range(width))
        return tuple(Value(shuffle(pieces[0], pieces[0], each)) for each in picks)

    def copy_from(self, index: Any, source: "Memory", source_index: Any, width: int) -> None:
        """Copy `width` consecutive elements in one move."""
        elements = builder.get().load(source.address(source_index, width), align=4)
        builder.get().store(elements, self.address(index, width), align=4)

    def prefetch(self, index: Value) -> None:
        """Start fetching from a flat array; past its end is allowed."""
        emit = builder.get()
        place = emit.bitcast(emit.gep(self._elements.data, [index.llvm]), cgutils.voidptr_t)
        # To read, as data, into every cache.
        intrinsic("prefetch.p0", ir.VoidType(), place, INT32(0), INT32(3), INT32(1))

    def address(self, index: Any, width: int | None = None) -> ir.Value:
        """A pointer to one element, or to a vector of `width`."""
        *leading, last = (value_of(i).to(INT64) for i in (index if isinstance(index, tuple) else [index]))

        def pointer(last: Value) -> ir.Value:
            return self._elements.pointer([i.llvm for i in (*leading, last)], self._check_bounds)

        if width is None:
            return pointer(last)
        if self._check_bounds:
            pointer(last + (width - 1))
        element = self._context.get_data_type(self._kind.dtype)
        return builder.get().bitcast(pointer(last), ir.VectorType(element, width).as_pointer())
