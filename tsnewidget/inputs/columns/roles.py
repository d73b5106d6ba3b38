"""Telling what a frame's column is for."""

import enum
import math
import re
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.columns.printed_vectors import DOUBTFUL, printed_width, vector_width
from tsnewidget.inputs.conversion import as_array, is_missing

_SAMPLE = 500
_SAMPLED_VECTORS = 40

_DIGITS = r"(?:\d+|\d{1,3}(?:[.,'’\s]\d{3})+)(?:[.,]\d*)?|[.,]\d+"
NUMBER = re.compile(rf"""[\s$€£¥+\-−–(<>~'"=]*(?:{_DIGITS})(?:[eE][+-]?\d+)?[\s%$€£¥)\-"]*""")
_MEASUREMENT = re.compile(rf"{NUMBER.pattern}(?:[^\d\s]{{1,8}}\d?)?")
#: Up to this many different texts may be labels such as "1st", or slips among numbers.
FEW_TEXTS = 20
PLACEHOLDER = re.compile(r"\W*(?:n/?a|n\.[ad]\.|nd|nan|null|none|missing|unknown|#\S+)?\W*", re.IGNORECASE)
NO_NAME = re.compile(r"|Unnamed: \d+(?:\.\d+)?|__index_level_\d+__")
_ID_NAME = re.compile(r"(?i:(?:.*[\s_.])?(?:id|idx)|index|level_0|#|row[\s_.]?num(?:ber)?)|.*[a-z](?:ID|Id)")
#: "UV index", "NO" and "row" can be measurements too, but then their values repeat.
_LIKELY_ID_NAME = re.compile(r"(?:.*[\s_.])?(?:index|row|nr|no\.?)", re.IGNORECASE)


class Role(enum.Enum):
    NUMBERS = "numbers"
    VECTORS = "vectors"
    NUMBERS_AS_TEXT = "numbers as text"
    VECTORS_AS_TEXT = "vectors as text"
    OTHER = "text, categories or dates"


def role_of(series: nw.Series[Any]) -> tuple[Role, int]:
    """The role, and how many numbers each row holds."""
    name, dtype = str(series.name).strip(), series.dtype
    if dtype.is_temporal():
        return Role.OTHER, 0
    if isinstance(dtype, nw.Categorical | nw.Enum):  # Parquet's dictionaries can make one of any text
        texts = _texts(_sample(series, _SAMPLED_VECTORS))
        width = printed_width(texts) if len(set(texts)) > 0.9 * len(texts) else 0
        return (Role.VECTORS_AS_TEXT, width) if width > DOUBTFUL else (Role.OTHER, 0)
    if NO_NAME.fullmatch(name) and series.null_count() == len(series):
        return Role.OTHER, 0  # what a separator at the end of each line leaves
    if dtype.is_numeric() or dtype == nw.Boolean:
        return Role.NUMBERS, 1
    present = series.drop_nulls()
    few = _sample(present, _SAMPLED_VECTORS)
    if few and all(map(_is_sequence, few)) and (width := _width(few)):
        return Role.VECTORS, width
    items = few if any(map(_is_sequence, few)) else _sample(present, _SAMPLE)
    if items and all(isinstance(item, Number | np.bool_) or getattr(item, "ndim", 1) == 0 for item in items):
        return Role.NUMBERS, 1
    texts = _texts(items)
    if _are_raw(few):
        return Role.VECTORS_AS_TEXT, printed_width(_texts(few)) or DOUBTFUL
    if 2 * sum(bool(NUMBER.fullmatch(text)) for text in texts) > len(texts):
        # Many other texts among them make it a column of codes, such as tickets "113803" and "PC 17599".
        are_codes = sum(not _MEASUREMENT.fullmatch(text) for text in set(texts)) > FEW_TEXTS
        return (Role.OTHER, 0) if are_codes else (Role.NUMBERS_AS_TEXT, 1)
    width = printed_width(_texts(few))
    if not width and all(isinstance(item, dict) for item in few):
        width = min(DOUBTFUL, printed_width([str(list(item.values())) for item in few]))
    return (Role.VECTORS_AS_TEXT if width else Role.OTHER), width


def looks_measured(series: nw.Series[Any]) -> bool:
    """Whether a column of text is mostly numbers, perhaps with a unit as in "39.1 mm"."""
    texts = set(_texts(_sample(series, _SAMPLE))) if series.dtype == nw.String else set()
    count = sum(bool(_MEASUREMENT.fullmatch(text)) for text in texts)
    return count > max(FEW_TEXTS, len(texts) / 2)


def _sample(series: nw.Series[Any], count: int) -> list[Any]:
    return [item for item in series[strided_rows(len(series), count)].to_list() if not is_missing(item)]


def _texts(items: list[Any]) -> list[str]:
    texts = (item.hex() if isinstance(item, bytes) and not item.isascii() else str(item) for item in items)
    return [text for text in texts if len(text) > 40 or not PLACEHOLDER.fullmatch(text)]


def _are_raw(items: list[Any]) -> bool:
    """Bytes of one length that are no text."""
    if not (all(isinstance(item, bytes) for item in items) and len(set(map(len, items))) == 1):
        return False
    return len(items[0]) > 1 and not b"".join(items).decode(errors="surrogateescape").isprintable()


def _is_sequence(item: Any) -> bool:
    is_container = hasattr(item, "__len__") and getattr(item, "ndim", 1) > 0
    return is_container and not isinstance(item, str | bytes | dict | set)


def _width(items: list[Any]) -> int:
    """0 unless the items are vectors. One that has a gap is a vector, to be refused when it is read."""
    rows = []
    for item in items:
        if isinstance(item, list | tuple | np.ndarray) and any(isinstance(part, str) for part in item[:1]):
            return 0
        try:
            rows.append(as_array([item]))
        except (TypeError, ValueError):
            return 0
    if not (rows := [row for row in rows if 0 not in row.shape]):
        return 0
    return vector_width([math.prod(row.shape) for row in rows], any(row.dtype.kind == "f" for row in rows))


def numbers_the_rows(name: str, values: np.ndarray, index: Any) -> bool:
    """Whole numbers with no name or an id's name, or that count up from 0 or 1. `index` may be None."""
    name, n = name.strip(), len(values)
    if n < 3 or values.dtype.kind == "b":
        return False
    if NO_NAME.fullmatch(name) or _ID_NAME.fullmatch(name):
        return are_whole(values)
    if (
        _LIKELY_ID_NAME.fullmatch(name)
        and are_whole(values)
        and len(np.unique(values)) >= min(0.9 * n, n - 1)
    ):
        return True
    # The index that pandas gave the rows still counts them after they were shuffled or filtered.
    has_own_count = index is not None and index.name is None and index.dtype.kind == "i" and not index.hasnans
    return _counts(values, range(n)) or (has_own_count and _counts(values, index))


def _counts(values: np.ndarray, rows: Any) -> bool:
    start = float(values[0]) - rows[0]
    return start in (0, 1) and np.array_equal(values, np.asarray(rows) + start)


def are_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool(((np.floor(values) == values) | np.isnan(values)).all())
