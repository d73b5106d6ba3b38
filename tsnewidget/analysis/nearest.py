"""Every row's nearest neighbours in the data, for Python."""

import numpy as np

from tsnewidget.engine.memory import check_memory
from tsnewidget.engine.neighbors.by_row import by_row
from tsnewidget.engine.neighbors.strongest import strongest
from tsnewidget.engine.threads import Threads, silent
from tsnewidget.inputs.encodings.units import in_units
from tsnewidget.parameters.rules import Number
from tsnewidget.state import MapState


def nearest(state: MapState, k: int) -> tuple[np.ndarray, np.ndarray]:
    cache, k = state.source.cache, Number(1, whole=True)("k", k)
    is_complete = cache.data.max_neighbors == cache.data.n_points - 1
    if k > (most := state.n_rows - 1 if is_complete else cache.data.max_neighbors):
        raise ValueError(f"k={k} is more than the {most:,} neighbours that each row has. Use that or less.")
    # The run's own search serves if it is wide enough.
    perplexity = state.source.report.settings.perplexity
    if k > 3 * perplexity:
        check_memory(state.n_rows, k)
    if (graph := cache.data.affinities) is not None:
        rows, weights = strongest(graph, k, Threads(state.source.requested.n_jobs))
        with np.errstate(divide="ignore"):
            return np.where(weights > 0, rows, -1), weights.max() / weights.astype(float)
    found = cache.neighbors(max(perplexity, (k + 0.5) / 3), silent)
    rows, squared = by_row(cache.data, found, k)
    return rows, in_units(squared, state.reader.encoding, cache.data)
