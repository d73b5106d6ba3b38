"""The items' own pictures, as thumbnails."""

import os
from typing import Any

import numpy as np
from PIL import Image

from tsnewidget.engine.blocks import cached_height
from tsnewidget.inputs.columns.image_files import ImageFiles, on_white
from tsnewidget.inputs.conversion import as_series, is_missing, without_tensors

_MIN_SIDE = 5

#: (n, height, width) or (n, height, width, 3) uint8, or files.
Images = np.ndarray | ImageFiles


def looks_like_images(shape: tuple[int, ...]) -> bool:
    """Whether an X of this shape is a stack of pictures, rather than of some other tensors."""
    if len(shape) == 4 and (shape[3] in (1, 3, 4) or shape[1] in (1, 3, 4)):
        return min(shape[2], max(shape[1], shape[3])) >= _MIN_SIDE
    return len(shape) == 3 and min(shape[1:]) >= _MIN_SIDE


def shrunk(images: Images, rows: np.ndarray, side: int) -> np.ndarray:
    """The pictures of these rows, with at most so many pixels on their longer side."""
    if isinstance(images, ImageFiles):
        return images.read(rows, side)
    height, width = images.shape[1:3]
    if (scale := side / max(height, width)) >= 1:
        return images[rows]
    size = (max(1, round(scale * width)), max(1, round(scale * height)))
    pictures = [Image.fromarray(images[row]).resize(size, reducing_gap=2) for row in rows]
    return np.array(pictures, np.uint8).reshape(len(rows), *size[::-1], *images.shape[3:])


def thumbnails(images: Any) -> Images:
    """A copy of the pictures, or of their paths.

    Types other than uint8 are stretched from their own range, and so is uint8 that only reaches a few levels.
    """
    if isinstance(images, ImageFiles):
        return images
    if (series := as_series(images)) is not None:
        images = series.to_list()
    if _are_paths(images):
        return ImageFiles.checked(images)
    if isinstance(images, list | tuple) or getattr(images, "dtype", None) == np.dtype(object):
        images = _without_modes(images)
    try:
        images = np.asarray(without_tensors(images))
    except ValueError:
        raise ValueError(
            "images must all have the same size. Resize them, or pass their files' paths."
        ) from None
    if images.ndim == 4 and images.shape[3] not in (1, 3, 4) and images.shape[1] in (1, 3, 4):
        images = images.transpose(0, 2, 3, 1)
    if images.ndim == 4 and images.shape[3] == 1:
        images = images[..., 0]
    is_stack = images.ndim == 3 or (images.ndim == 4 and images.shape[3] in (3, 4))
    if not is_stack or images.dtype.kind not in "biuf" or not images.size:
        raise ValueError(
            "images must be numbers of shape (n, height, width) or (n, height, width, 3), "
            f"but are {images.dtype} of shape {images.shape}. Reshape flat rows to that, "
            "or pass a file's path for each row."
        )
    low, high = min(0.0, float(images.min())), float(images.max())
    if not np.isfinite(high - low):
        raise ValueError("images contain NaN or infinity. Replace those values, as numpy.nan_to_num does.")
    if images.dtype == np.uint8 and high > 31:
        if images.shape[3:] != (4,):
            return np.array(images, order="C")
        high = 255
    stretched = np.empty(images[..., :3].shape if images.ndim == 4 else images.shape, np.uint8)
    height = cached_height(images[0].size)
    for start in range(0, len(images), height):
        block = (images[start : start + height].astype(np.float64) - low) / (high - low or 1)
        if block.shape[3:] == (4,):  # on white
            block = 1 + (block[..., :3] - 1) * block[..., 3:]
        stretched[start : start + height] = block * 255 + 0.5
    return stretched


def _without_modes(items: Any) -> list[Any]:
    """Pillow's pictures as RGB, unless all are opaque and of one grey mode."""
    pictures = [item for item in items if isinstance(item, Image.Image)]
    modes = {picture.mode for picture in pictures}
    are_grey = len(modes) == 1 and modes <= {"1", "L", "I", "I;16", "F"}
    if are_grey and not any(picture.has_transparency_data for picture in pictures):
        return list(items)
    return [on_white(item) if isinstance(item, Image.Image) else item for item in items]


def _are_paths(images: Any) -> bool:
    is_column = isinstance(images, list | tuple) or getattr(images, "ndim", 0) == 1
    return is_column and isinstance(
        next((it for it in images if not is_missing(it)), None), str | os.PathLike
    )
