"""The estimator's progress bar: one line that names the stage under way."""

from typing import Any, Self


class ProgressBar:
    def __init__(self, visible: bool) -> None:
        self._bar: Any = None
        self._stage = ""
        if visible:
            from tqdm.auto import tqdm

            self._bar = tqdm(
                desc="t-SNE",
                total=100,
                bar_format="{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]",
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type | None, *_: Any) -> None:
        if self._bar is not None:
            if error is None:
                self._bar.update(self._bar.total - self._bar.n)
            self._bar.close()

    def stage(self, name: str, fraction: float) -> None:
        self._show(name, round(100 * fraction), 100)

    def iterations(self, done: int, total: int) -> None:
        self._show("iterating", done, total)

    def _show(self, stage: str, done: int, total: int) -> None:
        if self._bar is None:
            return
        if (stage, total) != (self._stage, self._bar.total):
            self._stage = stage
            self._bar.set_description(f"t-SNE, {stage}", refresh=False)
            self._bar.reset(total)
        self._bar.update(done - self._bar.n)
