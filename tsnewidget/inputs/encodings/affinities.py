"""`affinities=`: similarities that stand in for P. They come beside X, in its obsp, or as X itself."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.data import Data
from tsnewidget.engine.memory import check_room
from tsnewidget.inputs.encodings.similarities import are_distances
from tsnewidget.inputs.encodings.sparse import canonical, row_of_entry
from tsnewidget.inputs.refusals import RowError
from tsnewidget.inputs.tables.anndata import AnnDataTable, is_anndata
from tsnewidget.inputs.tables.table import Table, counted, unknown_name
from tsnewidget.parameters.declarations import Parameters, is_precomputed
from tsnewidget.parameters.rules import without_accessors

_BYTES_PER_EDGE = 80  # through its float64 copies


def with_network(nothing: Any, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """X and the keywords of a call without X. A matrix of affinities takes its place."""
    if isinstance(given := keywords.get("affinities"), str | None):
        return nothing, keywords
    return given, keywords | {"affinities": "precomputed"}


def features_for(X: Any, parameters: Parameters) -> Any:
    """An AnnData that has no fit features needs none beside its graph."""
    key = without_accessors("affinities", parameters.affinities)
    features = without_accessors("features", parameters.features)
    if not (is_anndata(X) and isinstance(key, str)):
        return features
    if key not in X.obsp:
        raise unknown_name(key, list(X.obsp), "obsp key")
    if features is None:
        try:
            AnnDataTable(X, None)
        except ValueError:
            return key
    return features


def is_network(table: Table, parameters: Parameters) -> bool:
    """Whether the affinities are all that is known of the rows."""
    if isinstance(table, AnnDataTable):
        return isinstance(key := parameters.affinities, str) and (table.slot, table.features) == ("obsp", key)
    return is_precomputed(parameters.affinities)


def given_affinities(table: Table, parameters: Parameters) -> sparse.csr_array | None:
    """Symmetric, without a diagonal, and in float32 with a total of 2 for each row."""
    matrix, n = _matrix(table, parameters.affinities), table.n_rows
    if matrix is None:
        return None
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


def _matrix(table: Table, given: Any) -> Any:
    if not isinstance(given, str):
        return given
    if isinstance(table, AnnDataTable):
        if "distances" in given.lower():
            raise ValueError(
                f"obsp[{given!r}] holds distances, but affinities takes similarities. Pass "
                f"affinities={given.replace('distances', 'connectivities')!r}, or features={given!r} with "
                "metric='precomputed'."
            )
        table.graph_key = given
        return table.source.obsp[given]
    if not is_precomputed(given):
        raise ValueError(
            f"affinities={given!r} names a key of obsp, but X is no AnnData. Pass the matrix itself, or "
            "affinities='precomputed' if X is that matrix."
        )
    return table.matrix


def described(graph: sparse.csr_array, given: Any) -> str:
    source = (
        f"obsp[{given!r}]" if isinstance(given, str) and not is_precomputed(given) else "Given affinities"
    )
    isolated = int(np.count_nonzero(np.diff(graph.indptr) == 0))
    return (
        f"{source}: {counted(graph.nnz // 2, 'edge')}"
        + f", and none for {counted(isolated, 'row')}" * bool(isolated)
    )


@dataclasses.dataclass(frozen=True)
class AffinityEncoding:
    """Similarities to the fitted rows, as shares of each row's largest."""

    #: Whether a fitted row has none, whose place such a new row can take.
    has_empty_row: bool

    @classmethod
    def fit(cls, matrix: Any, label: Callable[[int], str]) -> tuple["AffinityEncoding", Data]:
        rows = cls(True).encode(matrix, label)
        return cls(not np.diff(rows.indptr).all()), Data(rows, "affinities", np.arange(rows.shape[0]))

    def encode(self, matrix: Any, label: Callable[[int], str]) -> sparse.csr_array:
        rows = _similarities(matrix, label)
        lengths = np.diff(rows.indptr)
        if not (self.has_empty_row or lengths.all()):
            raise RowError(
                "Row ", int(lengths.argmin()), " has no affinity to any fitted row, so it has no place."
            )
        rows.data /= np.repeat(rows.max(axis=1).toarray().ravel(), lengths)
        return rows.astype(np.float32)


def _similarities(matrix: Any, label: Callable[[int], str]) -> sparse.csr_array:
    rows = canonical(matrix, lambda column: f"{label(column)} of the affinities")
    if rows.data.min(initial=0) < 0:
        entry = int(rows.data.argmin())
        raise RowError(
            f"Negative values in data: the affinities have {rows.data[entry]:g} in "
            f"{label(rows.indices[entry])}, row ",
            row_of_entry(rows, entry),
            ", but must be similarities of 0 or more. Set negative ones to 0.",
        )
    rows.eliminate_zeros()
    return rows
