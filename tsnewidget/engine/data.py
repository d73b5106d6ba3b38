"""The data in the one form that the engine works on."""

import dataclasses
import functools
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import Blocks
from tsnewidget.engine.identical import distinct_rows, keep_rows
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
        return cls(keep_rows(rows, first_rows), metric, point_of_row, **fields)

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
        return int(np.diff(self.points.indptr).min()) if self.is_graph else self.n_points - 1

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
