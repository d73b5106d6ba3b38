"""Rows picked from a frame still list, as categories and index levels, the values of all its other rows."""

from typing import Any

import narwhals as nw


def without_unused_categories(frame: Any) -> Any:
    """The same values, and the remaining categories in the same order."""
    if nw.dependencies.is_pandas_dataframe(frame):
        return _of_pandas(frame.copy(deep=False))
    if nw.dependencies.is_polars_dataframe(frame):
        import polars as pl

        enums = [column for column in frame if column.dtype == pl.Enum]
        return frame.with_columns(
            column.cast(str).cast(pl.Enum(column.drop_nulls().unique().sort().cast(str))) for column in enums
        )
    if nw.dependencies.is_pyarrow_table(frame):
        for place, field in enumerate(frame.schema):
            if _is_dictionary(field.type):
                frame = frame.set_column(place, field.name, _of_arrow(frame[place]))
    return frame


def _of_pandas(frame: Any) -> Any:
    for name, dtype in frame.dtypes.items():
        if dtype == "category":
            frame[name] = frame[name].array.remove_unused_categories()
        elif _is_dictionary(getattr(dtype, "pyarrow_dtype", None)):
            values = frame[name].array
            frame[name] = type(values)(_of_arrow(values.__arrow_array__()))
    if frame.index.nlevels > 1:
        index = frame.index.remove_unused_levels()
        frame.index = index.set_levels([level.tolist() for level in index.levels])
    elif frame.index.dtype == "category":
        frame.index = frame.index.remove_unused_categories()
    return frame


def _is_dictionary(arrow_type: Any) -> bool:
    return hasattr(arrow_type, "index_type")


def _of_arrow(chunks: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    column = chunks.combine_chunks()
    used = column.indices.drop_null().unique().sort()
    indices = pc.index_in(column.indices, used).cast(column.type.index_type)
    return pa.DictionaryArray.from_arrays(indices, column.dictionary.take(used), ordered=column.type.ordered)
