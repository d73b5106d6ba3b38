"""The colouring that naming rows took the place of. It stays, faded, on the rows that have no class yet."""

from typing import NamedTuple

from tsnewidget.inputs import Column
from tsnewidget.state import MapState
from tsnewidget.state.columns import same_values
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.explore.coloring import colors_of


class _Switch(NamedTuple):
    earlier: Column
    #: The column of labels that came in its place, and what that held before the edit.
    name: str
    labels: Column | None


class EarlierColors:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store = state, store
        #: The colouring, and the labels when it was chosen.
        self._color, self._labels = state.color, state.columns.labelled
        self._switch: _Switch | None = None
        store.put("earlier_colors", None)
        store.in_page["earlier_colors"] = lambda: None  # its author may not have named that column
        state.updated.connect(self._follow)

    def _follow(self, _: set[str]) -> None:
        state, switch, earlier = self._state, self._switch, self._color
        name, labels = state.view.color, state.columns.labelled
        self._color = state.color
        if switch and _same(labels.get(switch.name), switch.labels):  # the edits have been undone
            self._share(None)
            if (name := switch.earlier.name) in state.computed:
                state.color_later(name)
            elif name in state.columns.names:
                state.update(color=name)
        elif name != (None if earlier is None else earlier.name):
            before, self._labels = self._labels, labels
            if earlier is not None and name in labels and not _same(labels[name], before.get(name)):
                self._share(_Switch(earlier, name, before.get(name)))
            elif switch:
                self._share(None)

    def _share(self, switch: _Switch | None) -> None:
        self._switch, shared = switch, None
        if switch:
            colors = colors_of(self._state, switch.earlier)
            shared = {"under": switch.name, "palette": colors["palette"], "codes": colors["codes"]}
        self._store.put("earlier_colors", shared)


def _same(first: Column | None, second: Column | None) -> bool:
    return first is second or (first is not None and second is not None and same_values(first, second))
