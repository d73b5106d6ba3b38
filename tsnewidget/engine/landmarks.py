"""Coordinates that stand in for a metric that has none: landmark MDS (de Silva and Tenenbaum, 2004)."""

from collections.abc import Callable

import numpy as np

from tsnewidget.engine.data import Data
from tsnewidget.engine.metrics import FAR
from tsnewidget.engine.threads import Threads, serial_blas

_LANDMARKS, _COORDINATES = 128, 64


def landmark_coordinates(data: Data, threads: Threads, report: Callable[[float], None]) -> np.ndarray:
    """(points, 64), the widest axis first. Each point is placed by its distances to a few."""
    chosen = np.random.default_rng(0).choice(data.n_points, _LANDMARKS, replace=False)
    landmarks, step = data.points[chosen], 512

    def squares(rows: np.ndarray, most: float) -> np.ndarray:
        return np.fmin(abs(data.metric.between(landmarks, rows).T), most).astype(np.float64) ** 2

    among = squares(landmarks, FAR) * (1 - np.eye(_LANDMARKS))
    # A few that are far off, or infinitely so, would take up all the coordinates.
    most = 4 * np.quantile(among[among < FAR**2], 0.9) ** 0.5 or 1.0
    among = np.minimum(among, most**2)
    centring, mean = np.eye(_LANDMARKS) - 1 / _LANDMARKS, among.mean(axis=0)
    with serial_blas():
        values, vectors = np.linalg.eigh(centring @ (among + among.T) @ centring / -4)
        values, vectors = values[::-1][:_COORDINATES], vectors[:, ::-1][:, :_COORDINATES]
        axes = vectors * (values > 0) / np.sqrt(values.clip(1e-4 * values.max() + 1e-30))

        def place(first: int) -> np.ndarray:
            return ((squares(data.points[first : first + step], most) - mean) @ axes).astype(np.float32)

        return np.concatenate(threads.map(place, range(0, data.n_points, step), report))
