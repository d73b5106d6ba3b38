"""`cluster`: finding clusters among some rows, and writing them into a column of labels.

The column knows a cluster by its rows. So its stability stays with it under any name, and goes when its rows
change.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.analysis.clusters.naming import cluster_meanings, distinct_names
from tsnewidget.analysis.clusters.stability import stable_clusters
from tsnewidget.analysis.graph import NeighborGraph
from tsnewidget.engine.threads import Progress, Threads
from tsnewidget.inputs import Column
from tsnewidget.inputs.columns.column import GROWING
from tsnewidget.inputs.tables.table import counted
from tsnewidget.parameters.rules import Number
from tsnewidget.state import MapState
from tsnewidget.state.labels.columns import Draft
from tsnewidget.state.labels.edits import Edit

RESOLUTION = Number(0.01, 100)
_PRIME = 1_000_000_007


class Found(NamedTuple):
    """An entry of `Column.found`."""

    name: str
    #: The user's name for the class that was divided, with which `name` begins; or "".
    stem: str
    stability: float
    checksum: float


def cluster(state: MapState, resolution: float, name: str, cell: str | None, progress: Progress) -> Column:
    """Divide the selection, or else all rows, and colour by the result.

    It returns the column as this edit leaves it. Code that runs again goes on to rename those clusters, so it
    must not be given the names and the merged classes of later edits.
    """
    resolution, labels = RESOLUTION("resolution", resolution), state.labels
    if not (isinstance(name, str) and name.strip()):
        raise ValueError(f"column={name!r} must be a column's name, such as 'cluster'.")
    # The caller's own column stays in sight.
    while name not in labels.columns and not labels.source(state.original_column(name)).missing.all():
        name += " (found)"
    clusters, stability = _clusters(state, _chosen(state), resolution, progress)
    progress("naming", 0.0)
    meanings = cluster_meanings(
        state, clusters, [name, *(each.name for each in labels.columns.values() if each.found)]
    )
    of_all = np.full(state.origin.table.n_rows, -1, np.int32)
    of_all[slice(None) if state.origin.rows is None else state.origin.rows] = clusters
    change = functools.partial(_write, of_all, meanings, stability)
    edit = Edit(labels.source(state.original_column(name)), change, cell).signed(rows=of_all.tobytes())
    labels.edit(f"finding {counted(len(stability), 'cluster')}", edit)
    state.update(color=name, class_names=True)
    return labels.log.column_after(edit) or edit.source


def summary(state: MapState, whole: Column) -> Any:
    """The classes of the selection, or else of all rows, as a pandas frame."""
    import pandas as pd

    rows = _chosen(state) if state.origin.rows is None else state.origin.rows[_chosen(state)]
    column, known = whole.take(rows), stabilities(whole)
    names, sizes = column.categories or [], np.bincount(np.asarray(column.codes) + 1)[1:]
    frame = pd.DataFrame({"name": names, "size": sizes, "stability": [known.get(each) for each in names]})
    return frame.astype({"stability": float}).sort_values(
        "size", ascending=False, kind="stable", ignore_index=True
    )


def stabilities(column: Column | None) -> dict[str, float]:
    """By class, for those of the column that have one."""
    if not (column and column.found):
        return {}
    return {name: found.stability for name, found in _unchanged(column).items()}


def _chosen(state: MapState) -> np.ndarray:
    return state.view.selection if len(state.view.selection) else np.arange(state.n_rows)


def _clusters(
    state: MapState, rows: np.ndarray, resolution: float, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster, from the largest down, or −1 if it is not among `rows`; and their stabilities."""
    graph = NeighborGraph.of(state.source, progress, rows)
    of_nodes, stability = stable_clusters(graph, resolution, Threads(state.source.requested.n_jobs), progress)
    data = state.source.cache.data
    of_points, clusters = np.empty(data.n_points, int), np.full(state.n_rows, -1)
    of_points[graph.points] = of_nodes
    found = of_points[data.point_of_row[rows]]
    order = np.argsort(-np.bincount(found), kind="stable")
    clusters[rows] = np.argsort(order)[found]
    return clusters, stability[order]


def _write(clusters: np.ndarray, meanings: list[str], stability: np.ndarray, draft: Draft) -> None:
    """Rows keep a name that the user gave. If all have the same one, their clusters' names begin with it."""
    old = draft.column()
    recorded, unchanged = [*map(Found._make, old.found)], _unchanged(old)
    known, old_codes = {each.name: each for each in recorded} | unchanged, np.asarray(old.codes)
    # For each class and for the rows with none, the part of the name that the user gave.
    given = [
        known[name].stem if name in known and known[name].name == name else name
        for name in [*(old.categories or []), ""]
    ]
    stems = {given[code] for code in np.unique(old_codes[clusters >= 0])}
    stem = stems.pop() if len(stems) == 1 else ""
    is_written = (clusters >= 0) & np.array([each == stem for each in given])[old_codes]
    kept = old.take(~is_written).categories or []
    names = distinct_names(meanings, f"{stem}: " if stem else "", kept)
    new = Column("", names, np.where(is_written, clusters, -1), taken_n_ranks=GROWING)
    draft.overlay(np.flatnonzero(is_written), new.take(is_written))
    still = {*kept, *(found.name for name, found in unchanged.items() if name in kept)}
    added = [
        Found(name, stem, float(value), checksum)
        for (name, checksum), value in zip(_checksums(new).items(), stability, strict=True)
        if checksum
    ]
    draft.found = (*(each for each in recorded if each.name in still), *added)


def _checksums(column: Column) -> dict[str, float]:
    """For each class, a number that tells its set of rows from others."""
    names, rows = column.categories or [], np.arange(len(column), dtype=np.int64) + _PRIME // 3
    sums = np.bincount(np.asarray(column.codes) + 1, rows**2 % _PRIME * rows % _PRIME, len(names) + 1)
    return dict(zip(names, sums[1:].tolist(), strict=True))


def _unchanged(column: Column) -> dict[str, Found]:
    """By their present names, the classes that have just the rows of a cluster."""
    by_rows = {each.checksum: each for each in map(Found._make, column.found)}
    return {name: by_rows[rows] for name, rows in _checksums(column).items() if rows in by_rows}
