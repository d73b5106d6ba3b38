"""What the views are told of the map's source, and how often."""

import itertools
import math
import threading
import time
from typing import Any

from tsnewidget.engine.run import Run
from tsnewidget.state import MapState, Snapshot
from tsnewidget.state.source import Pace, Step
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import Transport, request
from tsnewidget.widget.run.controls import inapplicable, needs_restart
from tsnewidget.widget.run.error_monitor import ErrorMonitor
from tsnewidget.widget.throttle import Throttle

_LEAST_INTERVAL = 1 / 60
#: Without a new frame, the summary alone is sent this often (s).
_SUMMARY_INTERVAL = 0.1
#: A notebook saved in mid-run holds a map at most this old (s).
_SAVE_INTERVAL = 10
#: A large run takes every core, and the server and the browser may be waiting for one.
_LONGEST_REST = 0.07

_serials = itertools.count()


class Publisher:
    def __init__(self, state: MapState, store: Store, transport: Transport) -> None:
        self._state, self._source = state, state.source
        self._store, self._transport = store, transport
        # Drawing shares the cores: 60 frames a second for a small map, 12 at 70,000 rows, 5 at a million.
        self._frame_interval = min(_LEAST_INTERVAL + state.n_rows / 1e6, 0.19)
        self._sent_serial = self._saved_serial = -1
        self._frame_sent_at = self._frame_due_at = self._steered_at = self._saved_at = 0.0
        self._stage: str | None = None
        self._lock = threading.Lock()  # so that a summary with a later serial never has older values
        # A loop of steps comes to rest thousands of times a second, and Jupyter would drop the messages.
        self._saving = Throttle(self._save, interval=0.05, burst=20)
        self._source.pace, events = self._pace, self._source.events
        events.ordered.connect(self._ordered)
        events.stepped.connect(self._stepped)
        events.progressed.connect(self._progressed)
        events.settled.connect(self._saving)
        self.error_monitor = ErrorMonitor(self._source)  # it listens last, so that no frame waits for it
        store.put("saved_frame", None)
        store.in_page["saved_state"] = self.summary
        self._save()

    def close(self) -> None:
        self._saving.cancel()

    @request
    def greet(self, frame: int) -> dict[str, Any]:
        """The present, for a new view that has the frame with this serial."""
        snapshot = self._source.snapshot
        newer = snapshot.frame if snapshot and snapshot.serial > frame else None
        return {"state": self.summary(), "frame": newer}

    def summary(self) -> dict[str, Any]:
        """The `state` of the views' store."""
        source = self._source
        with self._lock:
            at_rest = source.at_rest  # first, so that all that follows is final
            status, values, report, rate = source.status, source.values, source.report, source.rate.value
            stage, fraction = source.stage or (None, 0)
            return {
                "serial": next(_serials),
                "status": status,
                "at_rest": at_rest,
                "stage": stage,
                "fraction": fraction,
                "iteration": report.iteration,
                "rate": rate,
                "seconds_left": rate and (values["max_iter"] - report.iteration) / rate,
                "parameters": values,
                "exaggeration": report.settings.motion.exaggeration,
                "given": source.shows_given,
                "steered": bool(report.changes),
                "kl_divergence": source.curve.latest,
                "curve": source.curve.arrays(),
                "error": source.error and f"{type(source.error).__name__}: {source.error}",
                "readings": self.error_monitor.readings(),
                "inapplicable": inapplicable(self._state),
                "needs_restart": needs_restart(self._state),
            }

    def _pace(self) -> Pace:
        view = self._state.view
        if self._transport.view_is_due and view.speed < math.inf:
            return Pace(0, view.redraw_every)  # or a small map would be half done before its view is drawn
        if not self._transport.watched:
            return Pace(stride=view.redraw_every)
        return Pace(view.speed, view.redraw_every, min(self._state.n_rows / 1e6, _LONGEST_REST))

    def _ordered(self) -> None:
        """This reaches even a view that hears only the kernel's own thread. It then asks for more."""
        # The first frame after an order does not wait its turn, so that a control feels direct.
        self._frame_due_at = min(self._frame_due_at, self._frame_sent_at + _LEAST_INTERVAL)
        if self._transport.ready(_SUMMARY_INTERVAL):
            self._transport.update({"state": self.summary()})

    def _stepped(self, run: Run, step: Step) -> None:
        stride, watched = self._state.view.redraw_every, self._transport.watched
        if step.steered and time.perf_counter() - self._steered_at >= _LEAST_INTERVAL:
            self._steered_at, self._frame_due_at = time.perf_counter(), 0
        # A rare frame is kept until it can be sent; with a stride of 1 a newer one is always at hand.
        if run.iteration % stride == 0 and (self._frame_is_due() or (stride > 1 and watched)):
            self._source.current()
        self._progressed()
        # Only for a page that answers: traits are not subject to flow control.
        if watched and time.perf_counter() - self._saved_at > _SAVE_INTERVAL:
            self._saving()

    def _progressed(self) -> None:
        snapshot, (stage, _) = self._source.snapshot, self._source.stage or (None, 0)
        began, self._stage = stage != self._stage, stage
        stride = self._state.view.redraw_every
        if stage and began and self._transport.reachable:
            self._transport.update({"state": self.summary()})  # at once: compiling reports nothing further
        elif snapshot and snapshot.serial > self._sent_serial and snapshot.iteration % stride == 0:
            if self._frame_is_due():
                self._send_frame(snapshot)
        elif self._transport.ready(2 * self._frame_interval + _SUMMARY_INTERVAL):
            self._transport.update({"state": self.summary()})

    def _frame_is_due(self) -> bool:
        # Just before a change takes effect, a frame would only hold up the one that shows it.
        patience = self._frame_interval * bool(self._source.unapplied)
        return time.perf_counter() >= self._frame_due_at + patience and self._transport.ready(0)

    def _send_frame(self, snapshot: Snapshot) -> None:
        self._sent_serial, self._frame_sent_at = snapshot.serial, time.perf_counter()
        # Frames fall between iterations, so each is a little late. The next makes up for it.
        late = min(self._frame_sent_at - self._frame_due_at, self._frame_interval / 2)
        self._frame_due_at = self._frame_sent_at + self._frame_interval - late
        self._transport.update({"state": self.summary(), "frame": snapshot.frame})

    def _save(self) -> None:
        """The store's values also reach views that are not answering."""
        snapshot, self._saved_at = self._source.snapshot, time.perf_counter()
        self._store.put("saved_state", self.summary())
        if snapshot and snapshot.serial > self._saved_serial:
            self._sent_serial = self._saved_serial = snapshot.serial
            self._store.put("saved_frame", snapshot.frame)
