"""Values as JSON beside arrays, and back. What JSON lacks becomes an object whose "$" names its kind."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.inputs import Column


@dataclasses.dataclass(frozen=True)
class Absent:
    """Stands for what only a pickle could hold, such as a function."""

    name: str


def to_json(value: Any, put: Callable[[np.ndarray], str]) -> Any:
    """`put` stores an array and returns its name."""

    def each(items: Any) -> list[Any]:
        return list(items) if set(map(type, items)) <= {str} else [to_json(item, put) for item in items]

    def record(kind: str, **fields: Any) -> dict[str, Any]:
        return {"$": kind} | to_json(fields, put)

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return record("float", text=str(value))
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"$": "tuple", "items": each(value)}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key != "$" for key in value):
            return dict(zip(value, each(value.values()), strict=True))
        return record("mapping", items=[list(item) for item in value.items()])
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return record("array", name=put(value))
    if sparse.issparse(value):
        rows = sparse.csr_array(value)
        return record("csr", data=rows.data, indices=rows.indices, indptr=rows.indptr, shape=list(rows.shape))
    if isinstance(value, Column):
        return record(
            "column", **{field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        )
    is_named = isinstance(value, Absent)
    return record("absent", name=value.name if is_named else getattr(value, "__name__", type(value).__name__))


def from_json(fields: dict[str, Any], get: Callable[[str], np.ndarray]) -> Any:
    """For `json.loads`, as its `object_hook`."""
    builders: dict[str, Callable[..., Any]] = {
        "float": lambda text: float(text),
        "tuple": lambda items: tuple(items),
        "mapping": lambda items: dict(items),
        "array": lambda name: get(name),
        "csr": _csr,
        "column": _column,
        "absent": Absent,
    }
    return builders[fields.pop("$")](**fields) if "$" in fields else fields


def absent_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [name for item in value for name in absent_in(item)]
    return [value.name] if isinstance(value, Absent) else []


def _csr(data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, shape: list[int]) -> sparse.csr_array:
    matrix = sparse.csr_array((data, indices, indptr), tuple(shape))
    matrix.check_format()
    return matrix


def _column(**fields: Any) -> Column:
    column, codes = Column(**fields), fields["codes"]
    if column.numbers is None and not -1 <= codes.min() <= codes.max() < len(fields["categories"]):
        raise ValueError(f"the codes of {column.name!r} name no class")
    return column
