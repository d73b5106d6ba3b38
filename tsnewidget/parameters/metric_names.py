"""The distances that `metric` can name, and the `metric_params` that each takes."""

import difflib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

#: Those that ask only whether a value is zero.
BOOLEAN = ("dice", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
_WEIGHTED = "braycurtis canberra chebyshev correlation cosine euclidean hamming manhattan sqeuclidean"
_KEYWORDS: dict[str, tuple[str, ...]] = dict.fromkeys([*BOOLEAN, *_WEIGHTED.split()], ("w",)) | {
    "gower": (),
    "haversine": (),
    "jensenshannon": (),
    "mahalanobis": ("VI",),
    "minkowski": ("p", "w"),
    "nan_euclidean": ("missing_values", "squared"),
    "precomputed": (),
    "seuclidean": ("V",),
    "wminkowski": ("p", "w"),
}
# The other names that scikit-learn, SciPy or openTSNE have for them.
_SYNONYMS = {
    "chebyshev": "chebychev cheby cheb ch infinity linfinity linfty linf",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "l2 euclid eu e",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j tanimoto",
    "jensenshannon": "js",
    "mahalanobis": "mahal mah",
    "manhattan": "cityblock l1 taxicab cblock cb c",
    "minkowski": "pnorm mi m p",
    "rogerstanimoto": "sokalmichener",
    "seuclidean": "se s",
    "sqeuclidean": "sqeuclid sqe",
}
_NAME_OF = {alias: name for name in _KEYWORDS for alias in [name, *_SYNONYMS.get(name, "").split()]}
# The keywords that hold numbers: what each must be, its dimensions, and the test of its entries.
_NUMBERS: dict[str, tuple[str, int, Callable[[np.ndarray], Any]]] = {
    "p": ("a number above 0", 0, lambda p: p > 0),
    "w": ("a weight of at least 0 for each feature", 1, lambda w: np.isfinite(w) & (w >= 0)),
    "V": ("a variance above 0 for each feature", 1, lambda V: V > 0),
    "VI": ("the inverse of a covariance matrix", 2, np.isfinite),
}


class NamedMetric(NamedTuple):
    """A metric under its one usual name, or the caller's function, with its keywords."""

    name: Any
    keywords: dict[str, Any]


def checked_metric(parameter: str, value: Any) -> str | Callable[..., float]:
    if callable(value):
        return value
    if isinstance(value, str) and value in _NAME_OF:
        return _NAME_OF[value]
    close = difflib.get_close_matches(str(value).lower(), _KEYWORDS, 1, 0.75)
    raise ValueError(
        f"{parameter}={value!r} is not valid: it must be a function of two rows, or one of "
        f"{', '.join(map(repr, sorted(_KEYWORDS)))}.{f' Did you mean {close[0]!r}?' if close else ''}"
    )


def checked_keywords(parameter: str, value: Any) -> dict[str, Any] | None:
    if not (value is None or (isinstance(value, Mapping) and all(isinstance(key, str) for key in value))):
        raise ValueError(
            f"{parameter}={value!r} is not valid: it must be a dict such as {{'p': 3}}, or None."
        )
    return {key: _detached(item) for key, item in (value or {}).items()} or None


def _detached(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return value.copy() if isinstance(value, np.ndarray | list | dict) else value


def resolved(metric: Any, metric_params: dict[str, Any] | None) -> NamedMetric:
    """What checked values of the two parameters ask for, in its simplest form."""
    if callable(metric):
        return NamedMetric(metric, metric_params or {})
    keywords = {key: value for key, value in (metric_params or {}).items() if value is not None}
    if unknown := sorted(keywords.keys() - _KEYWORDS[metric]):
        takes = " and ".join(map(repr, _KEYWORDS[metric])) or "none"
        raise ValueError(f"metric_params has {unknown[0]!r}, but metric={metric!r} takes {takes}.")
    for key in keywords.keys() & _NUMBERS.keys():
        keywords[key] = _numbers(key, keywords[key])
    if metric not in ("minkowski", "wminkowski"):
        return NamedMetric(metric, keywords)
    power = float(keywords.pop("p", 2))
    if metric == "wminkowski" and "w" in keywords:  # its weights are inside the power
        keywords["w"] **= power
    if usual := {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}.get(power):
        return NamedMetric(usual, keywords)
    return NamedMetric("minkowski", keywords | {"p": power})


def _numbers(key: str, value: Any) -> np.ndarray:
    wanted, dimensions, is_valid = _NUMBERS[key]
    try:
        numbers = np.array(value, np.float64)
        if numbers.ndim == dimensions and is_valid(numbers).all():
            return numbers
    except (TypeError, ValueError):
        pass
    raise ValueError(f"metric_params[{key!r}] is not valid: it must be {wanted}.")
