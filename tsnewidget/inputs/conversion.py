"""The frames and series of pandas, Polars and Arrow, as narwhals' own."""

from typing import Any

import narwhals as nw
import numpy as np


def as_frame(X: Any) -> nw.DataFrame[Any] | None:
    """None if `X` is no data frame."""
    if hasattr(type(X), "to_dask_array"):
        raise TypeError(
            "A Dask frame would have to be loaded whole. Pass X.compute() if it fits in memory, "
            "or else X[features].to_dask_array(lengths=True)."
        )
    try:
        frame = nw.from_native(_in_plain_types(X), pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"The columns of a frame need different names. {error}") from None
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def as_series(values: Any) -> nw.Series[Any] | None:
    """None unless `values` is a series, an index or a bare array of one of those libraries."""
    pd, pa = nw.dependencies.get_pandas(), nw.dependencies.get_pyarrow()
    if pd and isinstance(values, pd.Index):
        values = values.to_flat_index().array
    if pd and isinstance(values, pd.api.extensions.ExtensionArray):
        values = pd.Series(values)
    if pa and isinstance(values, pa.Array):
        values = pa.chunked_array([values])
    series = nw.from_native(_in_plain_types(values), series_only=True, pass_through=True)
    return series if isinstance(series, nw.Series) else None


def index_of(given: Any) -> Any:
    """The pandas index of a frame or series; None for anything else."""
    index = getattr(given, "index", None)
    return index if nw.dependencies.is_pandas_index(index) else None


def _in_plain_types(X: Any) -> Any:
    """Arrow cannot pick rows from its view types, which Polars and DuckDB hand it; nor can
    pandas from big-endian numbers, which FITS files hold.
    """
    pa, pd = nw.dependencies.get_pyarrow(), nw.dependencies.get_pandas()
    if pa and isinstance(X, pa.Table | pa.RecordBatch):
        plain = pa.schema(_plain_type(pa.struct(X.schema)), X.schema.metadata)
        return pa.table(X if plain == X.schema else X.cast(plain))
    if pa and isinstance(X, pa.ChunkedArray):
        return X.cast(_plain_type(X.type))
    if pd and isinstance(X, pd.Series) and _has_views(X.dtype):
        # Arrow casts, since `astype` in pandas 3 raises for these types.
        plain = pa.array(X.array).cast(_plain_type(X.dtype.pyarrow_dtype))
        return pd.Series(pd.arrays.ArrowExtensionArray(plain), X.index, name=X.name)
    if pd and isinstance(X, pd.Series) and _is_swapped(X.dtype):
        return X.astype(X.dtype.newbyteorder("="))
    if pd and isinstance(X, pd.DataFrame):
        odd = [at for at, dtype in enumerate(X.dtypes) if _has_views(dtype) or _is_swapped(dtype)]
        X = X.copy(deep=False) if odd else X
        for at in odd:
            X.isetitem(at, _in_plain_types(X.iloc[:, at]).array)
    return X


def _is_swapped(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and not dtype.isnative


def _has_views(dtype: Any) -> bool:
    return hasattr(dtype, "pyarrow_dtype") and _plain_type(dtype.pyarrow_dtype) != dtype.pyarrow_dtype


def _plain_type(kind: Any) -> Any:
    pa = nw.dependencies.get_pyarrow()
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _plain_type(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain_type(field.type)) for field in kind])
    if hasattr(kind, "value_field") and (plain := _plain_type(kind.value_type)) != kind.value_type:
        return pa.large_list(plain)
    return {"string_view": pa.large_string(), "binary_view": pa.large_binary()}.get(str(kind), kind)
