"""The errors that several kinds of input share."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

#: How a message refers to the column at a position.
Label = Callable[[int], str]


def check_shape(shape: tuple[int, int], min_rows: int) -> None:
    if shape[0] < min_rows:
        raise ValueError(
            f"X has n_samples={shape[0]} (shape={shape}), but at least {min_rows} rows are needed."
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


class RowError(ValueError):
    """Made of (text, row, text), so that the row can be renumbered when the input came in parts."""

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    def shifted(self, first_row: int) -> "RowError":
        before, row, after = self.args
        return RowError(before, first_row + row, after)


def first_where(
    matrix: Any, is_faulty: Callable[[np.ndarray], np.ndarray], label: Label
) -> tuple[float, str, int] | None:
    """The value, column and row of the first fault in a dense or CSR matrix."""
    if not (faulty := is_faulty(matrix.data if sparse.issparse(matrix) else matrix)).any():
        return None
    at = faulty.argmax()
    if sparse.issparse(matrix):
        row, column = np.searchsorted(matrix.indptr, at, side="right") - 1, matrix.indices[at]
    else:
        row, column = divmod(at, matrix.shape[1])
    return matrix[row, column], label(column), int(row)


def not_finite(value: float, column: str, row: int) -> RowError:
    what, advice = f"an infinite value ({value})", "Replace or drop such values first."
    if np.isnan(value):
        what = "a missing value (NaN)"
        advice = "Fill in such values, or pass a frame of features, whose gaps are filled."
    return RowError(f"X has {what} in {column}, first in row ", row, f". {advice}")


def refuse_infinity(matrix: np.ndarray, label: Label) -> None:
    if found := first_where(matrix, np.isinf, label):
        raise not_finite(*found)


def directionless_row(row: int, metric: str, standardized: bool) -> RowError:
    fault = ("constant" if metric == "correlation" else "all zeros") + " once standardised" * standardized
    advice = "Drop that row, or use metric='euclidean'."
    return RowError(f"X has no {metric} distance for row ", row, f", which is {fault}. {advice}")


def is_reordered(names: Any, others: Any) -> bool:
    return len(names) == len(others) and list(names) != list(others) and Counter(names) == Counter(others)


def _overlap_is_reordered(index: Any, own: Any) -> bool:
    """As in two samples of one frame. An index that only counts the rows says nothing of who they are."""
    if any(each.dtype.kind in "iu" and np.array_equal(each, range(len(each))) for each in (index, own)):
        return False
    index, own = index.to_flat_index(), own.to_flat_index()
    return is_reordered(index[index.isin(own)], own[own.isin(index)])


def check_order(parameter: str, index: Any, own: Any, owner: str = "X.index") -> None:
    """Refuse values whose pandas index is `own` in another order, since they could be meant either way."""
    if index is None or own is None or index.equals(own):
        return
    if is_reordered(index, own) or _overlap_is_reordered(index, own):
        by_label = f".loc[{owner}]" if own.is_unique else f".loc[{owner}], once that is unique"
        raise ValueError(
            f"{parameter} has the index of X in another order. To match by the index, pass it with "
            f"{by_label}; to match by position, with .to_numpy()."
        )
