"""The parameters of a run, declared once for the estimator and the widget."""

import dataclasses
import difflib
import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, Self

import numpy as np

Schedule = dict[int, dict[str, Any]]

MAX_COMPONENTS = 50
MAX_TREE_COMPONENTS = 3

#: What may change during a run, from a control, from Python or through ``schedule``.
LIVE = (
    "perplexity",
    "theta",
    "early_exaggeration",
    "early_exaggeration_iter",
    "exaggeration",
    "max_iter",
    "learning_rate",
    "method",
    "expansion_order",
    "early_momentum",
    "momentum",
    "max_step",
)

#: The settings of van der Maaten (2014).
PAPER: dict[str, Any] = {
    "pca_components": 50,
    "perplexity": 50,
    "neighbors": "vp_tree",
    "method": "barnes_hut",
    "theta": 0.5,
    "expansion_order": 0,
    "init": "random",
    "learning_rate": 200,
    "early_momentum": 0.5,
    "momentum": 0.8,
    "max_step": math.inf,
    "early_exaggeration": 12,
    "early_exaggeration_iter": 250,
    "max_iter": 1000,
}

# What other t-SNE programs call our parameters.
_ELSEWHERE = {
    "angle": "theta",
    "n_iter": "max_iter",
    "iterations": "max_iter",
    "initialization": "init",
    "negative_gradient_method": "method",
    "initial_momentum": "early_momentum",
    "final_momentum": "momentum",
    "late_exaggeration": "exaggeration",
    "max_step_norm": "max_step",
    "seed": "random_state",
}


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Parameters:
    """What a map depends on besides the data; docs/parameters.md gives the meaning of each."""

    n_components: int = 2
    perplexity: float | str = "auto"
    theta: float = 0.5
    early_exaggeration: float = 12
    early_exaggeration_iter: int = 250
    exaggeration: float = 1
    max_iter: int = 1000
    learning_rate: float | str = "auto"
    method: str = "auto"
    expansion_order: int = 3
    early_momentum: float = 0.8
    momentum: float = 0.8
    max_step: float = 5
    neighbors: str = "auto"
    metric: str = "euclidean"
    features: Any = None
    standardize: bool = False
    pca_components: int | None = None
    init: Any = "pca"
    schedule: Schedule | None = None
    random_state: Any = 0
    n_jobs: int | None = -1
    device: str = "cpu"

    def __new__(cls, *_: Any, **keywords: Any) -> Self:
        refuse_unknown(keywords, [field.name for field in dataclasses.fields(cls)])
        return super().__new__(cls)

    def checked(self, **changes: Any) -> "Parameters":
        """A copy with `changes` made and every value in range and in plain form; it shares no state."""
        refuse_unknown(changes, NAMES)
        given = {name: getattr(self, name) for name in NAMES} | changes
        parameters = Parameters(**{name: _RULES[name](name, value) for name, value in given.items()})
        for entry in [{}, *(parameters.schedule or {}).values()]:
            _check_method(entry.get("method", parameters.method), parameters.n_components)
        return parameters


NAMES = tuple(field.name for field in dataclasses.fields(Parameters))


def refuse_unknown(given: Iterable[str], known: Iterable[str]) -> None:
    """Raise a TypeError that names the nearest real keyword, if one of `given` is not `known`."""
    known = list(known)
    for name in given:
        if name not in known:
            nearest = _ELSEWHERE.get(name) or difflib.get_close_matches(str(name), known, 1, 0)[0]
            raise TypeError(f"There is no parameter {name!r}. Did you mean {nearest!r}?")


