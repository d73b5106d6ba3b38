"""An X with a column for each of its rows: distances, perhaps stored once for each pair, or affinities."""

import math
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.conversion import as_array, as_dense
from tsnewidget.inputs.refusals import is_reordered
from tsnewidget.inputs.tables.anndata import AnnDataTable, is_anndata
from tsnewidget.inputs.tables.table import Table, counted, unknown_name
from tsnewidget.parameters.declarations import Parameters, is_precomputed
from tsnewidget.parameters.rules import refuse_network, without_accessors


def refuse_other_graphs(X: Any) -> None:
    """Neighbours as a search gives them, in either order, would be read as two rows."""
    refuse_network("X", X)
    pair = X[:2] if isinstance(X, tuple | list) and len(X) in (2, 3) else ()
    are_alike = len({getattr(each, "shape", ()) for each in pair}) == 1 and getattr(pair[0], "ndim", 0) == 2
    if are_alike and {"int" in str(each.dtype) for each in pair} == {True, False}:
        raise ValueError(
            "X looks like the indices and distances of rows' neighbours. With n, k = indices.shape, pass "
            "scipy.sparse.csr_array((distances.ravel(), indices.ravel(), range(0, n * k + 1, k)), (n, n)) "
            "as X, and metric='precomputed'."
        )


def check_square(table: Table, parameters: Parameters) -> None:
    shape, are_distances = table.shape, parameters.affinities is None
    keyword = "metric='precomputed'" if are_distances else f"affinities={parameters.affinities!r}"
    held = "distances" if are_distances else "similarities"
    if shape[0] != shape[1]:
        raise ValueError(f"{keyword} needs a square matrix of {held}, but X has shape {shape}.")
    if (
        table.matrix_names
        and table.index is not None
        and is_reordered(table.matrix_names, list(map(str, table.index)))
    ):
        raise ValueError(
            "The columns of X name its rows in another order. Pass X[X.index] to put them in the same; "
            "or X.to_numpy(), if they are in it already."
        )
    for name in ("standardize", "pca_components", *["metric"] * (not are_distances)):
        if getattr(parameters, name) not in (False, getattr(Parameters, name)):
            raise ValueError(f"{name} needs the features, but {keyword} gives only {held}. Leave it out.")


def looks_like_distances(matrix: Any) -> bool:
    """Square, with zeros on the diagonal and nothing negative; and symmetric, unless it is a graph."""
    n = matrix.shape[0]
    if n != matrix.shape[1] or n < 10:
        return False
    rows = strided_rows(n, 32)
    whole_rows = as_dense(matrix[rows])
    corner = whole_rows[:, rows]
    if corner.diagonal().any() or whole_rows.min() < 0 or len(np.unique(whole_rows)) < 4:
        return False
    return sparse.issparse(matrix) or np.allclose(corner, corner.T)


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


def given_affinities(table: Table, given: Any) -> Any:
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


def summary_of_graph(graph: sparse.csr_array, given: Any) -> str:
    source = (
        f"obsp[{given!r}]" if isinstance(given, str) and not is_precomputed(given) else "Given affinities"
    )
    isolated = int(np.count_nonzero(np.diff(graph.indptr) == 0))
    return (
        f"{source}: {counted(graph.nnz // 2, 'edge')}"
        + f", and none for {counted(isolated, 'row')}" * bool(isolated)
    )


def uncondensed(X: Any) -> Any:
    """The square matrix for a vector as `pdist` gives it, or for rows that each grow by one. Else None."""
    if isinstance(X, list | tuple) and len(X) > 1 and all(isinstance(row, list | tuple) for row in X):
        if len(X[0]) > 1 or any(len(row) != len(X[0]) + place for place, row in enumerate(X)):
            return None
        return as_array([[*row, *[0] * (len(X) - len(row))] for row in X])
    if len(getattr(X, "shape", ())) > 1 or (vector := as_array(X)).ndim != 1:
        return None
    n = (1 + math.isqrt(1 + 8 * len(vector))) // 2
    if (fewer := n * (n - 1) // 2) != len(vector):
        raise ValueError(
            f"metric='precomputed' needs a square matrix, or the n(n − 1)/2 distances that pdist gives, but "
            f"X has shape {vector.shape}: {n} rows have {fewer}, and {n + 1} have {fewer + n}."
        )
    return squareform(as_dense(vector), checks=False)


def with_distinct_names(X: Any) -> Any:
    """A frame of distances is named after its rows, whose names may repeat. Those are numbered instead."""
    if nw.dependencies.is_pandas_dataframe(X) and not X.columns.is_unique:
        return X.set_axis(range(X.shape[1]), axis=1)
    if nw.dependencies.is_pyarrow_table(X) and len(set(X.column_names)) < X.num_columns:
        return X.rename_columns([str(place) for place in range(X.num_columns)])
    return X


def completed(matrix: Any) -> Any:
    """`matrix` itself, or a copy in which an empty half mirrors the other and an empty diagonal is zero."""
    n = matrix.shape[0]
    if n != matrix.shape[1] or n < 2:
        return matrix
    if sparse.issparse(matrix):
        return _completed_graph(matrix)
    first, last = as_dense(matrix[:1])[0], as_dense(matrix[-1:])[0]
    if np.isfinite(first[0]) and not (_is_empty(first[1:], first[-1]) or _is_empty(last[:-1], last[0])):
        return matrix
    full = np.array(as_dense(matrix))
    np.fill_diagonal(full, np.nan_to_num(full.diagonal(), posinf=0))
    # The upper half of each. One that holds any single number, as 1 - np.tril(S) leaves, is empty too.
    fillers = [(full, 0), (full.T, 0), *[(full, first[-1]), (full.T, last[0])] * (n > 3)]
    for half, filler in fillers:
        if all(_is_empty(half[row, row + 1 :], filler) for row in range(n)):
            for row in range(n):
                half[row, row + 1 :] = half[row + 1 :, row]
            break
    return full


def _is_empty(values: np.ndarray, filler: float = 0) -> bool:
    """Zero, NaN, infinity and −1 all get used to fill a half."""
    return bool(((values == 0) | (values == -1) | (values == filler) | ~np.isfinite(values)).all())


def _completed_graph(graph: Any) -> Any:
    """By coordinates, since adding the transpose would drop the stored zeros, which are neighbours."""
    first, last = graph[[0]], graph[[graph.shape[0] - 1]]
    if not (_is_empty(first[:, 1:].data) or _is_empty(last[:, :-1].data)):
        return graph
    edges = graph.tocoo()
    for side in (edges.row > edges.col, edges.row < edges.col):
        rest = edges.data[~side & (edges.row != edges.col)]
        # Where both halves are mostly zeros, those are copies.
        if side.any() and _is_empty(rest) and (not len(rest) or np.median(edges.data[side]) > 0):
            kept = side | (edges.row == edges.col)
            rows, columns = np.r_[edges.row[kept], edges.col[side]], np.r_[edges.col[kept], edges.row[side]]
            return sparse.csr_array((np.r_[edges.data[kept], edges.data[side]], (rows, columns)), graph.shape)
    return graph
