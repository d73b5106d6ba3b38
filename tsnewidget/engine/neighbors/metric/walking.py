"""The approximate search under any metric: a guess from coordinates that stand in for it, and then a walk."""

import functools
import threading

import numpy as np

from tsnewidget.engine.data import Data
from tsnewidget.engine.landmarks import landmark_coordinates
from tsnewidget.engine.metrics import set_bits
from tsnewidget.engine.neighbors.dense.groups import Space, lay_out
from tsnewidget.engine.neighbors.dense.index import fastest
from tsnewidget.engine.neighbors.dense.inverted_lists import partition
from tsnewidget.engine.neighbors.dense.walking import scan_lists
from tsnewidget.engine.neighbors.finder import Report, compile_once, portion
from tsnewidget.engine.neighbors.metric.pairwise import checked_distances, is_packed, metric_search
from tsnewidget.engine.neighbors.top_k import TopK
from tsnewidget.engine.neighbors.walk.search import improve, remeasured, try_walker
from tsnewidget.engine.neighbors.walk.trail import Start, Trail, Walker
from tsnewidget.engine.neighbors.walk.walkers import Bits, walk_by, walk_words, word_rows
from tsnewidget.engine.threads import Progress, Threads

_GUESSES, _WIDE = 32, 512
# A point that a walk meets costs as much as this many in an exact search: of bits, and of other rows.
_BIT_DEARNESS, _DEARNESS = 150, 30


def metric_walk(
    data: Data, k: int, threads: Threads, report: Report, progress: Progress
) -> tuple[np.ndarray, Start]:
    space = Space(landmark_coordinates(data, threads, portion(report, 0, 0.03)), "euclidean")
    space = fastest(space, _GUESSES, threads, portion(report, 0.03, 0.03), progress)
    lists = partition(space, threads, portion(report, 0.03, 0.06))
    order, groups = lists.order, lay_out(space, lists.order, lists.sizes, threads)
    guesses = scan_lists(space, lists, groups, _GUESSES, threads, portion(report, 0.06, 0.2)).numbers

    exact, walker = metric_search(data, k), _walker(data, order, threads, portion(report, 0.2, 0.2))
    compile_once(("walk", is_packed(data)), progress, lambda: try_walker(walker))
    work = (_BIT_DEARNESS if is_packed(data) else _DEARNESS) * exact.work / data.n_points
    start = remeasured(walker, guesses, order, k, work, threads, portion(report, 0.2, 0.45))
    improve(start, walker, work, exact, data.points, order, threads, portion(report, 0.45, 1))
    return order, start


def _walker(data: Data, order: np.ndarray, threads: Threads, report: Report) -> Walker:
    if is_packed(data):
        rows = word_rows(lambda points: data.points[points].view(np.int32), order, threads, report)
        return functools.partial(walk_words, rows, Bits(set_bits(data.points)[order], data.metric.formula))

    def measure(place: int, others: np.ndarray) -> np.ndarray:
        own = order[place : place + 1]
        return checked_distances(data, data.points[own], own, order[others])[0]

    def walk_in_turn(trail: Trail, top_k: TopK) -> None:
        with turn:
            walk_by(measure, trail, top_k)

    # With narrow rows most of a step is Python's, and threads would only contend for the GIL.
    turn = threading.Semaphore(threads.count if data.points.shape[1] >= _WIDE else 1)
    return walk_in_turn
