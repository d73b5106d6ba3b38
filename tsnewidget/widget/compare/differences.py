"""What sets the maps of a comparison apart, as they are set now."""

import zlib
from collections.abc import Container, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.parameters.declarations import NAMES
from tsnewidget.state import MapState
from tsnewidget.widget.compare.variants import READING_DEPENDS_ON

#: These choose the way to the least KL, and leave the KL of any one layout as it is.
OF_THE_DESCENT = {
    *("optimizer", "max_iter", "learning_rate", "momentum", "early_momentum", "max_step"),
    *("exaggeration", "early_exaggeration", "early_exaggeration_iter"),
    *("method", "theta", "expansion_order", "init", "random_state", "n_jobs"),
}


def differences(
    states: Sequence[MapState], listed: Iterable[str], ignored: Container[str] = ()
) -> list[dict[str, Any]]:
    """Each map's values of the `listed` parameters, and of any others that have come to differ."""
    each = [_values(state) for state in states]
    differing = [name for name in NAMES if len({_key(values[name]) for values in each}) > 1]
    names = [name for name in (*listed, *differing) if name not in ignored]
    return [{name: values[name] for name in names} for values in each]


def titles(each: list[dict[str, Any]]) -> list[str]:
    def brief(name: str, value: Any) -> str:
        text = f"{value:g}" if isinstance(value, float) else getattr(value, "__name__", str(value))
        if len(text) <= 40 and "\n" not in text and text != "<lambda>":
            return text
        return f"no. {list(dict.fromkeys(_key(values[name]) for values in each)).index(_key(value)) + 1}"

    return [", ".join(f"{name} = {brief(name, value)}" for name, value in values.items()) for values in each]


def family(state: MapState) -> Hashable:
    """Equal for maps that measure the same distances."""
    values = _values(state)
    return tuple(_key(values[name]) for name in READING_DEPENDS_ON)


def _values(state: MapState) -> dict[str, Any]:
    values = vars(state.source.requested) | {"features": state.table.features}
    whole = [name for name, value in values.items() if isinstance(value, float) and value.is_integer()]
    return values | {name: int(values[name]) for name in whole}  # as one would write them


def _key(value: Any) -> Hashable:
    if isinstance(value, dict):
        return tuple((name, _key(item)) for name, item in value.items())
    if sparse.issparse(value):
        return zlib.crc32(value.data), zlib.crc32(value.indices), zlib.crc32(value.indptr)
    return value.tobytes() if isinstance(value, np.ndarray) else repr(value)
