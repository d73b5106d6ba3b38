"""Explicit vectors for kernels: LLVM maps their 16 lanes onto AVX-512, AVX2 or NEON registers.

A `@formula` is plain Python, run once while a kernel compiles, on stand-ins that emit LLVM instructions.
Its loops, tuples and dictionaries therefore cost nothing at run time, which lets one formula serve any
number of dimensions. It cannot branch on a run-time value: it selects with `where`, and loops over the
data belong to the kernel that calls it.
"""

from tsnewidget.engine.jit.simd.formula import formula
from tsnewidget.engine.jit.simd.operations import (
    bits,
    exp,
    lane_numbers,
    lanes_of,
    largest,
    log,
    lowest_bit,
    maximum,
    minimum,
    power,
    prefetch,
    smallest,
    splat,
    sqrt,
    total,
    where,
)
from tsnewidget.engine.jit.simd.reciprocal import reciprocal
from tsnewidget.engine.jit.simd.values import FLOAT, INT32, INT64, LANES, Memory, Value, aligned

__all__ = [
    "FLOAT",
    "INT32",
    "INT64",
    "LANES",
    "Memory",
    "Value",
    "aligned",
    "bits",
    "exp",
    "formula",
    "lane_numbers",
    "lanes_of",
    "largest",
    "log",
    "lowest_bit",
    "maximum",
    "minimum",
    "power",
    "prefetch",
    "reciprocal",
    "smallest",
    "splat",
    "sqrt",
    "total",
    "where",
]
