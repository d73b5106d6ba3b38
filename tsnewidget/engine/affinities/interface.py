"""All that the rest of the engine needs of P, however it was made."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from tsnewidget.engine.threads import Progress, Threads

#: The most bands that P is asked for in.
MAX_BANDS = 64


class Band(NamedTuple):
    """Some consecutive rows of the symmetric P, in any unit: each point's partners, once each."""

    start: np.ndarray
    stop: np.ndarray
    partner: np.ndarray
    weight: np.ndarray  # with a vector's room after the last


class Affinities(Protocol):
    @property
    def n_points(self) -> int: ...

    @property
    def max_entries(self) -> int:
        """How many entries P has at most."""

    @property
    def excess_entropy(self) -> float:
        """If some entries stand for many: how much that adds to Σ p log p."""

    def neighbors_of(self, point: int) -> tuple[np.ndarray, np.ndarray]:
        """The points that it draws on, nearest first, and their p(j|i)."""

    def bands(self, size: int, threads: Threads, progress: Progress) -> Callable[[int], Band]:
        """What gives each band of `size` rows, a power of two, by its number. Any thread may call that."""
