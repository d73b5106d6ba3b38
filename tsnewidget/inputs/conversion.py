"""Other libraries' arrays, tensors and frames, as those of NumPy, SciPy and narwhals."""

from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse


def is_missing(item: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(item, float | np.floating | np.datetime64) and bool(item != item)


def is_dask(X: Any) -> bool:
    return hasattr(X, "map_blocks") and hasattr(X, "rechunk")


def is_out_of_core(X: Any) -> bool:
    return is_dask(X) or (isinstance(X, np.memmap) and X.filename is not None)


def as_array(X: Any) -> Any:
    """`X` as a NumPy, CSR or Dask array of real numbers, without a copy where it already is one."""
    X = without_tensors(X)
    if isinstance(X, list | tuple) and X and all(map(sparse.issparse, X)):
        X = sparse.vstack([row.reshape(1, -1) for row in X])
    if sparse.issparse(X):
        X = sparse.csr_array(X) if X.ndim == 2 else X.toarray()
    elif is_dask(X):
        X = X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X
    elif np.ma.isMaskedArray(X):
        X = np.asarray(np.ma.filled(X.astype(np.float64), np.nan) if np.ma.is_masked(X) else X.data)
    elif not isinstance(X, np.memmap):
        X = _from_rows(X)
    if X.dtype.name.startswith(("bfloat", "float8")):  # JAX's and TensorFlow's
        X = X.astype(np.float32)
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported. Pass the real and imaginary parts as separate columns.")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold numbers, but its type is {X.dtype}.")
    return X


def as_dense(block: Any) -> np.ndarray:
    block = block.compute() if is_dask(block) else block
    return block.toarray() if sparse.issparse(block) else np.asarray(block)


def _from_rows(X: Any) -> Any:
    if isinstance(X, str | bytes | dict | set) or not (hasattr(X, "__len__") or hasattr(X, "__array__")):
        raise TypeError(
            f"X must be an array, a data frame, a sparse matrix or an AnnData, but is a {type(X).__name__}."
        )
    try:
        array = np.asarray(X)
    except ValueError:
        raise _ragged(X) from None
    if array.dtype.names:
        raise ValueError("X is a structured array. Pass pandas.DataFrame(X), which keeps its column names.")
    if array.dtype.kind == "O" and array.ndim == 1 and any(hasattr(row, "__len__") for row in array):
        return as_array(list(array))
    return _from_objects(array) if array.dtype.kind in "OUST" and array.ndim > 1 else array


def _ragged(rows: Any) -> ValueError:
    shapes = [np.shape(np.array(row, object)) if not is_missing(row) else None for row in rows]
    if None in shapes:
        return ValueError(f"X has a missing value in place of row {shapes.index(None)}.")
    odd = next((row for row, shape in enumerate(shapes) if shape != shapes[0]), None)
    detail = (
        "its rows nest unevenly" if odd is None else f"row 0 has shape {shapes[0]}, row {odd} {shapes[odd]}"
    )
    return ValueError(f"X is ragged: {detail}. Every row needs the same number of values.")


def _from_objects(array: np.ndarray) -> np.ndarray:
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError):
        pass
    numbers = np.empty(array.shape)
    for place, item in np.ndenumerate(array):
        try:
            numbers[place] = np.nan if is_missing(item) else float(item)
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"X has {str(item)[:40]!r} in column {place[1]}, row {place[0]}, which is no number "
                f"({error}). A data frame can carry text beside the numbers."
            ) from None
    return numbers


def without_tensors(given: Any) -> Any:
    """`given` itself, unless it is a tensor or a list that holds some, at any depth."""
    if _is_tensor(given):
        return _from_tensor(given)
    if isinstance(given, list | tuple) and any(map(_starts_with_tensor, given)):
        return [without_tensors(item) for item in given]
    return given


def _is_tensor(item: Any) -> bool:
    return hasattr(type(item), "detach")


def _starts_with_tensor(item: Any) -> bool:
    while isinstance(item, list | tuple) and item:
        item = item[0]
    return _is_tensor(item)


def _from_tensor(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    if str(tensor.layout) != "torch.strided":
        tensor = tensor.to_sparse_coo().coalesce()
        return sparse.coo_array(
            (_from_tensor(tensor.values()), tensor.indices().numpy()), tuple(tensor.shape)
        )
    if tensor.is_floating_point() and tensor.element_size() < 4:  # NumPy has no bfloat16
        tensor = tensor.float()
    return tensor.numpy()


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
