"""One value for each row, as labels or as numbers: what the widget colours by and shows on hover."""

import dataclasses
import datetime
import itertools
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

#: Integers or dates with at most this many distinct values are labels.
MAX_LABELS = 50
_MAX_SORTED = 10_000


@dataclasses.dataclass(frozen=True, eq=False)
class Column:
    """Either labels (`categories` and `codes`) or `numbers`. It shares no memory with what it was made of."""

    name: str
    categories: list[str] | None = None
    #: int32 positions in `categories`; -1 where missing.
    codes: np.ndarray | None = None
    #: float64; NaN where missing. Dates count in years.
    numbers: np.ndarray | None = None
    #: The values as given, where `numbers` would not show them truly.
    exact: np.ndarray | None = None

    @classmethod
    def of(cls, values: Any, name: str) -> "Column":
        """Strings, booleans, categoricals (in their own order) and a few distinct integers are labels."""
        if isinstance(values, Column):
            return values
        name = str(name)
        if nw.dependencies.is_pandas_index(values) and values.nlevels == 1:
            values = values.array
        series = nw.from_native(values, series_only=True, pass_through=True)
        if isinstance(series, nw.Series):
            if isinstance(series.dtype, nw.Datetime) and series.dtype.time_zone:
                series = series.dt.replace_time_zone(None)  # the time on the local clock
            if series.dtype in (nw.Categorical, nw.Enum):
                # By way of a list, since Arrow's to_numpy turns a missing category into another one.
                items = np.fromiter(series.to_list(), object, len(series))
                return cls._of_labels(name, items, _category_order(series))
            values = series.to_numpy()
        elif hasattr(values, "categories"):  # a bare pandas Categorical
            return cls._of_labels(name, np.asarray(values, object), list(values.categories))
        values = _one_dimensional(values, name)
        if values.dtype.kind == "O":
            values = _typed(values)
        if values.dtype.kind in "iuf":
            return cls._of_numbers(name, values)
        if values.dtype.kind == "M":
            return cls._of_dates(name, values)
        return cls._of_labels(name, values.astype("m8[us]") if values.dtype.kind == "m" else values)

    def __len__(self) -> int:
        return len(self.codes if self.numbers is None else self.numbers)  # type: ignore[arg-type]

    def text(self, row: int) -> str:
        """The row's value as a person would write it; empty where it is missing."""
        if self.categories is not None and self.codes is not None:
            return self.categories[self.codes[row]] if self.codes[row] >= 0 else ""
        assert self.numbers is not None
        number = self.numbers[row]
        if np.isnan(number):
            return ""
        if self.exact is not None:
            return _label(self.exact[row])
        return f"{number:.0f}" if 1e5 <= abs(number) < 1e15 else f"{number:.6g}"

    def take(self, rows: np.ndarray | slice) -> "Column":
        """The same column for some of the rows. Labels keep their codes, and so their colours."""
        arrays = {field: getattr(self, field) for field in ("codes", "numbers", "exact")}
        taken: dict[str, Any] = {field: array[rows] for field, array in arrays.items() if array is not None}
        return dataclasses.replace(self, **taken)

    def to_numpy(self) -> np.ndarray:
        """The values, in their own type where that is known; None or NaN where missing."""
        if self.exact is not None:
            return self.exact.copy()
        if self.numbers is not None:
            return self.numbers.copy()
        return np.array([*(self.categories or []), None], object)[self.codes]

    @classmethod
    def _of_numbers(cls, name: str, values: np.ndarray) -> "Column":
        numbers = values.astype(np.float64)
        present = ~np.isnan(numbers)
        is_integer = values.dtype.kind != "f"
        # A gap turns a column of integers into floats in most libraries.
        if is_integer or (not present.all() and (np.floor(numbers) == numbers)[present].all()):
            labels = cls._of_few(name, values, present)
            if labels is not None:
                return labels
        return cls(name, numbers=numbers, exact=values.copy() if is_integer else None)

    @classmethod
    def _of_dates(cls, name: str, dates: np.ndarray) -> "Column":
        labels = cls._of_few(name, dates, ~np.isnat(dates))
        if labels is not None:
            return labels
        days = (dates.astype("M8[us]") - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        return cls(name, numbers=1970 + days / 365.2425, exact=dates.copy())

    @classmethod
    def _of_few(cls, name: str, values: np.ndarray, present: np.ndarray) -> "Column | None":
        distinct = np.unique(values[present])
        if not 0 < len(distinct) <= MAX_LABELS:
            return None
        codes = np.where(present, np.searchsorted(distinct, values), -1).astype(np.int32)
        return cls(name, [_label(value) for value in distinct], codes, exact=values.copy())

    @classmethod
    def _of_labels(cls, name: str, values: np.ndarray, order: list[Any] | None = None) -> "Column":
        items = values.tolist()
        try:
            distinct = dict.fromkeys(items)
        except TypeError:  # lists and the like cannot be hashed
            items = [None if is_missing(item) else str(item) for item in items]
            distinct = dict.fromkeys(items)
        if len(distinct) > _MAX_SORTED and order is None and set(map(type, distinct)) <= {str, type(None)}:
            # Texts to hover over, for which no legend needs an order.
            categories = [text for text in distinct if text is not None]
            code_of = dict(zip(categories, itertools.count()))
        else:
            text_of = {item: _label(item) for item in distinct if not is_missing(item)}
            categories = _in_order({text: item for item, text in text_of.items()}, order)
            code_of_text = dict(zip(categories, itertools.count()))
            code_of = {item: code_of_text[text] for item, text in text_of.items()}
        codes = np.fromiter(map(code_of.get, items, itertools.repeat(-1)), np.int32, len(items))
        return cls(name, categories, codes, exact=values.copy() if values.dtype.kind == "b" else None)


def is_missing(item: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    if item is None or type(item).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(item, float | np.floating) and bool(item != item)


def _in_order(item_of: dict[str, Any], order: list[Any] | None) -> list[str]:
    """The texts of the labels, in the order given or else in the natural one."""
    if order is not None:
        rank = {_label(item): place for place, item in enumerate(order)}
        return sorted(item_of, key=lambda text: (rank.get(text, len(rank)), text))
    if all(isinstance(item, datetime.timedelta) for item in item_of.values()):
        return sorted(item_of, key=item_of.__getitem__)
    texts = sorted(item_of)
    return sorted(texts, key=len) if all(map(str.isdecimal, texts)) else texts  # "10" follows "9"


def _category_order(series: nw.Series[Any]) -> list[Any] | None:
    native = series.to_native()
    if series.implementation.is_pyarrow():
        return native.combine_chunks().dictionary.to_pylist()
    if series.implementation.is_polars() and series.dtype == nw.Categorical:
        return None  # it has no order of its own, and sorts as text
    return list(native.dtype.categories) if hasattr(native.dtype, "categories") else None


def _one_dimensional(values: Any, name: str) -> np.ndarray:
    if sparse.issparse(values):
        values = values.toarray()
    elif isinstance(values, list | tuple) and not all(isinstance(item, Real) for item in values):
        return np.fromiter(values, object, len(values))  # NumPy would pad every text to the longest
    elif np.ma.isMaskedArray(values):
        values = np.where(values.mask, np.array(None), values.data)
    array = np.asarray(values.detach() if hasattr(values, "detach") else values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value for each row, but has shape {array.shape}.")
    return array


def _typed(objects: np.ndarray) -> np.ndarray:
    """Python numbers or dates as an array of such; anything else as it is."""
    first = next((item for item in objects if not is_missing(item)), None)
    for kind in (Real | Decimal, datetime.date):
        if isinstance(first, kind) and not isinstance(first, bool):
            items = [None if is_missing(item) else item for item in objects]
            if not all(item is None or isinstance(item, kind) for item in items):
                break
            if kind is datetime.date:
                return np.array([item and item.isoformat()[:19] for item in items], "M8[s]")
            typed = np.array(items)
            return typed if typed.dtype.kind in "iu" else np.array(items, np.float64)
    return objects


def _label(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto")).replace("T", " ")
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e15:
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
