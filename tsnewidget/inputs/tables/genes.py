"""An AnnData's expression matrices, by gene. One that is on disk is read only as far as it is needed."""

import dataclasses
import functools
from collections import Counter
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.inputs.conversion import as_array, as_dense

_ROWS_AT_ONCE = 4096


def gene_names(var_names: Any) -> list[str]:
    """Genes that share a name are told apart as "CD4 #1" and "CD4 #2"."""
    names = [str(name) for name in var_names]
    counts, seen = Counter(names), Counter[str]()
    for place, name in enumerate(names):
        if counts[name] > 1:
            seen[name] += 1
            names[place] = f"{name} #{seen[name]}"
    return names


def loaded(matrix: Any) -> Any:
    """An AnnData opened from a file holds handles in place of matrices."""
    return as_array(matrix.to_memory() if hasattr(matrix, "to_memory") else matrix)


@dataclasses.dataclass(frozen=True, eq=False)
class Genes:
    """A (cells, genes) matrix that can be sliced by rows."""

    names: list[str]
    #: The matrix; or, if that is in a file, the backed AnnData or `.raw` whose `X` it is.
    holder: Any
    #: The holder's rows that are meant, in rising order.
    rows: np.ndarray

    @classmethod
    def of(cls, holder: Any, adata: Any) -> "Genes":
        # In an older anndata, the `.raw` of a backed view counts all the file's rows.
        rows = np.arange(adata.n_obs)
        return cls(gene_names(holder.var_names), holder if adata.isbacked else holder.X, rows)

    @functools.cached_property
    def place_of(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names)}

    @functools.cached_property
    def _handle(self) -> Any:
        return getattr(self.holder, "X", self.holder)

    @property
    def _stored(self) -> Any:
        in_file = getattr(self._handle, "group", self._handle)
        if hasattr(in_file, "id") and not in_file.id.valid:
            raise ValueError(
                "The genes are read from the AnnData's file, which has been closed. Make the map again, "
                "from adata.to_memory() if the file cannot stay open."
            )
        return self._handle

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.names)

    def take(self, rows: np.ndarray) -> "Genes":
        return dataclasses.replace(self, rows=self.rows[rows])

    def __getitem__(self, rows: slice) -> Any:
        own = self.rows[rows]  # a file is read far faster in one piece
        is_run = len(own) and own[-1] - own[0] == len(own) - 1
        return as_array(self._stored[slice(int(own[0]), int(own[-1]) + 1) if is_run else own])

    def by_rows(self) -> Any:
        """Itself if its rows are best read from the file a few at a time, and else the matrix."""
        return self if self._streams else self.matrix

    @property
    def _streams(self) -> bool:
        return self._handle is not self.holder and getattr(self._handle, "format", None) != "csc"

    @functools.cached_property
    def matrix(self) -> Any:
        return self._own_rows(loaded(self._stored))

    def columns(self, places: list[int]) -> Any:
        """A copy of those genes."""
        if self._handle is self.holder:
            return self._own_rows(as_array(self._stored[:, places]))
        if not self._streams:  # given a list of columns, anndata reads the whole file
            return self._own_rows(as_array(sparse.hstack([self._stored[:, at : at + 1] for at in places])))
        starts = range(0, len(self.rows), _ROWS_AT_ONCE)
        blocks = [self[start : start + _ROWS_AT_ONCE][:, places] for start in starts]
        return sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)

    def levels(self, name: str) -> np.ndarray:
        return as_dense(self.columns([self.place_of[name]]))[:, 0].astype(np.float64)

    def _own_rows(self, matrix: Any) -> Any:
        return matrix if np.array_equal(self.rows, np.arange(matrix.shape[0])) else matrix[self.rows]
