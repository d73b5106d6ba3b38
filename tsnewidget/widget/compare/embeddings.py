"""From several embeddings of the same rows to the state of each one's map."""

import dataclasses
import itertools
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from tsnewidget.analysis.alignment import best_rotation
from tsnewidget.analysis.sequence import Embedding
from tsnewidget.engine.data import Data
from tsnewidget.engine.initialization import matching_start
from tsnewidget.engine.run import Run
from tsnewidget.inputs import Column, Table, read
from tsnewidget.inputs.columns.images import thumbnails
from tsnewidget.inputs.conversion import as_frame
from tsnewidget.inputs.coordinates import coordinates
from tsnewidget.inputs.reading import table_of
from tsnewidget.inputs.refusals import is_reordered
from tsnewidget.inputs.row_arguments import check_rows, color_column, columns_of, names_in, names_shown
from tsnewidget.parameters.declarations import Parameters, is_pairwise
from tsnewidget.state import LiveRun, MapState
from tsnewidget.state.opening import on_layout
from tsnewidget.widget.compare.variants import MOST_MAPS, check_total_memory, lists_in

MOST_STEPS = 100
_EXAMPLE = 'compare({"before": A, "after": B})'


def read_embeddings(
    embeddings: Mapping[Any, Any], keywords: dict[str, Any], labels: dict[str, Any], most: int
) -> dict[Any, Embedding]:
    """One with a column for each axis of a map is taken as it is. The others are for t-SNE."""
    if not 2 <= len(embeddings) <= most:
        raise ValueError(
            f"compare takes 2 to {MOST_MAPS} embeddings, or to {MOST_STEPS} with sequence=True, but was "
            f"given {len(embeddings)}. Write: {_EXAMPLE}"
        )
    for name in lists_in(next(iter(embeddings.values())), keywords):
        raise ValueError(
            f"compare was given several embeddings, and also a list of {name}. "
            f"Give {name} one value, or compare its values on one embedding."
        )
    parameters = Parameters(**keywords)
    parameters.random_state = parameters.checked().random_state  # None is drawn from once, for all maps
    found = {name: _read(name, X, parameters, labels) for name, X in embeddings.items()}
    tables = {name: each.given.table for name, each in found.items()}
    _check_same_rows(tables)
    _label(list(tables.values()), **labels)
    return found


def embedding_states(embeddings: Collection[Embedding]) -> list[MapState]:
    """To be shown side by side."""
    target = next((each.layout for each in embeddings if each.layout is not None), None)
    states, runs = [], []
    for given, parameters, layout in embeddings:
        if layout is not None:
            layout = layout if target is None or layout is target else layout @ best_rotation(layout, target)
            states.append(on_layout(given, layout, parameters))
            continue
        own, may_match = parameters, _starts_on_axes(given.data, parameters)
        if may_match and target is not None:
            own = dataclasses.replace(parameters, init=matching_start(given.data, target))
        run = Run(given.data, own)
        if may_match and target is None:
            target = run.layout()
        runs.append(run)
        states.append(MapState(given, LiveRun(run)))
    if runs:
        check_total_memory(runs)
    return states


def _read(name: Any, X: Any, parameters: Parameters, labels: dict[str, Any]) -> Embedding:
    """Columns that `color` and `hover` give are no features."""
    try:
        named, color = [], None
        if hasattr(type(X), "fit"):
            X = coordinates(X, None).layout
        if (frame := as_frame(X)) is not None:
            X, known = frame.to_native(), {str(column) for column in frame.columns}
            of_color = names_shown(labels["color"], frame)
            asked = [*of_color, *names_shown(labels["hover"], frame)]
            named = [each for each in asked if str(each) in known]
            color = labels["color"] if all(each in named for each in of_color) else None
        is_map = (
            not is_pairwise(parameters)
            and table_of(X, parameters, color, named).shape[1] == parameters.n_components <= 3
        )
        own = _for_map(parameters) if is_map else parameters
        given = read(X, own, color=color, hover=named)
        return Embedding(given, own, coordinates(given.table.matrix, None).layout if is_map else None)
    except (ValueError, TypeError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"In the embedding {name!r}: {error}") from None


def _for_map(parameters: Parameters) -> Parameters:
    """A map's neighbours are those that the eye sees, whatever measures the other embeddings."""
    kept = {name: getattr(parameters, name) for name in ("features", "n_components", "neighbors", "n_jobs")}
    return Parameters(**kept, standardize=False, early_exaggeration_iter=0)


def _starts_on_axes(data: Data, parameters: Parameters) -> bool:
    is_default = isinstance(parameters.init, str) and parameters.init == "pca"
    return is_default and data.is_vectors and data.affinities is None


def _check_same_rows(tables: dict[Any, Table]) -> None:
    """Rows are matched by position, so their labels, where they have any, must agree."""
    if len({table.n_rows for table in tables.values()}) > 1:
        counts = " and ".join(f"{name!r} has {table.n_rows:,}" for name, table in tables.items())
        raise ValueError(f"The embeddings must be of the same rows, in the same order, but {counts}.")
    indexes = [(name, table.index) for name, table in tables.items() if table.index is not None]
    indexes[1:] = [(name, index) for name, index in indexes[1:] if not index.equals(indexes[0][1])]
    for (first, own), (second, other) in itertools.combinations(indexes, 2):
        if own.equals(other):
            continue
        if is_reordered(own, other):
            fault, remedy = "in another order", "Put them in one order, as with B.loc[A.index]"
        elif any(np.array_equal(index, np.arange(len(index))) for index in (own, other)):
            continue
        else:
            fault, remedy = "under other labels, or other rows", "Keep the rows that both have"
        raise ValueError(
            f"{second!r} has the rows of {first!r} {fault}. {remedy}, or pass one as an array to match "
            "them by position."
        )


def _label(tables: list[Table], color: Any, hover: Any, images: Any) -> None:
    """All maps get the same labels. A name is looked up in the first embedding that has it."""
    # One with an index can tell if values come in another order.
    main = next((table for table in tables if table.index is not None), tables[0])

    def owner(name: Any) -> Table:
        return next((table for table in tables if table.named(name)), main)

    shown = color_column(owner(color) if names_in(color, main.n_rows) else main, color)
    names = names_in(hover, main.n_rows)
    described: list[Column] = [] if names else columns_of(main, hover, "hover")
    described += [column for name in names for column in columns_of(owner(name), name, "hover")]
    pictures = None if images is None else thumbnails(images)
    if pictures is not None:
        check_rows("images", images, len(pictures), main)
    for table in tables:
        table.color, table.hover = shown, described
        table.images = table.images if pictures is None else pictures
