"""From the keywords of `compare` to the state of each map."""

import math
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.engine.initialization import check_init
from tsnewidget.engine.memory import check_memory
from tsnewidget.engine.run import Run
from tsnewidget.inputs import Input, read
from tsnewidget.parameters.declarations import Parameters
from tsnewidget.state import LiveRun, MapState

MOST_MAPS = 12
#: Maps that differ in one of these measure other distances, and so can share nothing.
READING_DEPENDS_ON = ("metric", "metric_params", "affinities", "features", "standardize", "pca_components")


def variants(
    X: Any, keywords: dict[str, Any], labels: dict[str, Any]
) -> tuple[dict[str, int], list[MapState]]:
    """How many values each listed parameter has, and a state for each combination."""
    lists = lists_in(X, keywords)
    counts = {name: len(values) for name, values in lists.items()}
    if not 2 <= math.prod(counts.values()) <= MOST_MAPS:
        given_lists = " and ".join(f"{count} of {name}" for name, count in counts.items())
        raise ValueError(
            f"compare shows 2 to {MOST_MAPS} maps, one for each listed value, but was given "
            f"{given_lists or 'no list'}. Write it as: compare(X, perplexity=[5, 30, 100])"
        )
    inputs: dict[tuple[int, ...], Input] = {}
    made: list[tuple[Input, Run]] = []
    for places in np.ndindex(*counts.values()):
        choice = dict(zip(lists, places, strict=True))
        parameters = Parameters(**keywords | {name: lists[name][at] for name, at in choice.items()})
        reading = tuple(choice.get(name, 0) for name in READING_DEPENDS_ON)
        if reading not in inputs:
            inputs[reading] = read(X, parameters, **labels)
        if made and "random_state" not in lists:  # None or a generator is drawn from once, for all maps
            parameters.random_state = made[0][1].requested.random_state
        given, parameters = inputs[reading], parameters.checked()
        check_init(parameters, given.table.n_rows)
        # Runs that can share a search do, and give the same map as alone.
        caches = (run.cache for other, run in made if other is given and run.cache.serves(parameters))
        made.append((given, Run(given.data, parameters, next(caches, None))))
    check_total_memory([run for _, run in made])
    return counts, [MapState(given, LiveRun(run)) for given, run in made]


def lists_in(X: Any, keywords: dict[str, Any]) -> dict[str, list[Any]]:
    """The keywords that list several values."""
    return {name: _items(value) for name, value in keywords.items() if _lists_values(X, name, value)}


def check_total_memory(runs: list[Run]) -> None:
    k = sum(run.settings.scales.edges_per_point(run.data.max_neighbors) for run in runs)
    try:
        check_memory(runs[0].data.n_points, k, sum(run.requested.n_components for run in runs))
    except MemoryError as error:
        raise MemoryError(
            f"Side by side, {len(runs)} maps cost as one with all their neighbours. {error}"
        ) from None


def _items(values: Any) -> list[Any]:
    series = nw.from_native(values, series_only=True, pass_through=True)
    return series.to_list() if isinstance(series, nw.Series) else list(values)


def _lists_values(X: Any, name: str, value: Any) -> bool:
    """A single `init`, `affinities` or `features` may be a list too."""
    is_series = nw.dependencies.is_into_series(value)
    is_list = is_series or isinstance(value, list | tuple | range) or getattr(value, "ndim", None) == 1
    if is_list and name in ("init", "affinities"):
        return all(isinstance(item, str | None) or np.ndim(item) == 2 for item in _items(value))
    if is_list and name == "features":
        representations = ["X", *X.obsm, *X.layers] if hasattr(X, "obsm") else []
        return all(not np.isscalar(item) or item in representations for item in _items(value))
    return is_list
