"""The timeline: frames of the run so far, and the parameter changes along it."""

import threading
from typing import Any

import traitlets

from tsnewidget.engine.run import Run
from tsnewidget.widget.attributes import Shared, at_least
from tsnewidget.widget.history import Reel
from tsnewidget.widget.live_map import LiveMap
from tsnewidget.widget.transport import request

REPLAY_MEGABYTES = 64
_BYTES_PER_COORDINATE = 2


class Replay(LiveMap):
    #: The most memory that the timeline's frames take.
    replay_megabytes = Shared(REPLAY_MEGABYTES, at_least("replay_megabytes", 0))

    def _set_up(self) -> None:
        super()._set_up()
        self._recording = threading.Lock()
        self._reel = self._new_reel()

    def _new_reel(self) -> Reel:
        axes = min(3, self._worker.run.requested.n_components)
        return Reel(self._table.n_rows * axes * _BYTES_PER_COORDINATE)

    def _stepped(self, run: Run) -> None:
        super()._stepped(run)
        with self._recording:
            if run.iteration == 0:
                self._reel = self._new_reel()
            if self._reel.wants(run.iteration, budget := 1e6 * self.replay_megabytes):
                self._reel.add(self._worker.look().frame, budget)

    @traitlets.observe("replay_megabytes")
    def _shrink_reel(self, _: Any) -> None:
        with self._recording:
            self._reel.shrink(1e6 * self.replay_megabytes)

    @request
    def _timeline(self) -> dict[str, Any]:
        run, reel = self._worker.run, self._reel
        planned, made, iterations = run.requested.schedule or {}, run.changes.copy(), list(reel.frames)
        return {
            "reel": reel.serial,
            "iterations": iterations,
            "megabytes": len(iterations) * reel.frame_bytes / 1e6,
            "changes": [
                {"iteration": at, "values": planned.get(at, {}) | made.get(at, {})}
                for at in sorted({*planned, *made})
                if at <= run.iteration
            ],
        }

    @request
    def _past_frame(self, iteration: int) -> dict[str, Any] | None:
        """The kept frame nearest to `iteration`, since the one asked for may have been dropped meanwhile."""
        frames = self._reel.frames
        return frames[min(frames, key=lambda at: abs(at - iteration))] if frames else None
