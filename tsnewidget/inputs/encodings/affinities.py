"""`affinities=`: similarities that stand in for P. They come beside X, in its obsp, or as X itself."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import Blocks
from tsnewidget.engine.data import Data
from tsnewidget.engine.memory import check_room
from tsnewidget.inputs.encodings.similarities import are_distances
from tsnewidget.inputs.encodings.sparse import nonzeros
from tsnewidget.inputs.refusals import Label, RowError, first_where

_BYTES_PER_EDGE = 80  # through its float64 copies


def with_network(nothing: Any, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """X and the keywords of a call without X. A matrix of affinities takes its place."""
    if isinstance(given := keywords.get("affinities"), str | None):
        return nothing, keywords
    return given, keywords | {"affinities": "precomputed"}


def affinity_graph(matrix: Any, n: int) -> sparse.csr_array:
    """Symmetric, without a diagonal, and in float32 with a total of 2 for each row."""
    if matrix.shape != (n, n):
        raise ValueError(
            f"affinities has shape {matrix.shape}, but needs a row and a column "
            f"for each of the {n:,} rows of X."
        )
    count = matrix.nnz if sparse.issparse(matrix) else n * n
    check_room(f"A graph of {count:,} edges", _BYTES_PER_EDGE * count, "Keep only each row's strongest.")
    edges = _similarities(matrix, "column {}".format)
    diagonal = edges.diagonal()
    edges = edges - sparse.diags_array(diagonal)
    if not edges.nnz:
        raise ValueError(
            f"affinities has no edge between any two of these {n:,} rows, so there is nothing to map."
        )
    edges = edges / edges.max()
    if not diagonal.any() and are_distances(edges):
        raise ValueError(
            "affinities looks like distances, but takes similarities, which are largest for the rows that "
            "are most alike. Pass the matrix as X, or its obsp key as features=, with metric='precomputed'. "
            "If it does hold similarities, put 1 on its diagonal, which plays no part in the map."
        )
    graph = sparse.csr_array((edges + edges.T) * (n / edges.sum()), dtype=np.float32)
    graph.eliminate_zeros()
    graph.sort_indices()
    return graph


@dataclasses.dataclass(frozen=True)
class AffinityEncoding:
    """Similarities to the fitted rows, as shares of each row's largest."""

    #: Whether a fitted row has none, whose place such a new row can take.
    has_empty_row: bool

    @classmethod
    def fit(cls, blocks: Blocks, label: Label) -> tuple["AffinityEncoding", Data]:
        rows = cls(True).encode(blocks, label)
        return cls(not np.diff(rows.indptr).all()), Data(rows, "affinities", np.arange(rows.shape[0]))

    def encode(self, blocks: Blocks, label: Label) -> sparse.csr_array:
        rows = _similarities(blocks.matrix, label)
        lengths = np.diff(rows.indptr)
        if not (self.has_empty_row or lengths.all()):
            raise RowError(
                "Row ", int(lengths.argmin()), " has no affinity to any fitted row, so it has no place."
            )
        rows.data /= np.repeat(rows.max(axis=1).toarray().ravel(), lengths)
        return rows.astype(np.float32)


def _similarities(matrix: Any, label: Label) -> sparse.csr_array:
    rows = nonzeros(matrix, lambda column: f"{label(column)} of the affinities")
    if found := first_where(rows, lambda values: values < 0, label):
        value, column, row = found
        before = f"Negative values in data: the affinities have {value:g} in {column}, row "
        raise RowError(before, row, ", but must be similarities of 0 or more. Set negative ones to 0.")
    return rows
