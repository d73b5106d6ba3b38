"""Telling a column that numbers or identifies the rows from one that measures them."""

import re
from typing import Any

import numpy as np

from tsnewidget.inputs.columns.roles import NO_NAME

_ID_NAME = re.compile(r"(?i:(?:.*[\s_.])?(?:id|idx)|index|level_0|#|row[\s_.]?num(?:ber)?)|.*[a-z](?:ID|Id)")
#: "UV index", "NO" and "row" can be measurements too, but then their values repeat.
_LIKELY_ID_NAME = re.compile(r"(?:.*[\s_.])?(?:index|row|nr|no\.?)", re.IGNORECASE)


def numbers_the_rows(name: str, values: np.ndarray, index: Any) -> bool:
    """Whole numbers with no name or an id's name, or that count up from 0 or 1. `index` may be None."""
    name, n = name.strip(), len(values)
    if n < 3 or values.dtype.kind == "b":
        return False
    if NO_NAME.fullmatch(name) or _ID_NAME.fullmatch(name):
        return _are_whole(values)
    if (
        _LIKELY_ID_NAME.fullmatch(name)
        and _are_whole(values)
        and len(np.unique(values)) >= min(0.9 * n, n - 1)
    ):
        return True
    # The index that pandas gave the rows still counts them after they were shuffled or filtered.
    has_own_count = index is not None and index.name is None and index.dtype.kind == "i"
    return _counts(values, range(n)) or (has_own_count and _counts(values, index))


def _counts(values: np.ndarray, rows: Any) -> bool:
    start = float(values[0]) - rows[0]
    return start in (0, 1) and np.array_equal(values, np.asarray(rows) + start)


def _are_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool(((np.floor(values) == values) | np.isnan(values)).all())
