"""The state of a map that exists already, which `embedding=` gives."""

import dataclasses
from typing import Any

import numpy as np

from tsnewidget.engine.run import Run
from tsnewidget.inputs import Input, Table, read
from tsnewidget.inputs.conversion import as_frame
from tsnewidget.inputs.coordinates import Coordinates, coordinates, without_features
from tsnewidget.inputs.reading import label_rows
from tsnewidget.inputs.row_arguments import check_rows
from tsnewidget.inputs.tables.anndata import PCA_KEYS, AnnDataTable
from tsnewidget.inputs.tables.frames import NoFeatures
from tsnewidget.parameters.declarations import MAX_TREE_COMPONENTS, NAMES, Parameters
from tsnewidget.state.given_map import GivenMap, Viewer, start_from
from tsnewidget.state.map_state import MapState
from tsnewidget.state.snapshot import Snapshot

#: What a fitted estimator says of how its run began and ended, and not of a run that carries on from it.
_OF_ITS_OWN_RUN = ("init", "schedule", "early_exaggeration_iter", "max_iter")


def opened(X: Any, embedding: Any, keywords: dict[str, Any], **labels: Any) -> MapState:
    """`X` is None if there is none. `keywords` are parameters, and `labels` as for `MapState.read`."""
    given, fault = coordinates(embedding, X), ""
    if X is not None and not _has_only_maps(X, given, keywords):
        parameters = _parameters(embedding, keywords, given).checked()
        try:
            found = read(X, parameters, no_features=_no_features(X, given), **labels)
        except (ValueError, MemoryError) as error:
            if keywords.keys() & {"features", "affinities"}:  # these were asked for
                raise
            fault = "" if isinstance(error, NoFeatures) and given.columns else str(error)
        else:
            return _with_data(found, given, parameters)
    if keywords and not fault:
        raise ValueError(
            f"{next(iter(keywords))} is for a run, which needs the data that the map was made of. "
            "Pass that as X, or leave the keyword out."
        )
    state = viewing(Viewer(Snapshot(0, given.layout), fault=fault), without_features(X, given), **labels)
    state.embedding_key = given.key
    state.table.remarks = (fault,) if fault else ()
    return state


def _with_data(found: Input, given: Coordinates, parameters: Parameters) -> MapState:
    """`parameters` are those of the run that may carry on, but for its start."""
    check_rows("embedding", given, len(given.layout), found.table)
    state = on_layout(found, given.layout, parameters)
    state.embedding_key = given.key
    return state


def on_layout(found: Input, layout: np.ndarray, parameters: Parameters) -> MapState:
    run = Run(found.data, dataclasses.replace(parameters, init=start_from(layout)))
    return MapState(found, GivenMap(run, Snapshot(0, layout)))


def shown_in_place(old: MapState, given: Coordinates, parameters: Parameters) -> MapState:
    """The same rows, columns and view, on a given map."""
    parameters = dataclasses.replace(parameters, **_carrying_on(given), init=Parameters.init)
    found = read(old.table.source, parameters, **old.table.labels())
    return old.succeeded_by(_with_data(found, given, parameters))


def viewing(viewer: Viewer, table: Table, **labels: Any) -> MapState:
    """The coordinates stand in for the table's features."""
    label_rows(table, **labels)
    table.summary, table.scales_matter = f"{table.n_rows:,} rows, without their data", False
    return MapState(Input(viewer.outline, table, None), viewer)  # type: ignore[arg-type]


def _no_features(X: Any, given: Coordinates) -> list[Any]:
    """The map's columns, and all that `to_frame` writes after them: `selected`, labels and scores."""
    if not given.columns or (frame := as_frame(X)) is None:
        return []
    after = frame.columns[max(map(frame.columns.index, given.columns)) + 1 :]
    return [*given.columns, "selected", *(after if after[:1] == ["selected"] else ())]


def _has_only_maps(X: Any, given: Coordinates, keywords: dict[str, Any]) -> bool:
    """Whether it is an AnnData with nothing that would be taken for its features."""
    if given.key is None or keywords.get("features") is not None:
        return False
    return {"X", *PCA_KEYS}.isdisjoint(AnnDataTable(X, given.key).representations)


def _carrying_on(given: Coordinates) -> dict[str, Any]:
    return {"n_components": given.layout.shape[1], "early_exaggeration_iter": 0}


def _parameters(embedding: Any, keywords: dict[str, Any], given: Coordinates) -> Parameters:
    if "init" in keywords:
        raise TypeError("init and embedding both give the starting layout. Pass one of them.")
    inherited = {}
    if isinstance(embedding, Parameters):
        inherited = {name: getattr(embedding, name) for name in NAMES}
        for at, entry in sorted((embedding.schedule or {}).items()):
            inherited |= entry if at < embedding.n_iter_ else {}  # type: ignore[attr-defined]
        inherited = {name: value for name, value in inherited.items() if name not in _OF_ITS_OWN_RUN}
    parameters, n_axes = Parameters(**inherited | _carrying_on(given) | keywords), given.layout.shape[1]
    if parameters.n_components != n_axes:
        raise ValueError(f"n_components={parameters.n_components}, but embedding has {n_axes}. Leave it out.")
    if n_axes > MAX_TREE_COMPONENTS and "n_components" not in inherited | keywords:  # more likely features
        instead = f"X.obsm[{given.key!r}]" if given.key else "coordinates"
        raise ValueError(
            f"embedding has {n_axes} columns, but a view shows at most {MAX_TREE_COMPONENTS}. To see the "
            f"first two, pass embedding={instead}[:, :2]; to carry on in all, n_components={n_axes}."
        )
    return parameters
