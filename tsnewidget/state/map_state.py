"""The one owner of what a map shows. New data means a new one, so an old thread sees only old objects."""

import dataclasses
import difflib
import functools
import math
import threading
from collections.abc import Callable, Mapping
from concurrent import futures
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Progress, silent
from tsnewidget.inputs import Column, Input, Table, read
from tsnewidget.inputs.columns.images import Images
from tsnewidget.inputs.fingerprint import Fingerprint
from tsnewidget.inputs.row_arguments import color_column
from tsnewidget.inputs.tables.appending import appended
from tsnewidget.inputs.tables.table import listed, unknown_name
from tsnewidget.parameters.declarations import Parameters, is_pairwise
from tsnewidget.parameters.rules import Number
from tsnewidget.state.added_points import AddedPoints
from tsnewidget.state.background import Deadline, background
from tsnewidget.state.columns import Columns, same_values
from tsnewidget.state.events import Event
from tsnewidget.state.history import Curve
from tsnewidget.state.labels.columns import empty
from tsnewidget.state.labels.owner import Labels
from tsnewidget.state.live_run import LiveRun
from tsnewidget.state.palettes import class_colors
from tsnewidget.state.source import Source
from tsnewidget.state.view_state import PACE, PACED_BELOW_ROWS, ViewState, checked_settings

#: Strokes can be read at a size at which a photograph cannot.
_INK_SIZE = 20.0


class Origin(NamedTuple):
    """How the mapped rows lie in the caller's X."""

    #: That of all of X.
    table: Table
    chose_features: bool
    #: None if all are mapped.
    rows: np.ndarray | None = None


class Transient(NamedTuple):
    """A colouring that is not to stay among the columns."""

    column: Column
    is_computed: bool = False


class Computed(NamedTuple):
    """A colouring that is worked out from the data or the map."""

    #: It gives the same object for as long as the values hold.
    column: Callable[[Progress], Column]
    #: The ends of its colour bar, if they are the same for every map and every iteration.
    ends: tuple[float, float] | None = None


