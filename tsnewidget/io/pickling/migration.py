"""Pickles of 0.2.0, which name the package's classes as they were then.

`pickle` looks each one up before `TSNE` sees any state. So a class that is no longer where it was gets a
stand-in there, and the objects are then read by the name of their class, whichever it is.
"""

import importlib
import sys
import types
from typing import Any, Self

_CLASSES = {
    "engine.accuracy": "GradientError",
    "engine.data": "Data",
    "engine.neighbors.cells": "Cells",
    "engine.neighbors.dense": "DenseIndex",
    "engine.neighbors.groups": "Space",
    "engine.neighbors.search": "NeighborSearch",
    "engine.neighbors.vp_tree": "Tree",
    "engine.pca": "Projection",
    "engine.placement.placement": "Placement",
    "engine.steering": "Motion Settings",
    "engine.threads": "Threads",
    "inputs.annotated": "AnnDataTable",
    "inputs.arrays": "ArrayTable",
    "inputs.dense": "DenseEncoding",
    "inputs.distances": "DistanceEncoding",
    "inputs.frames": "FrameTable",
    "inputs.islands": "Islands",
    "inputs.reading": "Reader",
    "inputs.sparse_rows": "SparseEncoding",
    "placer": "Placer",
}
#: The record that each became, with the same fields.
_RECORDS = {
    "Placer": "placer",
    "Reader": "reader",
    "DenseEncoding": "dense_encoding",
    "SparseEncoding": "sparse_encoding",
    "DistanceEncoding": "distance_encoding",
    "Islands": "islands",
    "Data": "data",
    "Projection": "projection",
}
_TABLES = {"ArrayTable": "array", "FrameTable": "frame", "AnnDataTable": "anndata"}
_CACHED = ("row_of_point", "max_neighbors")


def migrated(state: dict[str, Any]) -> dict[str, Any]:
    """The state in format 1."""
    added = {"_format": 1, "_written_by": "0.2.0", "optimizer": "classic"}
    return (
        added
        | state
        | {name: _plain(state[name]) for name in ("_placer", "gradient_error_") if name in state}
    )


def _plain(old: Any) -> Any:
    kind = type(old).__name__
    if isinstance(old, type):
        return {"record": "table", "name": _TABLES[old.__name__]}
    if kind in _RECORDS:
        fields = {name: _plain(value) for name, value in vars(old).items() if name not in _CACHED}
        return {"record": _RECORDS[kind], **fields}
    if kind == "GradientError":
        return {"record": "gradient_error", "relative": old[0], "cosine": old[1], "of_forces": old[2]}
    if kind == "Placement":
        perplexity, _, theta, _, (exaggeration, *_) = vars(old)["_settings"]
        return {
            "record": "placement",
            "data": _plain(vars(old)["_data"]),
            "positions": vars(old)["_positions"],
            "neighbors": vars(vars(old)["_search"])["method"],
            "perplexity": perplexity,
            "theta": theta,
            "exaggeration": exaggeration,
        }
    return old


class _StandIn(tuple[Any, ...]):
    """Takes the items of a named tuple, or the attributes of another object."""

    def __new__(cls, *items: Any) -> Self:
        return super().__new__(cls, items)


def _provide(module_name: str, class_names: list[str]) -> None:
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError:
        module = sys.modules[module_name] = types.ModuleType(module_name)
    for name in class_names:
        vars(module).setdefault(name, type(name, (_StandIn,), {}))


for _module, _names in _CLASSES.items():
    _provide(f"tsnewidget.{_module}", _names.split())
