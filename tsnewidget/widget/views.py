"""The settings of the views, which js/views/ draws, and what each view needs."""

from typing import Any

import traitlets

from tsnewidget.inputs.table import listed
from tsnewidget.widget.attributes import Shared, between
from tsnewidget.widget.coloring import Coloring
from tsnewidget.widget.pictures import Pictures

#: Strokes can be read at a size at which a photograph cannot.
_INK_SIZE = 20


def _check_class(widget: "Views", label: Any) -> str | None:
    if label is None or str(label) in widget._classes:
        return None if label is None else str(label)
    raise ValueError(
        f"density_class={label!r} is not among the classes of color=, which are: {listed(widget._classes)}."
    )


class Views(Pictures, Coloring):
    #: As a multiple of the automatic one, since the map's own scale changes throughout a run.
    bandwidth = Shared(1.0, between("bandwidth", 0.01, 100))
    density_class = Shared(None, _check_class)
    image_size = Shared(40.0, between("image_size", 4, 256))

    def _views(self) -> list[str]:
        return [*super()._views(), "class_density", "images"]

    def _set_up(self) -> None:
        super()._set_up()
        if self._pictures and self._pictures["ink"] and not self.trait_has_value("image_size"):
            self.image_size = _INK_SIZE
        self._leave_what_is_gone()

    @property
    def _classes(self) -> list[str]:
        return (self._coloring or {}).get("labels", [])

    def _lack(self, view: str) -> str | None:
        if view == "class_density" and not self._classes:
            return "classes. Pass labels as color="
        if view == "images" and self._table.images is None:
            return "a picture for each row. Pass them as images="
        return None

    @traitlets.validate("view")
    def _check_needs(self, proposal: Any) -> str:
        if lack := self._lack(proposal.value):
            raise ValueError(f"view={proposal.value!r} needs {lack}.")
        return proposal.value

    @traitlets.observe("_coloring")
    def _leave_what_is_gone(self, _: Any = None) -> None:
        if self.density_class not in self._classes:
            self.density_class = None
        if self._lack(self.view):
            self.view = "scatter"
