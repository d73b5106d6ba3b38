"""Putting more rows under a frame, which keeps its kind and, as far as they allow, its columns' types."""

from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.inputs.tables.table import for_pandas


def appended(frame: Any, parts: list[tuple[dict[str, np.ndarray], Any]]) -> Any:
    """Each part is its columns, and its index or None. What one lacks is missing there."""
    if nw.dependencies.is_pandas_dataframe(frame):
        return _to_pandas(frame, parts)
    whole = nw.from_native(frame, eager_only=True)
    for columns, _ in parts:
        plain = {name: part.tolist() if part.dtype == object else part for name, part in columns.items()}
        more = nw.from_dict(plain, backend=whole.implementation)
        common = [
            nw.col(name).cast(_common(whole.schema[name], kind))
            for name, kind in more.schema.items()
            if whole.schema.get(name, kind) != kind
        ]
        whole = nw.concat([whole.with_columns(common), more.with_columns(common)], how="diagonal")
    return whole.to_native()


def _common(own: Any, other: Any) -> Any:
    if own.is_numeric() and other.is_numeric():
        return nw.Int64 if own.is_integer() and other.is_integer() else nw.Float64
    return own if other == nw.Unknown or (own.is_temporal() and other.is_temporal()) else nw.String


def _to_pandas(frame: Any, parts: list[tuple[dict[str, np.ndarray], Any]]) -> Any:
    import pandas as pd

    keys, frames, count = {str(key): key for key in frame.columns}, [frame], len(frame)
    for columns, index in parts:
        more = pd.DataFrame(for_pandas({keys.get(name, name): part for name, part in columns.items()}), index)
        if index is None or index.equals(pd.RangeIndex(len(more))):  # numbers run on
            more.index = pd.RangeIndex(count, count + len(more), name=frame.index.name)
        frames.append(more)
        count += len(more)
    # A gap would turn integers into floats, and booleans into objects.
    everywhere = set.intersection(*(set(each.columns) for each in frames))
    for place, each in enumerate(frames):
        exact = [key for key, kind in each.dtypes.items() if kind.kind in "iub" and key not in everywhere]
        frames[place] = each.astype(dict(each[exact][:0].convert_dtypes().dtypes))
    whole = pd.concat(frames)
    for key, kind in frame.dtypes.items():
        if isinstance(kind, pd.CategoricalDtype):
            classes = kind.categories.union(whole[key].iloc[len(frame) :].dropna().unique(), sort=False)
            whole[key] = pd.Categorical(whole[key], classes, kind.ordered)
    return whole
