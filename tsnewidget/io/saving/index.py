"""What a file holds of a pandas index."""

from typing import Any


def saved_index(index: Any) -> list[dict[str, Any]]:
    """Its levels. Numbers and dates keep their type, and anything else becomes text."""
    return [] if index is None else [_saved(index.get_level_values(n)) for n in range(index.nlevels)]


def loaded_index(levels: list[dict[str, Any]]) -> Any:
    import pandas as pd

    indexes = []
    for level in levels:
        index = pd.Index(level["values"], name=level["name"])
        indexes.append(index.tz_localize("UTC").tz_convert(level["zone"]) if level["zone"] else index)
    return pd.MultiIndex.from_arrays(indexes) if len(indexes) > 1 else next(iter(indexes), None)


def _saved(level: Any) -> dict[str, Any]:
    zone = _zone_name(level) if getattr(level, "tz", None) else None
    values = (level.tz_convert(None) if zone else level).to_numpy()
    return {
        "name": level.name if level.name is None else str(level.name),
        "values": list(map(str, values)) if values.dtype == object else values,
        "zone": zone,
    }


def _zone_name(times: Any) -> str:
    """A zone that has no name to be found by, such as one of dateutil's, gives the same moments in UTC."""
    try:
        times.tz_convert(str(times.tz))
    except (KeyError, ValueError):
        return "UTC"
    return str(times.tz)
