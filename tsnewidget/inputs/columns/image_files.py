"""Pictures that stay in their files until they are shown."""

import functools
import os
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.conversion import is_missing


class ImageFiles:
    """Each is read into a square, whole and undistorted, with clear margins."""

    def __init__(self, paths: Iterable[str | None], folder: str) -> None:
        """Relative `paths` start at `folder`. A row with no picture has None."""
        self.paths, self.folder = np.fromiter(paths, object), folder
        self._square = functools.lru_cache(2048)(functools.partial(_square, folder))

    @classmethod
    def checked(cls, given: Iterable[Any]) -> "ImageFiles":
        """Only a few are looked for, which is enough to tell a wrong folder or column."""
        paths = [path if type(path) is str else _as_text(path) for path in given]
        named = [path for path in paths if path]
        if named and not any(
            os.path.isfile(os.path.expanduser(named[at])) for at in strided_rows(len(named), 50)
        ):
            raise ValueError(
                f"images names files that do not exist, such as {named[0]!r}. Give the paths of local files: "
                f"in full, or from the working directory, which is {os.getcwd()!r}."
            )
        return cls(paths, os.getcwd())

    def to_dict(self) -> dict[str, Any]:
        """The arguments that make it again."""
        return {"paths": self.paths.tolist(), "folder": self.folder}

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the stack, as far as it is known: its pictures are square, and have four channels."""
        return len(self), 1, 1, 4

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, rows: np.ndarray | slice) -> "ImageFiles":
        return ImageFiles(self.paths[rows], self.folder)

    def read(self, rows: np.ndarray, side: int) -> np.ndarray:
        """(rows, side, side, 4) uint8. A file that cannot be read gives a cross, and a warning."""
        with ThreadPoolExecutor(thread_name_prefix="tsnewidget-images") as pool:
            found = list(pool.map(lambda path: self._square(path, side), self.paths[rows]))
        if faults := [fault for _, fault in found if fault]:
            warnings.warn(
                f"A cross stands for {len(faults):,} of the files in images, such as {faults[0]}",
                stacklevel=2,
            )
        return np.array([square for square, _ in found], np.uint8).reshape(len(rows), side, side, 4)


def _as_text(path: Any) -> str | None:
    if is_missing(path):
        return None
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"images has file paths, but also {path!r:.60}. Use None for a row with no picture.")
    return str(os.fspath(path))


def _square(folder: str, path: str | None, side: int) -> tuple[np.ndarray, str]:
    """The picture, and what kept it from being read."""
    if not path:
        return _cross(side), ""
    try:
        with Image.open(os.path.join(folder, os.path.expanduser(path))) as file:
            file.draft(None, (2 * side, 2 * side))  # a JPEG is then decoded at a fraction of its size
            is_deep = any(";16" in str(tile.args) for tile in file.tile)
            picture = on_white(ImageOps.exif_transpose(file), is_deep)
    except Exception as error:  # decoders raise all kinds
        return _cross(side), f"{path!r}, which cannot be read: {error}"
    width, height = (max(1, round(side * each / max(picture.size))) for each in picture.size)
    picture, square = picture.resize((width, height), reducing_gap=2), Image.new("RGBA", (side, side))
    square.paste(picture, ((side - width) // 2, (side - height) // 2))
    return np.asarray(square), ""


def on_white(picture: Image.Image, is_deep: bool = False) -> Image.Image:
    """As RGB, whatever its mode. One of over 8 bits, as from a microscope, is stretched to its range."""
    if picture.mode.startswith(("I", "F")) or (is_deep and picture.mode == "RGB"):
        levels = np.nan_to_num(np.asarray(picture, np.float64))
        levels -= min(0, levels.min())
        picture = Image.fromarray(np.rint(255 * (levels / (levels.max() or 1))).astype(np.uint8))
    white = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")


def _cross(side: int) -> np.ndarray:
    square = Image.new("RGBA", (side, side), "#d8d8d8")
    for start, end in ((0.3, 0.7), (0.7, 0.3)):
        ImageDraw.Draw(square).line([side * at for at in (0.3, start, 0.7, end)], "#808080", 1 + side // 24)
    return np.asarray(square)
