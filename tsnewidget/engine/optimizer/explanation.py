"""What the walk does for one point, traced from the very kernel that moves the map."""

from typing import NamedTuple

import numpy as np

from tsnewidget.engine.affinities.packing import Edges, rows_of_p
from tsnewidget.engine.forces.attraction import attraction_of
from tsnewidget.engine.forces.layout import Layout, field_at, rows
from tsnewidget.engine.forces.tree import CHILDREN, FIRST_CHILD, START, STOP, Tree, members
from tsnewidget.engine.jit.simd import LANES
from tsnewidget.engine.optimizer.workspace import Workspace
from tsnewidget.engine.schedule import Settings
from tsnewidget.engine.threads import Threads


class Cells(NamedTuple):
    centre: np.ndarray  # (cells, axes) of mass
    lower: np.ndarray  # (cells, axes) corners of the box around the cell's points
    upper: np.ndarray
    mass: np.ndarray  # (cells,) number of points
    outermost: np.ndarray  # (cells, 2, axes) the points on its lower and upper sides


class Explanation(NamedTuple):
    path: Cells  # the cells that hold the point, from the root's child down to its leaf
    summarised: Cells  # the cells that acted as one
    target: np.ndarray  # for each of those, the cell of `path` it acted on, or −1 for the point itself
    near: np.ndarray  # the points that acted one by one
    attraction: np.ndarray  # (axes,) the pull, exaggerated as it is now
    repulsion: np.ndarray  # (axes,) the push; the two add up to −¼ of the gradient

    def renumbered(self, numbers: np.ndarray) -> "Explanation":
        path, summarised = (c._replace(outermost=numbers[c.outermost]) for c in (self.path, self.summarised))
        return self._replace(path=path, summarised=summarised, near=numbers[self.near])


def explain(layout: Layout, edges: Edges, point: int, settings: Settings, threads: Threads) -> Explanation:
    chosen = np.array([point])
    survey = Workspace(layout, threads).measure(settings.repulsion)
    repulsion = field_at(survey.field, chosen)[0, 1:] / (-2 * survey.normaliser)
    (pull,) = attraction_of(rows_of_p(edges, chosen), chosen, layout, settings.repulsion.kernel_dof)
    attraction = -settings.motion.exaggeration * pull

    if survey.field is not survey.tree.field:
        nothing = _cells([], layout)
        return Explanation(
            nothing, nothing, np.zeros(0, int), np.delete(np.arange(layout.n), point), attraction, repulsion
        )

    tree = survey.tree
    leaf = int(tree.field.slot[point]) // LANES
    path = _path_to(tree, leaf)
    start = int(tree.links[leaf, START])
    far, targets, near = [], [], [chosen[:0]]
    for node, source, lanes in survey.trace(settings.repulsion, range(start, start + 1)):
        if node == leaf and not lanes:
            near.append(members(tree, source))
        elif node == leaf or (
            node in path and lanes >> (path[path.index(node) + 1] - tree.links[node, FIRST_CHILD]) & 1
        ):
            far.append(members(tree, source))
            targets.append(-1 if node == leaf else path.index(node))
    return Explanation(
        _cells([members(tree, node) for node in path[1:]], layout),
        _cells(far, layout),
        np.array(targets, int),
        np.setdiff1d(np.concatenate(near), chosen),
        attraction,
        repulsion,
    )


def _path_to(tree: Tree, leaf: int) -> list[int]:
    links, start, path = tree.links, tree.links[leaf, START], [0]
    while path[-1] != leaf:
        children = range(
            links[path[-1], FIRST_CHILD], links[path[-1], FIRST_CHILD] + links[path[-1], CHILDREN]
        )
        path += [child for child in children if links[child, START] <= start < links[child, STOP]]
    return path


def _cells(groups: list[np.ndarray], layout: Layout) -> Cells:
    positions = np.ascontiguousarray(rows(layout, layout.positions))
    axes = np.arange(positions.shape[1])
    centre, outermost = np.empty((len(groups), len(axes))), np.empty((len(groups), 2, len(axes)), int)
    for cell, group in enumerate(groups):
        along = np.ascontiguousarray(positions.take(group, axis=0).T)  # NumPy is far quicker along rows
        centre[cell] = np.average(along, axis=1, weights=layout.mass[group])
        outermost[cell] = group[along.argmin(1)], group[along.argmax(1)]
    lower, upper = positions[outermost, axes].transpose(1, 0, 2)
    return Cells(centre, lower, upper, np.array([len(group) for group in groups], int), outermost)
