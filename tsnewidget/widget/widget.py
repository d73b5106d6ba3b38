"""TSNEWidget: the public calls and attributes. A MapState holds the values, and its Parts do the work."""

import os
import warnings
from typing import Any, Self

import numpy as np
import traitlets

from tsnewidget.analysis.clusters.labelling import summary
from tsnewidget.analysis.contrast import contrast
from tsnewidget.analysis.nearest import nearest
from tsnewidget.analysis.quality import Quality
from tsnewidget.engine.optimizer.accuracy import GradientError
from tsnewidget.inputs.encodings.affinities import with_network
from tsnewidget.io import saving
from tsnewidget.io.anndata_writing import check_target, write_to
from tsnewidget.io.replacing import replacing
from tsnewidget.parameters.declarations import LIVE, PAPER, Parameters
from tsnewidget.parameters.rules import Number
from tsnewidget.parameters.suggestions import refuse_unknown
from tsnewidget.state import MapState
from tsnewidget.state.background import Deadline
from tsnewidget.state.history import History
from tsnewidget.state.opening import opened
from tsnewidget.state.source import MOMENT
from tsnewidget.widget.attributes import (
    CONTROLLED,
    Announcer,
    Attributes,
    cannot_change,
    pop_own,
    refuse_mistyped,
    takes_keywords,
)
from tsnewidget.widget.comm.bokeh_figure import figure_json, new_figure
from tsnewidget.widget.comm.store import StoreWidget
from tsnewidget.widget.comm.transport import Transport, request
from tsnewidget.widget.notebook.handover import leave_labels, receive_labels
from tsnewidget.widget.notebook.static_preview import StaticPreview
from tsnewidget.widget.pane import Pane
from tsnewidget.widget.parts import Parts
from tsnewidget.widget.share.figures import PICTURED
from tsnewidget.widget.share.page import page
from tsnewidget.widget.share.sharing import contents
from tsnewidget.widget.teaching.playground import CHOICES, NO_DATA, Playground, pop_chosen, refuse_choice

#: While `_edition` is this, the views' values are a mix of the old state's and the new one's.
_BETWEEN_EDITIONS = -1


