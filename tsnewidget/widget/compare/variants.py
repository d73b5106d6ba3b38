"""From the keywords of `compare` to the state of each map."""

import itertools
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.engine.data import Data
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
    choices = list(itertools.islice(itertools.product(*map(enumerate, lists.values())), MOST_MAPS + 1))
    if not 2 <= len(choices) <= MOST_MAPS:
        given_lists = " and ".join(f"{len(values)} of {name}" for name, values in lists.items())
        raise ValueError(
            f"compare shows 2 to {MOST_MAPS} maps, one for each listed value, but was given "
            f"{given_lists or 'no list'}. Write it as: compare(X, perplexity=[5, 30, 100])"
        )
    common = {name: value for name, value in keywords.items() if name not in lists}
    each = [dict(zip(lists, choice, strict=True)) for choice in choices]
    values = [{name: value for name, (_, value) in choice.items()} for choice in each]
    parameters = [Parameters(**common, **own) for own in values]

    families: dict[tuple[int, ...], list[int]] = {}
    for number, choice in enumerate(each):
        places = tuple(choice[name][0] for name in READING_DEPENDS_ON if name in choice)
        families.setdefault(places, []).append(number)
    inputs = {places: read(X, parameters[family[0]], **labels) for places, family in families.items()}
    if "random_state" not in lists:  # None or a generator is drawn from once, for all maps
        seed = parameters[0].checked().random_state
        for own in parameters:
            own.random_state = seed

    made: dict[int, tuple[Input, Run]] = {}
    for places, family in families.items():
        given, checked = inputs[places], [parameters[number].checked() for number in family]
        for own in checked:
            check_init(own, given.table.n_rows)
        made |= {
            number: (given, run)
            for number, run in zip(family, _sibling_runs(given.data, checked), strict=True)
        }
    check_total_memory([run for _, run in made.values()])
    counts = {name: len(values) for name, values in lists.items()}
    return counts, [MapState(given, LiveRun(run)) for _, (given, run) in sorted(made.items())]


def _sibling_runs(data: Data, each: list[Parameters]) -> list[Run]:
    """A run for each set of parameters. Those that can share a search do, and give the same map as alone."""
    runs: list[Run] = []
    for parameters in each:
        runs.append(Run(data, parameters, next((r.cache for r in runs if r.cache.serves(parameters)), None)))
    return runs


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
