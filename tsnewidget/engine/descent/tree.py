"""The tree over the map that Barnes-Hut and dual-tree both walk, in one, two or three dimensions.

It is as wide as a vector: a node has up to 16 children and a leaf up to 16 points, so one instruction
serves all of them. Points are sorted along a Morton curve, and a node's children come from halving its
widest part again and again. Between sorts the cells are refitted to where their points have moved, so
their centres, radii and moments are always true.
"""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine import simd
from tsnewidget.engine.compiling import subroutine
from tsnewidget.engine.descent.layout import Field, Layout, block_positions, gather, new_field
from tsnewidget.engine.descent.potential import Cell, Vector, axis_pairs, difference, dot
from tsnewidget.engine.simd import LANES, formula

_KEY_BITS = 30
_DIGIT_BITS = 10
_POINT_MASK = (1 << 32) - 1
#: Each level uses up three bits of the key or, among equal keys, leaves an eighth of the points.
MAX_DEPTH = 24
START, STOP, FIRST_CHILD, CHILDREN = range(4)


class Tree(NamedTuple):
    axes: tuple[int, ...]
    size: np.ndarray  # (1,) nodes in use; node 0 is the root, and children follow their parent
    links: np.ndarray  # (nodes, 4) START and STOP in Morton order, FIRST_CHILD and number of CHILDREN
    cells: np.ndarray  # (numbers in a Cell, nodes)
    points: np.ndarray  # (nodes, axes, 16) the positions of a leaf's members
    field: Field  # one block per node
    keys: np.ndarray  # (2, n) Morton key · 2³² + point
    counts: np.ndarray  # for the sort


def new_tree(layout: Layout, capacity: int) -> Tree:
    """With no capacity it takes no memory either, and the first build finds it full."""
    n_axes, n_points = len(layout.axes), layout.n if capacity else 0
    return Tree(
        axes=layout.axes,
        size=np.zeros(1, np.int64),
        links=np.zeros((capacity, 4), np.int32),
        cells=np.zeros((n_axes + 2 + len(axis_pairs(n_axes)), capacity + LANES), np.float32),
        points=np.zeros((capacity, n_axes, LANES), np.float32),
        field=new_field(capacity, n_points, n_axes),
        keys=np.zeros((2, n_points + LANES), np.int64),
        counts=np.zeros(1 << _DIGIT_BITS, np.int64),
    )


def members(tree: Tree, node: int) -> np.ndarray:
    return tree.keys[0, tree.links[node, START] : tree.links[node, STOP]] & _POINT_MASK


def _as_cell(numbers: list[Any], n_axes: int) -> Cell:
    return Cell(tuple(numbers[:n_axes]), numbers[n_axes], numbers[n_axes + 1], tuple(numbers[n_axes + 2 :]))


def _cell_rows(tree: Any) -> range:
    return range(len(tree.axes) + 2 + len(axis_pairs(len(tree.axes))))


@formula
def cell(tree: Any, node: Any) -> Cell:
    return _as_cell([tree.cells[row, node] for row in _cell_rows(tree)], len(tree.axes))


@formula
def child_cells(tree: Any, node: Any) -> Cell:
    """The children of `node`, one in each lane. Lanes past the last child hold other cells."""
    first = tree.links[node, FIRST_CHILD]
    return _as_cell([tree.cells.lanes(row, first) for row in _cell_rows(tree)], len(tree.axes))


@formula
def leaf_points(tree: Any, leaf: Any) -> Vector:
    return tuple(tree.points.lanes(leaf, axis, 0) for axis in range(len(tree.axes)))


@formula
def population(tree: Any, node: Any) -> Any:
    return (tree.links[node, STOP] - tree.links[node, START]).to(simd.INT64)


@formula
def morton_key(place: Vector, reach: Any) -> Any:
    """The bits of each coordinate, which lies within ±reach, interleaved."""
    depth = _KEY_BITS // len(place)
    steps = [((x / reach + 1) * (0.499 * 2**depth)).to(simd.INT32) for x in place]
    return sum(
        ((step >> bit) & 1) << (bit * len(place) + axis)
        for axis, step in enumerate(steps)
        for bit in range(depth)
    )


@formula
def _extend_reach(reach: Any, positions: Any, at: Any) -> Any:
    return simd.maximum(reach, abs(positions.lanes(at)))


@formula
def _store_keys(layout: Any, keys: Any, first: Any, reach: Any) -> None:
    place = gather(layout.positions, layout.axes, [first + lane for lane in range(LANES)])
    key = morton_key(place, reach)
    for lane in range(LANES):
        keys[1, first + lane] = key[lane].to(simd.INT64) << 32 | first + lane


