"""What the views are told of a run, and how often."""

import itertools
import threading
import time
from typing import Any

from tsnewidget.engine.run import Run
from tsnewidget.widget.audience import Audience
from tsnewidget.widget.frames import Snapshot
from tsnewidget.widget.throttle import Throttle
from tsnewidget.widget.transport import Transport
from tsnewidget.widget.worker import MOMENT, Worker

_LEAST_INTERVAL = 1 / 60
#: Without a new frame, the state alone is sent this often (s).
_STATE_INTERVAL = 0.1
#: A notebook saved in mid-run holds a map at most this old (s).
_SAVE_INTERVAL = 10
#: A large run takes every core, and the server and the browser may be waiting for one.
_LONGEST_HUSH = 0.07

_serials = itertools.count()


class Broadcast(Audience):
    def __init__(self, widget: Any, run: Run, rows: int) -> None:
        self.worker = Worker(run, self)
        self.transport: Transport = widget._transport
        self._widget = widget
        # Drawing shares the cores: 60 frames a second for a small map, 12 at 70,000 rows, 5 at a million.
        self._frame_interval = min(_LEAST_INTERVAL + rows / 1e6, 0.19)
        self._hush = min(rows / 1e6, _LONGEST_HUSH)
        self._sent = self._saved = -1
        self._frame_sent_at = self._frame_due_at = self._steered_at = 0.0
        self._stage: str | None = None
        self._saved_at = time.monotonic()
        self._lock = threading.Lock()
        # A loop of steps comes to rest thousands of times a second, and Jupyter would drop the messages.
        self._saving = Throttle(self._save, interval=0.05, burst=20)

    def close(self, patience: float = MOMENT) -> None:
        self.worker.close(patience)
        self._saving.cancel()

    def woken(self) -> None:
        """This reaches even a view that hears only the kernel's own thread. It then asks for more."""
        # The first frame after an order does not wait its turn, so that a control feels direct.
        self._frame_due_at = min(self._frame_due_at, self._frame_sent_at + _LEAST_INTERVAL)
        if self.transport.ready(_STATE_INTERVAL):
            self.transport.update({"state": self.state()})

    def pace(self) -> float:
        if self.transport.view_is_due and self._widget.speed < float("inf"):
            return 0  # or a small map would be half done before its view is drawn
        return self._widget.speed if self.transport.watched else float("inf")

    def hush(self) -> float:
        return self._hush if self.transport.watched else 0

    def stride(self) -> int:
        return self._widget.redraw_every

    def stepped(self, steered: bool = False) -> None:
        run, stride = self.worker.run, self.stride()
        if steered and time.monotonic() - self._steered_at >= _LEAST_INTERVAL:
            self._steered_at, self._frame_due_at = time.monotonic(), 0
        # A rare frame is kept until it can be sent; with a stride of 1 a newer one is always at hand.
        if run.iteration % stride == 0 and (self._frame_is_due() or (stride > 1 and self.transport.watched)):
            self.worker.look()
        self.progressed()
        self._widget._stepped(run)
        self._widget._announcer.catch_up()
        # Only for a page that answers: traits are not subject to flow control.
        if self.transport.watched and time.monotonic() - self._saved_at > _SAVE_INTERVAL:
            self.save()

    def progressed(self) -> None:
        snapshot, (stage, _) = self.worker.snapshot, self.worker.stage or (None, 0)
        began, self._stage = stage != self._stage, stage
        if stage and began and self.transport.reachable:
            self.transport.update({"state": self.state()})  # at once: compiling reports nothing further
        elif snapshot and snapshot.serial > self._sent and snapshot.iteration % self.stride() == 0:
            if self._frame_is_due():
                self._send_frame(snapshot)
        elif self.transport.ready(2 * self._frame_interval + _STATE_INTERVAL):
            self.transport.update({"state": self.state()})

    def _frame_is_due(self) -> bool:
        # Just before a change takes effect, a frame would only hold up the one that shows it.
        patience = self._frame_interval * self.worker.changing
        return time.monotonic() >= self._frame_due_at + patience and self.transport.ready(0)

    def _send_frame(self, snapshot: Snapshot) -> None:
        self._sent, self._frame_sent_at = snapshot.serial, time.monotonic()
        # Frames fall between iterations, so each is a little late. The next makes up for it.
        late = min(self._frame_sent_at - self._frame_due_at, self._frame_interval / 2)
        self._frame_due_at = self._frame_sent_at + self._frame_interval - late
        self.transport.update({"state": self.state(), "frame": snapshot.frame})

    def resting(self) -> None:
        self._widget._announcer.catch_up()
        self._widget._rested(self.worker.run)

    def save(self) -> None:
        self._saving()

    def _save(self) -> None:
        """Traits are the only thing that a notebook saves, and they reach views that are not answering."""
        snapshot, self._saved_at = self.worker.snapshot, time.monotonic()
        self._widget._saved_state = self.state()
        if snapshot and snapshot.serial > self._saved:
            self._sent = self._saved = snapshot.serial
            self._widget._saved_frame = snapshot.frame
            self._widget._saved()

    def state(self) -> dict[str, Any]:
        worker = self.worker
        with self._lock:  # so that a later serial never carries older values
            at_rest = worker.at_rest  # first, so that all that follows is final
            run, parameters, rate = worker.run, worker.parameters(), worker.rate.value
            stage, fraction = worker.stage or (None, 0)
            early_end = parameters["early_exaggeration_iter"]
            return {
                "serial": next(_serials),
                "status": worker.status,
                "at_rest": at_rest,
                "stage": stage,
                "fraction": fraction,
                "iteration": run.iteration,
                "rate": rate,
                "seconds_left": rate and (parameters["max_iter"] - run.iteration) / rate,
                "parameters": parameters,
                "steered": run.steered,
                "needs_restart": any(
                    at and at >= early_end and any(name.startswith("early_") for name in changes)
                    for at, changes in run.changes.copy().items()
                ),
                "kl_divergence": worker.curve.latest,
                "curve": worker.curve.arrays(),
                "error": worker.error and f"{type(worker.error).__name__}: {worker.error}",
                **self._widget._more_state(),
            }
