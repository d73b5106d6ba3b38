"""Maps of several embeddings of the same rows: aligned, and coloured by the neighbours that they share."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from tsnewidget.analysis.alignment import align
from tsnewidget.analysis.nearest import share_in_common, shared_count
from tsnewidget.analysis.sequence import Embedding
from tsnewidget.inputs import Column
from tsnewidget.state.background import Latest
from tsnewidget.state.map_state import Computed
from tsnewidget.widget.compare.comparison import Comparison, notes_on
from tsnewidget.widget.compare.differences import differences, family, titles
from tsnewidget.widget.compare.embeddings import embedding_states
from tsnewidget.widget.pane import Pane

#: The name of the colouring.
SHARED = "neighbours shared"


class EmbeddingComparison(Comparison):
    """What `compare` returns for a dict. `maps` are its widgets, in the dict's order."""

    _always_offered = (SHARED,)

    def __init__(self, embeddings: dict[Any, Embedding], settings: dict[str, Any]) -> None:
        self._names, states = list(embeddings), embedding_states(embeddings.values())
        self._are_given = [state.source.shows_given for state in states]
        self._k = shared_count([state.source.cache.data for state in states])
        self._shared_column = Latest(
            lambda: self._states, lambda *_: Column(SHARED, numbers=self.shared_neighbors().round(6))
        )
        super().__init__(states, settings, {})
        if states[0].color is None:
            for state in states:
                state.color_later(SHARED)

    def shared_neighbors(self, k: int | None = None) -> np.ndarray:
        """For each row, the share of its `k` nearest that are the same rows in every embedding."""
        return share_in_common([pane.nearest(self._k if k is None else k)[0] for pane in self.maps])

    def _follow(self, pane: Pane) -> None:
        pane.parts.computed.added[SHARED] = Computed(self._shared_column, ends=(0, 1))
        pane.state.source.events.settled.connect(self._align)
        pane.state.on_change({"explain"}, self._align)
        super()._follow(pane)
        for state in self._states:  # the pane may have come to measure other distances
            if state.computed_color == SHARED:
                state.color_later(SHARED)

    def _align(self) -> None:
        states = self._states
        target = states.pop(self._are_given.index(True) if any(self._are_given) else 0)
        for state in states:
            align(state, target)

    def _families(self) -> list[Hashable]:
        return list(enumerate(map(family, self._states)))

    def _differences(self) -> list[dict[str, Any]]:
        return [{"embedding": name} | own for name, own in zip(self._names, self._steered(), strict=True)]

    def _headings(self) -> list[str]:
        pairs = zip(self._names, titles(self._steered()), strict=True)
        return [f"{name}, {steered}" if steered else str(name) for name, steered in pairs]

    def _steered(self) -> list[dict[str, Any]]:
        """What has come to differ between the runs, apart from what each embedding brings with it."""
        runs = [state for state, is_given in zip(self._states, self._are_given, strict=True) if not is_given]
        found = iter(differences(runs, [], ignored=("init", "features")))
        return [{} if is_given else next(found) for is_given in self._are_given]

    def _sliders(self) -> list[dict[str, Any]]:
        return [{"name": "embedding", "count": len(self.maps), "texts": list(map(str, self._names))}]

    def _notes(self, in_page: bool = False) -> list[str]:
        remarks = []
        for name, state, is_given in zip(self._names, self._states, self._are_given, strict=True):
            notes = (
                ["a ready map, at most turned or mirrored"] if is_given else notes_on(state.table, in_page)
            )
            remarks += [f"{name}: {note}" for note in notes]
        both = "both embeddings" if len(self.maps) == 2 else "all the embeddings"
        return [*remarks, f"Neighbours shared: how many of a row's {self._k} nearest are the same in {both}."]

    def _gathered(self, calls: Sequence[str]) -> str:
        """By place, since a key may be any object."""
        return f"{{name: make(X[name]) for name, make in zip(X, [{', '.join(calls)}])}}"
