"""Telling whether a frame's columns are in unlike units, which is what `standardize="auto"` asks."""

import re
from collections.abc import Callable

import numpy as np

#: Columns are in unlike units if the widest has this many times the standard deviation of the median one.
_UNLIKE = 10
#: More numbered columns than this are a series, as pixels and wavelengths are.
_LONGEST_LIST = 30


def are_unlike(names: list[str], others: set[str], values: Callable[[str], np.ndarray]) -> bool:
    """Whether the widest is far wider than most, or some are `others` than numbers; unless they are a series.

    Pixels, spectra, embeddings and principal components are series: numbered, and many or in falling order.
    """
    numbers = [name for name in names if name not in others]
    is_numbered = len({re.sub(r"[\d.]+", "", name) for name in numbers or names}) == 1
    if is_numbered and len(numbers or names) > _LONGEST_LIST:
        return False
    deviations = np.array([deviation(values(name)) for name in numbers])
    if is_numbered and len(numbers) > 2 and (np.diff(deviations) < 0).all():
        return False
    varying = np.sort(deviations[deviations > 0])
    return bool(others) or bool(len(varying) and varying[-1] > _UNLIKE * varying[(len(varying) - 1) // 2])


def deviation(values: np.ndarray) -> float:
    """The standard deviation of the finite ones, at any scale."""
    known = values[np.isfinite(values)].astype(np.float64)
    size = abs(known).max(initial=0)
    return float(size * (known / size).std()) if size else 0.0
