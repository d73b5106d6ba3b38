"""Storing a map, its labels, colours and parameters in an AnnData, where scanpy looks for them."""

import contextlib
import json
import warnings
from typing import Any

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.columns.formatting import label
from tsnewidget.inputs.coordinates import are_coordinates
from tsnewidget.inputs.fingerprint import Fingerprint, matching_rows, row_keys, row_names
from tsnewidget.inputs.tables.anndata import AnnDataTable, is_anndata
from tsnewidget.inputs.tables.table import listed
from tsnewidget.parameters.declarations import NAMES, is_pairwise
from tsnewidget.state.given_map import Viewer
from tsnewidget.state.labels.columns import digest
from tsnewidget.state.map_state import MapState
from tsnewidget.state.palettes import MISSING_COLOR


def check_target(adata: Any, key: Any) -> None:
    if not is_anndata(adata):
        raise TypeError(
            f"write_to takes an AnnData, but was given {type(adata).__name__}. "
            "Use to_frame() for a frame, or save(path) for a file."
        )
    if key is not None and not (isinstance(key, str) and key):
        raise ValueError(f"key={key!r} must be a name for obsm and uns, such as 'X_tsne_b_cells'.")


def write_to(state: MapState, adata: Any, key: str | None, overwrite: bool) -> None:
    """All is checked before anything is written."""
    rows, labels = _rows_of(state, adata, overwrite), state.columns.labelled
    in_whole = rows if state.origin.rows is None else state.origin.rows[rows]
    keys = {name: name.replace("/", "_") for name in labels}  # in an .h5ad file, a slash begins a group
    for name, obs_key in keys.items():
        if obs_key != name and [*keys.values()].count(obs_key) > 1:
            raise ValueError(
                f"The labels in {name!r} go to adata.obs[{obs_key!r}], and so do others. Drop one."
            )
        if obs_key in adata.obs and not (overwrite or _is_ours(state, adata.obs[obs_key], name, in_whole)):
            raise ValueError(
                f"adata.obs has a column {obs_key!r} with other values than the labels. "
                "Pass overwrite=True to replace it, or rename it in adata.obs first."
            )

    _write_map(state, state.source.current().layout[rows], adata, key)
    for name, obs_key in keys.items():
        if obs_key != name:
            warnings.warn(f"An .h5ad file allows no slash in {name!r}, so it is {obs_key!r}.", stacklevel=3)
        column = labels[name].take(rows)
        adata.obs[obs_key] = values = _categorical(column, adata.obs.get(obs_key))
        colors = dict(zip(column.categories or [], state.class_colors(column), strict=True))
        adata.uns[f"{obs_key}_colors"] = [colors[label(each)] for each in values.categories]
        if (content := digest(column.take(np.argsort(in_whole)))) not in state.labels.past[name]:
            state.labels.past[name].append(content)
    if (color := state.color) is not None and color.numbers is None and color.name not in labels:
        _write_colors(state, color, adata)


def _is_ours(state: MapState, values: Any, name: str, rows: np.ndarray) -> bool:
    """Whether the labels have had these values in these rows."""
    content = digest(Column.of(values, name).take(np.argsort(rows)))
    earlier = (digest(each.take(np.sort(rows))) for each in state.labels.log.contents(name))
    return content in state.labels.past[name][1:] or content in earlier


def _write_map(state: MapState, layout: np.ndarray, adata: Any, key: str | None) -> None:
    """A UMAP that came from there must not pass for a t-SNE."""
    is_there = state.source.shows_given and any(are_coordinates(each, layout) for each in adata.obsm.values())
    if state.source.shows_given and state.embedding_key and not key:
        adata.obsm.setdefault(state.embedding_key, layout)
    elif key or not is_there:
        adata.obsm[key or "X_tsne"], adata.uns[key or "tsne"] = layout, {"params": _parameters(state)}
        if not key and "tsne" in adata.obsm:  # scanpy's newer key, which it prefers
            adata.obsm["tsne"] = layout.copy()


def _categorical(column: Column, old: Any) -> Any:
    """Integers stay integers, and an ordered categorical that it replaces keeps its order."""
    import pandas as pd

    names = column.categories or []
    classes = list(map(int, names)) if column.exact is not None and column.exact.dtype.kind in "iu" else names
    values = pd.Categorical.from_codes(column.codes, classes)
    if old is None or not getattr(old.dtype, "ordered", False):
        return values
    order = [label(each) for each in old.dtype.categories]
    if set(names) <= set(order):  # or else a renamed class has the place that it took
        values = values.reorder_categories(sorted(classes, key=lambda each: order.index(label(each))))
    return values.as_ordered()


