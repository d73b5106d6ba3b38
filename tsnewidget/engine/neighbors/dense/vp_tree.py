"""The vantage-point tree: an exact search that skips what the triangle inequality rules out.

Each node parts its points into the half nearer to its vantage point and the half farther away. Node i has
the children 2i and 2i + 1, and the tree is filled from the left, so that every leaf but the last is full.
"""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import (
    LANES,
    Memory,
    Value,
    bits,
    formula,
    lowest_bit,
    maximum,
    splat,
    sqrt,
    total,
    where,
)
from tsnewidget.engine.jit.simd.values import INT32
from tsnewidget.engine.neighbors.dense.distances import term, tile_space, visit
from tsnewidget.engine.neighbors.dense.groups import BLOCK, Groups, Space, even_sizes, lay_out
from tsnewidget.engine.neighbors.finder import Report, portion
from tsnewidget.engine.neighbors.top_k import (
    TopK,
    close,
    distances_of,
    empty_top_k,
    numbers_of,
    pack,
    ranked,
)
from tsnewidget.engine.threads import Threads

_LEAF = 2 * BLOCK


class Tree(NamedTuple):
    vantages: Any  # (inner nodes + 1, features)
    #: (nodes + 1, 2) the least and greatest distance of a node's points from its parent's vantage point;
    #: −1 for a node without points.
    shells: Any
    order: Any  # (points,) leaf after leaf


def build_tree(space: Space, threads: Threads, report: Report) -> Tree:
    """Build the tree a level at a time."""
    count, features = space.points.shape
    depth = ((count - 1) // _LEAF).bit_length()
    vantages = np.zeros((2**depth, features), np.float32)
    shells = np.full((2 ** (depth + 1), 2), -1, np.float32)
    shells[1] = 0
    keys = np.arange(count)

    for level in range(depth):
        first, span = 2**level, _LEAF << (depth - level)
        # A point near the rim parts a node best. The very last may be an outlier, equally far from all.
        rim = np.arange(0, count, span) + even_sizes(count, span) * 15 // 16
        vantages[first : first + len(rim)] = space.points[numbers_of(keys)[rim]]
        _rank(
            space, keys, vantages[first:], span, threads, portion(report, level / depth, (level + 1) / depth)
        )
        halves = np.arange(0, count, span // 2)
        ends = np.stack([halves, halves + even_sizes(count, span // 2) - 1], axis=1)
        shells[2 * first : 2 * first + len(halves)] = distances_of(keys)[ends]
    return Tree(vantages, shells, numbers_of(keys).copy())


def _rank(
    space: Space, keys: np.ndarray, vantages: np.ndarray, span: int, threads: Threads, report: Report
) -> None:
    """Sort each `span` of the keys, which is one node, by distance from that node's vantage point."""
    step = max(1, 2**17 // space.points.shape[1])

    def measure(start: int) -> None:
        numbers = numbers_of(keys[start : start + step])
        nodes = (start + np.arange(len(numbers))) // span
        offsets = space.points.take(numbers, axis=0) - vantages.take(nodes, axis=0)
        keys[start : start + step] = pack(_lengths(offsets, space.metric), numbers)

    threads.map(measure, range(0, len(keys), step), report)
    whole = len(keys) // span * span
    keys[:whole].reshape(-1, span).sort()
    keys[whole:].sort()


def _lengths(offsets: np.ndarray, metric: str) -> np.ndarray:
    if metric == "manhattan":
        return np.einsum("ij->i", np.abs(offsets))
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))


class _Stack(NamedTuple):
    nodes: Any  # (height,)
    gaps: Any  # (height, 16) how near each row any point of the node can be


class TreeSearch:
    batch = 1024

    def __init__(self, space: Space, tree: Tree, k: int, threads: Threads, report: Report) -> None:
        count, features = space.points.shape
        self._tree, self.k = tree, k
        self._leaves = lay_out(space, tree.order, even_sizes(count, _LEAF), threads, report)
        # The number of points that a row meets about doubles with each feature.
        self.work = float(min(count, 4 * k << features) * features)

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        padded = np.arange(len(rows) + -len(rows) % LANES).clip(max=len(rows) - 1)
        queries, top_k = rows[padded], empty_top_k(own[padded], self.k, eager=True)
        packets = queries.reshape(-1, LANES, rows.shape[1]).swapaxes(1, 2).copy()
        height = len(self._tree.shells).bit_length()
        stack = _Stack(np.empty(height, np.int64), np.empty((height, LANES), np.float32))
        _walk(self._tree, self._leaves, queries, packets, top_k, stack, np.empty(LANES, int), tile_space())
        return ranked(top_k)[: len(rows)]


@formula
def _add_feature(
    sums: Value, packets: Memory, packet: Value, tree: Tree, node: Value, feature: Value, manhattan: Any
) -> Value:
    return sums + term(packets.lanes(packet, feature, 0) - tree.vantages[node, feature], manhattan)


@formula
def _push(stack: _Stack, top: Value, node: Value, gap: Value) -> None:
    stack.nodes[top], stack.gaps[top, 0] = node, gap


@formula
def _open(stack: _Stack, top: Value, tree: Tree, sums: Value, features: Value, manhattan: Any) -> None:
    """Replace the node on top by its children, the nearer above, given the distances to its vantage point."""
    node, length = stack.nodes[top], sqrt(sums) if manhattan is None else sums

    def gap(child: Value) -> Value:
        least, greatest = tree.shells[child, 0], tree.shells[child, 1]
        rounding = (length + greatest) * ((features + 8) * 2.0**-22) + 1e-17
        return maximum(least - length, length - greatest) - rounding

    inner, outer, parent = gap(2 * node), gap(2 * node + 1), stack.gaps.lanes(top, 0)
    inner_above = where(total(inner - outer) < 0, 1, 0)
    _push(stack, top + inner_above, 2 * node, maximum(inner, parent))
    _push(stack, top + 1 - inner_above, 2 * node + 1, maximum(outer, parent))


@formula
def _in_reach(stack: _Stack, top: Value, limits: Memory, first_row: Value, manhattan: Any) -> Value:
    """A bit for each row whose limit spans its gap to the node on top."""
    return bits(term(stack.gaps.lanes(top, 0), manhattan).view(INT32) <= limits.lanes(first_row))


@kernel
def _walk(
    tree: Tree,
    leaves: Groups,
    queries: Any,
    packets: Any,
    top_k: TopK,
    stack: _Stack,
    visits: Any,
    tile: Any,
) -> None:
    """Take 16 rows at a time, `packets` (packets, features, 16), through the nodes that any of them needs."""
    first_leaf, features = len(tree.vantages), queries.shape[1]
    for packet in range(len(packets)):
        _push(stack, 0, 1, splat(0.0))
        top = 0
        while top >= 0:
            node = stack.nodes[top]
            needed = _in_reach(stack, top, top_k.limits, packet * LANES, leaves.manhattan)
            if not needed or tree.shells[node, 0] < 0:
                top -= 1
            elif node < first_leaf:
                sums = splat(0.0)
                for feature in range(features):
                    sums = _add_feature(sums, packets, packet, tree, node, feature, leaves.manhattan)
                _open(stack, top, tree, sums, features, leaves.manhattan)
                top += 1
            else:
                count = 0
                while needed:
                    visits[count] = (node - first_leaf) << 32 | (packet * LANES + lowest_bit(needed))
                    needed &= needed - 1
                    count += 1
                visit(queries, leaves, visits[:count], top_k, tile, False)
                top -= 1
    close(top_k)
