"""A short name for each cluster, from what sets it apart."""

import itertools
from typing import Any

import numpy as np

from tsnewidget.analysis.differences import Differences, differences
from tsnewidget.state import MapState

#: A name needs more than a chance difference. This is Cohen's "medium".
_LEAST_EFFECT = 0.5
#: Smaller clusters than so many others get numbers.
_MOST_NAMED = 200
#: A class names a cluster only if it has most of the rows.
_MAJORITY = 0.5
_CANDIDATES = 50
_LONGEST_PAIR = 32


def cluster_meanings(state: MapState, clusters: np.ndarray, left_out: list[str]) -> list[str]:
    """What sets each apart, or "". `clusters` numbers the rows, from the largest cluster down."""
    count = clusters.max() + 1
    found = differences(state, clusters.clip(max=_MOST_NAMED), min(count, _MOST_NAMED), _CANDIDATES, left_out)
    return [_meaning(each, bool(state.table.representations)) for each in found] + [""] * (count - len(found))


def distinct_names(meanings: list[str], prefix: str, others: list[str]) -> list[str]:
    """A cluster with no meaning gets a number, and so does one whose name is in use."""
    numbers, names, taken = map(str, itertools.count(1)), [], set(others)
    for meaning in meanings:
        repeats = (f"{meaning} ({number})" for number in itertools.count(2))
        choices = itertools.chain([meaning], repeats) if meaning else numbers
        names.append(prefix + next(name for name in choices if prefix + name not in taken))
        taken.add(names[-1])
    return names


def _meaning(found: dict[str, Differences], are_genes: bool) -> str:
    """Words if any stand out, or else features, or else a class."""
    strong = {kind: [each for each in found[kind] if abs(each["effect"]) >= _LEAST_EFFECT] for kind in found}
    if words := strong["words"]:
        return _short([each["label"] for each in words])
    if are_genes:
        features = [each["name"] for each in strong["features"] if each["effect"] > 0]
    else:
        largest = sorted(strong["features"], key=lambda each: -abs(each["effect"]))
        features = [f"{'high' if each['effect'] > 0 else 'low'} {each['name']}" for each in largest]
    classes = [_class(each) for each in strong["columns"] if each["label"] and each["inside"] > _MAJORITY]
    return _short(features or classes[:1])


def _short(terms: list[str]) -> str:
    both = ", ".join(terms[:2])
    return both if len(both) <= _LONGEST_PAIR else terms[0]


def _class(difference: dict[str, Any]) -> str:
    """A bare 7 or True would say nothing."""
    name, label = difference["name"], difference["label"]
    speaks = label not in ("True", "False") and any(map(str.isalpha, label))
    return label if speaks else f"{'class' if name == 'color' else name} {label}"
