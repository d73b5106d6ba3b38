"""What a pickle of a `TSNE` holds: plain, versioned state, which names no other class of the package."""

from typing import Any

from tsnewidget import __version__
from tsnewidget.io.pickling.migration import migrated
from tsnewidget.io.pickling.records import from_plain, to_plain

#: Raise this when an older release would misread the state, and bring older states up to it on loading.
FORMAT = 2
#: The attributes that hold objects of this package.
_OURS = ("_placer", "gradient_error_")


def state_of(attributes: dict[str, Any]) -> dict[str, Any]:
    ours = {name: to_plain(attributes[name]) for name in _OURS if name in attributes}
    return {"_format": FORMAT, "_written_by": __version__} | attributes | ours


def attributes_of(state: dict[str, Any]) -> dict[str, Any]:
    state = dict(state) if "_format" in state else migrated(state)
    format, written_by = state.pop("_format"), state.pop("_written_by")
    if format > FORMAT:
        raise ValueError(
            f"This TSNE was saved by tsnewidget {written_by}, in a format that {__version__} cannot read. "
            f"Upgrade with: pip install 'tsnewidget>={written_by}'"
        )
    return state | {name: from_plain(state[name]) for name in _OURS if name in state}
