"""A run as a looping GIF or WebP."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.figures.drawing import draw_map, draw_texts, erase, shape_of
from tsnewidget.figures.panels import draw_figure
from tsnewidget.figures.scene import Points, Scene, box
from tsnewidget.state.snapshot import layout_of

#: How long (ms) a picture shows, and the last one.
_TICK, _REST = 50, 2000
#: The title and the scene for a frame's iteration. The frames give the positions.
Still = Callable[[int], tuple[str, Scene]]


def write_animation(
    file: IO[bytes], still: Still, frames: Sequence[dict[str, Any]], kind: str, seconds: float, height: int
) -> None:
    """`frames` are those of snapshots, and the last is that of its scene. `kind` is "gif" or "webp"."""
    pictures = _pictures(still, frames, round(1000 * seconds / _TICK), height)
    last, first, *rest = _in_one_palette(pictures) if kind == "gif" else pictures
    options = {"duration": [_TICK] * (1 + len(rest)) + [_REST], "loop": 0, "quality": 85, "method": 2}
    first.save(file, kind, save_all=True, append_images=[*rest, last], **options)


def _pictures(
    still: Still, frames: Sequence[dict[str, Any]], count: int, height: int
) -> Iterator[Image.Image]:
    """The last, and then `count` that lead up to it."""
    figure, (title, scene) = Figure(), still(frames[-1]["iteration"])
    canvas = FigureCanvasAgg(figure)
    (ax,) = draw_figure(figure, [scene], [title])
    figure.set_dpi(height / figure.get_figheight() * (1 + 1e-9))  # sizes are rounded down
    if scene.is_density:  # the map grows, so no number stands for a shade
        ax.child_axes[-1].set(yticklabels=["low", "high"], ylabel="")
    canvas.draw()
    yield _picture(canvas)

    # All but the map and its title is drawn once.
    erase(ax)
    ax.title.set_text("")
    canvas.draw()
    ground = canvas.copy_from_bbox(figure.bbox)
    for part in filter(None, [ax.get_legend(), ax.xaxis, *ax.child_axes]):
        part.set_visible(False)
    for iteration, points in _motion(scene, frames, count):
        title, now = still(iteration)
        canvas.restore_region(ground)
        draw_map(ax, moved := now.moved(points), shape_of([scene]))
        draw_texts(ax, moved)
        ax.title.set_text(title)
        figure.draw_artist(ax)
        erase(ax)
        yield _picture(canvas)


def _in_one_palette(pictures: Iterator[Image.Image]) -> Iterator[Image.Image]:
    """That of the first two, since one for each picture would flicker."""
    both = list(itertools.islice(pictures, 2))
    pixels = np.vstack([np.asarray(each) for each in both])
    palette = Image.fromarray(pixels).quantize(255, Image.Quantize.MAXCOVERAGE)
    # Pillow matches colours only roughly, and a page that is nearly white shows as a box on a slide.
    colors, page = np.reshape(np.array(palette.getpalette()), (-1, 3)), pixels[0, 0]
    colors[abs(colors - page).max(axis=1) < 8] = page
    palette.putpalette(colors.ravel().tolist())
    for picture in itertools.chain(both, pictures):
        yield picture.quantize(palette=palette, dither=Image.Dither.NONE)


def _motion(scene: Scene, frames: Sequence[dict[str, Any]], count: int) -> Iterator[tuple[int, Points]]:
    """The nearest kept iteration, and the points on their straight way from one frame to the next.

    Half of the time is shared out by iterations, and half by how far the points move.
    """
    whole, sample = box(scene.points.spots), strided_rows(scene.n_rows, 2000)
    few = np.array([_fitted(frame, whole, sample).spots for frame in frames])
    iterations = np.array([frame["iteration"] for frame in frames])
    steps = [np.hypot(*np.diff(few, axis=0).swapaxes(0, 1)).mean(axis=1), np.diff(iterations)]
    times = np.append(0, np.cumsum(sum(step / (step.sum() or 1) for step in steps)))

    points_of = functools.lru_cache(2)(lambda at: _fitted(frames[at], whole, slice(None)))
    for place in np.interp(np.arange(count) / count * times[-1], times, np.arange(len(frames))):
        before, after, share = points_of(int(place)), points_of(int(place) + 1), place % 1
        depth = None if before.depth is None else before.depth + share * (after.depth - before.depth)
        spots = before.spots + share * (after.spots - before.spots)
        yield iterations[round(place)], before._replace(spots=spots, depth=depth)


def _fitted(frame: dict[str, Any], into: tuple[np.ndarray, np.ndarray], rows: np.ndarray | slice) -> Points:
    """As large as fits into a box, since a map grows a millionfold in a run."""
    points = Points.of(layout_of(frame | {"levels": frame["levels"][:, rows]}))
    centre, size = box(points.spots)
    excess = (size / np.maximum(into[1], 0.3 * into[1].max() or 1)).max()
    return points._replace(spots=into[0][:, None] + (points.spots - centre[:, None]) / (excess or 1))


def _picture(canvas: FigureCanvasAgg) -> Image.Image:
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
