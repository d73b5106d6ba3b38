"""Starting again on the same rows, with their distances standardised or in another representation."""

import dataclasses

from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.coloring import Coloring
from tsnewidget.widget.exploring.pin import Pin
from tsnewidget.widget.exploring.selection import Selection
from tsnewidget.widget.transport import request


class Measuring(Pin, Selection, Coloring):
    _measured = Shared()

    def _set_up(self) -> None:
        super()._set_up()
        table = self._table
        self._measured = {
            "dominant": table.dominant_feature,
            "standardized": self._worker.run.requested.standardize,
            "representations": table.representations,
            "chosen": table.features if isinstance(table.features, str) else None,
        }

    @request
    def _measure(self, features: str | None = None, standardize: bool | None = None) -> None:
        """The selection, the pin and the colouring stay."""
        table, requested = self._table, self._worker.run.requested
        parameters = dataclasses.replace(
            requested,
            features=table.features if features is None else features,
            standardize=requested.standardize if standardize is None else standardize,
        )
        selection, pinned, color, given = self.selection, self.pinned, self.color, self._given_colors
        self._replace(*self._read(table.source, parameters, **table.labels()))
        self.selection, self.pinned, self._given_colors = selection, pinned, given
        self._color_if_offered(color)
