"""`embed_selection`: the selected rows, mapped by a widget of their own that is shown in this one's place."""

import dataclasses
from typing import Any, Self

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.parameters import NAMES, Parameters
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.coloring import Coloring
from tsnewidget.widget.exploring.selection import Selection
from tsnewidget.widget.hosting.cells import release
from tsnewidget.widget.transport import request


class Submap(Selection, Coloring):
    #: The widget that maps the selection alone, while it is shown in this one's place.
    submap: Self | None = None
    #: In a submap: the widget that it came from, its rows there, and its rows in the caller's X.
    _whole: Self | None = None
    _rows_in_whole: np.ndarray
    _rows_of_x: np.ndarray | None = None
    _relaying = False

    _row_numbers = Shared()
    _submap_shown = Shared()

    def embed_selection(self) -> Self:
        """Map the selected rows alone, and show that map in this one's place until it is closed.

        It returns the new widget, which is also `submap`. This one keeps its run and its `embedding`.
        """
        self._worker.check_open()
        table, rows, requested = self._table, self.selection, self._worker.run.requested
        if len(rows) < 3:
            raise ValueError(f"A map needs at least 3 rows, but the selection has {len(rows)}. Select more.")
        parameters = _for_rows(dataclasses.replace(requested, features=table.features), rows)
        if requested.metric == "precomputed" and not table.representations:
            X, parameters = table.matrix[rows][:, rows], dataclasses.replace(parameters, features=None)
        else:
            X = table.take(rows)

        submap = type(self).__new__(type(self))
        submap._whole, submap._rows_in_whole = self, rows
        submap._rows_of_x = rows if self._rows_of_x is None else self._rows_of_x[rows]
        keywords = {name: getattr(parameters, name) for name in NAMES} | table.labels(rows)
        submap.__init__(X, view=self.view, class_names=self.class_names, **keywords)  # type: ignore[misc]
        taken = {name: column.take(rows) for name, column in self._given_colors.items()}
        submap._given_colors = taken | submap._given_colors
        submap._color_if_offered(self.color)
        submap._about_to_show()

        self._leave_submap()
        self.submap = submap
        self._submap_shown = {
            "reference": f"anywidget:{submap.model_id}",
            "rows": len(rows),
            "perplexity": None if parameters.perplexity == requested.perplexity else requested.perplexity,
        }
        return submap

    def close(self) -> None:
        self._leave_submap()
        if self._whole is not None and self._whole.submap is self:
            self._whole.submap = self._whole._submap_shown = None
        super().close()

    def _set_up(self) -> None:
        self._leave_submap()
        super()._set_up()
        self._row_numbers = self._rows_of_x

    def _release(self) -> None:
        super()._release()
        if self.submap is not None:  # made by a click, it belongs to no cell
            release(self.submap)

    def _exported(self) -> dict[str, Any]:
        return super()._exported() | {"submap_shown": None}

    def _column(self, name: str) -> Column:
        """A class keeps its colour in a submap."""
        if self._whole is None or name in self._given_colors:
            return super()._column(name)
        return self._whole._column(name).take(self._rows_in_whole)

    def _share_selection(self) -> None:
        """A selection in a submap is one in the whole, and the other way round."""
        super()._share_selection()
        whole, submap, self._relaying = self._whole, self.submap, True
        try:
            if whole is not None and whole.submap is self and not whole._relaying:
                whole.selection = self._rows_in_whole[self.selection if len(self.selection) else slice(None)]
            if submap is not None and not submap._relaying:
                within = self._selected()[submap._rows_in_whole]
                submap.selection = None if within.all() else within
        finally:
            self._relaying = False

    @request
    def _enter_submap(self) -> None:
        self.embed_selection()

    @request
    def _leave_submap(self) -> None:
        if self.submap is not None:
            self.submap.close()


def _for_rows(parameters: Parameters, rows: np.ndarray) -> Parameters:
    """The same parameters, less any perplexity that is too large for so few rows. The view says so."""

    def fitting(perplexity: Any) -> Any:
        return perplexity if perplexity == "auto" or 3 * perplexity < len(rows) else "auto"

    schedule = parameters.schedule and {
        at: entry | ({"perplexity": fitting(entry["perplexity"])} if "perplexity" in entry else {})
        for at, entry in parameters.schedule.items()
    }
    init = parameters.init if isinstance(parameters.init, str) else parameters.init[rows]
    return dataclasses.replace(
        parameters, perplexity=fitting(parameters.perplexity), schedule=schedule, init=init
    )
