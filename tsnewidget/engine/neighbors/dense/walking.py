"""The search of many dense points that lists alone serve poorly: a scan of a few lists, and then a walk."""

import functools
import math

import numpy as np

from tsnewidget.engine.neighbors.dense.brute import BruteForce
from tsnewidget.engine.neighbors.dense.distances import visit_all
from tsnewidget.engine.neighbors.dense.groups import Groups, Space, encoded
from tsnewidget.engine.neighbors.dense.inverted_lists import InvertedLists, centroid_search
from tsnewidget.engine.neighbors.finder import Finder, Report, compile_once, find_all, places_in, portion
from tsnewidget.engine.neighbors.top_k import new_rows, numbers_of, pack
from tsnewidget.engine.neighbors.walk.search import improve, try_walker
from tsnewidget.engine.neighbors.walk.trail import Start
from tsnewidget.engine.neighbors.walk.walkers import walk_words, word_rows
from tsnewidget.engine.threads import Progress, Threads

# The lists that a point scans for 100 neighbours, and the most points in as many lists of the mean size.
# Lists grow with the data, and without that limit so would the time for each point.
_PROBES, _MOST_SCANNED = 38, 9_000
# A point that a walk meets is fetched from anywhere, and costs as much as this many in a list.
_DEARNESS = 24
# A diffuse list has its centroid near everything, and its points near little. So it ranks as if further off.
_SPREAD_WEIGHT = 0.5


def walk_cost(lists: InvertedLists, k: int) -> float:
    """About how many points a row could scan in the time that this search takes."""
    return 1.5 * _probes(lists, k) * float(np.square(lists.sizes).sum() / lists.sizes.sum())


def _probes(lists: InvertedLists, k: int) -> int:
    return math.ceil(min(_PROBES, _MOST_SCANNED / lists.sizes.mean()) * math.sqrt(k / 100))


class _NearestLists:
    """Scans the same number of lists for each point, and notes which."""

    batch = 4096

    def __init__(self, groups: Groups, ranking: BruteForce, places: np.ndarray, k: int) -> None:
        self._groups, self._ranking, self._places, self.k = groups, ranking, places, k
        self.work = ranking.work + groups.coordinates.size * ranking.k / len(groups.sizes)
        self.scanned = np.empty((len(places), ranking.k), np.int32)

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        lists = self.scanned[self._places[own]] = numbers_of(self._ranking.find(rows, new_rows(len(rows))))
        visits = lists.astype(np.int64) << 32 | np.arange(len(rows))[:, None]
        # The nearest go first, so that the others meet a tight limit.
        rounds = [np.sort(part, axis=None) for part in np.split(visits, [2, 8], axis=1)]
        return visit_all(rows, own, self._groups, np.concatenate(rounds), self.k)


def scan_lists(
    space: Space, lists: InvertedLists, groups: Groups, k: int, threads: Threads, report: Report
) -> Start:
    """Each point's nearest in its nearest lists, which are the `groups`."""
    order, places = lists.order, places_in(lists.order)
    ranking = centroid_search(space, lists.centroids, min(_probes(lists, k), len(lists.sizes)), threads)
    if space.rounding.scale:  # the last word of a rounded point is a term of every distance to it
        terms, numbers = ranking.groups.coordinates[:, -1], ranking.groups.numbers
        handicaps = (_SPREAD_WEIGHT * space.unit * lists.spreads).astype(np.int32)
        terms += handicaps[numbers[: terms.size]].reshape(terms.shape)
    first = _NearestLists(groups, ranking, places, k)
    found = find_all(first, space.points, order, order, threads, report, places)
    return Start(*found, first.scanned, np.append(0, np.cumsum(lists.sizes)))


class Found:
    """The answers of a finished search."""

    batch, work = 1024, 0.0

    def __init__(self, found: Start, order: np.ndarray) -> None:
        self._numbers, self._distances, self.k = found.numbers, found.distances, found.numbers.shape[1]
        self._order, self._places = order, places_in(order)

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        places = self._places[own]
        return pack(self._distances[places], self._order.take(self._numbers[places]))


def walking(
    space: Space,
    lists: InvertedLists,
    exact: BruteForce,
    threads: Threads,
    report: Report,
    progress: Progress,
) -> Finder:
    """A search for the points themselves. The groups of `exact` are the lists."""

    def without_norms(points: np.ndarray) -> np.ndarray:
        words = encoded(space.points.take(points, axis=0), space.rounding)
        return words[:, :-1] if space.rounding.scale else words

    rows = word_rows(without_norms, lists.order, threads, portion(report, 0, 0.02))
    walker, work = functools.partial(walk_words, rows, exact.groups), _DEARNESS * rows.shape[1]
    compile_once(("walk", space.kind), progress, lambda: try_walker(walker))
    start = scan_lists(space, lists, exact.groups, exact.k, threads, portion(report, 0.02, 0.55))
    improve(start, walker, work, exact, space.points, lists.order, threads, portion(report, 0.55, 1))
    return Found(start, lists.order)
