"""The exact search among sparse rows, which only ever touches entries that two rows share.

With f(x) = x² or |x|, a distance is Σ f(a) + Σ f(b) less, for each shared column, f(a) + f(b) − f(a − b).
Between rows of bits that is how many differ, from which a `BitMetric`'s formula goes on.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.jit.compiling import kernel, subroutine
from tsnewidget.engine.metrics import BitMetric, bit_distance
from tsnewidget.engine.neighbors.top_k import OFFER, TopK, close, empty_top_k, offer, ranked

# A difference of float64 sums that is below this share of them has lost some of float32's digits.
_CANCELLED = 1e-7
# What a scattered update costs, in terms of dense distances.
_UPDATE_WORK = 70
# The formula that leaves a distance as it is.
_PLAIN = (0.0, 0.0, 1.0)


class Lines(NamedTuple):
    """The rows of a CSR matrix, or the columns of a CSC one."""

    starts: Any
    places: Any
    values: Any

    @classmethod
    def of(cls, matrix: Any) -> "Lines":
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)


class Rows(NamedTuple):
    lines: Lines
    norms: Any  # (rows,) Σ f
    shifts: Any  # (rows,) position along the axis that does not count
    formula: tuple[float, float, float]  # that of a `BitMetric`, or `_PLAIN`


def overlap(a: Any, b: Any, manhattan: bool) -> Any:
    """f(a) + f(b) − f(a − b): by how much two entries in one column bring their rows nearer."""
    return abs(a) + abs(b) - abs(a - b) if manhattan else a * (b + b)


overlap_of, _bit_distance = subroutine(overlap), subroutine(bit_distance)


def row_sums(matrix: Any, terms: np.ndarray) -> np.ndarray:
    """The sum for each row of `terms`, which has one for each stored entry."""
    return sparse.csr_array((terms, matrix.indices, matrix.indptr), matrix.shape).sum(axis=1)


def for_estimates(rows: Rows) -> Rows:
    """Rows of bits whose distance counts the shared ones, as Jaccard's, rank much as they do by cosine."""
    if not rows.formula[1]:
        return rows
    sizes = np.diff(rows.lines.starts)
    values = 1 / np.sqrt(sizes.repeat(sizes), dtype=np.float32)
    return rows._replace(lines=rows.lines._replace(values=values), norms=np.sign(rows.norms))


class SparseSearch:
    batch = 256

    def __init__(self, points: Any, metric: str | BitMetric, blind_axis: np.ndarray | None, k: int) -> None:
        self.k, self.manhattan, self._blind_axis = k, metric == "manhattan", blind_axis
        self._formula = metric.formula if isinstance(metric, BitMetric) else _PLAIN
        self.points, self._columns = self.rows_of(points), Lines.of(points.tocsc())
        self._numbers = np.arange(points.shape[0] + OFFER, dtype=np.int32)
        shared = np.square(np.diff(self._columns.starts), dtype=np.float64).sum() / points.shape[0]
        self.work = _UPDATE_WORK * (points.shape[0] + shared)

    def rows_of(self, matrix: Any) -> Rows:
        matrix.sort_indices()
        values = matrix.data.astype(np.float64)
        norms = row_sums(matrix, np.abs(values) if self.manhattan else values**2)
        shifts = (
            np.zeros_like(norms) if self._blind_axis is None else matrix @ self._blind_axis.astype(np.float64)
        )
        return Rows(Lines.of(matrix), norms, shifts, self._formula)

    def find(self, rows: Any, own: np.ndarray) -> np.ndarray:
        top_k, count = empty_top_k(own, self.k), len(self.points.norms)
        scratch = np.zeros(count), np.zeros(count + OFFER, np.float32)
        _scan(self.rows_of(rows), self.points, self._columns, self.manhattan, self._numbers, top_k, *scratch)
        return ranked(top_k)


@subroutine
def _merged_distance(a: Lines, i: int, b: Lines, j: int, manhattan: bool) -> float:
    """Σ f(a − b) over two rows with sorted columns."""
    p, q, distance = a.starts[i], b.starts[j], 0.0
    while p < a.starts[i + 1] or q < b.starts[j + 1]:
        in_a = a.places[p] if p < a.starts[i + 1] else b.places[q] + 1
        in_b = b.places[q] if q < b.starts[j + 1] else in_a + 1
        difference = 0.0
        if in_a <= in_b:
            difference += a.values[p]
            p += 1
        if in_b <= in_a:
            difference -= b.values[q]
            q += 1
        distance += abs(difference) if manhattan else difference * difference
    return distance


@subroutine
def _finished(distance: float, shift: float, shared: float, formula: tuple[float, float, float]) -> float:
    return _bit_distance(max(distance - shift**2, 0.0), shared / 2, formula)


@subroutine
def checked_distance(
    queries: Rows, row: int, points: Rows, point: int, shared: float, manhattan: bool
) -> float:
    """The distance of a pair whose overlaps sum to `shared`, from differences if too much of that cancels."""
    distance = queries.norms[row] + points.norms[point] - shared
    if distance < _CANCELLED * queries.norms[row]:
        distance = _merged_distance(queries.lines, row, points.lines, point, manhattan)
    return _finished(distance, queries.shifts[row] - points.shifts[point], shared, points.formula)


@kernel
def _scan(
    queries: Rows,
    points: Rows,
    columns: Lines,
    manhattan: bool,
    numbers: Any,
    top_k: TopK,
    shared: Any,
    distances: Any,
) -> None:
    """Offer every point to each of `queries`. `shared` (points,) is zero before and after."""
    for row in range(len(queries.norms)):
        for entry in range(queries.lines.starts[row], queries.lines.starts[row + 1]):
            column, a = queries.lines.places[entry], np.float64(queries.lines.values[entry])
            for other in range(np.uint64(columns.starts[column]), np.uint64(columns.starts[column + 1])):
                b = np.float64(columns.values[other])
                shared[np.uint64(columns.places[other])] += overlap_of(a, b, manhattan)
        norm, shift = queries.norms[row], queries.shifts[row]
        doubtful = 0
        for point in range(len(shared)):
            distance = norm + points.norms[point] - shared[point]
            cancelled = distance < _CANCELLED * norm
            distance = _finished(distance, shift - points.shifts[point], shared[point], points.formula)
            distances[point] = -1.0 if cancelled else distance
            doubtful += cancelled
            shared[point] = 0.0
        point = 0
        while doubtful:
            if distances[point] < 0:
                distances[point] = checked_distance(queries, row, points, point, np.float64(1e300), manhattan)
                doubtful -= 1
            point += 1
        offer(top_k, row, distances, 0, numbers, 0, len(shared))
    close(top_k)
