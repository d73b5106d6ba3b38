"""Telling what a frame's column is for."""

import enum
import re
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.column import is_missing

_SAMPLE = 500

_DIGITS = r"(?:\d+|\d{1,3}(?:[.,'’\s]\d{3})+)(?:[.,]\d*)?|[.,]\d+"
NUMBER = re.compile(rf"""[\s$€£¥+\-−–(<>~'"=]*(?:{_DIGITS})(?:[eE][+-]?\d+)?[\s%$€£¥)\-"]*""")
PLACEHOLDER = re.compile(r"\W*(?:n/?a|n\.[ad]\.|nd|nan|null|none|missing|unknown|#\S+)?\W*", re.IGNORECASE)
PRINTED_VECTOR = re.compile(r"\s*[\[(]\s*-?\d+\.\d*(?:e[+-]?\d+)?(?:[,\s]+[-+\d.e]+){2,}\s*[\])]\s*")
NO_NAME = re.compile(r"|Unnamed: \d+(?:\.\d+)?|__index_level_\d+__")


class Role(enum.Enum):
    NUMBERS = "numbers"
    VECTORS = "vectors"
    NUMBERS_AS_TEXT = "numbers as text"
    OTHER = "text, categories or dates"


def role_of(series: nw.Series[Any]) -> Role:
    name, dtype = str(series.name).strip(), series.dtype
    if isinstance(dtype, nw.Categorical | nw.Enum) or dtype.is_temporal():
        return Role.OTHER
    if NO_NAME.fullmatch(name) and series.null_count() == len(series):
        return Role.OTHER  # what a separator at the end of each line leaves
    if dtype.is_numeric() or dtype == nw.Boolean:
        return Role.NUMBERS
    items = _sample(series)
    if not items:
        return Role.OTHER
    if all(isinstance(item, Number | np.bool_) for item in items):
        return Role.NUMBERS
    if all(hasattr(item, "__len__") and not isinstance(item, str | bytes | dict | set) for item in items):
        return Role.VECTORS if _are_vectors(items[:20]) else Role.OTHER
    texts = [text for text in map(str, items) if not PLACEHOLDER.fullmatch(text)]
    numbers = sum(bool(NUMBER.fullmatch(text) or PRINTED_VECTOR.fullmatch(text)) for text in texts)
    return Role.NUMBERS_AS_TEXT if 2 * numbers > len(texts) else Role.OTHER


def _sample(series: nw.Series[Any]) -> list[Any]:
    present = series.drop_nulls()
    items = present[strided_rows(len(present), _SAMPLE)].to_list()
    return [item for item in items if not is_missing(item)]


def _are_vectors(items: list[Any]) -> bool:
    """Lists of words, and lists of integers with various lengths, are not."""
    try:
        kinds = {np.asarray(item).dtype.kind for item in items if len(item)}
    except ValueError:
        return False
    return bool(kinds) and kinds <= set("biuf") and ("f" in kinds or len(set(map(len, items))) == 1)
