"""The tree over the map that Barnes-Hut and dual-tree both walk.

It is as wide as a vector: a node has up to 16 children and a leaf up to 16 points, so one instruction
serves all of them. Points are sorted along a Morton curve, and a node's children come from halving its
widest part again and again. Between sorts the cells are refitted to where their points have moved, so
their centres, radii and moments are always true.

Above three dimensions it is a ball tree. Parts are halved by `bisect`, and a cell has no moments. Its
radius is the root mean square, unless a point lies far out.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.forces.bisection import POINT_MASK, bisect
from tsnewidget.engine.forces.kernel import MAX_EXPANDED_AXES, Cell, Vector, axis_pairs, difference, dot
from tsnewidget.engine.forces.layout import Field, Layout, block_masses, block_positions, new_field
from tsnewidget.engine.forces.sorting import KEY_BITS, Sorting, measure_reach, new_sorting
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, formula

#: Halving leaves parts two thirds full, so up to eleven times a part's limit makes up to about 16.
_FAN = 11
#: In many dimensions a halving hardly shrinks a cell, so a walk does better with more sizes to choose from.
_BALL_CHILDREN = 8
#: A ball's radius is at least this share of the way to its farthest point, which may lie beside a target.
_LEAST_OF_REACH = 0.35
#: Each level lowers the limit, uses up three bits of the key or, among equal keys, leaves an eighth.
MAX_DEPTH = 32
_SAMPLE_LEAVES = 512
#: The points are sorted afresh once the leaves have spread by this factor.
_LOOSENESS = 1.15
_SORTING = -1.0
START, STOP, FIRST_CHILD, CHILDREN = range(4)
_WIDTH = 2


class Tree(NamedTuple):
    axes: tuple[int, ...]
    size: np.ndarray  # (1,) nodes in use, or 0; node 0 is the root, and children follow their parent
    sorted_spread: np.ndarray  # (1,) `leaf_spread` just after the latest sort; _SORTING until that is done
    links: np.ndarray  # (nodes, 4) START and STOP in `keys`, FIRST_CHILD and number of CHILDREN
    parts: np.ndarray  # (nodes, 16, 3) while building: the START, STOP and _WIDTH of each child to be
    cells: np.ndarray  # flat: the numbers of each node's Cell, `_cell_width` apart
    points: np.ndarray  # (nodes, axes + 1, 16) the positions of a leaf's members, and their masses or 0
    field: Field  # one block per node
    keys: np.ndarray  # (n,) sort key · 2³² + point
    sorting: Sorting


def new_tree(layout: Layout, capacity: int) -> Tree:
    """With no capacity it takes no memory either, and the first step finds it full."""
    n_axes, n_points = len(layout.axes), layout.n if capacity else 0
    sorting = new_sorting(n_points)
    return Tree(
        axes=layout.axes,
        size=np.zeros(1, np.int64),
        sorted_spread=np.zeros(1),
        links=np.zeros((capacity, 4), np.int32),
        parts=np.zeros((capacity, LANES, 3), np.int32),
        cells=simd.aligned((capacity + LANES) * _cell_width(layout.axes), np.float32),
        points=simd.aligned((capacity, n_axes + 1, LANES), np.float32),
        field=new_field(capacity, n_points, n_axes),
        keys=sorting.keys[0],
        sorting=sorting,
    )


def sorting_of(tree: Tree) -> dict[str, np.ndarray]:
    """Copies of what the latest sort left, from which all else is refitted."""
    return {name: part[: tree.size[0]].copy() for name, part in _by_node(tree).items()} | {
        "slots": tree.field.slot.copy(),
        "sorted_spread": tree.sorted_spread.copy(),
    }


def restored_tree(layout: Layout, sorting: dict[str, np.ndarray]) -> Tree:
    size = len(sorting["links"])
    tree = new_tree(layout, size + LANES)
    tree.size[0], tree.sorted_spread[:], tree.field.slot[:] = size, sorting["sorted_spread"], sorting["slots"]
    for name, part in _by_node(tree).items():
        part[:size] = sorting[name]
    return tree


def _by_node(tree: Tree) -> dict[str, np.ndarray]:
    return {"links": tree.links, "members": tree.field.members, "masses": tree.points[:, -1]}


def members(tree: Tree, node: int) -> np.ndarray:
    return tree.keys[tree.links[node, START] : tree.links[node, STOP]] & POINT_MASK


def _cell_width(axes: Vector) -> int:
    return 1 << (len(axes) + 1 + len(axis_pairs(len(axes)))).bit_length()


def _as_cell(numbers: Sequence[Any], axes: Vector) -> Cell:
    n = len(axes)
    return Cell(tuple(numbers[:n]), numbers[n], numbers[n + 1], tuple(numbers[n + 2 :][: len(axis_pairs(n))]))


@formula
def cell(tree: Any, node: Any) -> Cell:
    width = _cell_width(tree.axes)
    return _as_cell([tree.cells[node * width + i] for i in range(width)], tree.axes)


@formula
def child_cells(tree: Any, node: Any) -> Cell:
    """The children of `node`, one in each lane. Lanes past the last child hold other cells."""
    first, width = tree.links[node, FIRST_CHILD].to(simd.INT64), _cell_width(tree.axes)
    starts = [(first + lane) * width for lane in range(LANES)]
    fours = [tree.cells.gather([start + i for start in starts], 4) for i in range(0, width, 4)]
    return _as_cell(sum(fours, ()), tree.axes)


@formula
def child_spans(tree: Any, node: Any) -> tuple[Any, Any]:
    """Where the children of `node` start and stop on the curve, one in each lane."""
    first, last = tree.links[node, FIRST_CHILD], tree.links[node, CHILDREN] - 1
    return tree.links.gather([(first + simd.minimum(lane, last), START) for lane in range(LANES)], 2)


@formula
def leaf_points(tree: Any, leaf: Any) -> Vector:
    return tuple(tree.points.lanes(leaf, axis, 0) for axis in range(len(tree.axes)))


@formula
def leaf_masses(tree: Any, leaf: Any) -> Any:
    return tree.points.lanes(leaf, len(tree.axes), 0)


@formula
def population(tree: Any, node: Any) -> Any:
    return (tree.links[node, STOP] - tree.links[node, START]).to(simd.INT64)


@formula
def _set_part(tree: Any, node: Any, part: Any, start: Any, stop: Any, limit: Any) -> None:
    """With how wide it is, or 0 if it is within `limit`."""
    spread = (tree.keys[start] >> 32) ^ (tree.keys[stop - 1] >> 32)
    width = simd.where(spread > 0, spread + 2**KEY_BITS, stop - start)
    for column, number in enumerate([start, stop, simd.where(stop - start > limit, width, 0)]):
        tree.parts[node, part, column] = number


@formula
def _new_node(tree: Any, node: Any, start: Any, stop: Any) -> None:
    for column, number in enumerate([start, stop, 0, 0]):
        tree.links[node, column] = number


@formula
def _fill_leaf(layout: Any, tree: Any, leaf: Any) -> None:
    start, last = tree.links[leaf, START], tree.links[leaf, STOP] - 1
    for lane in reversed(range(LANES)):
        point = tree.keys[simd.minimum(start + lane, last)] & POINT_MASK
        tree.field.members[leaf, lane], tree.field.slot[point] = point, leaf * LANES + lane
    tree.points[leaf, len(tree.axes), 0] = block_masses(layout, tree.field, leaf, population(tree, leaf))


@subroutine
def _middle(keys: np.ndarray, start: int, stop: int) -> int:
    """Where the leading bit that differs among sorted keys changes; halfway, if they are all equal."""
    first, last = keys[start] >> 32, keys[stop - 1] >> 32
    if first == last:
        return (start + stop) // 2
    below, span = start, stop - start
    while span > 1:
        key = keys[np.uint64(below + (span >> 1))] >> 32
        below += (span >> 1) * (key ^ first < key ^ last)
        span -= span >> 1
    return below + 1


@subroutine
def review(layout: Layout, tree: Tree, is_due: bool) -> None:
    """Decide whether to sort the points afresh. A sort that was cut short begins again."""
    is_due |= tree.size[0] == 0 or is_sorting(tree)
    if is_due or leaf_spread(layout, tree) > _LOOSENESS * tree.sorted_spread[0]:
        tree.sorted_spread[0] = _SORTING
        measure_reach(layout, tree.sorting)


@subroutine
def is_sorting(tree: Tree) -> bool:
    return tree.sorted_spread[0] == _SORTING


@subroutine
def _divide(layout: Layout, tree: Tree, node: int, axes: tuple[int, ...]) -> None:
    """Find the `parts` that will be a node's children.

    Given `axes` as an argument, the compiler leaves out the branches for other dimensions.
    """
    most = _BALL_CHILDREN if len(axes) > MAX_EXPANDED_AXES else LANES
    # Sizes go by tiers from the leaves up, so that the many low nodes are the well-filled ones.
    limit = LANES
    while most == LANES and limit * _FAN < population(tree, node):
        limit *= _FAN
    parts, count, widest = tree.parts[node], 1, 0
    _set_part(tree, node, 0, tree.links[node, START], tree.links[node, STOP], limit)
    while count < most and parts[widest, _WIDTH]:
        start, stop = np.int64(parts[widest, START]), np.int64(parts[widest, STOP])
        if len(axes) > MAX_EXPANDED_AXES:
            middle = bisect(layout, tree.keys, start, stop)
        else:
            middle = _middle(tree.keys, start, stop)
        _set_part(tree, node, widest, start, middle, limit)
        _set_part(tree, node, count, middle, stop, limit)
        count += 1
        best = 0
        for part in range(count):
            best = max(best, parts[np.uint64(part), _WIDTH] * LANES | part)
        widest = best % LANES
    tree.links[node, CHILDREN] = count


@subroutine
def grow(layout: Layout, tree: Tree, only_top: bool, axes: tuple[int, ...]) -> bool:
    """Give children to the nodes that need them; first those at the top. False if the tree has too few.

    Most of the work is in the nodes just above the leaves, which `divide_low_nodes` shares out in between.
    """
    links, node, size = tree.links, 0, 1 if only_top else tree.size[0]
    if only_top:
        _new_node(tree, 0, 0, layout.n)
        for point in range(layout.n if len(axes) > MAX_EXPANDED_AXES else 0):  # `bisect` will order them
            tree.keys[point] = point
    while node < size:
        is_large = node == 0 or population(tree, node) > (LANES * _FAN if only_top else LANES)
        if is_large and not links[node, FIRST_CHILD]:
            if size + LANES > len(links):
                return False
            if not links[node, CHILDREN]:
                _divide(layout, tree, node, axes)
            links[node, FIRST_CHILD] = size
            for part in range(links[node, CHILDREN]):
                _new_node(tree, size, tree.parts[node, part, START], tree.parts[node, part, STOP])
                size += 1
        node += 1
    tree.size[0] = size
    for node in range(len(links)):
        tree.field.totals[node] = 0
    return True


@subroutine
def divide_low_nodes(layout: Layout, tree: Tree, part: int, parts: int, axes: tuple[int, ...]) -> None:
    for node in range(tree.size[0] * part // parts, tree.size[0] * (part + 1) // parts):
        if population(tree, node) > LANES and not tree.links[node, CHILDREN]:
            _divide(layout, tree, node, axes)


def _store_union(tree: Any, node: Any, parts: Cell, count: Any) -> None:
    """Make `node` the cell of the parts in the first `count` lanes."""
    present = simd.lane_numbers() < count
    weight = simd.where(present, parts.mass, 0.0)
    mass = simd.total(weight)
    centre = tuple(simd.total(weight * x) / mass for x in parts.centre)
    u = difference(parts.centre, centre)
    distance = simd.sqrt(dot(u, u)) * (1 if parts.moments else _LEAST_OF_REACH)
    radius = simd.largest(simd.where(present, distance + parts.radius, 0.0))
    if not parts.moments:
        squares = parts.mass * dot(u, u, parts.radius * parts.radius)
        radius = simd.maximum(radius, simd.sqrt(simd.total(simd.where(present, squares, 0.0)) / mass))
    moments = [
        simd.total(simd.where(present, own + parts.mass * u[a] * u[b], 0.0))
        for own, (a, b) in zip(parts.moments, axis_pairs(len(u)), strict=True)
    ]
    for i, number in enumerate([*centre, radius, mass, *moments]):
        tree.cells[node * _cell_width(tree.axes) + i] = number


@formula
def _refit_leaf(layout: Any, tree: Any, leaf: Any) -> None:
    points = block_positions(layout, tree.field, leaf)
    for axis, lanes in enumerate(points):
        tree.points[leaf, axis, 0] = lanes
    no_moments = (0.0,) * len(axis_pairs(len(points)))
    _store_union(tree, leaf, Cell(points, 0.0, leaf_masses(tree, leaf), no_moments), population(tree, leaf))


@formula
def _refit_branch(tree: Any, node: Any) -> None:
    _store_union(tree, node, child_cells(tree, node), tree.links[node, CHILDREN])


@subroutine
def leaf_spread(layout: Layout, tree: Tree) -> float:
    """Σ radius² over a sample of the leaves, as their points lie now. The work of a walk grows with it."""
    spread = 0.0
    for node in range(0, tree.size[0], 4 + tree.size[0] // _SAMPLE_LEAVES):
        if tree.links[node, CHILDREN] == 0:
            _refit_leaf(layout, tree, node)
            spread += cell(tree, node).radius ** 2
    return spread


@subroutine
def refit_leaves(layout: Layout, tree: Tree, part: int, parts: int) -> None:
    for node in range(tree.size[0] * part // parts, tree.size[0] * (part + 1) // parts):
        if tree.links[node, CHILDREN] == 0:
            if is_sorting(tree):
                _fill_leaf(layout, tree, node)
            _refit_leaf(layout, tree, node)


@subroutine
def refit_branches(layout: Layout, tree: Tree) -> None:
    for node in range(tree.size[0] - 1, -1, -1):
        if tree.links[node, CHILDREN]:
            _refit_branch(tree, node)
    if is_sorting(tree):
        tree.sorted_spread[0] = leaf_spread(layout, tree)
