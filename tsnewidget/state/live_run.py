"""The source that is a run: a worker thread drives it, and no other thread touches it."""

import dataclasses
import enum
import functools
import math
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np

from tsnewidget.engine.run import Run
from tsnewidget.engine.schedule import Scales
from tsnewidget.parameters.declarations import checked_changes
from tsnewidget.state.background import Condition, Deadline, Result, started
from tsnewidget.state.history import Curve, Rate
from tsnewidget.state.snapshot import Report, Snapshot
from tsnewidget.state.source import MOMENT, Source, Step

#: The run is looked at about this often, if its iterations are quick enough.
_TURNS_PER_SECOND = 50


class _Abandoned(Exception):
    """Leaves a slow stage whose result is no longer wanted."""


class _Phase(enum.Enum):
    AT_REST = "The snapshot and the report are final."
    UNSETTLED = "Something has happened since then."
    ADVANCING = "The worker is taking steps."
    OVERTAKEN = "Those steps belong to an earlier order."
    SETTLING = "The worker is making the snapshot and the report final."


_STIRRED = {_Phase.AT_REST: _Phase.UNSETTLED, _Phase.SETTLING: _Phase.UNSETTLED}
#: For each thing that can happen, the phases that it ends and those that follow them.
_TRANSITIONS = {
    "stir": _STIRRED,
    "new goal": _STIRRED | {_Phase.ADVANCING: _Phase.OVERTAKEN},
    "advance": dict.fromkeys([_Phase.AT_REST, _Phase.UNSETTLED], _Phase.ADVANCING),
    "settle": {_Phase.UNSETTLED: _Phase.SETTLING},
    "settled": {_Phase.SETTLING: _Phase.AT_REST},
    "task ends": dict.fromkeys([_Phase.ADVANCING, _Phase.OVERTAKEN, _Phase.SETTLING], _Phase.UNSETTLED),
}
#: Goals, besides a number of steps.
_PAUSE, _PLAY = 0, math.inf