@takes_keywords(playground=True)
class TSNEWidget(StoreWidget, Attributes):
    """Watch a t-SNE map of `X` form, and steer it. The call returns at once; the run goes on in a thread.

    >>> w = TSNEWidget(X, labels)
    >>> w.perplexity = 50  # same as moving the slider
    >>> w.wait().embedding  # (n, 2) float32, in the order of X

    `X` is an array, a sparse matrix, a data frame or an AnnData; `help(tsnewidget.inputs)` has the rules. `y`
    is the same as `color`, and plays no part in the map. With no `X` the widget opens a playground.

    `embedding` opens a map that exists: an array, a key of `obsm`, columns of the frame, or a fitted
    estimator. A fitted `TSNE` also brings its parameters. The map stands until it is played or steered, and
    then goes on as `TSNE(init=embedding, early_exaggeration_iter=0)`, scaled down first if it is far wider
    than any t-SNE. Without features the widget is a viewer, and calls that need the data raise `ValueError`.

    The live parameters, the settings of the view and `color` are also attributes. So are these:

    - `selection` has the selected rows' numbers. Assign positions, a mask, labels of the index or None. An
      integer is always a position, and a mask's missing values select nothing.
    - `added_selection` has the numbers of the selected rows of `add_points`, which index `added_embedding`.
      Assigning either replaces the whole selection. To select rows of both kinds, give `selection` a mask
      as long as `to_frame()`.
    - `iteration` counts the iterations taken.
    - `status` is "preparing", "running", "paused", "finished" or "failed".

    All of them can be observed. An assignment is heard before it returns, and a refused one changes nothing.
    What the run changes is heard on another thread, where a slow observer skips iterations and an error is
    logged. `ipywidgets.link` cannot compare arrays, so use `dlink` for the selection.

    `figure` is the Bokeh figure, in the map's units. Style it before the widget is shown. Bokeh's own tools,
    TeX and WebGL have no effect. A widget cannot be pickled; use `save`.
    """

    #: Views are mounted anew when this changes.
    _edition = traitlets.Int().tag(sync=True)

    def __init__(self, X: Any = NO_DATA, y: Any = None, *, embedding: Any = None, **keywords: Any) -> None:
        if X is NO_DATA:
            X, keywords = with_network(X, keywords)
        chosen = pop_chosen(keywords, has_data=X is not NO_DATA or embedding is not None)
        labels, settings, autostart = pop_own(y, keywords)
        parameters, playground = Parameters(**keywords), None
        if embedding is not None:
            state = opened(None if X is NO_DATA else X, embedding, keywords, **labels)
        elif X is NO_DATA:
            playground = Playground(chosen, parameters, self._replace)
            state = playground.first_state(labels)
        else:
            state = MapState.read(X, parameters, **labels)
            if state.table.changes:
                warnings.warn(state.table.changes, stacklevel=2)
        state.update(**settings)
        receive_labels(state)
        self._set_up(state, autostart, playground)

    @classmethod
    @takes_keywords(**PAPER)
    def paper(cls, X: Any, y: Any = None, **changes: Any) -> Self:
        """A widget with the settings of van der Maaten (2014), which are this signature's defaults."""
        return cls(X, y, **(PAPER | changes))

    # Running

    def start(self) -> Self:
        """Run, or carry on after a pause."""
        self._state.source.play()
        return self

    def pause(self) -> Self:
        """Hold the run after the present iteration."""
        self._state.source.pause()
        return self

    def step(self, n: int = 1) -> Self:
        """Pause after `n` more iterations, or after as many as are left."""
        self._state.source.step(Number(1, whole=True)("n", n))
        return self

    def restart(self) -> Self:
        """Run from the start with the values last set, which gives the map of a fresh call with those values.

        It also tries a failed run again, and clears the timeline.
        """
        self._state.source.restart()
        return self

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the work asked for so far is done, at full speed, and raise what the run raised.

        After `timeout` seconds it raises TimeoutError. That, like an interrupt, leaves the run going.
        """
        deadline = Deadline(timeout)
        for _ in range(2):  # observers hear of that work, and may ask for more
            self._state.wait(deadline)
            self._announcer.wait(deadline)
        saving.flush()
        return self

    def close(self) -> None:
        """Stop the run for good, and leave a static picture in its place. `embedding` stays readable."""
        if self.comm is not None:  # a refused call is closed too, when it is collected
            leave_labels(self._state)
            self._parts.close(MOMENT)
            self._pane.closed()
            super().close()
            self._preview.refresh()
            self._announcer.now()

    # Results

    @property
    def embedding(self) -> np.ndarray:
        """A copy of the map as it stands: (rows, n_components) float32, in the order of X."""
        return self._state.source.current().layout.copy()

    @property
    def kl_divergence(self) -> float | None:
        """Accurate at rest, an estimate while running, and None at the start."""
        return self._state.source.curve.latest

    @property
    def gradient_error(self) -> GradientError | None:
        """The gradient's latest error against exact sums, on a sample of points; None at the start.

        Measuring does not change the run. docs/how-it-works/method.md explains the fields.
        """
        return self._parts.publisher.error_monitor.latest

    def quality(self) -> Quality:
        """Score the map as it stands, against the distances and neighbours that the run uses.

        - `kept_by_row` is the share of each row's `k` nearest in the data that are among its `k` nearest in
          the map. `k` is 10, or under half of 20 rows or fewer. Identical rows count as one.
        - `neighbors_kept` is the mean of those shares.
        - `global_structure` is Spearman's correlation between distances in the data and in the map, over at
          most 50,000 fixed pairs. It is NaN if either are all equal. In a graph, shortest paths are the
          distances.
        """
        return self._parts.scoring.latest()[0]

    @property
    def history(self) -> History:
        """The run so far: `kl_divergence` at `iterations`, and `frames` at `frame_iterations`.

        `frames` is (frames, rows, axes): those of the timeline, at 16 bits a coordinate, and the present map.
        """
        return self._parts.timeline.history()

    def nearest(self, k: int = 10) -> tuple[np.ndarray, np.ndarray]:
        """(indices, distances), each (rows, k): every row's nearest other rows in the data, nearest first.

        They come from the run's search, which may be approximate. Distances are in the metric's units, after
        any standardising or PCA. With `affinities` the strongest edges come first, at a distance of the
        largest weight over theirs. In any graph, −1 fills up a row that has too few.
        """
        return nearest(self._state, k)

    def contrast(self, n: int | None = 20, *, against: Any = None, by: str | None = None) -> Any:
        """What sets the selection apart, as a pandas frame: up to `n` each of features, columns and words.

        The selection is compared with the other fitted rows, or with those that `against` gives: a class of
        the colouring, or rows in any form that `selection` takes. A row on both sides counts as selected.
        `by` names a column of classes, and compares each of them, named in `class`, with all other rows.

        `inside` and `outside` are means, or the shares of rows that have a `label`. `effect` is Cohen's d.
        What is higher inside comes first. Effects below 0.2 are left out, and so are features that are known
        only by position, such as an array's. It is no test of significance, since a group that was chosen on
        the map differs from the rest by construction. Words are counted in at most 5,000 texts a group.
        """
        return contrast(self._state, n, against, by)

    def to_frame(self) -> Any:
        """The coordinates and `selected`, beside the columns that are no features, the labels and the
        colouring.

        The frame is of the caller's kind (pandas for an array or an AnnData) and has its index. The
        coordinates are `x`, `y` and `z`, or `x1`, `x2`, … above three, and a caller's own `x` becomes
        `x_input`. Rows of `add_points` come last, with the columns `added` and `distance`.
        """
        return self._state.to_frame()

    def to_code(self) -> str:
        """Python that takes `X` and sets `Y` to the same bits as `embedding`, on this release and processor.

        Live changes become a `schedule`, and an unfinished run gets its iteration as `max_iter`. Arrays that
        are not in `X`, such as an `init`, are written out. A submap's code takes the whole `X`.
        """
        return self._parts.sharing.code()

    def save_html(self, path: str | os.PathLike[str], *, columns: Any = None, replay: bool = False) -> None:
        """Write the map as it stands to one interactive page, which needs neither Python nor a network.

        `columns` adds a colour menu: names that `color` takes, the index's name, or a dict or frame of
        values. `replay` adds the timeline's frames.

        The page holds the map at 16 bits a coordinate, the parameters, the note on the features, the
        pictures, the labels, the present colouring, and the columns named in `hover` and `columns`. It holds
        no other values, even those that the live widget shows on hover. A submap's page holds nothing of the
        rows outside it, but its note may name any feature, such as a one-hot column of another class.
        """
        with replacing(path) as file:
            file.write(page(*contents([self._parts.sharing], columns, replay)))

    # Labelling

    def cluster(self, resolution: float = 1.0, column: str = "cluster") -> Any:
        """Find clusters in the data's neighbour graph, name them, and return a pandas frame of their `name`,
        `size` and `stability`.

        With a selection, only those rows are divided. A higher `resolution` gives more clusters. The result
        is a column of labels, which colours the map with its names written on it. If the caller's data has
        such a `column` already, the labels go to `"column (found)"`.

        Rows whose class the user has named keep it, and are listed under that name. If all the rows that are
        divided have the same one, their clusters are named "B cells: …" after it.

        `stability`, from 0 to 1, is how well a cluster comes back in random halves of the rows. Trust 0.8 or
        more. It stays with the cluster under any name, and is NaN once its rows have changed. Up to a
        resolution of 1, unstable pieces that together stand apart from the other rows become one cluster.

        Code that runs again gets the frame that it got the first time, though later renamings still show.
        """
        cell = self._parts.labelling.editing_cell()
        return summary(self._state, self._parts.clusters.cluster(resolution, column, cell))

    def label(self, name: Any, column: str | None = None) -> Self:
        """Put the selected rows in the class `name`, or with None in no class, and colour by the classes.

        `column` is made if it is new. If it is the caller's, a copy is edited and `X` stays as it is. By
        default it is the column of labels in sight, or else the one last labelled, or else "label". A column
        of measurements cannot be labelled. Submaps and the maps of a comparison share one set of labels.

        A notebook cell that runs again first takes back the changes of labels that its code made last time.
        Those made in the view or by other cells stay, and so does a name that it gave to a lasso. Its
        default column is the one that it had then, unless the cell assigns `color`.
        """
        self._parts.labelling.label(name, column)
        return self

    def rename_label(self, old: Any, new: Any, column: str | None = None) -> Self:
        """Give the class `old`, or each in a list, the name `new`. Classes of one name are merged.

        Rows of `add_points` follow. If a class was split, each goes with its nearest row of that class.
        """
        self._parts.labelling.rename_label(old, new, column)
        return self

    def drop_labels(self, column: str | None = None) -> Self:
        """Discard a column of labels. If it was a copy of the caller's, that one shows again."""
        self._parts.labelling.drop_labels(column)
        return self

    def take_labels(self, source: "TSNEWidget | str | os.PathLike[str]") -> Self:
        """Bring the labels of another widget, or of a file that `save` wrote, to the rows of the same names.

        So the data may have been sorted, filtered, enlarged or measured anew. Numbers are no names, also as
        text: without names, the mapped values must be the same. A label from there replaces one made here,
        and `undo_label()` takes it all back.
        """
        found = source._state if isinstance(source, TSNEWidget) else source  # noqa: SLF001
        self._parts.labelling.take_labels(found)
        return self

    def undo_label(self) -> Self:
        """Take back the last change of labels. Up to 100 can be taken back."""
        self._parts.labelling.undo_label()
        return self

    def write_to(self, adata: Any, *, key: str | None = None, overwrite: bool = False) -> Self:
        """Wait for the run, and store the map, its parameters, the labels and their colours for scanpy.

        The map goes to `obsm["X_tsne"]` and `uns["tsne"]`, or to both under `key`. One that was opened from
        `obsm` and has not moved keeps its key, so a UMAP never passes for a t-SNE. Labels go to `obs` as
        categoricals. A column there that this widget did not write is replaced only with `overwrite=True`.

        Cells are matched by name, so `adata` may have been sorted or filtered. If it has other values in the
        place of the mapped ones, it needs `overwrite=True` too. Numbers are no names, also as text: without
        names, `adata` must hold the mapped values. A refused call writes nothing.

        scanpy's newer `obsm["tsne"]` is replaced as well if it exists. A "/" in a column's name becomes "_".
        """
        check_target(adata, key)
        self.wait()
        write_to(self._state, adata, key, overwrite)
        return self

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the map, its run, labels, view and added rows to one file, also in mid-run.

        Later labels go there as they are made. If a write fails, the earlier file stays whole.

        If the file is a map of the same rows, its labels are kept and shown. Where they disagree with this
        widget's, they become "name (earlier)". Any other file raises FileExistsError. `overwrite=True`
        replaces whatever is there, with its labels.

        The file holds the index, the colouring, what `color`, `hover` and `images` gave, and the features of
        added rows. It does not hold `X` or its other columns, the steps of undo, the timeline or a submap.
        """
        saving.save(self._state, path, overwrite)

    @classmethod
    def load(cls, path: str | os.PathLike[str], X: Any = None, **parameters: Any) -> Self:
        """Open what `save` wrote. New labels go to that file as they are made.

        With `X`, the run goes on as if it had never stopped. It must have the values that were mapped, in the
        same order; for a map that had no data, those are its coordinates. Without `X`, the widget is a
        viewer. `parameters` are `n_jobs`, and any that a file cannot hold, such as a `metric` function.
        """
        state, is_playing = saving.load(path, X, parameters)
        receive_labels(state)
        return cls._pane_of(state, is_playing).widget

    def plot(self, color: Any = None, ax: Any = None, *, split: Any = None, **look: Any) -> Any:
        """Draw the present view on matplotlib's `ax`, or on a new figure, and return the axes.

        `color` takes what the attribute does, and a list of up to 100 gives a panel and an array of axes.
        `look` may set `view`, `selection`, `palette`, `color_range`, `point_size`, `class_names`, `links`,
        `bandwidth`, `density_class` and `image_size`, for this figure alone.

        `split` takes a column or values, and gives each class a panel over the other rows in grey; with a
        list of colourings, a line of panels for each. Panels in the same colours share one key. It lists the
        classes that are not named on the map; `legend=True` lists all, and `legend=False` draws no key. A new
        figure grows to hold its texts. Your own axes give up room for the key, and if even small letters do
        not fit there, the legend ends with the number of classes that it leaves out.

        The axes are in the map's units. Text and up to 3,000 points are vectors, and the rest is a raster at
        the `dpi` that you save with. For a script that matplotlib's font lacks, set
        `rcParams["font.family"]`. The browser's zoom, rotation, search and isolated classes are not drawn,
        nor are the pin and `figure`.
        """
        return self._parts.figures.plot(color, ax, split, look)

    def save_animation(self, path: str | os.PathLike[str], *, seconds: float = 5, height: int = 720) -> None:
        """Write the run so far as a looping .gif or .webp, `height` pixels high, in the present view.

        It plays the timeline's frames for `seconds`, at most 30, and lingers where the map changes most. A
        map that was opened or loaded has no frames until it runs.
        """
        self._parts.figures.save_animation(path, seconds, height)

    # More rows, and fewer

    def add_points(self, X: Any, color: Any = None, hover: Any = None) -> np.ndarray:
        """Place new rows in the map as `TSNE.transform` does, show them as diamonds, and return their
        positions.

        They do not move the map. If the run moves it, they are placed anew when it comes to rest. `color` and
        `hover` are as for the widget. `to_frame()` gives each row's `distance` from the nearest fitted one,
        over all features, also those that are constant in `X` or that `pca_components` leaves out.

        A row that has no class of its own in the colouring, or in a column of labels, takes the one that its
        ten nearest fitted rows vote for, on the map and in `to_frame()`.
        """
        state = self._state
        shown = state.color if state.view.color in state.columns.names else state.table.color
        return state.added.add(X, shown, color=color, hover=hover).result()

    def clear_points(self) -> Self:
        """Remove all that `add_points` has added."""
        self._state.update(selection=self._state.view.selection)  # which leaves out the added rows
        self._state.added.clear()
        return self

    @property
    def added_embedding(self) -> np.ndarray:
        """Where the added rows were last placed: (rows, n_components) float32, in the order of adding."""
        return self._state.added.positions

    def embed_selection(self) -> "TSNEWidget":
        """Map the selected rows alone, and show that map in this one's place until it is closed.

        It returns the new widget, which is also `submap`. This one keeps its run and its `embedding`, and its
        `selection` follows the submap's. A perplexity of a third of the rows or more becomes "auto".
        """
        return self._parts.submap.enter()

    @property
    def submap(self) -> "TSNEWidget | None":
        """The widget that maps the selection alone, while it is shown in this one's place."""
        return self._parts.submap.widget

    # Attributes

    def _values(self) -> dict[str, Any]:
        state, source = self._state, self._state.source
        chosen = self._own_playground.choice._asdict() if self._own_playground else dict.fromkeys(CHOICES)
        progress = {"iteration": source.report.iteration, "status": source.status}
        return source.values | vars(state.view) | {"color": state.color} | chosen | progress

    def _write(self, name: str, value: Any) -> None:
        if name in LIVE:
            self._state.source.change({name: value})
        elif name in CHOICES:
            self._own_playground.choose(name, value) if self._own_playground else refuse_choice(name)
        else:
            self._state.update(**{name: value})
            if name == "selection":
                self._parts.labelling.note_selection()
            elif name == "color":
                self._parts.labelling.note_color()

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("hover", "images"):
            raise cannot_change(name)
        refuse_mistyped(self, name)
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<TSNEWidget: {self._state.n_rows:,} rows, {self.status} at iteration {self.iteration:,}>"

    @request
    def _command(self, name: str) -> None:
        {"start": self.start, "pause": self.pause, "step": self.step, "restart": self.restart}[name]()

    @request
    def _assign(self, name: str, value: Any, drag: float | None = None) -> dict[str, Any]:
        refuse_unknown([name], CONTROLLED)
        with self._parts.timeline.dragging(name, drag):
            setattr(self, name, value)
        return self._parts.publisher.summary()

    # Showing a state

    @classmethod
    def _pane_of(cls, state: MapState, autostart: bool = True) -> Pane:
        return cls._set_up(cls.__new__(cls), state, autostart)

    def _set_up(self, state: MapState, autostart: bool, playground: Playground | None = None) -> Pane:
        #: The Bokeh figure. Style it before the widget is shown.
        self.figure = new_figure()
        self._pane = Pane(self, self._about_to_show)
        self._own_playground, self._transport = playground, Transport(self)
        self._preview = StaticPreview(lambda: self._parts.figures.picture())
        self._state = state
        self._announcer = Announcer(self)
        self._open(self._attach(state).store)
        self._pane.reference = self._reference
        (state.source.play if autostart and not state.source.shows_given else state.source.pause)()
        return self._pane

    @property
    def _parts(self) -> Parts:
        return self._pane.parts

    def _replace(self, state: MapState) -> None:
        """Show another state in place. Every view is mounted anew."""
        old = self._state
        old.source.check_open()
        edition, self._edition = self._edition, _BETWEEN_EDITIONS
        try:
            self._parts.close(patience=0)
            self._use(self._attach(state).store)
        finally:
            self._edition = edition + 1
        old.replaced(state)
        if not state.source.shows_given:
            state.source.play()

    def _attach(self, state: MapState) -> Parts:
        parts = Parts(state, self._transport, self.figure, self._replace, new_pane)
        self._state, self._pane.parts = state, parts
        self._transport.serve([*vars(parts).values(), self._own_playground, self])
        parts.store.put("still_name", self._preview.name)
        parts.store.put("playground", self._own_playground and self._own_playground.offer(state))
        parts.store.changed.connect(lambda name: self._preview.refresh() if name == "saved_frame" else None)
        state.on_change(PICTURED, self._preview.refresh)
        events = state.source.events
        for event in (state.updated, events.ordered):
            event.connect(self._announcer.now)
        for event in (events.stepped, events.progressed, events.settled):
            event.connect(self._announcer.later)
        return parts

    def _about_to_show(self) -> None:
        self._store.put("figure", figure_json(self.figure))
        self._transport.expect_view()

    def _release(self) -> None:
        """The cell that made the widget is running again."""
        leave_labels(self._state)
        if not self._state.source.closed:
            self._state.source.pause()
        self._parts.submap.release()


#: Makes a widget of a state, as a part of another.
new_pane = TSNEWidget._pane_of  # noqa: SLF001
