"""Errors for a table that was misread from its file, each of which names the remedy."""

from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.inputs.columns.roles import FEW_TEXTS, NUMBER, PLACEHOLDER
from tsnewidget.inputs.conversion import is_missing

_PARSING = r"list(map(float, re.findall(r'(?<![\w.:=])(?<!=\()-?\d[\d.]*(?:e[-+]?\d+)?', text)))"
_AS_A_LABEL = "name it in color= or hover=, or leave it out of features=."
#: Each label is a coordinate. A column with more is names or prose, in which all rows differ alike.
_MOST_LABELS = 500


def check_categories(series: nw.Series[Any], labels: list[str]) -> None:
    """Refuse as a feature the texts that are no categories."""
    numbered = [label for label in labels if label.lstrip(" -+")[:1].isdigit()]
    if len(numbered) > FEW_TEXTS and series.dtype not in (nw.Categorical, nw.Enum):
        raise ValueError(
            f"Column {str(series.name)!r} is text, but looks like numbers or dates, such as "
            f"{numbered[0][:40]!r}. Convert it to those; or, if its texts are labels, to a category."
        )
    if len(labels) > _MOST_LABELS:
        raise ValueError(
            f"Column {str(series.name)!r} has {len(labels):,} different texts, but a feature may have at "
            f"most {_MOST_LABELS} categories. Merge the rare ones, or leave it out of features=."
        )


def numbers_as_text(series: nw.Series[Any]) -> ValueError:
    """The error for a text column that is mostly numbers, with the first value that is not one."""
    name = str(series.name)
    row, text = next(
        ((row, str(item)) for row, item in enumerate(series) if not is_missing(item) and not _parses(item)),
        (-1, ""),
    )
    if NUMBER.fullmatch(text) and "," in text:
        advice = "read the file with decimal=',' or thousands=','"
    elif NUMBER.fullmatch(text):
        advice = "write such values as plain numbers"
    elif PLACEHOLDER.fullmatch(text):
        advice = "to read it as a gap, use na_values= (null_values= in Polars)"
    elif row < 10:
        advice = "if that is the header or a line of units, leave it out with skiprows="
    else:
        advice = "correct or drop it"
    cause = f"Row {row} has {text[:40]!r}: {advice}." if row >= 0 else "Convert it to numbers."
    return ValueError(
        f"Column {name!r} is text, but mostly numbers. {cause} If it is a label, make it a category, "
        f"{_AS_A_LABEL}"
    )


def vectors_as_text(series: nw.Series[Any]) -> ValueError:
    row, item = next((row, item) for row, item in enumerate(series) if not is_missing(item))
    text = str(item)
    if "..." in text or "…" in text:
        advice = "Its middle was left out, so save the vectors again, as Parquet or with numpy.save."
    elif not isinstance(item, str | bytes):
        advice = "Turn each into a list of floats."
    elif isinstance(item, bytes) or not set(text) & set(" ,;|\t\n"):
        advice = "Decode the column, for example with numpy.frombuffer."
    else:
        advice = f"Parse the column: with json.loads if it is JSON, or else each text with {_PARSING}."
    return ValueError(
        f"Column {str(series.name)!r} is text, but mostly numbers. Row {row} is a vector that was saved as "
        f"text: {text[:40]!r}. {advice} If it is a label, {_AS_A_LABEL}"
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
