"""The thread that drives a run, and the one door through which other threads reach that run."""

import functools
import math
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from tsnewidget.engine.run import Run
from tsnewidget.parameters import checked_changes
from tsnewidget.widget.audience import Audience
from tsnewidget.widget.frames import Snapshot
from tsnewidget.widget.history import Curve, Rate

Result = TypeVar("Result")

#: The longest (s) that a caller waits for the worker to come out of the engine.
MOMENT = 0.5
#: The run is looked at about this often, if its iterations are quick enough.
_TURNS_PER_SECOND = 50


class _Abandoned(Exception):
    """Leaves a slow stage whose result is no longer wanted."""


class Worker:
    """Its thread lives only while there is work, so a run at rest costs nothing and can be collected."""

    def __init__(self, run: Run, audience: Audience) -> None:
        self.run = run
        self.snapshot: Snapshot | None = None
        self.curve, self.rate = Curve(), Rate()
        self.stage: tuple[str, float] | None = ("starting", 0)
        self.error: Exception | None = None
        #: The engine's latest turn: its seconds, its iterations and its settings.
        self.last_step = (0.0, 0, run.settings)
        self._audience = audience

        self._lock = threading.Condition()
        self._thread: threading.Thread | None = None
        self._jobs: deque[Callable[[], None]] = deque()
        self._futures: weakref.WeakSet[Future[Any]] = weakref.WeakSet()
        self._unapplied: deque[dict[str, Any]] = deque()  # one entry for each change or restart in the queue
        self._playing = self._closed = self._abandon = self._advancing = self._settled = False
        self._steps_owed = self._waiters = 0
        self._orders = 0  # counts the calls that make a step or a rest under way out of date
        self._last_turn = (0.0, 0)  # when it began, and its iterations
        self._unmeasured: float | None = None  # the perplexity of steps whose KL is only estimated
        _workers.add(self)

    # From any thread

    def play(self) -> None:
        self._order(playing=True)

    def pause(self) -> None:
        self._order(playing=False, abandon=True)

    def step(self, count: int) -> None:
        with self._lock:
            self.check_open()
            self._orders += self._playing
            self._playing = self._settled = False
            self._steps_owed += count
            self._wake()
        self._audience.woken()

    def restart(self) -> None:
        self._order(playing=True, steer=(self._restart, {}))

    def change(self, changes: dict[str, Any]) -> None:
        """Raises at once if the run would refuse."""
        self.run.check(**changes)
        changes = checked_changes(changes)
        stale = changes.get("perplexity", self.run.perplexity) != self.run.perplexity
        self._order(
            playing=True if self.run.finished else None,  # it carries on, also if steps had finished it
            steer=(lambda: self.run.change(**changes), changes),
            abandon=stale,
        )

    def submit(self, job: Callable[[Run], Result]) -> "Future[Result]":
        """Call `job` with the run, between iterations. A job that raises fails alone."""
        future: Future[Result] = Future()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job(self.run))
                except Exception as error:
                    future.set_exception(error)

        with self._lock:
            self.check_open()
            self._jobs.append(work)
            self._futures.add(future)
            self._wake()
        return future

    def wait(self, timeout: float | None = None) -> None:
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        with self._lock:
            self._waiters += 1
            try:
                while self._thread and not self._closed:
                    if (left := deadline - time.monotonic()) <= 0:
                        raise TimeoutError(f"After {timeout} s the run is at iteration {self.run.iteration}.")
                    self._lock.wait(min(left, 0.1))  # in slices, or Windows would not hear an interrupt
            finally:
                self._waiters -= 1
        if self.error:
            raise self.error

    def current(self) -> Snapshot:
        """The map as it stands. Waits for the starting layout, but not for a slow stage."""
        with self._lock:
            while self.snapshot is None and self._thread:
                self._lock.wait(0.1)
            moving = self._thread not in (None, threading.current_thread()) and not (
                self.stage or self._closed
            )
            if moving:
                look = self.submit(lambda _: self.look())
                self._lock.wait_for(lambda: look.done() or self.stage or self._closed, MOMENT)
        if self.snapshot is None:
            raise self.error or RuntimeError("The widget was closed before it had a map.")
        return self.snapshot

    def close(self, patience: float = MOMENT) -> None:
        with self._lock:
            # Its last moments must not reach a widget that has moved on.
            self._closed, self._audience = True, Audience()
            thread = self._thread
            self._lock.notify_all()
        self.run.interrupt()
        for future in list(self._futures):
            future.cancel()
        # numba cannot be stopped within a function. It does no harm meanwhile, and its result is kept.
        if thread and thread is not threading.current_thread() and (self.stage or [""])[0] != "compiling":
            thread.join(patience)

    @property
    def closed(self) -> bool:
        return self._closed

    @property
    def changing(self) -> bool:
        """Whether a change or a restart is about to take effect."""
        return bool(self._unapplied)

    @property
    def at_rest(self) -> bool:
        """Whether nothing more will happen unless it is asked for."""
        return (self._settled and not self.stage) or self._closed

    @property
    def status(self) -> str:
        with self._lock:
            if self.error:
                return "failed"
            if self.run.finished and (self._settled or self._closed):
                return "finished"
            if self._closed or not (self._playing or self._steps_owed):
                return "paused"
            return "preparing" if self.stage else "running"

    def parameters(self) -> dict[str, Any]:
        """The live parameters as last asked for, with the perplexity as a number."""
        with self._lock:
            values = self.run.values
            for changes in self._unapplied:
                values |= changes
        return values | {"perplexity": self.run.perplexity} if values["perplexity"] == "auto" else values

    def _order(
        self,
        *,
        playing: bool | None = None,
        steer: tuple[Callable[[], None], dict[str, Any]] | None = None,
        abandon: bool = False,
    ) -> None:
        """Ask for something, and give the worker a moment, so that the caller's next line sees it done."""
        with self._lock:
            self.check_open()
            if playing is not None:
                self._playing, self._steps_owed = playing, 0
                self._orders += 1
            if steer:
                self._unapplied.append(steer[1])
                self._jobs.append(functools.partial(self._apply, steer[0]))
            self._abandon |= abandon
            self._settled = False
            self._wake()
            if self._advancing and (steer or not playing):
                self.run.interrupt()
            if threading.current_thread() is not self._thread:
                halting = playing is False
                self._lock.wait_for(
                    lambda: self.stage or not (self._unapplied or (halting and self._advancing)), MOMENT
                )
        self._audience.woken()

    def check_open(self) -> None:
        if self._closed:
            raise RuntimeError("This widget is closed. Make a new one with TSNEWidget(X).")

    def _wake(self) -> None:
        if self._thread is None:
            self._thread = threading.Thread(target=self._work, name="tsnewidget-worker", daemon=True)
            self._thread.start()
        self._lock.notify_all()

    # On the worker's thread

    def look(self) -> Snapshot:
        """Bring the snapshot up to date."""
        if self.snapshot is None or self.snapshot.iteration != self.run.iteration:
            self.snapshot = Snapshot(self.run.iteration, self.run.layout())
        return self.snapshot

    def _work(self) -> None:
        while task := self._next_task():
            try:
                task()
            except _Abandoned:
                pass
            except Exception as error:
                # Settling shows the error; if settling is what failed, to try again would never end.
                self._settled, self.error = self.error is not None, self.error or error
        if self._closed and self.snapshot and not self.error:
            self.look()

    def _next_task(self) -> Callable[[], None] | None:
        with self._lock:
            self._abandon = self._advancing = False
            self._lock.notify_all()
            if not self._closed:
                if self.snapshot is None and not self.error:
                    return self._start
                if self._jobs:
                    return self._jobs.popleft()
                if (self._playing or self._steps_owed) and not (self.run.finished or self.error):
                    self._advancing = True
                    return functools.partial(self._advance, self._steps_owed, self._orders)
                if not self._settled or self.stage:  # a job may have shown a stage
                    return functools.partial(self._settle, self._orders)
            self._jobs.clear()
            self._thread = None
            return None

    def progress(self, stage: str, fraction: float) -> None:
        """Pass this to whatever may be slow: it shows the stage, and lets a pause or a close end it."""
        if self._closed or (self._abandon and self.snapshot):
            raise _Abandoned
        with self._lock:
            self.stage = (stage, fraction)
            self._lock.notify_all()
        self.rate.reset()
        self._audience.progressed()

    def _start(self) -> None:
        self.run.start(self.progress)
        self.look()
        self._audience.stepped()
        self._audience.save()

    def _apply(self, steer: Callable[[], None]) -> None:
        try:
            steer()
        finally:
            with self._lock:
                self._unapplied.popleft()

    def _restart(self) -> None:
        self.run.restart()
        self.error = self._unmeasured = None
        self.curve, self.rate = Curve(), Rate()
        if self.snapshot:
            self.look()
            self._audience.stepped()

    def _advance(self, steps_owed: int, orders: int) -> None:
        run = self.run
        run.prepare(self.progress)
        speed = math.inf if steps_owed or self._waiters else self._audience.pace()

        def overtaken() -> bool:
            return bool(self._unapplied or self._closed or orders != self._orders)

        with self._lock:
            self.stage = None
            began, taken = self._last_turn
            early = began + taken / speed - time.monotonic() if speed else math.inf
            if early > 0:
                self._lock.wait_for(lambda: overtaken() or self._jobs, min(early, 0.05))
            if overtaken():
                return
        if early > 0:
            return self._audience.progressed()

        strides = [stride for stride in (self.curve.spacing, self._audience.stride()) if stride > 1]
        to_next_stop = min(stride - run.iteration % stride for stride in strides)
        in_a_turn = min(speed, self.rate.value or math.inf) / _TURNS_PER_SECOND
        steered = run.iteration in run.changes
        steps = 1 if steered else math.ceil(min(to_next_stop, steps_owed or math.inf, in_a_turn))
        began, settings = time.monotonic(), run.settings
        if not (taken := run.advance(steps, self.progress)):
            return
        self.last_step = (time.monotonic() - began, taken, settings)
        with self._lock:
            if steps_owed and orders == self._orders:
                self._steps_owed -= taken
        self._last_turn, self._unmeasured = (began, taken), settings.perplexity
        self.rate.mark(run.iteration)
        if run.iteration % self.curve.spacing == 0 and (estimate := run.estimate_divergence()) is not None:
            self.curve.add(run.iteration, estimate)
        self._audience.stepped(steered)
        if steered and not (steps_owed or self._waiters):
            with self._lock:
                self._lock.wait_for(lambda: overtaken() or self._jobs, self._audience.hush())

    def _settle(self, orders: int) -> None:
        """Come to rest: show the last map, and replace the estimate of its KL with the real figure."""
        run = self.run
        self.rate.reset()
        if not self.error:
            self.look()
            # A pause must not set off the neighbour search for a perplexity that no step has used.
            if self._unmeasured and (run.finished or self._unmeasured == run.perplexity):
                self._audience.progressed()
                self.curve.add(run.iteration, run.divergence(self.progress))
                self._unmeasured = None
            self._audience.resting()
        with self._lock:
            self.stage = None
            if run.finished and not self._unapplied:
                self._steps_owed = 0
            self._settled = orders == self._orders and not (
                self._unapplied or (self._steps_owed and not self.error)
            )
        self._audience.save()


_workers: "weakref.WeakSet[Worker]" = weakref.WeakSet()


def _close_all() -> None:
    for patience in (0, MOMENT / 2):
        for worker in list(_workers):
            worker.close(patience)


# `atexit` comes too late: by then Python has waited for the engine's pool to finish a whole stage.
threading._register_atexit(_close_all)  # type: ignore[attr-defined]
