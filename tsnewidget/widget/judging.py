"""The quality of the present map: as two scores, and as a colour for each point."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from tsnewidget.engine.quality import Quality, Scorer
from tsnewidget.engine.threads import Progress, silent
from tsnewidget.inputs import Column
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.coloring import Coloring
from tsnewidget.widget.transport import request

#: The name of the colouring.
KEPT = "neighbours kept"

# One thread for all widgets, so that judging never takes more than one core from their runs.
_judges = ThreadPoolExecutor(1, "tsnewidget-judge")


class Judging(Coloring):
    _scores = Shared()

    def quality(self) -> Quality:
        """Score the map as it stands: `neighbors_kept`, `global_structure` and `kept_by_row`."""
        return self._judged(silent)

    def _set_up(self) -> None:
        super()._set_up()
        self._judging = threading.Lock()
        self._judge: Scorer | None = None
        self._verdict: tuple[int, Quality] | None = None
        self._scores = None

    def _judged_perplexity(self) -> float:
        """That whose neighbours are the true ones. The run has searched them already."""
        return self._worker.run.perplexity

    def _judged(self, progress: Progress) -> Quality:
        worker, perplexity = self._worker, self._judged_perplexity()
        with self._judging:
            snapshot, cache = worker.current(), worker.run.cache
            judge, verdict = self._judge, self._verdict
            if verdict and verdict[0] == snapshot.serial:
                return verdict[1]
            if judge is None:
                neighbors = cache.neighbors(perplexity, progress)
                judge = Scorer(cache.data, neighbors, progress)
            quality = judge(snapshot.layout, progress)
            if worker is self._worker:  # or other data has taken its place meanwhile
                self._judge, self._verdict = judge, (snapshot.serial, quality)
                self._scores = {
                    "frame": snapshot.serial,
                    "iteration": snapshot.iteration,
                    "k": quality.k,
                    "neighbors_kept": quality.neighbors_kept,
                    "global_structure": quality.global_structure,
                }
            return quality

    def _judge_later(self, use: Callable[[Quality], Any] = lambda _: None) -> Future[Any]:
        """Judge off the kernel's and the run's threads. Closing the widget ends it."""
        worker = self._worker
        return _judges.submit(lambda: use(self._judged(lambda *_: worker.check_open())))

    def _more_colorings(self) -> dict[str, Callable[[], Column | Future[Column]]]:
        def column(quality: Quality) -> Column:
            return Column(KEPT, numbers=quality.kept_by_row.astype(float).round(6))

        return super()._more_colorings() | {KEPT: lambda: self._judge_later(column)}

    def _color_range(self, name: str) -> tuple[float, float] | None:
        """One scale for every map and every iteration."""
        return (0, 1) if name == KEPT else super()._color_range(name)

    def _saved(self) -> None:
        """The colours follow the map when it comes to rest. While it moves, views ask at their own pace."""
        super()._saved()
        if self._color_name == KEPT and self.status != "running":
            self._color_by_name(KEPT)

    @request
    def _score(self) -> Future[None]:
        """Bring `_scores` up to date, and the colours too if they show them."""
        return (self._color_name == KEPT and self._color_by_name(KEPT)) or self._judge_later()
