"""The layout that a run starts from."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tsnewidget.engine.blocks import Blocks, cached_height, strided_rows
from tsnewidget.engine.data import Data, distinct_rows
from tsnewidget.engine.landmarks import landmark_coordinates
from tsnewidget.engine.metrics import Metric
from tsnewidget.engine.neighbors.finder import places_in
from tsnewidget.engine.pca import leading_eigenvectors, scatter
from tsnewidget.engine.threads import Progress, Threads, serial_blas
from tsnewidget.parameters.declarations import Parameters

_SPREAD = 1e-4
_RANDOM_SPREAD = 1e-2  # the papers' N(0, 1e-4 I)
_JITTER = 1e-3  # of the spread
_RESOLVED, _FLAT = 1e-4, 1e-6
_SAMPLE = 4096
#: Above this many points, a start that waited for the neighbours would leave the view empty for long.
_LONG_SEARCH = 20_000
_GRAPH_DEGREE = 15
_SMALL_COMPONENT = 0.02  # of the largest
#: The Lanczos vectors of a spectral start. With the fewest, clusters may start in a chance arrangement, but
#: the time grows as their square, so a large graph gets as many as _BASIS_SIZE numbers hold.
_FEWEST_VECTORS, _MOST_VECTORS, _BASIS_SIZE = 60, 120, 6_000_000
_MAX_INIT = 1e6


def starting_layout(
    data: Data, parameters: Parameters, neighbors: Callable[[], Any], progress: Progress
) -> np.ndarray:
    """(m, n_components) float32. `neighbors` is called only for the spectral start of what has no axes."""
    dimensions, threads = parameters.n_components, Threads(parameters.n_jobs)
    noise = np.random.default_rng(parameters.random_state).standard_normal(
        (data.n_points, dimensions), np.float32
    )
    if not isinstance(parameters.init, str):
        check_init(parameters, data.n_rows)
        return _unstuck(parameters.init[data.row_of_point].astype(np.float32), noise)
    if parameters.init == "random":
        return noise * np.float32(_RANDOM_SPREAD)
    if data.affinities is not None:
        leading = _network_coordinates(data.affinities, dimensions, noise)
    elif isinstance(data.metric, Metric) and data.n_points > _LONG_SEARCH:
        leading = landmark_coordinates(data, threads, lambda done: progress("starting", done))[:, :dimensions]
    elif not data.is_vectors:
        leading = _spectral_coordinates(neighbors(), dimensions)
    else:
        leading = _principal_coordinates(data.points, dimensions, threads)
    # Forces never part two points at one spot, or lift a flat layout off its line: the jitter does.
    layout = noise * np.float32(_JITTER)
    for axis, coordinates in enumerate(_standardized(leading)):
        layout[:, axis] += coordinates
    return layout * np.float32(_SPREAD / layout[:, 0].std(dtype=np.float64))


def matching_start(data: Data, target: np.ndarray) -> np.ndarray:
    """(n, axes): the rows on those orthonormal axes on which they look most like `target`, a layout of them.

    Like the principal axes it is a view of this data alone, and so keeps its own arrangement of clusters.
    """
    rows = strided_rows(data.n_rows, _SAMPLE)
    sample, wanted = data.points[data.point_of_row[rows]], _standardized(target[rows]).T
    with serial_blas():
        left, _, right = np.linalg.svd(sample.T @ wanted, full_matrices=False)
        axes = _standardized(data.points @ (left @ right).astype(np.float32))
    return (_SPREAD * axes.T[data.point_of_row]).astype(np.float32)


def shrunk(layout: np.ndarray) -> np.ndarray:
    """A map as the start of another: centred, and as small as any start."""
    centred = layout - layout.mean(axis=0, dtype=np.float64)
    return (centred * (_SPREAD / (centred.std() or 1))).astype(np.float32)


def check_init(parameters: Parameters, n_rows: int) -> None:
    """Refuse an `init` array that is no layout of the rows."""
    init, expected = parameters.init, (n_rows, parameters.n_components)
    if isinstance(init, str):
        return
    if init.shape != expected:
        raise ValueError(f"init has shape {init.shape}, but a layout of X has shape {expected}.")
    unusable = np.flatnonzero(~(np.abs(init) <= _MAX_INIT).all(axis=1))
    if len(unusable):
        raise ValueError(
            f"init has {init[unusable[0]]} in row {unusable[0]}: positions must be numbers within "
            f"±{_MAX_INIT:,.0f}. Scale it down; the usual start has a standard deviation of {_SPREAD:g}."
        )


def _unstuck(layout: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """A given layout as it is, but for jitter where forces alone would never part its points.

    That is, on points that share a spot, and on all if the layout is flat, as a line in a plane is.
    """
    layout = np.ascontiguousarray(layout) + np.float32(0)  # −0 is at 0 too
    _, spot = distinct_rows(layout, Threads(1))
    centred = layout - layout.mean(axis=0, dtype=np.float64)
    spreads = np.sqrt(np.linalg.eigvalsh(np.einsum("ij,ik", centred, centred) / len(layout)).clip(0))
    # Enough for float32 to resolve, wherever the points lie.
    jitter = max(_JITTER * (spreads[-1] or _SPREAD), _RESOLVED * float(abs(layout).max()))
    is_stuck = (np.bincount(spot)[spot] > 1) | (spreads[0] <= _FLAT * spreads[-1])
    layout[is_stuck] += noise[is_stuck] * np.float32(jitter)
    return layout


def _principal_coordinates(points: Any, dimensions: int, threads: Threads) -> np.ndarray:
    width, chosen = points.shape[1], strided_rows(points.shape[0], _SAMPLE)
    # Each block's product has `width` rows, which for sparse ones would outweigh the block.
    height = _SAMPLE if sparse.issparse(points) else max(_SAMPLE // 32, cached_height(width))
    squares = Blocks(points, threads, rows=chosen).map(lambda b: (b.astype(float) ** 2).sum(axis=1), height)
    lengths = np.sqrt(np.concatenate(list(squares)))
    # An outlier would take an axis for itself.
    sample, count = Blocks(points, threads, rows=chosen[lengths <= _far(lengths)]), min(width, dimensions)
    with serial_blas():
        axes = leading_eigenvectors(lambda v: scatter(sample, height, v), width, count, spare=2, steps=6)
        axes = axes.astype(np.float32)
        return Blocks(points, threads).stack(lambda block: block @ axes, 2 * height, count)


def _spectral_coordinates(neighbors: Any, dimensions: int) -> np.ndarray:
    nearest = neighbors.indices[:, :_GRAPH_DEGREE]
    m, degree = nearest.shape
    is_listed = (nearest != np.arange(m)[:, None]).ravel().astype(float)
    graph = sparse.csr_array((is_listed, nearest.ravel(), np.arange(m + 1) * degree), (m, m))
    return _eigenmap(graph + graph.T, dimensions)[places_in(neighbors.order)]


def _network_coordinates(graph: Any, dimensions: int, noise: np.ndarray) -> np.ndarray:
    """Each small component would take an axis for itself, so those start at random spots around the rest."""
    component = connected_components(graph, directed=False)[1]
    sizes = np.bincount(component)
    is_large = (sizes > _SMALL_COMPONENT * sizes.max()) & (sizes > 1)
    inner = np.flatnonzero(is_large[component])
    modes = _eigenmap(graph if len(inner) == len(component) else graph[inner][:, inner], dimensions)
    modes -= modes.mean(axis=0)
    directions = noise[: len(sizes), : modes.shape[1]].astype(float)
    reach = 2 * np.quantile(np.linalg.norm(modes, axis=1), 0.95)
    coordinates = (reach * directions / np.linalg.norm(directions, axis=1, keepdims=True))[component]
    coordinates[inner] = modes
    return coordinates


def _eigenmap(graph: Any, dimensions: int) -> np.ndarray:
    """Laplacian eigenmaps: the slowest modes of a random walk on a symmetric graph."""
    m, graph = graph.shape[0], graph.astype(float)
    root = np.sqrt(graph.sum(axis=1))[:, None]
    steady = root / np.sqrt(np.square(root).sum())

    def walk(vectors: np.ndarray) -> np.ndarray:
        # The steady state says nothing of the layout, so its eigenvalue moves from 1 to -1.
        return graph @ (vectors / root) / root - 2 * steady * (steady.T @ vectors)

    steps = max(8, min(_MOST_VECTORS, max(_FEWEST_VECTORS, _BASIS_SIZE // m)) // dimensions)
    with serial_blas():
        modes = leading_eigenvectors(walk, m, min(m - 1, dimensions), spare=0, steps=steps)
    return modes / root


def _standardized(coordinates: np.ndarray) -> np.ndarray:
    """(axes, m): centred, and with a deviation of 1 on the first axis once outliers are drawn in."""
    axes = np.array(coordinates.T, np.float64, order="C")
    sample = strided_rows(axes.shape[1], _SAMPLE)
    axes -= np.median(axes[:, sample], axis=1, keepdims=True)
    radii = np.sqrt(np.square(axes).sum(axis=0))
    limit = _far(radii[sample])
    outliers = np.flatnonzero(radii > limit)
    axes[:, outliers] *= limit / radii[outliers]
    axes -= axes.mean(axis=1, keepdims=True)
    return axes / (axes[0].std() or 1)


def _far(lengths: np.ndarray) -> float:
    return 10 * float(np.quantile(lengths, 0.95, method="lower")) or np.inf