def _rows_of(state: MapState, adata: Any, overwrite: bool) -> np.ndarray:
    """The map's row for each cell. Names say which it is, and the mapped values must not say otherwise."""
    own, names = row_names(state.table.index), row_names(adata.obs_names)
    if own is None or names is None:
        return _unnamed_rows_of(state, adata)
    if (lacking := (rows := matching_rows(own, names)) < 0).any():
        raise ValueError(
            f"adata has cells that are not in the map: {listed(list(names[lacking]), 3)}. Pass an AnnData of "
            "the mapped cells. Labels made in a submap are written by the widget of the whole map."
        )
    matrix = None if overwrite or is_pairwise(state.source.requested) else _mapped_values(state, adata)
    can_tell = _has_values(state) or len(rows) == state.n_rows
    if matrix is not None and can_tell and not _are_mapped(state, matrix, rows):
        raise ValueError(
            "adata has the names of the map's rows, but other values than those that were mapped. "
            "If they are the same cells all the same, pass overwrite=True."
        )
    return rows


def _unnamed_rows_of(state: MapState, adata: Any) -> np.ndarray:
    """By their numbers or their position, if adata holds the mapped values in those rows."""
    guesses, index, width = [], state.table.index, state.table.shape[1]
    with contextlib.suppress(ValueError):  # numbers that repeat
        guesses += [] if index is None else [matching_rows(index.to_flat_index().map(str), adata.obs_names)]
    guesses += [np.arange(state.n_rows)] * (adata.n_obs == state.n_rows)
    for key in [None, *adata.obsm, *filter(None, adata.layers), *adata.obsp, "X"]:
        if (matrix := _mapped_values(state, adata, key)) is not None:
            matrix = matrix[:, :width] if _has_values(state) and matrix.shape[1] > width else matrix
            for rows in guesses:
                if rows.min(initial=0) >= 0 and _are_mapped(state, matrix, rows):
                    return rows
    raise ValueError(
        f"Nothing shows that the {adata.n_obs:,} cells of adata are the map's {state.n_rows:,} rows: it "
        "lacks the values that were mapped, and numbers are no names. Store those values in adata.obsm "
        "first, or take the labels from to_frame()."
    )


def _mapped_values(state: MapState, adata: Any, key: str | None = None) -> Any:
    """What adata has under `key`, or else in the place of the map's features. None if it has nothing."""
    saved_run = state.source.saved_run if isinstance(state.source, Viewer) else None
    features = key or (saved_run["features"] if saved_run else state.table.features)
    if not (isinstance(features, str) or (isinstance(features, list) and isinstance(features[0], str))):
        return None
    try:
        return AnnDataTable(adata, features).matrix
    except ValueError:
        return None


def _are_mapped(state: MapState, matrix: Any, rows: np.ndarray) -> bool:
    if not _has_values(state):  # a viewer from a file has only their digest
        return len(rows) == state.n_rows and Fingerprint.of(matrix[np.argsort(rows)]) == state.fingerprint
    return matrix.shape[1] == state.table.shape[1] and np.array_equal(
        row_keys(matrix), row_keys(state.table.matrix)[rows]
    )


def _has_values(state: MapState) -> bool:
    return state.source.has_data or state.fingerprint == Fingerprint.of(state.table.matrix)


def _parameters(state: MapState) -> dict[str, Any]:
    """As values that an .h5ad file can hold. `use_rep` is scanpy's word for the features."""
    if (parameters := state.source.current().parameters) is None:
        return {}
    values = {name: getattr(parameters, name) for name in NAMES if name != "features"}
    if parameters.perplexity == "auto" and not parameters.schedule:
        values["perplexity"] = state.source.values["perplexity"]
    values["use_rep"] = state.origin.table.features
    return {name: _storable(value) for name, value in values.items() if value is not None}


def _storable(value: Any) -> Any:
    if np.isscalar(value) or isinstance(value, np.ndarray):
        return value
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    return json.dumps(value, default=lambda part: part.tolist() if hasattr(part, "tolist") else str(part))


def _write_colors(state: MapState, color: Column, adata: Any) -> None:
    """Those of a column of `obs`, unless it has its own and no palette was chosen."""
    key, classes = f"{color.name}_colors", getattr(adata.obs.get(color.name), "cat", None)
    if classes is None or "/" in key or (key in adata.uns and not state.view.palette):
        return
    shown = dict(zip(color.categories or [], state.class_colors(color), strict=True))
    own = state.table.own_colors(color.name)
    adata.uns[key] = [
        shown.get(name, own.get(name, MISSING_COLOR)) for name in map(label, classes.categories)
    ]
