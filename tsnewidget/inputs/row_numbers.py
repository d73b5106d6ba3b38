"""Guessing which columns of a frame only number its rows. A guess may be wrong, so each is told."""

import contextlib
import enum
import re
from collections.abc import Iterable

import numpy as np

from tsnewidget.inputs.roles import NO_NAME
from tsnewidget.inputs.table import listed

#: Below this many rows, distinct integers may lie close together by chance.
_MANY_ROWS = 20
_NEARLY_ALL = 0.9
_COUNTER_NAME = re.compile(r"(?i:(?:.*[\s_.])?(?:id|idx|index|row|nr|no\.?)|level_0|#)|.*[a-z](?:ID|Id)")


class _Sign(enum.Enum):
    NAMED = "a counter by its name and its values"
    COUNTS = "a counter or a rank, by its values alone"
    FAINT = "as likely a measurement"


def row_numbers(columns: Iterable[tuple[str, np.ndarray]]) -> tuple[list[str], list[str]]:
    """The columns to leave out, and those that stay features though they too may number the rows."""
    signs, orders = {}, set()
    for name, values in columns:
        if values.dtype.kind == "O":  # Python's integers, or a database's decimals
            with contextlib.suppress(TypeError, ValueError):  # such a column is refused when it is read
                values = values.astype(np.float64)
        if sign := _sign(values, name.strip()):
            signs[name] = sign
        if sign is _Sign.COUNTS:
            orders.add(np.argsort(values).tobytes())
    # Counters agree on the order of the rows. Columns that do not are more likely ranks.
    sure = (_Sign.NAMED, _Sign.COUNTS) if len(orders) == 1 else (_Sign.NAMED,)
    return [name for name in signs if signs[name] in sure], [n for n in signs if signs[n] not in sure]


def told(left_out: list[str], doubted: list[str]) -> str:
    """The guesses and their remedy in words, or nothing if there are none."""
    guesses = [
        f"{guess}: {listed(names)}. "
        for guess, names in [("Left out as row numbers", left_out), ("Used, but may be row numbers", doubted)]
        if names
    ]
    return "".join(guesses) + "Choose the columns with features=" if guesses else ""


def _sign(values: np.ndarray, name: str) -> _Sign | None:
    """How much a column is like a counter, even after the frame was shuffled, filtered or joined."""
    n, head, is_named = len(values), values[:_MANY_ROWS], _COUNTER_NAME.fullmatch(name)
    if n < 3 or values.dtype.kind not in "iuf" or not _are_whole(head):
        return None
    if NO_NAME.fullmatch(name):
        return _Sign.NAMED  # a saved index, which repeats where frames were joined
    # The head spares most columns of a wide frame the sorting.
    if not (is_named or 2 * len(np.unique(head)) > len(head)) or not _are_whole(values):
        return None
    distinct = np.unique(values).astype(np.float64)
    is_distinct = len(distinct) >= min(_NEARLY_ALL * n, n - 1)
    if is_named:
        return _Sign.NAMED if is_distinct else _Sign.FAINT
    span, steps = distinct[-1] - distinct[0], np.diff(values.astype(np.float64))
    if n < _MANY_ROWS:
        return _Sign.COUNTS if values[0] in (0, 1) and (steps == 1).all() else None
    if len(distinct) == n and span < 2 * n:
        return _Sign.COUNTS
    stride = np.median(steps)
    is_regular = stride != 0 and np.mean(steps == stride) >= _NEARLY_ALL
    is_dense = is_distinct and span < 2 * n * np.diff(distinct).min()
    return _Sign.FAINT if is_regular or is_dense else None


def _are_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool((np.isfinite(values) & (np.floor(values) == values)).all())
