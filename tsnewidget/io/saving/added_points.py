"""What a file holds of the rows of one call of `add_points`."""

from collections.abc import Iterable
from typing import Any

from scipy import sparse

from tsnewidget.inputs import Column
from tsnewidget.inputs.conversion import as_dense
from tsnewidget.inputs.coordinates import Coordinates, CoordinateTable
from tsnewidget.io.saving.index import loaded_index, saved_index
from tsnewidget.state import Snapshot
from tsnewidget.state.added_points import Batch
from tsnewidget.state.columns import Columns
from tsnewidget.state.labels.columns import followed


def saved_batch(batch: Batch, snapshot: Snapshot, names: Iterable[str]) -> dict[str, Any]:
    """`names` are the map's columns that the file holds. The batch's other columns stay out too."""
    table, columns = batch.table, batch.columns
    others = set(table.names) - columns.with_labels({}, None).given.keys()
    return {
        "positions": batch.positions,
        "voters": batch.voters,
        "is_placed": batch.serial == snapshot.serial,
        "distances": batch.distances,
        "features": batch.matrix if sparse.issparse(batch.matrix) else as_dense(batch.matrix),
        "index": saved_index(table.index),
        "color": batch.color,
        "stands_for": batch.stands_for,
        "hover": [columns[name] for name in columns.hover],
        "columns": {name: columns[name] for name in names if name in others},
    }


def relabelled(saved: dict[str, Any], changes: dict[str, tuple[Column, Column]]) -> dict[str, Any]:
    """A saved batch, after columns of the map have gone from the first of their pair to the second."""

    def follow(column: Column, stands_for: str = "") -> Column:
        change = changes.get(column.name) or changes.get(stands_for)
        return followed(column, saved["voters"], *change) if change else column

    return saved | {
        "color": saved["color"] and follow(saved["color"], saved["stands_for"]),
        "hover": [*map(follow, saved["hover"])],
        "columns": {name: follow(column) for name, column in saved["columns"].items()},
    }


def loaded_batch(saved: dict[str, Any], snapshot: Snapshot, labels: list[Column]) -> Batch:
    """Without its `points`, which only the map's data can give. `labels` are those of its file."""
    table, positions, voters = _SavedRows(saved), saved["positions"], saved["voters"]
    columns = [*table.shown_columns, *saved["columns"].values(), saved["distances"]]
    if {*map(len, columns), len(voters), saved["features"].shape[0]} != {len(positions)}:
        raise ValueError("its added points differ in their number")
    n_rows, n_axes = snapshot.layout.shape
    if positions.shape[1] != n_axes or not 0 <= voters.min() <= voters.max() < n_rows:
        raise ValueError("its added points are not of its map")
    return Batch(
        table,
        Columns(table),
        saved["stands_for"],
        saved["distances"],
        saved["features"],
        None,
        voters,
        positions,
        snapshot.serial if saved["is_placed"] else -1,
        ({column.name: column for column in labels},),
    )


class _SavedRows(CoordinateTable):
    def __init__(self, saved: dict[str, Any]) -> None:
        super().__init__(Coordinates(saved["positions"], loaded_index(saved["index"])))
        self.color, self.hover = saved["color"], saved["hover"]
        self._columns: dict[str, Column] = saved["columns"]

    @property
    def other_names(self) -> list[str]:
        return list(self._columns)

    def column(self, name: Any) -> Column:
        return self._columns[name]
