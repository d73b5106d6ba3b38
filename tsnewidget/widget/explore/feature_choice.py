"""Starting again on the same rows: standardised, in another representation, or on an AnnData's own map."""

import dataclasses
from collections.abc import Callable

from tsnewidget.inputs.coordinates import Coordinates, coordinates
from tsnewidget.state import MapState
from tsnewidget.state.opening import shown_in_place
from tsnewidget.state.sync import take_color
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

_AFFINITIES = "the given affinities"


class FeatureChoice:
    def __init__(self, state: MapState, store: Store, replace: Callable[[MapState], None]) -> None:
        self._state, self._replace, table = state, replace, state.table
        chosen = table.features if isinstance(table.features, str) else None
        obsm = table.source.obsm if table.representations else {}
        maps = [key for key, matrix in obsm.items() if matrix.shape[1:] == (2,) and key != chosen]
        representations = [key for key in table.representations if key not in maps]
        if representations and state.source.requested.affinities is not None:  # no other would change the map
            chosen, representations = _AFFINITIES, [_AFFINITIES]
        measured = {
            "dominant": table.dominant_feature,
            "standardized": table.is_standardized,
            "representations": representations,
            "maps": maps,
            "chosen": chosen,
            "shown": state.embedding_key,
        }
        store.put("measured", measured)
        # A page offers no choice, so it names no representation that was not chosen.
        store.in_page["measured"] = lambda: measured | {"representations": (), "maps": ()}

    @request
    def measure(self, features: str | None = None, standardize: bool | None = None) -> None:
        old, requested = self._state, self._state.source.afresh
        parameters = dataclasses.replace(
            requested,
            features=old.table.features if features in (None, _AFFINITIES) else features,
            standardize=requested.standardize if standardize is None else standardize,
        )
        if features is None and old.source.shows_given:  # only the distances change, by which it is judged
            given = Coordinates(old.source.current().layout, key=old.embedding_key)
            return self._show(shown_in_place(old, given, parameters))
        self._show(old.succeeded_by(MapState.read(old.table.source, parameters, **old.table.labels())))

    @request
    def show_map(self, key: str) -> None:
        old = self._state
        parameters = dataclasses.replace(old.source.afresh, features=old.table.features)
        self._show(shown_in_place(old, coordinates(key, old.table.source), parameters))

    def _show(self, new: MapState) -> None:
        old = self._state
        new.table.left_out = old.table.left_out  # it was told its features, and not why
        self._replace(new)
        take_color(new, old)
        new.added.take_over(old.added)