@subroutine
def _sort(layout: Layout, tree: Tree) -> None:
    """Leave the points in keys[0] in Morton order, by a radix sort in three passes."""
    lanes = simd.splat(1e-30)
    for at in range(0, len(layout.positions), LANES):
        lanes = _extend_reach(lanes, layout.positions, at)
    for first in range(0, layout.n, LANES):
        _store_keys(layout, tree.keys, first, simd.largest(lanes))

    counts, mask = tree.counts, len(tree.counts) - 1
    for digit in range(_KEY_BITS // _DIGIT_BITS):
        source, target, shift = tree.keys[1 - digit % 2], tree.keys[digit % 2], 32 + digit * _DIGIT_BITS
        for bucket in range(len(counts)):
            counts[bucket] = 0
        for i in range(layout.n):
            counts[np.uint64(source[i] >> shift & mask)] += 1
        below = 0
        for bucket in range(len(counts)):
            below, counts[bucket] = below + counts[bucket], below
        for i in range(layout.n):
            into = np.uint64(source[i] >> shift & mask)
            target[np.uint64(counts[into])] = source[i]
            counts[into] += 1


@formula
def _start_node(tree: Any, node: Any, start: Any, stop: Any) -> None:
    """Until its turn to be split, a node's FIRST_CHILD holds how wide it is, or 0 if it fits in a leaf."""
    spread = (tree.keys[0, start] >> 32) ^ (tree.keys[0, stop - 1] >> 32)
    width = simd.where(spread > 0, spread + 2**30, stop - start)
    for column, number in enumerate([start, stop, simd.where(stop - start > LANES, width, 0), 0]):
        tree.links[node, column] = number


@formula
def _fill_leaf(tree: Any, leaf: Any) -> None:
    start, last = tree.links[leaf, START], tree.links[leaf, STOP] - 1
    for lane in reversed(range(LANES)):
        point = tree.keys[0, simd.minimum(start + lane, last)] & _POINT_MASK
        tree.field.members[leaf, lane], tree.field.slot[point] = point, leaf * LANES + lane


@subroutine
def build(layout: Layout, tree: Tree) -> bool:
    """Sort the points into nodes. False if the tree has too few."""
    if len(tree.links) == 0:
        return False
    _sort(layout, tree)
    keys, links = tree.keys[0], tree.links
    _start_node(tree, 0, 0, layout.n)
    node, size = 0, 1
    while node < size:
        if links[node, FIRST_CHILD] == 0:
            _fill_leaf(tree, node)
        elif size + LANES > len(links):
            return False
        else:
            first = widest = size
            _start_node(tree, first, links[node, START], links[node, STOP])
            size += 1
            while size - first < LANES and links[widest, FIRST_CHILD]:
                start, stop = np.int64(links[widest, START]), np.int64(links[widest, STOP])
                # Bisect for the first key that is nearer, in its leading bits, to the last than to the first.
                middle, span = start, stop - start
                while span > 1:
                    half = span >> 1
                    key = keys[np.uint64(middle + half)]
                    middle += half * (key ^ keys[start] < key ^ keys[stop - 1])
                    span -= half
                middle = middle + 1 if links[widest, FIRST_CHILD] > 2**30 else (start + stop) // 2
                _start_node(tree, widest, start, middle)
                _start_node(tree, size, middle, stop)
                size += 1
                for child in range(first, size):
                    widest = simd.where(links[child, FIRST_CHILD] > links[widest, FIRST_CHILD], child, widest)
            links[node, FIRST_CHILD], links[node, CHILDREN] = first, size - first
        node += 1
    tree.size[0] = size
    for node in range(len(links)):
        tree.field.totals[node] = 0
    return True


def _store_union(tree: Any, node: Any, parts: Cell, count: Any) -> None:
    """Make `node` the cell of the parts in the first `count` lanes."""
    present = simd.lane_numbers() < count
    weight, mass = simd.where(present, parts.mass, 0.0), population(tree, node).to(simd.FLOAT)
    centre = tuple(simd.total(weight * x) / mass for x in parts.centre)
    u = difference(parts.centre, centre)
    radius = simd.largest(simd.where(present, simd.sqrt(dot(u, u)) + parts.radius, 0.0))
    moments = [
        simd.total(simd.where(present, own + parts.mass * u[a] * u[b], 0.0))
        for own, (a, b) in zip(parts.moments, axis_pairs(len(u)), strict=True)
    ]
    for row, number in enumerate([*centre, radius, mass, *moments]):
        tree.cells[row, node] = number


@formula
def _refit_leaf(layout: Any, tree: Any, leaf: Any) -> None:
    points = block_positions(layout, tree.field, leaf)
    for axis, lanes in enumerate(points):
        tree.points[leaf, axis, 0] = lanes
    _store_union(
        tree, leaf, Cell(points, 0.0, 1.0, (0.0,) * len(axis_pairs(len(points)))), population(tree, leaf)
    )


@formula
def _refit_branch(tree: Any, node: Any) -> None:
    _store_union(tree, node, child_cells(tree, node), tree.links[node, CHILDREN])


@subroutine
def refit_leaves(layout: Layout, tree: Tree, part: int, parts: int) -> None:
    for node in range(tree.size[0] * part // parts, tree.size[0] * (part + 1) // parts):
        if tree.links[node, CHILDREN] == 0:
            _refit_leaf(layout, tree, node)


@subroutine
def refit_branches(tree: Tree) -> None:
    for node in range(tree.size[0] - 1, -1, -1):
        if tree.links[node, CHILDREN]:
            _refit_branch(tree, node)
