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
        if level.get("gaps") is not None:
            index = index.astype(level["nullable"]).where(~level["gaps"])
        indexes.append(index.tz_localize("UTC").tz_convert(level["zone"]) if level["zone"] else index)
    return pd.MultiIndex.from_arrays(indexes) if len(indexes) > 1 else next(iter(indexes), None)


def _saved(level: Any) -> dict[str, Any]:
    import pandas as pd

    saved = {"name": level.name if level.name is None else str(level.name), "zone": None}
    if isinstance(level.dtype, pd.ArrowDtype) and level.dtype.kind in "Mm":
        level = pd.Index(level.array.__arrow_array__().to_pandas(date_as_object=False))
    if getattr(level, "tz", None):
        saved["zone"], level = _zone_name(level), level.tz_convert(None)
    if level.dtype.kind in "iub" and level.hasnans:  # to_numpy would round them to floats
        values = level.to_numpy(level.dtype.numpy_dtype, na_value=0)
        return saved | {"values": values, "gaps": level.isna(), "nullable": str(pd.array(values).dtype)}
    values = level.to_numpy()
    return saved | {"values": list(map(str, values)) if values.dtype == object else values}


def _zone_name(times: Any) -> str:
    """A zone that has no name to be found by, such as one of dateutil's, gives the same moments in UTC."""
    try:
        times.tz_convert(str(times.tz))
    except (KeyError, ValueError):
        return "UTC"
    return str(times.tz)
