"""Storing a map, its labels, colours and parameters in an AnnData, where scanpy looks for them."""

import json
from typing import Any

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.columns.formatting import label
from tsnewidget.inputs.coordinates import are_coordinates
from tsnewidget.inputs.tables.anndata import is_anndata
from tsnewidget.inputs.tables.table import listed
from tsnewidget.parameters.declarations import NAMES
from tsnewidget.state.columns import same_values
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
    import pandas as pd

    rows, snapshot, labels = _rows_of(state, adata.obs_names), state.source.current(), state.columns.labelled
    in_whole = rows if state.origin.rows is None else state.origin.rows[rows]
    columns = {name: column.take(rows) for name, column in labels.items()}
    for name in () if overwrite else columns.keys() & set(adata.obs.columns):
        theirs = Column.of(adata.obs[name], name)
        ours = [columns[name], *(each.take(in_whole) for each in state.labels.written.get(name, ()))]
        if not any(same_values(theirs, each) for each in ours):
            raise ValueError(
                f"adata.obs has a column {name!r} with other values than the labels. "
                "Pass overwrite=True to replace it, or rename it in adata.obs first."
            )

    layout = snapshot.layout[rows]
    # A UMAP that came from there must not pass for a t-SNE.
    is_there = state.source.shows_given and any(are_coordinates(each, layout) for each in adata.obsm.values())
    if state.source.shows_given and state.embedding_key and not key:
        adata.obsm.setdefault(state.embedding_key, layout)
    elif key or not is_there:
        adata.obsm[key or "X_tsne"], adata.uns[key or "tsne"] = layout, {"params": _parameters(state)}
    for name, column in columns.items():
        adata.obs[name] = pd.Categorical.from_codes(column.codes, column.categories)
        adata.uns[f"{name}_colors"] = state.class_colors(column)
        state.labels.note_written(name)
    if (color := state.color) is not None and color.numbers is None and color.name not in columns:
        _write_colors(state, color, adata)


def _rows_of(state: MapState, names: Any) -> np.ndarray:
    """The map's row for each cell: by name, or by position if the rows have no names."""
    index = state.table.index
    if index is None or (index.dtype.kind in "iu" and not index.astype(str).equals(names)):
        if len(names) != state.n_rows:
            raise ValueError(
                f"adata has {len(names):,} cells, but the map has {state.n_rows:,} rows, and no names to "
                "match them by. Pass an AnnData of the same rows in the same order."
            )
        return np.arange(state.n_rows)
    if (index := index.astype(str)).equals(names):
        return np.arange(state.n_rows)
    if not index.is_unique:
        raise ValueError("The map's rows share names, so adata must have the very same ones in their order.")
    if (lacking := (rows := index.get_indexer(names)) < 0).any():
        raise ValueError(
            f"adata has cells that are not in the map: {listed(list(names[lacking]), 3)}. Pass an AnnData of "
            "the mapped cells. Labels made in a submap are written by the widget of the whole map."
        )
    return rows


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
    if classes is None or (key in adata.uns and not state.view.palette):
        return
    shown = dict(zip(color.categories or [], state.class_colors(color), strict=True))
    own = state.table.own_colors(color.name)
    adata.uns[key] = [
        shown.get(name, own.get(name, MISSING_COLOR)) for name in map(label, classes.categories)
    ]
