"""What `color`, `hover` and a selection may be: columns' names, or values matched to the rows by position."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.inputs.columns.column import Column, one_dimensional
from tsnewidget.inputs.conversion import as_frame, as_series, index_of, is_missing
from tsnewidget.inputs.refusals import check_order
from tsnewidget.inputs.tables.table import Table, listed, unknown_name
from tsnewidget.parameters.rules import without_accessors

_MAX_NAMES = 100


def names_in(given: Any, n_rows: int) -> list[Any]:
    """The names that `given` may consist of. One value for each row is none, and a tuple may be one."""
    if np.isscalar(given):
        return [given]
    is_list = isinstance(given, list | tuple) or nw.dependencies.is_pandas_index(given)
    if is_list and n_rows != len(given) <= _MAX_NAMES and all(map(_may_be_name, given)):
        return list(given)
    return []


def _may_be_name(item: Any) -> bool:
    is_levels = isinstance(item, tuple) and len(item) <= 4
    return all(map(np.isscalar, item)) if is_levels else np.isscalar(item)


def names_shown(given: Any, X: nw.DataFrame[Any]) -> list[Any]:
    """Those by which `given` keeps columns of `X` out of the features."""
    names = names_in(given, len(X))
    return [given] if names and isinstance(given, tuple) and given in X.columns else names


def color_column(table: Table, color: Any) -> Column | None:
    columns = columns_of(table, color, "color")
    if len(columns) > 1:
        raise ValueError(
            f"color takes one value for each row, but was given {len(columns)} columns: "
            f"{listed([column.name for column in columns])}."
        )
    return columns[0] if columns else None


def columns_of(table: Table, given: Any, parameter: str) -> list[Column]:
    given = without_accessors(parameter, given)
    if given is None or (isinstance(given, list | tuple) and not given):
        return []
    if names := names_in(given, table.n_rows):
        names = [given] if isinstance(given, tuple) and table.named(given) else names
        unknown = [name for name in names if not table.named(name)]
        if not unknown:
            return [table.column(each) for name in names for each in table.named(name)]
        if np.isscalar(given):
            return [table.column(given)]  # which says best why not
        mismatch = _wrong_length(parameter, len(names), table)
        if isinstance(unknown[0], str | tuple):
            mismatch += f" Nor are they all names: {unknown_name(unknown[0], table.names)}"
        raise ValueError(mismatch)
    columns = []
    for name, values in _split(given, parameter, table.n_rows):
        columns.append(Column.of(values, name))
        check_rows(parameter, values, len(columns[-1]), table)
    return columns


def _split(given: Any, parameter: str, n_rows: int) -> list[tuple[str, Any]]:
    """(name, values) for each column in `given`."""
    if isinstance(given, Mapping):
        return list(given.items())
    if (frame := as_frame(given)) is not None:
        return [(series.name, series.to_native()) for series in frame.iter_columns()]
    if isinstance(given, np.ndarray) and given.ndim == 2 and given.shape[1] > 1:
        several = list(given.T)
    elif isinstance(given, list | tuple) and len(given) != n_rows and all(np.ndim(p) == 1 for p in given):
        several = list(given)
    else:
        return [(_own_name(given) or parameter, given)]
    return [(_own_name(part) or f"{parameter} {number}", part) for number, part in enumerate(several, 1)]


def _own_name(values: Any) -> str:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) else ""


def selected_rows(table: Table, given: Any) -> np.ndarray:
    """Sorted, distinct and read-only, from row numbers, index labels, a mask or None.

    Integers are row numbers, unless they are 0 or 1 for each row. A gap in a mask selects nothing.
    """
    if isinstance(given, set | frozenset) or hasattr(given, "__next__"):
        given = list(given)
    series = as_series(given)
    if series is not None:
        rows = (series.fill_null(False) if series.dtype == nw.Boolean else series).to_numpy()
    else:
        rows = one_dimensional([] if given is None else [given] if np.isscalar(given) else given, "selection")
    if rows.dtype.kind == "O":
        is_mask = len(rows) and all(isinstance(item, bool | np.bool_) or is_missing(item) for item in rows)
        if is_mask or all(isinstance(item, Integral) for item in rows):
            rows = np.array([not is_missing(item) and item for item in rows])
    n_rows, index = table.n_rows, table.index
    if rows.size and rows.dtype.kind not in "biu" and index is not None and index.dtype.kind not in "iu":
        rows = _labelled_rows(index, rows if series is None else series.to_list())
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "biu"):
        raise ValueError(
            "selection takes row numbers, or True or False for each row, or labels if X has an index of "
            f"them, but was given {rows.dtype} of shape {rows.shape}."
        )
    if rows.dtype.kind in "iu" and len(rows) == n_rows > 2 and rows.min() >= 0 and rows.max() <= 1:
        rows = rows.astype(bool)
    elif nw.dependencies.is_pandas_index(given) and given.dtype.kind in "iu" and index is not None:
        _check_not_labels(rows, index)
    if rows.dtype.kind == "b":
        if len(rows) != n_rows:
            raise ValueError(f"selection was given a mask of {len(rows)} values, but X has {n_rows} rows.")
        check_order("selection", index_of(given), table.index)
        rows = np.flatnonzero(rows)
    elif (outside := rows[(rows < 0) | (rows >= n_rows)]).size:
        raise ValueError(
            f"selection has row {outside[0]}, but the rows of X are numbered 0 to {n_rows - 1}, "
            "whatever its index is."
        )
    else:
        rows = np.flatnonzero(np.bincount(rows.astype(np.intp)))
    rows.flags.writeable = False  # an edit in place would reach no view and no observer
    return rows


def _check_not_labels(rows: np.ndarray, index: Any) -> None:
    """`frame[mask].index` holds labels, which after a shuffle or a filter are not the rows' numbers."""
    may_be_labels = index.dtype.kind in "iu" and np.isin(rows, index).all()
    if may_be_labels and not np.array_equal(np.flatnonzero(index.isin(rows)), np.unique(rows)):
        raise ValueError(
            "selection is an index of integers, and those of X are not its row numbers. To select by the "
            "index, pass X.index.isin(selection); to select by position, selection.to_numpy()."
        )


def _labelled_rows(index: Any, labels: Any) -> np.ndarray:
    """A label that several rows share selects them all."""
    import pandas as pd

    wanted, index = pd.Index(list(labels), tupleize_cols=False).unique(), index.to_flat_index()
    rows, lacking = index.get_indexer_non_unique(wanted)
    if len(lacking):
        raise ValueError(
            f"selection has {listed(list(wanted[lacking]), 3)}, which the index of X lacks. "
            f"Its labels are like {str(index[0])!r}."
        )
    return rows


def check_rows(parameter: str, given: Any, length: int, table: Table) -> None:
    """Refuse values that cannot be matched to the rows by position."""
    if length != table.n_rows:
        raise ValueError(_wrong_length(parameter, length, table))
    check_order(parameter, index_of(given), table.index)


def _wrong_length(parameter: str, length: int, table: Table) -> str:
    return f"{parameter} has {length} values, but X has {table.n_rows} rows."
