"""What `embedding=` may be: an array, a key of `obsm`, columns of a frame, or a fitted estimator."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.inputs.conversion import as_array, as_dense, as_frame, index_of
from tsnewidget.inputs.refusals import check_order
from tsnewidget.inputs.row_arguments import names_in
from tsnewidget.inputs.tables.anndata import AnnDataTable, Cells, is_anndata
from tsnewidget.inputs.tables.arrays import ArrayTable
from tsnewidget.inputs.tables.frames import FrameTable
from tsnewidget.inputs.tables.genes import loaded
from tsnewidget.inputs.tables.table import Table, unknown_name
from tsnewidget.parameters.rules import without_accessors


class Coordinates(NamedTuple):
    #: (n, axes) float32, a copy.
    layout: np.ndarray
    #: The pandas index that they came with.
    index: Any = None
    #: The columns of a frame X that hold them.
    columns: tuple[Any, ...] = ()
    #: The key of `obsm` that holds them.
    key: str | None = None


class CoordinateTable(ArrayTable):
    """For a map without its data. The coordinates stand in for the features, but are no columns to show."""

    def __init__(self, given: Coordinates, colors: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        super().__init__(given.layout, None)
        self.index, self.feature_names, self._colors = given.index, [], colors or {}

    def own_colors(self, name: str) -> Mapping[str, Any]:
        return self._colors.get(name, {})


def coordinates(embedding: Any, X: Any) -> Coordinates:
    """`X` is None if there is none."""
    frame, embedding = as_frame(X), without_accessors("embedding", embedding)
    if hasattr(type(embedding), "fit"):
        if not hasattr(embedding, "embedding_"):
            raise ValueError(
                f"embedding is a {type(embedding).__name__} with no map yet. Call its fit(X) first."
            )
        return Coordinates(_layout(embedding.embedding_))
    if isinstance(embedding, str) and hasattr(X, "obsm"):
        if embedding not in X.obsm:
            raise unknown_name(embedding, list(X.obsm), "obsm key")
        return Coordinates(_layout(loaded(X.obsm[embedding])), key=embedding)
    if frame is not None and (names := _names(embedding)):
        table = FrameTable(frame, names, coded={})
        return Coordinates(_layout(table.matrix), columns=tuple(table.features))
    if any(isinstance(name, str) for name in _names(embedding)):
        raise ValueError(
            f"embedding={embedding!r} needs an X with such names: a frame's columns, or one key of an "
            "AnnData's obsm. Pass that X, or the coordinates themselves."
        )
    layout, own = _layout(embedding), as_frame(embedding)
    columns = () if frame is None or own is None else tuple(own.columns)
    are_of_x = columns and set(columns) <= set(frame.columns)  # type: ignore[union-attr]
    are_of_x = are_of_x and np.array_equal(layout, coordinates(list(columns), X).layout)
    return Coordinates(layout, index_of(embedding), columns if are_of_x else ())


def without_features(X: Any, given: Coordinates) -> Table:
    """The columns of `X`, if there is one, with the coordinates in place of its features."""
    table: Table = CoordinateTable(given)
    n_rows = table.n_rows
    if is_anndata(X):
        cells, key = Cells.of(X), given.key or "embedding"
        obsm = cells.obsm if given.key else {**cells.obsm, key: given.layout}
        table = AnnDataTable(dataclasses.replace(cells, obsm=obsm), key)
        n_rows = len(cells.obs)
    elif as_frame(X) is not None:
        table = FrameTable(X, list(given.columns))
        n_rows = table.n_rows
        if not given.columns:
            table.shape, table.matrix = given.layout.shape, given.layout
    elif X is not None:
        n_rows = ArrayTable(X, None).n_rows
    if n_rows != len(given.layout):
        raise ValueError(f"embedding has {len(given.layout)} values, but X has {n_rows} rows.")
    check_order("embedding", given.index, table.index)
    table.detach()
    return table


def are_coordinates(values: Any, layout: np.ndarray) -> bool:
    """Whether they give this very layout, or this axis of one."""
    if values.shape != layout.shape or (values := np.asarray(values)).dtype.kind not in "iuf":
        return False
    with np.errstate(over="ignore"):
        return np.array_equal(values.astype(np.float32), layout)


def found_in(X: Any, layout: np.ndarray) -> Any:
    """The `embedding=` that gives this very layout from `X`; None if there is none."""
    if hasattr(X, "obsm"):
        return next((key for key in X.obsm if are_coordinates(loaded(X.obsm[key]), layout)), None)
    if (frame := as_frame(X)) is None:
        return layout if are_coordinates(as_array(X), layout) else None
    numeric = [series for series in frame.iter_columns() if series.dtype.is_numeric()]
    axes = [[each.name for each in numeric if are_coordinates(each.to_numpy(), axis)] for axis in layout.T]
    return [names[0] for names in axes] if all(axes) else None


def _names(embedding: Any) -> list[Any]:
    """Tuples of numbers are rows of coordinates, and no two-level names."""
    names = names_in(embedding, -1)
    return [] if any(isinstance(name, tuple) and not isinstance(name[0], str) for name in names) else names


def _layout(given: Any) -> np.ndarray:
    try:
        frame = as_frame(given)
        values = as_dense(as_array(given if frame is None else frame.to_numpy()))
    except (TypeError, ValueError):
        raise ValueError(
            f"embedding was given a {type(given).__name__} that is no table of numbers. It takes an array, "
            "a key of obsm, columns of a frame, or a fitted TSNE."
        ) from None
    with np.errstate(over="ignore"):
        layout = np.array(values, np.float32, order="C")
    if layout.ndim != 2 or layout.shape[0] < 2 or layout.shape[1] < 1:
        raise ValueError(
            f"embedding has shape {layout.shape}, but needs a row for each of at least 2 points, "
            "and a column for each axis."
        )
    if not np.isfinite(layout).all():
        row = int(np.isfinite(layout).all(axis=1).argmin())
        raise ValueError(
            f"embedding has {values[row]} in row {row}, but coordinates must be finite in float32. "
            "Leave such rows out, of X too."
        )
    return layout
