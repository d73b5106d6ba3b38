"""What the `columns` of `save_html` name."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from tsnewidget.inputs import Column
from tsnewidget.inputs.conversion import as_frame
from tsnewidget.inputs.row_arguments import columns_of
from tsnewidget.inputs.tables.table import unknown_name
from tsnewidget.state import MapState


def page_columns(given: Any, states: Sequence[MapState], computed: Collection[str]) -> list[Column | str]:
    """Each from the first of `states` that has it. One that every map works out for itself stays a name."""
    if isinstance(given, Mapping) or as_frame(given) is not None:
        return list(columns_of(states[0].table, given, "columns"))
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    columns: list[Column | str] = []
    for name in given if is_several else [] if given is None else [given]:
        if not isinstance(name, str | Integral | tuple):
            raise TypeError(
                f"columns takes names, but was given a {type(name).__name__}. "
                "Give values a name: columns={'score': values}."
            )
        if found := next(filter(None, (_named(state, name) for state in states)), None):
            columns += found
        elif isinstance(name, str) and name in computed:
            columns.append(name)
        elif (shown := states[0].color) is not None and name == shown.name:
            columns.append(shown)
        else:
            raise unknown_name(name, [*(each for state in states for each in state.columns.names), *computed])
    return columns


def _named(state: MapState, name: Any) -> list[Column]:
    index = state.table.index
    if names := [name] if name in state.columns.names else state.table.named(name):
        return [state.columns[each] for each in names]
    # A CSV needs the rows' own labels more than any column.
    return [Column.of(index, name)] if index is not None and name == (index.name or "index") else []
