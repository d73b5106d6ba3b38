"""What `color`, `hover` and `images` may be: names of columns, or values matched to the rows by position."""

from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.inputs.column import Column
from tsnewidget.inputs.frames import as_frame
from tsnewidget.inputs.table import Table, unknown_name

_MAX_NAMES = 100


def names_in(given: Any, n_rows: int) -> list[str]:
    """The names that `given` consists of, if it may be names at all. One text for each row is not."""
    if isinstance(given, str | int | np.integer):
        return [str(given)]
    is_list = isinstance(given, list | tuple) or nw.dependencies.is_pandas_index(given)
    if is_list and n_rows != len(given) <= _MAX_NAMES and all(isinstance(item, str) for item in given):
        return list(given)
    return []


def color_column(table: Table, color: Any) -> Column | None:
    columns = columns_of(table, color, "color")
    if len(columns) > 1:
        raise ValueError(f"color takes one value for each row, but was given {len(columns)} columns.")
    return columns[0] if columns else None


def columns_of(table: Table, given: Any, parameter: str) -> list[Column]:
    if given is None or (isinstance(given, list | tuple) and not given):
        return []
    if names := names_in(given, table.n_rows):
        known = table.names
        unknown = [name for name in names if name not in known]
        if not unknown or isinstance(given, str | int | np.integer):
            return [table.column(name) for name in names]
        mismatch = _wrong_length(parameter, len(names), table)
        raise ValueError(f"{mismatch} Nor are they all names: {unknown_name(unknown[0], known)}")
    columns = [Column.of(values, name) for name, values in _split(given, parameter, table.n_rows)]
    for column in columns:
        check_length(parameter, len(column), table)
    return columns


def _split(given: Any, parameter: str, n_rows: int) -> list[tuple[str, Any]]:
    """(name, values) for each column in `given`."""
    if isinstance(given, Mapping):
        return list(given.items())
    if (frame := as_frame(given)) is not None:
        return [(series.name, series.to_native()) for series in frame.iter_columns()]
    if isinstance(given, np.ndarray) and given.ndim == 2 and given.shape[1] > 1:
        several = list(given.T)
    elif (
        isinstance(given, list | tuple) and len(given) != n_rows and all(np.ndim(part) == 1 for part in given)
    ):
        several = list(given)
    else:
        return [(_own_name(given) or parameter, given)]
    return [(_own_name(part) or f"{parameter} {number}", part) for number, part in enumerate(several, 1)]


def _own_name(values: Any) -> str:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) else ""


def check_length(parameter: str, length: int, table: Table) -> None:
    if length != table.n_rows:
        raise ValueError(_wrong_length(parameter, length, table))


def _wrong_length(parameter: str, length: int, table: Table) -> str:
    return f"{parameter} has {length} values, but X has {table.n_rows} rows."
