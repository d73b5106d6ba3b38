"""The data in the one form that the engine works on, in which identical rows are one point."""

import dataclasses
import functools
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import Blocks, cached_height
from tsnewidget.engine.metrics import Metric
from tsnewidget.engine.pca import Projection
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters.declarations import Parameters


@dataclasses.dataclass(frozen=True, eq=False)
class Data:
    """The distinct rows of the input. Left apart, copies that outnumber k would repel each other."""

    #: (m, d) C-ordered float32 or a CSR array. A typical row's largest entry is about 1, and none is far
    #: above 2⁵⁰. With metric "precomputed": (m, m) distances, dense or a CSR graph without a diagonal.
    #: With a `Metric`: rows that only it can read.
    points: Any
    #: "euclidean", "manhattan", "precomputed" or a `Metric`. Cosine, correlation and Mahalanobis distance are
    #: Euclidean on transformed rows.
    metric: Any
    #: (n,) the point that stands for each row of the input.
    point_of_row: np.ndarray
    #: A unit vector u along which differences do not count: distance² = |a − b|² − ((a − b)·u)².
    #: This is how sparse rows are centred for correlation without becoming dense.
    blind_axis: np.ndarray | None = None
    #: How `pca_components` reduced the points, if it has.
    projection: Projection | None = None
    #: (m, m) symmetric float32 CSR: P, if it was given. The points then serve only to place new rows.
    #: With the metric "affinities" they are rows of similarities.
    affinities: Any = None

    @classmethod
    def of_rows(cls, rows: Any, metric: str | Metric, threads: Threads, **fields: Any) -> "Data":
        """Merge identical rows. `rows` is taken over, and may be overwritten."""
        first_rows, point_of_row = distinct_rows(rows, threads)
        if len(first_rows) == 1:
            raise no_variation(len(point_of_row))
        return cls(_keep_rows(rows, first_rows), metric, point_of_row, **fields)

    @property
    def n_rows(self) -> int:
        return len(self.point_of_row)

    @property
    def n_points(self) -> int:
        return self.points.shape[0]

    @property
    def is_vectors(self) -> bool:
        """Whether the points, dense or sparse, can be averaged and projected."""
        return self.metric in ("euclidean", "manhattan")

    @functools.cached_property
    def row_of_point(self) -> np.ndarray:
        """(m,) the first row of each point. Points are numbered in the order of these."""
        return np.searchsorted(np.maximum.accumulate(self.point_of_row), np.arange(self.n_points))

    @functools.cached_property
    def counts(self) -> np.ndarray:
        """(m,) how many rows each point stands for."""
        return np.bincount(self.point_of_row, minlength=self.n_points)

    @property
    def is_graph(self) -> bool:
        """Whether only some of the distances are known."""
        return self.metric == "precomputed" and sparse.issparse(self.points)

    @property
    def is_network(self) -> bool:
        """Whether the affinities are all that is known, and no distance is."""
        return self.metric == "affinities"

    @functools.cached_property
    def max_neighbors(self) -> int:
        """The most that any point has. In a graph, others may have fewer."""
        return int(np.diff(self.points.indptr).max()) if self.is_graph else self.n_points - 1

    def with_affinities(self, graph: Any) -> "Data":
        """With a graph between the rows, or None. Identical rows may differ in it, and so stay apart."""
        if graph is None:
            return self
        points = self.points if self.n_points == self.n_rows else self.points[self.point_of_row]
        return dataclasses.replace(self, points=points, point_of_row=np.arange(self.n_rows), affinities=graph)

    def take(self, chosen: np.ndarray) -> "Data":
        """Some of the points, as data of their own."""
        points = self.points[np.ix_(chosen, chosen) if self.metric == "precomputed" else chosen]
        return dataclasses.replace(self, points=points, point_of_row=np.arange(len(chosen)))

    def reduced(self, parameters: Parameters, progress: Progress = silent) -> "Data":
        """The data on its first `pca_components` axes; itself if it has no more columns than that.

        Rows that the projection makes identical are merged, so the result may have fewer points.
        """
        width, count = self.points.shape[1], parameters.pca_components
        if count is None or count >= width or self.projection or not self.is_vectors:
            return self
        threads = Threads(parameters.n_jobs)
        every_row = None if self.n_points == self.n_rows else self.point_of_row
        blocks = Blocks(self.points, threads, progress, rows=every_row)
        reduced = Data.projected(blocks, width, count, self.metric, self.blind_axis)
        return reduced.with_affinities(self.affinities)

    @classmethod
    def projected(
        cls, blocks: Blocks, width: int, count: int, metric: str, blind_axis: np.ndarray | None = None
    ) -> "Data":
        """The rows of `blocks` on their first `count` principal axes."""
        projection = Projection.fit(blocks, width, count, blind_axis)
        return cls.of_rows(projection.stack(blocks), metric, blocks.threads, projection=projection)


