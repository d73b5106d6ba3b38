"""`to_frame`, `to_code` and `save_html`, and the requests behind their buttons."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from tsnewidget.widget.exploring.submap import Submap
from tsnewidget.widget.figure import figure_json
from tsnewidget.widget.replay import Replay
from tsnewidget.widget.sharing.code import code
from tsnewidget.widget.sharing.page import page
from tsnewidget.widget.transport import request


class Sharing(Replay, Submap):
    def to_frame(self) -> Any:
        """The coordinates and `selected`, beside the caller's labels.

        The frame is of the caller's kind (pandas for an array) and has its index.
        """
        axes = self.embedding.T
        names = "xyz"[: len(axes)] if len(axes) <= 3 else [f"x{n + 1}" for n in range(len(axes))]
        return self._table.frame(dict(zip(names, axes, strict=True)) | {"selected": self._selected()})

    def to_code(self) -> str:
        """Python that takes `X` and sets `Y` to the very map that stands now, live changes included."""
        return self._code()

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write the map as it stands to one file, which needs neither Python nor a network."""
        Path(path).write_bytes(page(self._portrait()))

    def _portrait(self, frame: dict[str, Any] | None = None) -> dict[str, Any]:
        """The store of a view with no kernel, which shows `frame` or else the present map."""
        shared = {name: getattr(self, name) for name in self.trait_names(shared=True)}
        frame = frame or self._worker.current().frame
        status = "finished" if frame["iteration"] >= self.max_iter else "paused"
        present = {
            "figure": figure_json(self.figure),
            "saved_frame": frame,
            "saved_state": self._broadcast.state() | {"status": status, "iteration": frame["iteration"]},
        }
        values = shared | present | self._exported()
        return {name.removeprefix("_"): value for name, value in values.items()}

    @request
    def _code(self, iteration: int | None = None) -> str:
        """`iteration` is where the view's timeline stands, if that is in the past."""
        if iteration == 0:
            raise ValueError("No run ends on its starting layout. Move the timeline on.")
        whole = self
        while whole._whole is not None:
            whole = whole._whole
        return code(self._worker.run, iteration, whole._table, whole.features is not None, self._rows_of_x)

    @request
    def _page(self, iteration: int | None = None) -> np.ndarray:
        frame = None if iteration is None else self._past_frame(iteration)
        return np.frombuffer(page(self._portrait(frame)), np.uint8)
