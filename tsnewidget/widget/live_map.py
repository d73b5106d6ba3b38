"""The core of the widget: a run in a thread, its controls, and the hooks on which features hang."""

import math
from collections.abc import Sequence
from typing import Any, Self

import anywidget
import numpy as np
import traitlets

from tsnewidget.engine.run import Run
from tsnewidget.inputs import Input, read
from tsnewidget.parameters import NAMES, PAPER, Parameters
from tsnewidget.suggestions import refuse_unknown
from tsnewidget.widget import assets
from tsnewidget.widget.attributes import Announcer, ParameterAttributes, Shared, at_least, cannot_change
from tsnewidget.widget.broadcast import Broadcast
from tsnewidget.widget.figure import figure_json, new_figure
from tsnewidget.widget.hosting.cells import release_on_rerun
from tsnewidget.widget.transport import Transport, request

#: Smaller maps would be over too soon to see, so they are paced while someone watches.
_PACED_BELOW_ROWS = 20_000
_PACE = 200
#: While `_edition` is this, the traits are a mix of the old input's and the new one's.
_BETWEEN_EDITIONS = -1


def _check_view(widget: "LiveMap", view: Any) -> str:
    if isinstance(view, str) and view in widget._views():
        return view
    raise ValueError(
        f"view={view!r} is not available: it must be one of {', '.join(map(repr, widget._views()))}."
    )