class LiveRun(Source):
    """Its thread lives only while there is work, so a run at rest costs nothing and can be collected."""

    def __init__(self, run: Run, snapshot: Snapshot | None = None) -> None:
        """With the `snapshot` of where the run stands, nothing is worked out before it is needed."""
        super().__init__(run)
        self.snapshot, self.stage = snapshot, None if snapshot else ("starting", 0)
        self._run = run
        self._lock = Condition()  # for the phase, the goal and the queues
        self._thread: threading.Thread | None = None
        self._jobs: deque[Callable[[], None]] = deque([self._start] if snapshot else [])
        self._futures: weakref.WeakSet[Future[Any]] = weakref.WeakSet()
        self._unapplied: deque[dict[str, Any]] = deque()
        self._phase = _Phase.AT_REST if snapshot else _Phase.UNSETTLED
        self._goal: float = _PAUSE  # the steps that are still to be taken
        self._abandon = False  # whether the slow stage under way is no longer wanted
        self._ran_to_end = run.finished  # unlike a paused run, whose end was moved to where it stands
        self._waiters = 0
        self._last_turn = (0.0, 0)  # when it began, and its iterations
        self._unmeasured: Scales | None = None  # those of steps whose KL is only estimated

    # From any thread

    def play(self) -> None:
        self._order(_PLAY)

    def pause(self) -> None:
        if self._thread is None and self.snapshot and self._goal != _PLAY:  # it would only seem to stir
            return self.check_open()
        self._ran_to_end &= self.report.finished
        self._order(_PAUSE, abandon=True)

    def step(self, count: int) -> None:
        with self._lock:
            self._wake()
            self._move("new goal" if self._goal == _PLAY else "stir")
            self._goal = count if self._goal == _PLAY else self._goal + count
        self.events.ordered()

    def restart(self) -> None:
        self._order(_PLAY, steer=(self._restart, {}))

    def change(self, changes: dict[str, Any]) -> None:
        """Raises at once if the run would refuse."""
        self._run.check(**changes)  # like `interrupt`, it is meant for other threads
        changes, scales = checked_changes(changes), self.report.settings.scales
        self._order(
            _PLAY if self.report.finished and self._ran_to_end else None,
            steer=(lambda: self._run.change(**changes), changes),
            abandon=any(changes.get(name, now) != now for name, now in scales._asdict().items()),
        )

    def submit(self, job: Callable[[Run], Result]) -> "Future[Result]":
        future: Future[Result] = Future()

        def work() -> None:
            if future.running() or future.set_running_or_notify_cancel():
                try:
                    self.check_open()
                    future.set_result(job(self._run))
                except _Abandoned:  # the order that cut it short goes first
                    self._jobs.append(work)
                except Exception as error:
                    future.set_exception(error)

        with self._lock:
            self._wake()
            self._jobs.append(work)
            self._futures.add(future)
        return future

    def wait(self, deadline: Deadline) -> None:
        with self._lock:
            self._waiters += 1
            try:
                deadline.wait(functools.partial(self._lock.wait_for, lambda: self.closed or not self._thread))
            finally:
                self._waiters -= 1
        super().wait(deadline)

    def current(self) -> Snapshot:
        """Waits for the starting layout, but not for a slow stage."""
        if threading.current_thread() is self._thread:
            return self._look()
        with self._lock:
            while self.snapshot is None and self._thread:
                self._lock.wait(0.1)
            if self._thread and not (self.stage or self.closed):
                seen: list[Snapshot] = []  # a future has a lock that an interrupt could leave held
                self.submit(lambda _: seen.append(self._look()))
                self._lock.wait_for(lambda: seen or self.stage or self.closed, MOMENT)
        return super().current()

    def checkpoint(self) -> tuple[Snapshot, dict[str, Any]]:
        snapshot = self.current()
        if not self.closed:
            return self.submit(lambda run: (self._look(), run.state())).result()
        if thread := self._thread:
            thread.join()
        return self.snapshot or snapshot, self._run.state()

    def close(self, patience: float = MOMENT) -> None:
        with self._lock:
            super().close()
            thread = self._thread
            self._lock.notify_all()
        self._run.interrupt()
        for future in list(self._futures):
            future.cancel()
        # numba cannot be stopped within a function. It does no harm meanwhile, and its result is kept.
        if thread and thread is not threading.current_thread() and (self.stage or [""])[0] != "compiling":
            thread.join(patience)

    @property
    def unapplied(self) -> list[dict[str, Any]]:
        with self._lock:
            return list(self._unapplied)

    @property
    def at_rest(self) -> bool:
        return (self._phase is _Phase.AT_REST and not self.stage) or self.closed

    @property
    def status(self) -> str:
        with self._lock:
            if self.error:
                return "failed"
            if self.report.finished and (self._phase is _Phase.AT_REST or self.closed):
                return "finished"
            if self.closed or self._goal == _PAUSE:
                return "paused"
            return "preparing" if self.stage else "running"

    def _order(
        self,
        goal: float | None,
        *,
        steer: tuple[Callable[[], None], dict[str, Any]] | None = None,
        abandon: bool = False,
    ) -> None:
        """Ask for something, and give the worker a moment, so that the caller's next line sees it done."""
        with self._lock:
            self._wake()
            self._move("stir" if goal is None else "new goal")
            self._goal = self._goal if goal is None else goal
            if steer:
                self._jobs += [functools.partial(self._apply, steer[0])]
                self._unapplied += [steer[1]]  # after a call such as `append`, an interrupt could part them
            self._abandon |= abandon
            if self._is_advancing and (steer or goal != _PLAY):
                self._run.interrupt()
            if threading.current_thread() is not self._thread:
                halting = goal == _PAUSE
                self._lock.wait_for(
                    lambda: self.stage or not (self._unapplied or (halting and self._is_advancing)), MOMENT
                )
        self.events.ordered()

    def _move(self, happening: str) -> None:
        with self._lock:
            self._phase = _TRANSITIONS[happening].get(self._phase, self._phase)

    @property
    def _is_advancing(self) -> bool:
        return self._phase in (_Phase.ADVANCING, _Phase.OVERTAKEN)

    def _wake(self) -> None:
        """With the lock held, and before the work is noted, so that an interrupt leaves none unattended."""
        self.check_open()
        if self._thread is None:
            self._thread = started(self._work, "tsnewidget-worker", self._lock, lambda: self._thread)
        self._lock.notify_all()

    # On the worker's thread

    def progress(self, stage: str, fraction: float) -> None:
        """It shows the stage, and lets a pause or a close end it."""
        if self.closed or (self._abandon and self.snapshot):
            raise _Abandoned
        with self._lock:
            self.stage = (stage, fraction)
            self._lock.notify_all()
        self.rate.reset()
        self.events.progressed()

    def rotate(self, rotation: np.ndarray | None) -> None:
        """In a job: from now on the map is the run's layout times this orthogonal matrix."""
        before = self._look()
        if not np.array_equal(rotation, before.rotation):  # type: ignore[arg-type]
            self.snapshot = self._taken(rotation)
            self.events.rotated(before, self.snapshot)
            if self._phase is _Phase.AT_REST:
                self.events.resting(self._run)
                self.events.settled()

    def _look(self) -> Snapshot:
        """Bring the snapshot up to date."""
        if self.snapshot is None or self.snapshot.iteration != self._run.iteration:
            self.snapshot = self._taken(self.snapshot.rotation if self.snapshot else None)
        return self.snapshot

    def _taken(self, rotation: np.ndarray | None) -> Snapshot:
        run, layout = self._run, self._run.layout()
        return Snapshot(
            run.iteration, layout if rotation is None else layout @ rotation, run.replay(), rotation
        )

    def _work(self) -> None:
        while task := self._next_task():
            try:
                task()
            except _Abandoned:
                pass
            except Exception as error:
                # Settling shows it. If settling is what failed, to try again would never end.
                if not self.error:
                    self.error = error
                    self._move("stir")
        if self.closed and self.snapshot and not self.error:
            self._look()

    def _next_task(self) -> Callable[[], None] | None:
        with self._lock:
            self._abandon = False
            self._move("task ends")
            self._lock.notify_all()
            if not (self.snapshot or self.error or self.closed):
                return self._start
            if self._jobs:  # also once closed, so that each caller gets an answer
                return self._jobs.popleft()
            if not self.closed:
                if self._goal and not (self._run.finished or self.error):
                    self._move("advance")
                    return functools.partial(self._advance, self._goal)
                if self._phase is not _Phase.AT_REST or self.stage:  # a job may have shown a stage
                    self._move("settle")
                    return self._settle
            self._thread = None
            return None

    def _start(self) -> None:
        if self.snapshot is None:
            self._run.start(self.progress)
            self.report = Report.of(self._run)
            self._look()
        self.events.stepped(self._run, Step())
        self.events.settled()

    def _apply(self, steer: Callable[[], None]) -> None:
        try:
            steer()
            if self.snapshot:  # now, since a slow stage may follow
                self.snapshot = dataclasses.replace(self._look(), parameters=self._run.replay())
        finally:
            with self._lock:
                self.report = Report.of(self._run)
                self._unapplied.popleft()

    def _restart(self) -> None:
        self._run.restart()
        self.report, self._ran_to_end = Report.of(self._run), False
        self.error = self._unmeasured = None
        self.curve, self.rate = Curve(), Rate()
        if self.snapshot:
            self._look()
            self.events.stepped(self._run, Step())

    def _advance(self, goal: float) -> None:
        run = self._run
        run.prepare(self.progress)
        pace = self.pace()
        is_paced = goal == _PLAY and not self._waiters
        speed = pace.speed if is_paced else math.inf

        def overtaken() -> bool:
            return bool(self._unapplied or self.closed or self._phase is _Phase.OVERTAKEN)

        with self._lock:
            self.stage = None
            began, taken = self._last_turn
            early = began + taken / speed - time.perf_counter() if speed else math.inf
            if early > 0:
                self._lock.wait_for(lambda: overtaken() or self._jobs, min(early, 0.05))
            if overtaken():
                return
        if early > 0:
            return self.events.progressed()

        strides = [stride for stride in (self.curve.spacing, pace.stride) if stride > 1]
        to_next_stop = min(stride - run.iteration % stride for stride in strides)
        in_a_turn = min(speed, self.rate.value or math.inf) / _TURNS_PER_SECOND
        steered = run.iteration in run.changes
        steps = 1 if steered else math.ceil(min(to_next_stop, goal, in_a_turn))
        began, before = time.perf_counter(), self.report
        if not (taken := run.advance(steps, self.progress)):
            return
        step = Step(before.settings, taken, time.perf_counter() - began, steered)
        with self._lock:
            self.report, self._ran_to_end = Report.of(run), run.finished
            if self._phase is _Phase.ADVANCING:
                self._goal -= taken
        # A wait ends late, on Windows by up to 15.6 ms. The next turn makes up for it.
        late = min(-early, 1 / _TURNS_PER_SECOND)
        self._last_turn, self._unmeasured = (began - late, taken), before.settings.scales
        self._record()
        self.events.stepped(run, step)
        if steered and is_paced:
            with self._lock:
                self._lock.wait_for(lambda: overtaken() or self._jobs, pace.rest)

    def _record(self) -> None:
        iteration = self._run.iteration
        self.rate.mark(iteration)
        if iteration % self.curve.spacing == 0 and (estimate := self._run.estimate_divergence()) is not None:
            self.curve.add(self.report, estimate)

    def _settle(self) -> None:
        """Come to rest: show the last map, and replace the estimate of its KL with the real figure."""
        run = self._run
        self.rate.reset()
        if not self.error:
            self._look()
            # A pause must not set off the neighbour search for a perplexity that no step has used.
            if self._unmeasured and (run.finished or self._unmeasured == run.settings.scales):
                self.events.progressed()
                self.curve.add(self.report, run.divergence(self.progress))
                self._unmeasured = None
            self.events.resting(run)
        with self._lock:
            self.stage = None
            if run.finished and self._goal != _PLAY and not self._unapplied:
                self._goal = _PAUSE
            self._move("settled")
        self.events.settled()
