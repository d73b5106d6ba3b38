"""The approximate search under any metric: a guess from coordinates that stand in for it, and then a walk."""

import functools
import threading

import numpy as np

from tsnewidget.engine.data import Data
from tsnewidget.engine.landmarks import landmark_coordinates
from tsnewidget.engine.metrics import set_bits
from tsnewidget.engine.neighbors.dense.groups import Space, lay_out
from tsnewidget.engine.neighbors.dense.inverted_lists import partition
from tsnewidget.engine.neighbors.dense.walking import scan_lists
from tsnewidget.engine.neighbors.finder import Report, compile_once, portion
from tsnewidget.engine.neighbors.metric.pairwise import checked_distances, is_packed, metric_search
from tsnewidget.engine.neighbors.recall import RecallCheck
from tsnewidget.engine.neighbors.top_k import TopK
from tsnewidget.engine.neighbors.walk.search import Walk, calibrated_walk, remeasured, try_walker
from tsnewidget.engine.neighbors.walk.trail import Trail, Walker
from tsnewidget.engine.neighbors.walk.walkers import Bits, walk_by, walk_words, word_rows
from tsnewidget.engine.threads import Progress, Threads

_GUESSES, _WIDE = 32, 512
# A point that a walk meets costs as much as this many in an exact search: of bits, and of other rows.
_BIT_DEARNESS, _DEARNESS = 150, 30


def metric_walk(data: Data, k: int, threads: Threads, report: Report, progress: Progress) -> Walk:
    space = Space(landmark_coordinates(data, threads, portion(report, 0, 0.1)), "euclidean")
    lists = partition(space, threads, portion(report, 0.1, 0.13))
    order, groups = lists.order, lay_out(space, lists.order, lists.sizes, threads)
    guesses = scan_lists(space, lists, groups, _GUESSES, threads, portion(report, 0.13, 0.25)).numbers

    exact, walker = metric_search(data, k), _walker(data, order, threads, portion(report, 0.25, 0.25))
    compile_once(("walk", is_packed(data)), progress, lambda: try_walker(walker))
    work = (_BIT_DEARNESS if is_packed(data) else _DEARNESS) * exact.work / data.n_points
    check = RecallCheck(exact, data.points, order, threads, portion(report, 0.25, 0.3))
    start = remeasured(walker, guesses, order, k, work, threads, portion(report, 0.3, 0.75))
    return calibrated_walk(walker, work, start, order, check, exact, threads, portion(report, 0.75, 1))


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
