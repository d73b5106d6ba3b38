"""New rows, placed in the map without moving it."""

import contextlib
import dataclasses
import itertools
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.blocks import Blocks
from tsnewidget.engine.neighbors import Neighbors, NeighborSearch
from tsnewidget.engine.neighbors.finder import places_in
from tsnewidget.engine.neighbors.strongest import strongest
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Threads, silent
from tsnewidget.inputs import Column, Input, Table
from tsnewidget.inputs.reading import label_rows
from tsnewidget.inputs.row_arguments import selected_rows
from tsnewidget.inputs.tables.anndata import is_anndata
from tsnewidget.inputs.tables.table import unused_name
from tsnewidget.inputs.units import distances_to
from tsnewidget.state.columns import Columns, voted
from tsnewidget.state.labels.columns import followed
from tsnewidget.state.source import Source

#: The colouring by each row's distance from the nearest fitted row that is not itself.
NEAREST = "distance to nearest"
_VOTERS = 10

Stages = tuple[dict[str, Column], ...]


class Batch(NamedTuple):
    table: Table  # a copy of the caller's rows
    columns: Columns
    stands_for: str | None  # the map's column that its own `color` goes with
    distances: Column  # from its anchors
    matrix: Any  # the features that are measured
    points: Any  # the same in the form of the run's data; None in a viewer
    voters: np.ndarray  # the nearest fitted rows of each, nearest first
    positions: np.ndarray
    serial: int  # of the snapshot in which it has those positions
    labels: Stages  # the map's until it was added or loaded, from those that its classes are named by

    @property
    def anchors(self) -> np.ndarray:
        """The row that each follows while the map moves."""
        return self.voters[:, 0].copy()

    @property
    def color(self) -> Column | None:
        """The one that it was given."""
        return None if self.table.color is None else self.columns[self.table.color.name]

    def color_beside(self, color: Column | None) -> Column | None:
        """For the column that colours the map: its own values, or else what its neighbours vote for."""
        if (own := self.own(color)) is not None or color is None or color.numbers is not None:
            return own
        return dataclasses.replace(voted(color, self.voters), name=f"{color.name} (voted)")

    def own(self, color: Column | None) -> Column | None:
        """Its values for a column of the map's."""
        if color is not None and color.name in self.columns.names:
            return self.columns.remember(color.name)
        if color is not None and color.name == NEAREST:
            return self.distances
        is_meant = color is None or color.name == self.stands_for
        return self.color if is_meant else None

    def relabelled(self, fitted: Columns) -> "Batch":
        """With its classes renamed and merged as those of the map are."""
        stages, callers = [*self.labels, fitted.labelled], fitted.with_labels({}, None)
        changed: dict[str, Column] = {}
        names = {name: name for each in stages for name in each if name in self.columns.names}
        if self.color is not None and self.stands_for and any(self.stands_for in each for each in stages):
            names.setdefault(self.color.name, self.stands_for)
        for own_name, name in names.items():
            original = callers.remember(name) if name in callers.names else None
            column = own = self.columns.remember(own_name)
            for before, after in itertools.pairwise(
                filter(None, (each.get(name, original) for each in stages))
            ):
                column = followed(column, self.voters, before, after)
            changed |= {} if column is own else {own_name: column}
        return self._replace(columns=self.columns.with_labels(changed, None))

    def values(self, axes: list[str], of_the_map: list[str], classes: list[Column]) -> dict[str, np.ndarray]:
        """Its part of `to_frame`: what was given, and those of the map's columns that it has too.

        In those of the `classes` that it lacks, it has its neighbours' votes.
        """
        count, known, distances = len(self.anchors), set(self.columns.names), self.distances.to_numpy()
        values = dict(zip(axes, self.positions.T, strict=True))
        values |= {"added": np.ones(count, bool), "distance": distances}
        for name in dict.fromkeys([*filter(known.__contains__, of_the_map), *self.columns.given]):
            values[unused_name(name, values)] = self.columns[name].to_numpy()
        values |= {
            each.name: voted(each, self.voters).to_numpy() for each in classes if each.name not in values
        }
        return ({NEAREST: distances} if NEAREST in of_the_map else {}) | values


