"""What a value may be. A rule is called with a name and a value, and returns the value in plain form or
raises a ValueError. Its `valid` says in words what it takes."""

import dataclasses
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from tsnewidget.parameters.suggestions import advice_on_value


@dataclasses.dataclass(frozen=True)
class Number:
    """A number from `low` to `high`, or one of the words in `also`."""

    low: float
    high: float = math.inf
    whole: bool = False
    also: tuple[str | None, ...] = ()

    @property
    def valid(self) -> str:
        bounded = self.high < math.inf
        span = f"from {self.low:g} to {self.high:,.10g}" if bounded else f"of at least {self.low:g}"
        return " or ".join([f"a {'whole ' * self.whole}number {span}", *map(repr, self.also)])

    def __call__(self, name: str, value: Any) -> Any:
        if isinstance(value, str | None) and value in self.also:
            return value
        if isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
            if self.low <= number <= self.high and (number.is_integer() or not self.whole):
                return int(number) if self.whole else number
        raise ValueError(
            f"{name}={value!r} is out of range: it must be {self.valid}.{advice_on_value(name, value)}"
        )


@dataclasses.dataclass(frozen=True)
class Choice:
    choices: tuple[Any, ...]

    @property
    def valid(self) -> str:
        return f"one of {', '.join(map(repr, self.choices))}"

    def __call__(self, name: str, value: Any) -> Any:
        if np.isscalar(value) and value in self.choices:
            return self.choices[self.choices.index(value)]
        raise ValueError(
            f"{name}={value!r} is not valid: it must be {self.valid}.{advice_on_value(name, value)}"
        )


@dataclasses.dataclass(frozen=True)
class Custom:
    """A rule that is neither a range nor a list."""

    valid: str
    check: Callable[[str, Any], Any]

    def __call__(self, name: str, value: Any) -> Any:
        return self.check(name, value)


Rule = Number | Choice | Custom


def without_accessors(name: str, value: Any) -> Any:
    """anndata's `A.obsm["X_pca"]`, `A.X` and `A.obs["type"]` as the keys that they stand for."""
    if isinstance(value, list | tuple) and any(map(_is_accessor, value[:100])):
        return [without_accessors(name, item) for item in value]
    if not _is_accessor(value):
        return value
    if hasattr(value, "k"):  # a whole matrix
        return value.k or "X"
    if repr(getattr(value, "acc", None)) == "A.obs":
        return value.idx or "obs_names"
    raise ValueError(f"{name} takes no such accessor as {value!r}. Pass a name, or the values themselves.")


def _is_accessor(value: Any) -> bool:
    return any(kind.__module__ == "anndata.acc" for kind in type(value).__mro__)


def refuse_network(name: str, value: Any) -> None:
    if hasattr(type(value), "adjacency"):
        raise TypeError(
            f"{name} is a networkx graph. Pass its matrix, whose rows are in the order of G.nodes: "
            "affinities=networkx.to_scipy_sparse_array(G)."
        )
