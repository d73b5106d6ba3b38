"""How far the means of groups of rows lie from those of the other rows, column by column."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import cached_height
from tsnewidget.inputs.conversion import as_dense

_SPARSE_HEIGHT = 4096


class Effects(NamedTuple):
    """Each is (groups, columns)."""

    inside: np.ndarray
    outside: np.ndarray
    #: Cohen's d: (m₁ − m₀) / √((v₁ + v₀) / 2), and 0 where that is unknown.
    effect: np.ndarray


def origin_of(matrix: Any) -> Any:
    """What to take from each row, since squares of values far from the origin would cancel."""
    first = matrix[:1]  # it may be on disk
    return (
        np.zeros(first.shape[1])
        if sparse.issparse(first)
        else np.nan_to_num(as_dense(first)[0].astype(float))
    )


@np.errstate(all="ignore")
def moments(matrix: Any, groups: np.ndarray, n_groups: int, origin: Any = 0.0) -> np.ndarray:
    """(3, groups, columns): the counts, sums and sums of squares. NaN, and the group −1, are left out."""
    result = counts, sums, squares = np.zeros((3, n_groups, matrix.shape[1]))
    is_sparse = sparse.issparse(matrix[:1]) and not np.any(origin)
    height = _SPARSE_HEIGHT if is_sparse else max(n_groups, cached_height(matrix.shape[1]))
    members = membership(groups, n_groups).astype(np.float64)
    for start in range(0, len(groups), height):
        block, weights = matrix[start : start + height], members[start : start + height].T
        block = sparse.csr_array(block, dtype=float) if is_sparse else as_dense(block).astype(float) - origin
        counts += weights.sum(axis=1)[:, None]
        if not is_sparse and (missing := np.isnan(block)).any():
            block[missing] = 0
            counts -= weights @ missing
        sums += as_dense(weights @ block)
        squares += as_dense(weights @ (block * block))
    return result


@np.errstate(all="ignore")
def effects(of_groups: np.ndarray, origin: Any = 0.0) -> Effects:
    """From `moments`: each group but the last, against all the others together."""
    own = of_groups[:, :-1]
    counts, sums, squares = np.stack([own, of_groups.sum(axis=1, keepdims=True) - own], axis=1)
    means = sums / counts
    effect = (means[0] - means[1]) / np.sqrt(np.maximum(squares / counts - means**2, 0).mean(axis=0))
    return Effects(means[0] + origin, means[1] + origin, np.where(np.isnan(effect), 0, effect))


def membership(codes: np.ndarray, count: int) -> sparse.csr_array:
    """(rows, count): True in the column that each row's code gives, unless that is −1."""
    known = codes >= 0
    starts = np.append(0, np.cumsum(known))
    return sparse.csr_array((np.ones(starts[-1], bool), codes[known], starts), (len(codes), count))
