"""Values as a person would write them: dates as dates, and numbers with the digits that tell them apart."""

import datetime
from typing import Any

import numpy as np

_EPOCH = np.datetime64("1970-01-01", "us")
_YEAR = np.timedelta64(31_556_952, "s")
#: What float64 holds for certain. Differences beyond that are rounding.
_MOST_DIGITS = 15
#: A float64 that ends within this many digits was written that way, and not computed.
_WRITTEN_DIGITS = 12
#: The powers of ten that float64 holds exactly.
_EXACT_POWERS = np.array([float(10**power) for power in range(23)])


def label(value: Any) -> str:
    """One value, with all of its digits."""
    if isinstance(value, np.datetime64):
        return labels(np.array([value]))[0]
    if isinstance(value, np.timedelta64):
        value = value.astype("m8[us]").item()
    if isinstance(value, datetime.timedelta):
        return f"-{-value}" if value.days < 0 else str(value)
    if isinstance(value, float | np.floating):
        return _number(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def labels(values: np.ndarray) -> list[str]:
    if values.dtype.kind == "M":
        return [text.replace("T", " ") for text in np.datetime_as_string(values, unit="auto").tolist()]
    return [label(value) for value in values]


def _number(value: Any) -> str:
    """As JavaScript's `String` writes it, so that a view needs no rules of its own."""
    if np.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 1e-6 <= abs(float(value)) < 1e21:
        return np.format_float_positional(value + 0, trim="-")
    return np.format_float_scientific(value, trim="-", exp_digits=1)


def grouped(number: float) -> str:
    """With commas between the thousands, from where it can be no year."""
    return f"{number:,}".removesuffix(".0") if 1e4 <= abs(number) < 1e16 else _number(number)


def as_shown(numbers: np.ndarray) -> np.ndarray:
    """A column's float64 values, rounded for showing, but never by a cent. A typed one stays as typed."""
    with np.errstate(over="ignore"):
        single = numbers.astype(np.float32)
    exponents = _exponents(numbers)
    to_the_cent = np.where(exponents + 3 <= _MOST_DIGITS, exponents + 3, 1)
    if np.array_equal(single, numbers, equal_nan=True):
        shown = numbers
        for digits in (9, 8, 7, 6):  # the fewest that give the same float32
            short = _rounded(numbers, digits)
            shown = np.where(short.astype(np.float32) == single, short, shown)
        return np.where(_rounded(numbers, to_the_cent) == numbers, numbers, shown)
    computed = told_apart(numbers, np.maximum(6, to_the_cent))
    return np.where(_rounded(numbers, _WRITTEN_DIGITS) == numbers, numbers, computed)


def told_apart(numbers: np.ndarray, digits: int | np.ndarray, gap_digits: int = 1) -> np.ndarray:
    """Rounded to `digits` significant digits, or to more where that leaves the gap to the next too few."""
    distinct, places = np.unique(numbers, return_inverse=True)
    with np.errstate(all="ignore"):
        steps = np.diff(distinct, prepend=-np.inf, append=np.inf)
        gaps = np.fmin(steps[:-1], steps[1:])
        needed = _exponents(distinct) - np.floor(np.log10(0.999 * gaps)) + gap_digits
    return _rounded(numbers, np.fmin(np.fmax(needed[places], digits), _MOST_DIGITS).astype(int))


def _exponents(numbers: np.ndarray) -> np.ndarray:
    ordinary = np.where(np.isfinite(numbers) & (numbers != 0), numbers, 1)
    return np.floor(np.log10(np.abs(ordinary))).astype(int)


def _rounded(numbers: np.ndarray, digits: Any) -> np.ndarray:
    """The floats nearest to those decimals. A whole part is kept, unless it is written with an exponent."""
    exponents = _exponents(numbers)
    decimals = digits - 1 - exponents
    powers = _EXACT_POWERS[decimals.clip(0, 22)]
    rounded = np.rint(numbers * powers) / powers
    for place in np.flatnonzero((decimals > 22) | (exponents > 20)):
        rounded[place] = float(f"{numbers[place]:.{decimals[place] + exponents[place]}e}")
    return rounded


def as_years(dates: np.ndarray) -> np.ndarray:
    return 1970 + (dates.astype("M8[us]") - _EPOCH) / _YEAR


def dates_told_apart(years: np.ndarray) -> np.ndarray:
    """The dates of `as_years`, with a time of day only where two would be the same without."""
    milliseconds = np.rint((years - 1970) * (_YEAR / np.timedelta64(1, "ms")))
    dates = milliseconds.astype("M8[ms]")
    coarse = (dates.astype(f"M8[{unit}]") for unit in ("D", "m", "s", "ms"))
    return next(each for each in coarse if len(np.unique(each)) == len(np.unique(dates)))