class MapState:
    """Any thread may read it, and any but the worker's may update it."""

    def __init__(self, given: Input, source: Source) -> None:
        self.table, self.reader, self.source = given.table, given.reader, source
        #: The same number for identical rows.
        self.point_of_row = given.data.point_of_row
        self.columns = Columns(given.table)
        self.added = AddedPoints(given, source, lambda: self.columns, self._note_added)
        self.origin = Origin(given.table, source.requested.features is not None)
        #: The key of `obsm` whose map it opened on.
        self.embedding_key: str | None = None
        self.has_ink = _is_ink(given.table.images)
        self.default_view = ViewState(
            speed=PACE if self.n_rows < PACED_BELOW_ROWS else math.inf,
            image_size=_INK_SIZE if self.has_ink else ViewState.image_size,
        )
        color = given.table.color
        self.view = dataclasses.replace(self.default_view, color=None if color is None else color.name)
        #: The column that `view.color` names.
        self.color = color
        self.computed: Mapping[str, Computed] = {}
        #: The one of those that colours the map, or is on its way. A later choice overtakes it.
        self.computed_color: str | None = None
        #: (names) These fields of the view have changed, or "columns" or the "added" rows have.
        #: No other update can come between, so its listeners must not wait for anything.
        self.changed = Event()
        #: (names) The same once the update is over, for listeners that may do anything.
        self.updated = Event()
        #: (state) That one is shown in this one's place from now on.
        self.replaced = Event()
        self._lock = threading.RLock()  # for updates
        #: The map of which this one is a submap.
        self.parent: MapState | None = None
        self.share_labels(Labels())

    @classmethod
    def read(cls, X: Any, parameters: Parameters, **labels: Any) -> "MapState":
        """With a run that has yet to be played or paused. `labels` are `color`, `hover` and `images`."""
        given = read(X, parameters, **labels)
        return cls(given, LiveRun(Run(given.data, parameters)))

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    @functools.cached_property
    def fingerprint(self) -> Fingerprint:
        """It takes a pass over the features, so ask only when it is needed."""
        return Fingerprint.of(self.table.matrix)

    @property
    def fingerprints(self) -> set[Fingerprint]:
        """With those that its rows had under other features."""
        return {self.fingerprint, *(self.labels.fingerprints if self.origin.rows is None else ())}

    @property
    def whole(self) -> "MapState":
        """The map of all rows."""
        return self if self.parent is None else self.parent.whole

    @property
    def selected(self) -> np.ndarray:
        """True for each selected row: the fitted ones, and then the added."""
        return self.added.mask(self.view.selection, self.view.added_selection)

    def share_labels(self, labels: Labels) -> None:
        """Show and edit those of another map of the same X. Call it before a widget shows this one."""
        self.labels = labels
        labels.follow(self.update)
        self.update()

    def original_column(self, name: str) -> Column:
        """The caller's, for all rows of X, from the widest map that has it. It is empty if there is none."""
        columns, rows = self.columns.with_labels({}, None), self.origin.rows
        whole = (
            empty(name, self.origin.table.n_rows)
            if self.parent is None
            else self.parent.original_column(name)
        )
        if name not in columns.names or not whole.missing.all():
            return whole
        if (column := columns[name]).codes is None or rows is None:
            return column
        codes = np.array(whole.codes)
        codes[rows] = column.codes
        return Column(name, column.categories, codes, taken_ranks=column.ranks, taken_n_ranks=column.n_ranks)

    def show_labels(self) -> None:
        """Colour by the column that was last edited."""
        if self.labels.columns:
            self.update(color=next(reversed(self.labels.columns)))

    def restore(
        self,
        fingerprint: Fingerprint,
        key: str | None,
        curve: Curve,
        columns: dict[str, Column],
        hover: list[str],
    ) -> None:
        """What a file holds of its rows and its run. `key` is the `embedding_key`."""
        self.labels.fingerprints.add(fingerprint)
        if not self.source.has_data:  # its coordinates only stand in for the values
            self.fingerprint = fingerprint
        self.source.curve, self.embedding_key = curve, key or self.embedding_key
        self.table.hover = [columns[name] for name in hover if name in columns]
        self.columns = functools.reduce(Columns.with_column, columns.values(), Columns(self.table))

    def restore_view(self, saved: dict[str, Any]) -> None:
        """That of a file. Its settings are not asked for, so what cannot be shown gives way."""
        view = {name: value for name, value in saved.items() if name in vars(self.view)}
        asked = {name: view.pop(name, None) for name in ("color", "selection", "added_selection", "pinned")}
        self.view = dataclasses.replace(self.view, **checked_settings(view))
        self.update(**asked)

    def on_change(self, names: set[str], listener: Callable[[], None]) -> None:
        """Listen to `changed` for any of these."""
        self.changed.connect(lambda changed: listener() if changed & names else None)

    def offer(self, computed: Mapping[str, Computed]) -> None:
        """These can now colour the map. The one that does follows the columns, and the map at rest."""
        self.computed, loaded = computed, self.columns.transient
        if loaded is not None and self.source.has_data and loaded.name in computed:
            self.computed_color = loaded.name

        def refresh() -> None:
            if self.computed_color:
                self.refresh_later()

        self.on_change({"columns"}, refresh)
        self.source.events.settled.connect(refresh)

    def update(self, **changes: Any) -> None:
        """Change fields of the view: all of them, or none if one is refused.

        `color` also takes a computed colouring's name, or a value for each row, which adds a column or
        replaces that of the same name.
        """
        self._update(self._worked_out(changes))

    def preview(self, **changes: Any) -> tuple[Columns, Column | None, ViewState]:
        """The columns, the up-to-date colouring and the view that `update` would give. The view stays."""
        if "color" not in changes:
            self.refresh_color()
        return self._after(self._worked_out(changes))

    def color_later(self, name: str) -> futures.Future[None]:
        """By a computed colouring, which is worked out in the background."""
        self.computed_color = name
        return self.refresh_later()

    def refresh_color(self, progress: Progress = silent) -> None:
        """Bring a computed colouring up to date, also while the map moves."""
        while name := self.computed_color:
            before = name, self.color, self.columns.given
            computed = self.computed.get(name)  # None if its classes have gone
            color = computed and Transient(computed.column(progress), is_computed=True)
            if self._update({"color": color}, only_if=before):
                return

    def refresh_later(self, first: Callable[[Progress], Any] = lambda _: None) -> futures.Future[None]:
        """The same in the background, after any work that comes `first`. Closing the map ends both."""

        def refresh() -> None:
            first(self.source.check_open)
            self.refresh_color(self.source.check_open)

        return background(refresh)

    def wait(self, deadline: Deadline) -> None:
        """For the run, and for a colouring that is on its way."""
        self.source.wait(deadline)
        if self.computed_color not in (None, self.view.color):
            coloring = self.refresh_later()
            deadline.wait(lambda seconds: futures.wait([coloring], seconds).done)

    def _note_added(self) -> None:
        with self._lock:
            self.changed({"added"})

    def _worked_out(self, changes: dict[str, Any]) -> dict[str, Any]:
        """It may be slow, and so comes before the lock."""
        if isinstance(name := changes.get("color"), str) and name in self.computed:
            return changes | {"color": Transient(self.computed[name].column(silent), is_computed=True)}
        return changes

    def _update(self, changes: dict[str, Any], only_if: tuple[Any, ...] | None = None) -> bool:
        """`only_if` is the colouring, by name and column, and the columns: no other update may have come."""
        with self._lock:
            if only_if not in (None, (self.computed_color, self.color, self.columns.given)):
                return False
            columns, color, view = self._after(changes)
            differences = view.differences(self.view)
            names, view = set(differences), dataclasses.replace(self.view, **differences)
            names |= {"color"} if color is not self.color else set()
            names |= {"columns"} if columns.given != self.columns.given else set()
            self.columns, self.color, self.view = columns, color, view
            if "color" in changes:
                is_computed = isinstance(given := changes["color"], Transient) and given.is_computed
                self.computed_color = view.color if is_computed else None
            if names:
                self.changed(names)
        if names:
            self.updated(names)
        return True

    def _after(self, changes: dict[str, Any]) -> tuple[Columns, Column | None, ViewState]:
        with self._lock:
            columns, color = self.columns.with_labels(self.labels.columns, self.origin.rows), self.color
            if color is not None and color.name in self.columns.labelled | columns.labelled:
                color = columns[color.name] if color.name in columns.names else None
            if "color" in changes:
                columns, color = self._colored_by(changes["color"], columns, color)
            view = self._checked(changes | {"color": None if color is None else color.name}, color)
            # Bare values all go by one name, and the range of the last is nothing to the next.
            is_other = (
                color is not None and color.name == "color" and color is not self.columns.given.get("color")
            )
            if is_other and "color_range" not in changes:
                view, changes = dataclasses.replace(view, color_range=None), changes | {"color_range": None}
            return columns, color, view.recolored(color, changes)

    def class_colors(self, column: Column, view: ViewState | None = None) -> list[str]:
        """The colour of each of its categories, as "#rrggbb", whether or not it colours the map now."""
        palette = (view or self.view).palettes.get("classes")
        return class_colors(column, palette, self.table.own_colors(column.name))

    def _colored_by(self, given: Any, columns: Columns, now: Column | None) -> tuple[Columns, Column | None]:
        if isinstance(given, Transient):
            return columns.with_transient(given.column), given.column
        if len(names := self._names_in(given, columns)) == 1:
            if now is not None and names[0] == now.name:
                return columns, now
            column = columns[names[0]]
            return columns.with_transient(None if column.name in columns.given else column), column
        if isinstance(given, str) and difflib.get_close_matches(given, self.columns.given):
            raise unknown_name(given, self.columns.names)  # the table knows only its own
        if (assigned := color_column(self.table, given)) is None:
            return columns.with_transient(None), None
        if (labelled := columns.labelled.get(assigned.name)) is not None:  # which must not be lost
            if same_values(labelled, assigned):
                return columns.with_transient(None), labelled
            assigned = dataclasses.replace(assigned, name=f"{assigned.name} (assigned)")
        return columns.with_column(assigned), assigned

    def _names_in(self, given: Any, columns: Columns) -> list[str]:
        """The columns that `given` names, if it is a name."""
        if isinstance(given, str) and given in columns.names:
            return [given]
        is_name = np.isscalar(given) or (isinstance(given, tuple) and len(given) != self.n_rows)
        return self.table.named(given) if is_name else []

    def _checked(self, changes: dict[str, Any], color: Column | None) -> ViewState:
        """What cannot be shown is refused if it is asked for now, and otherwise gives way."""
        new = checked_settings(changes)
        if changes.keys() & {"selection", "added_selection"}:  # either replaces the whole selection
            new["selection"], new["added_selection"] = self.added.rows_in(changes.get("selection"))
        if "added_selection" in changes:
            new["added_selection"] = self.added.own_rows(changes["added_selection"])
        if "pinned" in changes:
            new["pinned"] = Number(0, self.n_rows - 1, whole=True, also=(None,))("pinned", changes["pinned"])
        if changes.get("density_class") is not None:
            new["density_class"] = str(changes["density_class"])
        view = dataclasses.replace(self.view, **new)
        for name, reason in self._lacks(view, color).items():
            if name in changes:
                raise ValueError(reason)
            view = dataclasses.replace(view, **{name: getattr(self.default_view, name)})
        return view

    def _lacks(self, view: ViewState, color: Column | None) -> dict[str, str]:
        """The fields that cannot be shown, and why."""
        classes, lacks = [] if color is None else color.categories or [], {}
        if view.view == "class_density" and not classes:
            lacks["view"] = "view='class_density' needs classes. Pass labels as color=."
        if view.view == "images" and self.table.images is None:
            lacks["view"] = "view='images' needs a picture for each row. Pass them as images=."
        if view.density_class is not None and view.density_class not in classes:
            lacks["density_class"] = (
                f"density_class={view.density_class!r} is not among the classes of color=, "
                f"which are: {listed(classes)}."
            )
        if view.explain and (axes := self.source.report.requested.n_components) != 2:
            lacks["explain"] = f"explain needs a flat map, but n_components={axes}. Use 2."
        if view.explain and not self.source.has_data:
            lacks["explain"] = "explain needs the data, but the widget has only the map. Pass X too."
        if view.links and not self.source.has_data:
            lacks["links"] = "links needs the data, but the widget has only the map. Pass X too."
        return lacks

    def adopt_view(self, other: "MapState", *left_out: str) -> None:
        """Take what was chosen for the other's view, as far as it can be shown here."""
        chosen: dict[str, Any] = other.view.differences(other.default_view) | {"color": other.view.color}
        if other.view.color not in (None, *self.columns.names):
            chosen["color"] = None
        for name in (*left_out, "added_selection"):
            chosen.pop(name, None)
        color = chosen.pop("color", self.view.color)
        self.view = dataclasses.replace(self.view, color=None, **chosen)
        self.update(color=color)

    def succeeded_by(self, state: "MapState") -> "MapState":
        """Hand the columns and the view to a new state of the same rows, and return that."""
        if self.origin.rows is None:
            state.columns = self.columns.on(state.table)
            self.labels.fingerprints.add(self.fingerprint)
        else:
            state.columns, state.origin = self.columns.with_transient(None), self.origin
        state.parent = self.parent
        state.share_labels(self.labels)
        state.adopt_view(self)
        return state

    def subset(self, rows: np.ndarray, parameters: Parameters) -> "MapState":
        """Some of the rows, to be mapped alone."""
        table = self.table
        if is_pairwise(parameters) and not table.representations:
            X, same = table.matrix[rows][:, rows], dict[str, Any](features=None)
        else:
            X, same = table.take(rows), table.keywords_for(rows)
        state = MapState.read(X, dataclasses.replace(parameters, **same), **table.labels(rows))
        state.columns = self.columns.take(rows)
        # It was told its features and their scaling, and not why.
        state.table.left_out = table.left_out
        state.table.remarks += tuple(each for each in table.remarks if each.startswith("Standardised"))
        state.origin = self.origin._replace(rows=rows if self.origin.rows is None else self.origin.rows[rows])
        state.parent = self
        state.share_labels(self.labels)
        state.adopt_view(self, "selection", "pinned")
        return state

    def to_frame(self) -> Any:
        """The coordinates and `selected`, beside the caller's labels, in the caller's kind of frame."""
        axes, table, (_, color, _) = self.source.current().layout.T, self.table, self.preview()
        names = "xyz"[: len(axes)] if len(axes) <= 3 else [f"x{n + 1}" for n in range(len(axes))]
        shown = self.columns.given | ({} if color is None else {color.name: color})
        # The table's own keep their types.
        own = set(table.other_names)
        labels = [
            column
            for name, column in shown.items()
            if not (name in own and same_values(column, table.column(name)))
        ]
        ours = dict(zip(names, axes.copy(), strict=True)) | {"selected": self.selected[: self.n_rows]}
        if not (batches := self.added.batches):
            return table.frame(ours, labels)
        ours |= {"added": np.zeros(self.n_rows, bool), "distance": np.full(self.n_rows, np.nan)}
        others = [*shown, *own - {"obs_names"}]  # which is the index
        classes = [
            each
            for each in shown.values()
            if each.categories and (each is color or each.name in self.labels.columns)
        ]
        ends = np.cumsum([len(batch.voters) for batch in batches])
        parts = [
            (batch.values([*names], others, classes) | {"selected": selected}, batch.table.index)
            for batch, selected in zip(
                batches, np.split(self.selected[self.n_rows :], ends[:-1]), strict=True
            )
        ]
        return appended(table.frame(ours, labels), parts)


def _is_ink(images: Images | None) -> bool:
    """Whether they are grey strokes on a blank ground, which look best in their class's colour."""
    if not isinstance(images, np.ndarray) or images.ndim != 3:
        return False
    sample = images[strided_rows(len(images), 100)]
    return bool(np.median(np.concatenate([sample[:, [0, -1]].ravel(), sample[:, :, [0, -1]].ravel()])) == 0)
