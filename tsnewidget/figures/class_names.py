"""Each class's name: on the class where it hides little, or else on free ground, with a line to it.

js/views/class-names.js and class-places.js follow the same rule, with fewer anchors and shorter lines.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from tsnewidget.figures.canvas import AS_TYPED, POINTS_PER_PIXEL, BeforeDrawing, Camera, ink, paper, size_of
from tsnewidget.figures.scene import Scene
from tsnewidget.figures.style import style

#: Nobody can zoom in on a figure, so it tries more of a class's anchors than the screen does, and more often.
_ANCHORS, _ROUNDS = 12, 8


class Place(NamedTuple):
    """In the map's units. A name that sits on its class has no `leader`."""

    centre: np.ndarray
    leader: np.ndarray | None = None


class Located(NamedTuple):
    code: int
    #: (2, rows): the cells of a sample of its rows, each of which stands for `weight` rows.
    cells: np.ndarray
    weight: int
    #: (anchors, 2): rows around which it is the clear majority, in the map's units, the most central first.
    anchors: np.ndarray


class ClassPlaces:
    """Where each class is the clear majority, from the rows counted on a fine grid."""

    def __init__(self, scene: Scene) -> None:
        spots, counts = scene.points.spots, np.bincount(scene.codes, minlength=len(scene.palette))
        self._low = spots.min(axis=1)
        self._per_unit = (style.NAME_GRID - 1) / (np.ptp(spots, axis=1).max() or 1)

        in_all, of_each = style.NAME_SAMPLE
        strides = np.clip(counts // of_each, 1, math.ceil(scene.n_rows / in_all))
        order = np.argsort(scene.codes, kind="stable")
        codes, starts = scene.codes[order], np.cumsum(counts) - counts
        sample = order[(np.arange(scene.n_rows) - starts[codes]) % strides[codes] == 0]
        codes, cells = scene.codes[sample], self.cells(spots[:, sample].T).T
        # The rows below and to the left of each corner, from which four look-ups give those in any rectangle.
        self._sums = np.zeros((style.NAME_GRID + 1,) * 2)
        np.add.at(self._sums, tuple(cells + 1), strides[codes])
        self._sums = self._sums.cumsum(axis=0).cumsum(axis=1)

        #: Those that have an anchor, the largest first.
        self.classes = []
        for code in scene.named_classes:
            own = codes == code
            anchors = self._anchors(spots[:, sample[own]].T, cells[:, own], strides[code])
            if len(anchors):
                self.classes.append(Located(code, cells[:, own], strides[code], anchors))

    def cells(self, spots: np.ndarray) -> np.ndarray:
        """For (…, 2) spots."""
        return np.floor((spots - self._low) * self._per_unit).astype(np.intp)

    def rows_within(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """In the rectangles from these cells to those, each (…, 2)."""
        (left, bottom), (right, top) = np.moveaxis(np.clip([first, last + 1], 0, style.NAME_GRID), -1, 1)
        sums = self._sums
        return sums[right, top] - sums[left, top] - sums[right, bottom] + sums[left, bottom]

    def _anchors(self, spots: np.ndarray, cells: np.ndarray, weight: int) -> np.ndarray:
        tried = np.arange(0, len(spots), math.ceil(len(spots) / style.NAME_TRIALS))
        distances = abs(cells[:, tried, None] - cells[:, None]).max(axis=0)
        crowd = min(style.NAME_CROWD, math.ceil(len(spots) / 2))
        reach = np.partition(distances, crowd - 1)[:, crowd - 1 : crowd]
        everyone = self.rows_within(cells.T[tried] - reach, cells.T[tried] + reach)
        anchors = spots[tried[weight * (distances <= reach).sum(axis=1) >= style.MAJORITY * everyone]]
        # The root favours the middle of the larger part, where a class is split in two.
        remoteness = np.sqrt(np.hypot(*(anchors[:, None] - anchors).T)).sum(axis=0)
        return anchors[np.argsort(remoteness, kind="stable")]


def area_of_names(scene: Scene) -> float:
    """In squares of the font's size."""
    return sum(size.prod() for size in _sizes(scene).values())


def rim_for_names(scene: Scene, room: np.ndarray) -> float:
    """Names that find no place on the map stand around it: high enough for each, and wider for many."""
    font = _font_size(scene, room.prod())
    heights = [font * (height + 1) for _, height in _sizes(scene).values()]
    return min(0.15 * room.min(), max([*heights, 1.5 * area_of_names(scene) * font**2 / room.sum()]))


def draw_class_names(ax: Axes, scene: Scene) -> set[int]:
    """Returns the classes that found a place.

    The key lists the others, so if a layout shrinks the axes, the names shrink too and keep their places.
    """
    places, first, texts, lines = ClassPlaces(scene), Camera.of(ax), {}, {}
    font = _font_size(scene, first.width * first.height / first.ratio**2)
    ground = {"facecolor": paper(ax), "alpha": style.NAME_GROUND, "linewidth": 0, "boxstyle": "round,pad=0.1"}
    for code, *_ in places.classes:
        color = scene.palette[code] + style.NAME_INK * (ink(ax) - scene.palette[code])
        look = {"ha": "center", "va": "center", "weight": "bold", "color": color, "bbox": ground}
        texts[code] = ax.text(0, 0, _lines(scene.labels[code]), in_layout=False, **look, **AS_TYPED)
        end = {"markevery": 2, "markersize": 2 * POINTS_PER_PIXEL * style.LEADER_END, "markeredgewidth": 0}
        (lines[code],) = ax.plot([], [], "o-", color=color, linewidth=0.5, **end)
    sizes = {code: font * size for code, size in _sizes(scene).items()}
    known: dict[tuple[float, ...], tuple[Camera, dict[int, Place]]] = {}

    def place(camera: Camera) -> set[int]:
        limits = camera[:4]
        if limits not in known:
            known[limits] = camera, _most_placed(places, sizes, camera)
        then, found = known[limits]
        shrink = camera.scale / camera.ratio * then.ratio / then.scale
        for code, text in texts.items():
            centre, leader = found.get(code, (None, None))
            text.set(visible=centre is not None, size=POINTS_PER_PIXEL * font * min(1, shrink))
            text.set_position(limits[::2] if centre is None else centre)
            lines[code].set_data(np.empty((2, 0)) if leader is None else leader.T)
        return set(found)

    ax.add_artist(BeforeDrawing(place))
    return place(first)


def _sizes(scene: Scene) -> dict[int, np.ndarray]:
    return {code: size_of(_lines(scene.labels[code]), "bold") for code in scene.named_classes}


def _font_size(scene: Scene, picture: float) -> float:
    """For a picture of this area, in CSS pixels."""
    return np.clip(math.sqrt(style.NAME_SHARE * picture / (area_of_names(scene) or 1)), *style.NAME_SIZES)


def _lines(label: str) -> str:
    return "\n".join(line.strip() for line in re.findall(style.NAME_LINE, " ".join(label.split())))


def _most_placed(places: ClassPlaces, sizes: dict[int, np.ndarray], camera: Camera) -> dict[int, Place]:
    """Larger classes choose first, and in each further round those that were left out."""
    classes, best = places.classes, dict[int, Place]()
    for _ in range(_ROUNDS):
        found = _placed(places, classes, sizes, camera)
        if len(best := max(best, found, key=len)) == len(classes):
            break
        classes = sorted(classes, key=lambda located: located.code in found)
    return best


def _placed(
    places: ClassPlaces, classes: list[Located], sizes: dict[int, np.ndarray], camera: Camera
) -> dict[int, Place]:
    sheet, found = _Sheet(camera), {}
    for located in classes:
        anchors = located.anchors[sheet.holds(located.anchors, 0)][:_ANCHORS]
        half = sheet.pixel * (sizes[located.code] / 2 + style.NAME_PADDING)
        for choices in _choices(places, located, anchors, half, sheet.pixel):
            if place := sheet.claim(choices, half):
                found[located.code] = place
                break
    return found


def _choices(
    places: ClassPlaces, located: Located, anchors: np.ndarray, half: np.ndarray, pixel: float
) -> Iterator[np.ndarray]:
    """For a name of this half size, the best first: (3, choices, 2) anchors, ends of lines, and centres."""
    first, last = places.cells(anchors - half), places.cells(anchors + half)
    own = ((first[..., None] <= located.cells) & (located.cells <= last[..., None])).all(axis=1).sum(axis=1)
    # With a row to spare: among a few, one that is near the name but not under it would tip the count.
    is_majority = located.weight * own >= style.MAJORITY * (places.rows_within(first, last) + 1)
    good, bearable = (anchors[is_majority & (own <= it * located.cells.shape[1])] for it in style.MOST_HIDDEN)
    yield np.array([good] * 3)

    angles = 2 * np.pi * (np.arange(style.LEADER_DIRECTIONS) / style.LEADER_DIRECTIONS + 0.25)
    directions = np.tile(np.column_stack([np.cos(angles), np.sin(angles)]), (len(anchors), 1))
    starts = anchors.repeat(len(angles), axis=0)
    to_centre = directions / (abs(directions) / half).max(axis=1, keepdims=True)
    for length in style.LEADER_LENGTHS:
        ends = starts + pixel * length * directions
        centres = ends + to_centre
        is_free = places.rows_within(places.cells(centres - half), places.cells(centres + half)) == 0
        yield np.array([starts[is_free], ends[is_free], centres[is_free]])
    yield np.array([bearable] * 3)


class _Sheet:
    """The CSS pixels that names and lines have taken, so that none covers or crosses another."""

    def __init__(self, camera: Camera) -> None:
        self.pixel = camera.ratio / camera.scale
        self._low, self._high = np.sort([camera[0:2], camera[2:4]]).T
        self._is_taken = np.zeros(self._pixels(self._high) + 2, bool)

    def holds(self, centres: np.ndarray, half: np.ndarray | float) -> np.ndarray:
        return ((self._low <= centres - half) & (centres + half <= self._high)).all(axis=1)

    def claim(self, choices: np.ndarray, half: np.ndarray) -> Place | None:
        """The first of `_choices` that has room. Its lines are all of one length."""
        starts, ends, centres = choices[:, self.holds(choices[2], half)]
        if not len(starts):
            return None
        steps = math.ceil(math.dist(starts[0], ends[0]) / self.pixel)
        across, up = self._pixels(np.linspace(starts, ends, steps)).T
        for at in np.flatnonzero(~self._is_taken[across, up].any(axis=1)):
            box = self._is_taken[*map(slice, *self._pixels(centres[at] + [-half, half]))]
            if not box.any():
                box[:] = True
                for right, above in ((0, 0), (0, 1), (1, 0)):  # thick, or a line could slip through another
                    self._is_taken[across[at] + right, up[at] + above] = True
                return Place(centres[at], np.array([starts[at], ends[at]]) if steps else None)
        return None

    def _pixels(self, spots: np.ndarray) -> np.ndarray:
        return ((spots - self._low) / self.pixel).astype(np.intp)
