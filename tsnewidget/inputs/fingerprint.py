"""Telling whether two inputs are the same rows, without keeping either."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import cached_height
from tsnewidget.inputs.conversion import as_dense, is_dask

#: NaN has many forms.
_GAP = 0x7FF8 << 48


class Fingerprint(NamedTuple):
    """Rows are the same if their mapped values are. Files hold it, so the formulas must not change."""

    n_rows: int
    #: A digest of the values in row order. Their type and storage do not count.
    values: str

    @classmethod
    def of(cls, matrix: Any) -> "Fingerprint":
        return cls(matrix.shape[0], hashlib.sha256(row_keys(matrix).astype("<u8").data).hexdigest())

    @classmethod
    def saved(cls, saved_map: dict[str, Any]) -> "Fingerprint":
        return cls(*(saved_map["fingerprint"][name] for name in cls._fields))


def row_names(index: Any) -> Any:
    """A pandas index as text; None if there is none, or if it has only numbers, as any rows might."""
    if index is None or all(map(_are_numbers, map(index.get_level_values, range(index.nlevels)))):
        return None
    return index.to_flat_index().map(str).astype(object)


def _are_numbers(level: Any) -> bool:
    try:
        return level.dtype.kind in "biuf" or bool([float(str(name)) for name in level.dropna()])
    except ValueError:
        return False


def matching_rows(names: Any, wanted: Any) -> np.ndarray:
    """For each of `wanted`, the number of the row that has this name, or −1."""
    if names.equals(wanted):
        return np.arange(len(names))
    for own, other in (names, wanted), (wanted, names):
        if len(repeated := own[own.duplicated() & own.isin(other)]):
            raise ValueError(f"Several rows are named {repeated[0]!r}, so rows cannot be matched by name.")
    once = np.flatnonzero(~names.duplicated())
    return np.append(once, -1)[names[once].get_indexer(wanted)]


def row_keys(matrix: Any) -> np.ndarray:
    """Σⱼ wⱼ · mixed(xᵢⱼ) mod 2⁶⁴ for each row i. A zero adds nothing, so sparse and dense rows agree."""
    n, width = matrix.shape
    if is_dask(matrix):
        rows = matrix.rechunk({1: -1}).blocks
        return np.concatenate([row_keys(block.compute()) for block in rows])
    weights = np.frombuffer(hashlib.shake_128(b"tsnewidget").digest(8 * width), "<u8") | np.uint64(1)
    if sparse.issparse(matrix):
        rows = sparse.csr_array(matrix)
        return sparse.csr_array((_mixed(rows.data), rows.indices, rows.indptr), rows.shape) @ weights
    keys, height = np.empty(n, np.uint64), cached_height(max(1, width))
    for start in range(0, n, height):
        block = _mixed(as_dense(matrix[start : start + height]))
        keys[start : start + height] = np.einsum("ij,j->i", block, weights)
    return keys


def _mixed(values: np.ndarray) -> np.ndarray:
    """The bits of float64, with the upper half folded down: in a product, high bits alone would cancel."""
    bits = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # −0 becomes 0
    bits[np.isnan(bits.view(np.float64))] = _GAP
    bits ^= bits >> np.uint64(32)
    return bits
