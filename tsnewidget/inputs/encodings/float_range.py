"""Fitting values of any size into float32, with room to square and add them."""

import math

import numpy as np

#: Up to here values are scaled faithfully.
LARGEST = 2.0**44
_SMALLEST_TYPICAL = 2.0**-36


def scale_for(sizes: np.ndarray, largest: float) -> float:
    """The power of two that brings the median of `sizes` near 1, or lower to keep `largest` in range.

    Dividing by the largest value instead would let one outlier push all other squares into underflow.
    """
    sizes = np.sort(sizes[sizes > 0])
    typical = sizes[(len(sizes) - 1) // 2] if len(sizes) else largest
    usual = math.frexp(typical)[1]
    needed = math.frexp(largest)[1] - int(math.log2(LARGEST))
    exponent = min(max(usual, needed), usual - int(math.log2(_SMALLEST_TYPICAL)))
    return math.ldexp(1.0, -max(exponent, -1020))


def squashed(values: np.ndarray) -> np.ndarray:
    """Draw float64 values beyond `LARGEST` in, in place. They stay in order and far from all the rest."""
    if values.size and max(values.max(), -values.min()) > LARGEST:
        far = np.abs(values) > LARGEST
        excess = np.log2(np.minimum(np.abs(values[far]), 1e308) / LARGEST)
        values[far] = np.sign(values[far]) * LARGEST * (1 + excess / 16)
    return values