def no_variation(n_rows: int) -> ValueError:
    return ValueError(
        f"X has no variation: no distance between any two of its {n_rows:,} rows is above zero, "
        "so there is nothing to map."
    )


def fingerprints(points: Any, threads: Threads) -> np.ndarray:
    """A uint64 for each row, equal for rows with the same bits and rarely for others."""
    points = _words(points)
    n, width = points.shape
    weights = np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64) | np.uint64(1)
    if sparse.issparse(points):
        bits = points.data.astype(np.float32, copy=False).view(np.uint32).astype(np.uint64)
        return sparse.csr_array((bits, points.indices, points.indptr), points.shape) @ weights
    height = cached_height(width)

    def of_block(start: int) -> np.ndarray:
        return np.einsum("ij,j->i", points[start : start + height].astype(np.uint64), weights)

    return np.concatenate(threads.map(of_block, range(0, n, height)))


def _words(points: Any) -> Any:
    """Dense rows as unsigned integers, among which a missing value equals itself."""
    return points if sparse.issparse(points) else points.view(f"u{min(4, points.itemsize)}")


def are_equal(left: Any, left_rows: np.ndarray, right: Any, right_rows: np.ndarray) -> np.ndarray:
    """Whether left[left_rows[i]] equals right[right_rows[i]], for each i."""
    left, right, equal = _words(left), _words(right), np.empty(len(left_rows), bool)
    height = 4096 if sparse.issparse(left) else cached_height(left.shape[1])
    for start in range(0, len(equal), height):
        part = slice(start, start + height)
        equal[part] = (left[left_rows[part]] != right[right_rows[part]]).sum(axis=1) == 0
    return equal


def distinct_rows(points: Any, threads: Threads) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each set of identical rows, in order, and for every row the number of its set."""
    keys = fingerprints(points, threads)
    rows = np.arange(len(keys))
    ordered = np.sort(keys)
    if (ordered[1:] != ordered[:-1]).all():
        return rows, rows
    first = rows.copy()
    unsettled = rows
    while len(unsettled):  # a second round only where different rows share a fingerprint
        order = unsettled[np.argsort(keys[unsettled])]
        starts = np.flatnonzero(np.r_[True, keys[order[1:]] != keys[order[:-1]]])
        leaders = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
        followers, leaders = order[order != leaders], leaders[order != leaders]
        equal = are_equal(points, followers, points, leaders)
        first[followers[equal]] = leaders[equal]
        unsettled = followers[~equal]
    is_first = first == rows
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first]


def _keep_rows(points: Any, rows: np.ndarray) -> Any:
    """`points[rows]` for ascending rows. A dense matrix is overwritten, which saves a second copy."""
    if len(rows) == points.shape[0]:
        return points
    if sparse.issparse(points) or 2 * len(rows) < len(points):
        return points[rows]
    height = cached_height(points.shape[1])
    kept = points[: len(rows)]
    for start in range(0, len(rows), height):
        kept[start : start + height] = points[rows[start : start + height]]
    return kept
