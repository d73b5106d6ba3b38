"""What every kind of search provides, and how it is run over many rows."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol

import numpy as np

from tsnewidget.engine.neighbors.top_k import distances_of, numbers_of
from tsnewidget.engine.threads import Progress, Threads

#: Hears the fraction done of one step of a search.
Report = Callable[[float], None]

# What a batch may cost, in terms of distances: enough to be worth handing to a thread, and at most some tens
# of milliseconds, so that a run can stop between two.
_LEAST_WORK, _MOST_WORK = 6e7, 3e9
# What listing and sorting one neighbour costs, in the same unit.
_NEIGHBOR_WORK = 2_000
# Rows are measured two or six at a time, depending on the processor.
_WHOLE_TILES = 6
_compiled: set[Hashable] = set()


class Finder(Protocol):
    """A search for the `k` nearest points. A row's answer never depends on the rest of its batch."""

    k: int
    #: The rows that a batch needs to run at full speed.
    batch: int

    @property
    def work(self) -> float:
        """The cost of one row, as a number of terms of dense distances."""

    def find(self, rows: Any, own: np.ndarray) -> np.ndarray:
        """(rows, k) keys in order. Row i is the point `own[i]`, which it leaves out, or a `NEW_ROW`."""


def find_all(
    finder: Finder,
    rows: Any,
    chosen: np.ndarray,
    own: np.ndarray,
    threads: Threads,
    report: Report,
    renumbered: np.ndarray | None = None,
    into: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers, or `renumbered[numbers]`, and the distances of the neighbours of `rows[chosen]`.

    `into` has those two arrays, if they exist, and the place of each row in them.
    """
    shape = len(chosen), finder.k
    numbers, distances, places = into or (np.empty(shape, np.int32), np.empty(shape, np.float32), None)
    if renumbered is not None:
        renumbered = np.append(renumbered, np.int32(-1))  # the number in an empty key stays -1
    work = finder.work + _NEIGHBOR_WORK * finder.k
    affordable, shareable = _MOST_WORK / work, max(_LEAST_WORK / work, len(chosen) / (4 * threads.count), 128)
    step = max(1, int(min(finder.batch, affordable, shareable)) // _WHOLE_TILES) * _WHOLE_TILES

    def find(start: int) -> None:
        batch = slice(start, start + step)
        keys = finder.find(_taken(rows, chosen[batch]), own[batch])
        at = batch if places is None else places[batch]
        distances[at] = distances_of(keys)
        numbers[at] = numbers_of(keys) if renumbered is None else renumbered.take(numbers_of(keys))

    threads.map(find, range(0, len(chosen), step), report)
    return numbers, distances


def _taken(rows: Any, chosen: np.ndarray) -> Any:
    # Unlike indexing, `take` lets other threads run meanwhile.
    return rows.take(chosen, axis=0) if isinstance(rows, np.ndarray) else rows[chosen]


def compile_once(kind: Hashable, progress: Progress, trial: Callable[[], object]) -> None:
    """Compile the kernels of a kind of search, as a stage of its own, by a small trial."""
    if kind not in _compiled:
        progress("compiling", 0.0)
        trial()
        _compiled.add(kind)


def unheard(fraction: float) -> None:
    """The report of a step that nobody watches."""


def portion(report: Report, start: float, end: float) -> Report:
    """The report of a step that takes the whole from `start` to `end`."""
    return lambda fraction: report(start + fraction * (end - start))


def places_in(order: np.ndarray) -> np.ndarray:
    """The inverse of a permutation."""
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places