class AddedPoints:
    """Once there is a worker, only it changes them."""

    def __init__(
        self, given: Input, source: Source, columns: Callable[[], Columns], changed: Callable[[], None]
    ) -> None:
        self._batches: list[Batch] = []
        self._columns, self._changed = columns, changed
        self.reader, self._fitted, self._source = given.reader, given.table, source
        source.events.resting.connect(self._place_anew)

    @property
    def batches(self) -> list[Batch]:
        """As they are shown."""
        return [batch.relabelled(self._columns()) for batch in self._batches]

    @property
    def n_rows(self) -> int:
        return sum(len(batch.voters) for batch in self._batches)

    @property
    def positions(self) -> np.ndarray:
        none = np.empty((0, self._source.requested.n_components), np.float32)
        return np.concatenate([none, *(batch.positions for batch in self._batches)])

    def rows_in(self, given: Any) -> tuple[np.ndarray, np.ndarray]:
        """The fitted and the added rows of a selection. A mask may be as long as `to_frame()`."""
        n_fitted, added = self._fitted.n_rows, np.empty(0, int)
        if self._batches and np.shape(given) == (n_fitted + self.n_rows,) and np.asarray(given).dtype == bool:
            given, added = np.asarray(given)[:n_fitted], np.flatnonzero(np.asarray(given)[n_fitted:])
        return selected_rows(self._fitted, given), added

    def own_rows(self, given: Any) -> np.ndarray:
        """Sorted, distinct and read-only, from the numbers of added rows, a mask of them, or None."""
        try:
            rows = np.unique(np.arange(self.n_rows)[[] if given is None else given])
        except IndexError:
            raise ValueError(
                f"added_selection takes numbers below {self.n_rows:,}, which is how many rows were added, "
                "or True or False for each of them."
            ) from None
        rows.flags.writeable = False
        return rows

    def mask(self, fitted: np.ndarray, added: np.ndarray) -> np.ndarray:
        """The inverse of `rows_in`."""
        mask = np.zeros(self._fitted.n_rows, bool)
        mask[fitted] = True
        return np.append(mask, np.isin(np.arange(self.n_rows), added))

    def add(self, X: Any, stands_for: Column | None = None, **labels: Any) -> Future[np.ndarray]:
        """`labels` are `color` and `hover`."""
        self._source.check_data()
        table = self.reader.table(X)
        shown = self.reader.with_columns(X, table)
        shown.detach()
        label_rows(shown, **labels)
        if shown.color is not None and stands_for is not None:
            shown.color = _named_after(stands_for, shown.color)
        return self._add(
            shown, table.matrix, None if stands_for is None else stands_for.name, table.column_label
        )

    def restore(self, batches: list[Batch]) -> None:
        """Take those of a file, which have no `points`, before any part of a widget is made."""
        if self._source.has_data:
            batches = [batch._replace(points=self._points(batch.matrix)) for batch in batches]
        self._keep(batches)

    def clear(self) -> None:
        if self._source.has_data:
            self._source.submit(lambda _: self._keep([])).result()
        else:
            self._keep([])

    def spacing(self, neighbors: Neighbors) -> Column:
        """The fitted rows' own distances, which show near-duplicates and put added rows' in proportion."""
        data, matrix = self._source.cache.data, self._fitted.matrix
        if data.is_network:
            return Column(NEAREST, numbers=np.full(data.n_rows, np.nan))
        if data.affinities is not None:  # added rows are measured by their features
            parameters, data = self._source.requested, dataclasses.replace(data, affinities=None)
            neighbors = NeighborSearch(data, parameters, Threads(parameters.n_jobs)).nearest(1)
        places = places_in(neighbors.order)[data.point_of_row]
        rows = data.row_of_point[neighbors.order[neighbors.indices[places, 0]]]
        found = distances_to(matrix, self._fitted, rows, neighbors.distances[places, 0], self.reader, data)
        return Column(NEAREST, numbers=np.where(data.counts[data.point_of_row] > 1, 0, found))

    def take_over(self, other: "AddedPoints") -> None:
        """Add the other's rows, less those that lack the features that are measured now."""
        same_features = other.reader.features == self.reader.features
        for batch in other._batches:
            if same_features or is_anndata(batch.table.source):
                with contextlib.suppress(ValueError):
                    matrix = batch.matrix if same_features else self.reader.table(batch.table.source).matrix
                    self._add(batch.table, matrix, batch.stands_for, labels=batch.labels)

    def _points(self, matrix: Any, label: Callable[[int], str] = str) -> Any:
        return self.reader.points(matrix, label, Threads(self._source.requested.n_jobs))

    def _add(
        self,
        shown: Table,
        matrix: Any,
        stands_for: str | None,
        label: Callable[[int], str] = str,
        labels: Stages = (),
    ) -> Future[np.ndarray]:
        points, labels = self._points(matrix, label), labels or ({}, self._columns().labelled)

        def add(run: Run) -> np.ndarray:
            snapshot = self._source.current()
            positions = snapshot.rotated(self._source.placement(run).place(points, run.threads))
            voters, squared = _nearest_rows(run, points)
            found = distances_to(matrix, self._fitted, voters[:, 0], squared, self.reader, run.cache.data)
            distances = Column("distance", numbers=found)
            batch = Batch(
                shown,
                Columns(shown),
                stands_for,
                distances,
                matrix,
                points,
                voters,
                positions,
                snapshot.serial,
                labels,
            )
            self._keep([*self._batches, batch])
            return positions.copy()

        return self._source.submit(add)

    def _place_anew(self, run: Run) -> None:
        snapshot, progress = self._source.current(), self._source.progress
        serial, rotated = snapshot.serial, snapshot.rotated
        if all(batch.serial == serial for batch in self._batches):
            return
        place = self._source.placement(run, progress).place
        self._keep(
            [
                batch._replace(positions=rotated(place(batch.points, run.threads, progress)), serial=serial)
                for batch in self._batches
            ]
        )

    def _keep(self, batches: list[Batch]) -> None:
        self._batches = batches
        self._changed()


def _named_after(fitted: Column, added: Column) -> Column:
    """Bare values carry on the map's column, unless one holds texts and the other measurements."""
    is_alike = (fitted.numbers is None) == (added.numbers is None) or added.exact is not None
    return dataclasses.replace(added, name=fitted.name) if added.name == "color" and is_alike else added


def _nearest_rows(run: Run, points: Any) -> tuple[np.ndarray, np.ndarray]:
    """The voters of each point, and the squared distance of the first as the engine has it."""
    data = run.cache.data
    if data.is_network:
        rows, weights = strongest(points, _VOTERS, run.threads)
        return np.where(weights > 0, rows, rows[:, :1]), np.full(points.shape[0], np.nan)
    if data.projection:
        points = data.projection.stack(Blocks(points, run.threads, silent))
    nearest, squared = run.cache.search(silent).query(points, min(_VOTERS, data.n_points))
    return data.row_of_point[nearest], squared[:, 0]
