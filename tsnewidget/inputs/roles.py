"""Telling what a frame's column is for, and naming the ways in which a table was misread from a file."""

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
_NUMBER = re.compile(rf"""[\s$€£¥+\-−–(<>~'"=]*(?:{_DIGITS})(?:[eE][+-]?\d+)?[\s%$€£¥)\-"]*""")
_PLACEHOLDER = re.compile(r"\W*(?:n/?a|n\.[ad]\.|nd|nan|null|none|missing|unknown|#\S+)?\W*", re.IGNORECASE)
_PRINTED_VECTOR = re.compile(r"\s*[\[(]\s*-?\d+\.\d*(?:e[+-]?\d+)?(?:[,\s]+[-+\d.e]+){2,}\s*[\])]\s*")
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
    texts = [text for text in map(str, items) if not _PLACEHOLDER.fullmatch(text)]
    numbers = sum(bool(_NUMBER.fullmatch(text) or _PRINTED_VECTOR.fullmatch(text)) for text in texts)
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


def numbers_as_text(series: nw.Series[Any]) -> ValueError:
    """The error for a text column that is mostly numbers, with the first value that is not one."""
    name = str(series.name)
    row, text = next(
        ((row, str(item)) for row, item in enumerate(series) if not is_missing(item) and not _parses(item)),
        (-1, ""),
    )
    if row < 0:
        cause = "Convert it to numbers."
    elif _PRINTED_VECTOR.fullmatch(text):
        cause = (
            f"Row {row} is a vector that was saved as text; parse the column, for example with json.loads."
        )
    elif _NUMBER.fullmatch(text):
        advice = (
            "read the file with decimal=',' or thousands=','"
            if "," in text
            else "write such values as plain numbers"
        )
        cause = f"Row {row} has {text!r}: {advice}."
    elif _PLACEHOLDER.fullmatch(text):
        cause = f"Row {row} has {text[:40]!r}: name it in na_values=, and then fill or drop such rows."
    else:
        advice = (
            "if that is the header or a line of units, leave it out with skiprows="
            if row < 10
            else "correct or drop it"
        )
        cause = f"Row {row} has {text[:40]!r}: {advice}."
    return ValueError(
        f"Column {name!r} is text, but mostly numbers. {cause} If it is a label, make it a category, "
        "name it in color= or hover=, or leave it out of features=."
    )


def _parses(item: Any) -> bool:
    try:
        return bool(np.isfinite(float(item)))
    except (TypeError, ValueError):
        return False


def check_separator(names: list[Any]) -> None:
    """Refuse a table that was split at the wrong character, which can leave scraps that look like numbers."""
    if len(names) == 1:
        for separator in ";\t|,":
            if str(names[0]).count(separator) > (separator == ",") or str(names[0]) == f"sep={separator}":
                raise ValueError(
                    f"X has a single column, named {str(names[0])[:60]!r}: its file was not split. "
                    f"Read it with sep={separator!r}, and with decimal=',' if it has decimal commas."
                )