class LiveMap(anywidget.AnyWidget, ParameterAttributes):
    view = Shared("scatter", _check_view)
    speed = Shared(math.inf, at_least("speed", 0.1))
    redraw_every = Shared(1, at_least("redraw_every", 1, whole=True))

    _about = Shared()
    _figure = Shared()
    _saved_state = Shared()
    _saved_frame = Shared()
    _shared = traitlets.List(traitlets.Unicode()).tag(sync=True)
    _library = traitlets.Unicode().tag(sync=True)
    _edition = traitlets.Int().tag(sync=True)

    def __init__(
        self,
        X: Any,
        *,
        color: Any = None,
        hover: Any = None,
        images: Any = None,
        autostart: bool = True,
        **keywords: Any,
    ) -> None:
        settings = self._pop_settings(keywords)
        parameters = Parameters(**keywords)
        given, run = self._read(X, parameters, color=color, hover=hover, images=images)

        self._transport = Transport(self)
        #: The Bokeh figure. Style it before the widget is shown.
        self.figure = new_figure()
        self._take(given, run)
        self._announcer = Announcer(self)
        pace = _PACE if given.table.n_rows < _PACED_BELOW_ROWS else math.inf
        for name, value in ({"speed": pace} | settings).items():
            setattr(self, name, value)

        # Nothing has reached the browser so far, so a refused call leaves nothing behind.
        self._esm, self._css = assets.loader(), assets.styles()
        self._shared, self._library = self.trait_names(shared=True), assets.library_reference()
        self._figure, self._saved_state = figure_json(self.figure), self._broadcast.state()
        super().__init__()
        self._own_layout = self.layout  # a widget too; the user may put another in its place
        release_on_rerun(self)
        (self._worker.play if autostart else self._worker.pause)()

    @classmethod
    def _pop_settings(cls, keywords: dict[str, Any]) -> dict[str, Any]:
        """Take the display's settings out of a call's keywords, and leave the run's parameters."""
        names = cls.class_trait_names(setting=True)
        refuse_unknown(keywords, [*NAMES, *names, "color", "hover", "images", "autostart"])
        return {name: keywords.pop(name) for name in names if name in keywords}

    def _take(self, given: Input, run: Run) -> None:
        rows = given.table.n_rows
        self._input, self._table = given, given.table
        self._broadcast = Broadcast(self, run, rows)
        self._worker = self._broadcast.worker
        self._about = {
            "rows": rows,
            "components": run.requested.n_components,
            "note": given.table.note,
            # The slider ends where a slip of the hand cannot cost minutes. Its box takes more.
            "most_perplexity": int(min(run.max_perplexity, 500, max(100, 2e7 / rows))),
        }
        self._set_up()

    def _replace(self, given: Input, run: Run, *, autostart: bool = True) -> None:
        """Map other input in place. `_set_up` is called again, and every view is mounted anew."""
        self._worker.check_open()
        edition, self._edition = self._edition, _BETWEEN_EDITIONS
        try:
            self._broadcast.close(patience=0)
            self._take(given, run)
            if self.view not in self._views():
                self.view = "scatter"
            self._saved_frame, self._saved_state = None, self._broadcast.state()
        finally:
            self._edition = edition + 1
        (self._worker.play if autostart else self._worker.pause)()

    @classmethod
    def paper(cls, X: Any, **changes: Any) -> Self:
        """A widget with the settings of van der Maaten (2014), and any `changes` to them."""
        return cls(X, **(PAPER | changes))

    def start(self) -> Self:
        """Run, or carry on after a pause."""
        self._worker.play()
        return self

    def pause(self) -> Self:
        self._worker.pause()
        return self

    def step(self, n: int = 1) -> Self:
        """Pause after `n` more iterations."""
        self._worker.step(at_least("n", 1, whole=True)(self, n))
        return self

    def restart(self) -> Self:
        """Run from the start with the values last set: the map of a fresh call with those values."""
        self._worker.restart()
        return self

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the work asked for so far is done, at full speed, and raise what the run raised.

        After `timeout` seconds it raises TimeoutError. That, like an interrupt, leaves the run going.
        """
        self._worker.wait(timeout)
        return self

    def close(self) -> None:
        """Stop the run for good and remove the widget from the page. `embedding` stays readable."""
        if hasattr(self, "_broadcast"):  # a refused call is closed too, when it is collected
            self._broadcast.close()
        if self.comm is not None:
            self._own_layout.close()
        super().close()

    @property
    def embedding(self) -> np.ndarray:
        """A copy of the map as it stands: (rows, n_components) float32, in the order of X."""
        return self._worker.current().layout.copy()

    @property
    def iteration(self) -> int:
        return self._worker.run.iteration

    @property
    def kl_divergence(self) -> float | None:
        """Accurate at rest, an estimate while running, and None at the start."""
        return self._worker.curve.latest

    @property
    def status(self) -> str:
        """One of "preparing", "running", "paused", "finished" and "failed"."""
        return self._worker.status

    def __setattr__(self, name: str, value: Any) -> None:
        """A mistyped name would otherwise be taken in silence, and steer nothing."""
        is_new = not (name.startswith("_") or name in vars(self) or hasattr(type(self), name))
        if is_new and name in ("hover", "images"):
            raise cannot_change(name)
        if is_new and self.comm is not None:
            try:
                refuse_unknown([name], [*NAMES, *self.trait_names(setting=True), "color", "selection"])
            except TypeError as refusal:
                raise AttributeError(*refusal.args) from None
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<TSNEWidget: {self._table.n_rows:,} rows, {self.status} at iteration {self.iteration:,}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        self._about_to_show()
        return super()._repr_mimebundle_(**kwargs)

    def _release(self) -> None:
        """The cell that made the widget is running again."""
        if not self._worker.closed:
            self._worker.pause()

    # Hooks. A feature that overrides one calls super().

    def _read(self, X: Any, parameters: Parameters, **labels: Any) -> tuple[Input, Run]:
        """Check the input and make its run. `labels` are `color`, `hover` and `images`."""
        given = read(X, parameters, **labels)
        return given, Run(given.data, parameters)

    def _set_up(self) -> None:
        """Called once `_table` and `_worker` exist, before the run starts; and again on `_replace`."""

    def _views(self) -> list[str]:
        """The values that `view` takes."""
        return ["scatter", "density"]

    def _about_to_show(self) -> None:
        """Called before each display."""
        self._figure = figure_json(self.figure)
        self._transport.expect_view()

    def _exported(self) -> dict[str, Any]:
        """Store values that stand in for requests in a page with no kernel."""
        return {}

    def _stepped(self, run: Run) -> None:
        """Called on the worker's thread at iteration 0 and after each few iterations. It must be quick."""

    def _rested(self, run: Run) -> None:
        """Called on the worker's thread as the run comes to rest. It may call `_worker.progress`."""

    def _saved(self) -> None:
        """Called, on any thread, when a new map has gone into the traits that a notebook saves."""

    def _more_state(self) -> dict[str, Any]:
        """Small values to send with every update, as part of "state". Called on any thread."""
        return {}

    # Requests

    @request
    def _ping(self, awaited: Sequence[str] = ()) -> list[str]:
        """Those of the `awaited` requests to which no reply will come."""
        return self._transport.repeat_replies(awaited)

    @request
    def _greet(self, frame: int) -> dict[str, Any]:
        """The present, for a new view that has the frame with this serial."""
        snapshot = self._worker.snapshot
        newer = snapshot.frame if snapshot and snapshot.serial > frame else None
        return {"state": self._broadcast.state(), "frame": newer}

    @request
    def _command(self, name: str) -> None:
        {"start": self.start, "pause": self.pause, "step": self.step, "restart": self.restart}[name]()

    @request
    def _assign(self, name: str, value: Any) -> dict[str, Any]:
        refuse_unknown([name], self.trait_names(setting=True) + self.trait_names(live=True))
        setattr(self, name, value)
        return self._broadcast.state()
