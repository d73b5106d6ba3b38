"""Starting again on the same rows, with their distances standardised or in another representation."""

import dataclasses
from collections.abc import Callable
from typing import Any

from tsnewidget.state import MapState
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request


class FeatureChoice:
    def __init__(self, state: MapState, store: Store, replace: Callable[[MapState], None]) -> None:
        self._state, self._store, self._replace, table = state, store, replace, state.table
        measured = {
            "dominant": table.dominant_feature,
            "standardized": state.source.requested.standardize,
            "representations": table.representations,
            "chosen": table.features if isinstance(table.features, str) else None,
        }
        store.put("measured", measured)

    def exported(self) -> dict[str, Any]:
        """A page offers no choice, so it names no column or representation that was not chosen."""
        values = self._store.values
        return {
            "measured": values["measured"] | {"representations": ()},
            "about": values["about"] | {"note": self._state.table.summary},
        }

    @request
    def measure(self, features: str | None = None, standardize: bool | None = None) -> None:
        old, requested = self._state, self._state.source.requested
        parameters = dataclasses.replace(
            requested,
            features=old.table.features if features is None else features,
            standardize=requested.standardize if standardize is None else standardize,
        )
        new = old.remeasured(parameters)
        self._replace(new)
        new.added.take_over(old.added)