def checked_changes(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Changes to a run under way, in plain form."""
    refuse_unknown(changes, NAMES)
    for name in changes:
        if name not in LIVE:
            raise ValueError(f"{name} cannot change during a run. These can: {', '.join(LIVE)}.")
    return {name: _RULES[name](name, value) for name, value in changes.items()}


def _check_method(method: str, n_components: int) -> None:
    if n_components > MAX_TREE_COMPONENTS and method != "exact":
        raise ValueError(
            f"n_components={n_components} is out of range for method={method!r}: "
            "a tree works in 1, 2 or 3 dimensions. Use one of those, or method='exact'."
        )


Rule = Callable[[str, Any], Any]


def _number(low: float, high: float, *, whole: bool = False, also: tuple[Any, ...] = ()) -> Rule:
    span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:,.10g}"
    valid = " or ".join([f"a {'whole ' * whole}number {span}", *map(repr, also)])

    def rule(name: str, value: Any) -> Any:
        if isinstance(value, str | None) and value in also:
            return value
        if isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
            if low <= number <= high and (number.is_integer() or not whole):
                return int(number) if whole else number
        raise ValueError(f"{name}={value!r} is out of range: it must be {valid}.")

    return rule


def _choice(*choices: Any) -> Rule:
    def rule(name: str, value: Any) -> Any:
        if np.isscalar(value) and value in choices:
            return choices[choices.index(value)]
        raise ValueError(f"{name}={value!r} is not valid: it must be one of {', '.join(map(repr, choices))}.")

    return rule


def _init(name: str, value: Any) -> Any:
    if value is None or np.isscalar(value):
        return _choice("pca", "random")(name, value)
    try:
        return np.array(value, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"init must be 'pca', 'random' or an array of numbers ({error}).") from None


def _schedule(name: str, value: Any) -> Schedule | None:
    if value is None:
        return None
    if not isinstance(value, Mapping) or not all(isinstance(entry, Mapping) for entry in value.values()):
        raise ValueError(f"{name} must map iterations to changes, such as {{400: {{'perplexity': 50}}}}.")
    iteration = _number(0, _MAX_ITER, whole=True)
    entries = {iteration("A schedule's iteration", at): checked_changes(entry) for at, entry in value.items()}
    return dict(sorted(entries.items()))


def _seed(name: str, value: Any) -> int:
    # Anything but a number is drawn from once, so that the run can be restarted and replayed.
    if value is None or isinstance(value, np.random.RandomState | np.random.Generator):
        return int.from_bytes((value or np.random.default_rng()).bytes(4))
    return _number(0, 2**32 - 1, whole=True, also=(None,))(name, value)


def _jobs(name: str, value: Any) -> int | None:
    if value == 0:
        raise ValueError("n_jobs=0 leaves no thread to work. Use a positive number, or -1 for every core.")
    return _number(-1024, 1024, whole=True, also=(None,))(name, value)


def _device(name: str, value: Any) -> str:
    if _choice("cpu", "cuda")(name, value) == "cuda":
        raise ValueError("device='cuda' is not available: this version has no GPU path. Leave it out.")
    return "cpu"


_MAX_ITER = 1_000_000_000
_RULES: dict[str, Rule] = {
    "n_components": _number(1, MAX_COMPONENTS, whole=True),
    "perplexity": _number(1, math.inf, also=("auto",)),
    "theta": _number(0, 1),
    "early_exaggeration": _number(0.1, 1000),
    "early_exaggeration_iter": _number(0, _MAX_ITER, whole=True),
    "exaggeration": _number(0.1, 1000),
    "max_iter": _number(1, _MAX_ITER, whole=True),
    "learning_rate": _number(0.001, 1e9, also=("auto",)),
    "method": _choice("auto", "dual_tree", "barnes_hut", "exact"),
    "expansion_order": _choice(0, 3),
    "early_momentum": _number(0, 0.99),
    "momentum": _number(0, 0.99),
    "max_step": _number(0.001, math.inf),
    "neighbors": _choice("auto", "vp_tree", "brute", "approximate"),
    "metric": _choice("euclidean", "cosine", "correlation", "manhattan", "precomputed"),
    "features": lambda _, value: value,  # only the input can tell whether these exist
    "standardize": _choice(False, True),
    "pca_components": _number(1, math.inf, whole=True, also=(None,)),
    "init": _init,
    "schedule": _schedule,
    "random_state": _seed,
    "n_jobs": _jobs,
    "device": _device,
}
