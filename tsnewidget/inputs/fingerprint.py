"""Telling whether two inputs are the same rows, without keeping either."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import cached_height
from tsnewidget.inputs.tables.arrays import as_dense, is_dask
from tsnewidget.inputs.tables.table import Table


class Fingerprint(NamedTuple):
    """Plain values, the same on every machine. Saved files hold them, so the formulas must not change."""

    n_rows: int
    #: A digest of the features' values in row order. Their type and storage do not count.
    values: str
    #: One of the index; None if there is none, or if it holds only numbers, which any rows might have.
    names: str | None

    @classmethod
    def of(cls, table: Table) -> "Fingerprint":
        return cls(table.n_rows, _digest(_row_keys(table.matrix).astype("<u8")), _names(table.index))

    def same_rows(self, other: "Fingerprint") -> bool:
        """Rows with names of their own, such as barcodes, stay the same rows under other features."""
        if self.n_rows != other.n_rows:
            return False
        return self.names == other.names if self.names and other.names else self.values == other.values


def _digest(content: Any) -> str:
    return hashlib.sha256(content).hexdigest()


def _names(index: Any) -> str | None:
    if index is None or index.dtype.kind != "O":
        return None
    names = list(map(str, index.tolist()))
    if all(map(str.isdecimal, names)):  # AnnData numbers its rows in text
        return None
    return _digest("\0".join(names).encode(errors="surrogatepass"))


def _row_keys(matrix: Any) -> np.ndarray:
    """Σⱼ wⱼ · mixed(xᵢⱼ) mod 2⁶⁴ for each row i. A zero adds nothing, so sparse and dense rows agree."""
    n, width = matrix.shape
    if is_dask(matrix):
        rows = matrix.rechunk({1: -1}).blocks
        return np.concatenate([_row_keys(block.compute()) for block in rows])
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
    bits ^= bits >> np.uint64(32)
    return bits
