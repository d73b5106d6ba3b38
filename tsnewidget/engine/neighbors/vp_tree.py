"""The vantage-point tree: an exact search that skips what the triangle inequality rules out.

Each node parts its points into the half nearer to its vantage point and the half farther away. Node i has
the children 2i and 2i + 1, and the tree is filled from the left, so that every leaf but the last is full.
"""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.compiling import kernel
from tsnewidget.engine.neighbors.finder import Report, portion
from tsnewidget.engine.neighbors.measuring import BLOCK, Groups, even_sizes, lay_out, term, tile_space, visit
from tsnewidget.engine.neighbors.shortlist import (
    Shortlists,
    close,
    distances_of,
    empty_shortlists,
    numbers_of,
    pack,
    ranked,
)
from tsnewidget.engine.simd import (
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
)
from tsnewidget.engine.simd.values import INT32
from tsnewidget.engine.threads import Threads

_LEAF = 2 * BLOCK


class Tree(NamedTuple):
    vantages: Any  # (inner nodes + 1, features)
    shells: (
        Any  # (nodes + 1, 2) least and greatest distance of a node's points from its parent's vantage point
    )
    order: Any  # (points,) leaf after leaf


def grow(points: np.ndarray, metric: str, threads: Threads, report: Report) -> Tree:
    """Build the tree a level at a time."""
    count, features = points.shape
    depth = ((count - 1) // _LEAF).bit_length()
    vantages = np.zeros((2**depth, features), np.float32)
    shells = np.full((2 ** (depth + 1), 2), -1, np.float32)
    keys = np.arange(count)

    for level in range(depth):
        first, span = 2**level, _LEAF << (depth - level)
        starts = np.arange(0, count, span)
        # A point near the rim parts a node best. The very last may be an outlier, equally far from all.
        rim = starts + even_sizes(count, span) * 15 // 16
        vantages[first : first + len(starts)] = points[numbers_of(keys)[rim]]
        _rank(
            points,
            metric,
            keys,
            vantages[first:],
            span,
            threads,
            portion(report, level / depth, (level + 1) / depth),
        )
        halves = np.arange(0, count, span // 2)
        ends = np.stack([halves, halves + even_sizes(count, span // 2) - 1], axis=1)
        shells[2 * first : 2 * first + len(halves)] = distances_of(keys)[ends]
    return Tree(vantages, shells, numbers_of(keys).copy())


def _rank(
    points: np.ndarray,
    metric: str,
    keys: np.ndarray,
    vantages: np.ndarray,
    span: int,
    threads: Threads,
    report: Report,
) -> None:
    """Sort the keys of each node of one level by distance from its vantage point."""
    step = max(1, 2**17 // points.shape[1])

    def measure(start: int) -> None:
        numbers = numbers_of(keys[start : start + step])
        offsets = points.take(numbers, axis=0) - vantages.take(
            (start + np.arange(len(numbers))) // span, axis=0
        )
        keys[start : start + step] = pack(_lengths(offsets, metric), numbers)

    threads.map(measure, range(0, len(keys), step), report)
    whole = len(keys) // span * span
    keys[:whole].reshape(-1, span).sort()
    keys[whole:].sort()


def _lengths(offsets: np.ndarray, metric: str) -> np.ndarray:
    if metric == "manhattan":
        return np.einsum("ij->i", np.abs(offsets))
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))


class TreeSearch:
    batch = 1024

    def __init__(
        self, points: np.ndarray, tree: Tree, metric: str, k: int, threads: Threads, report: Report
    ) -> None:
        self._tree, self.k = tree, k
        self._groups = lay_out(points, tree.order, even_sizes(len(points), _LEAF), metric, threads, report)
        # The share of the points that a row meets doubles, at worst, with each feature.
        self.work = float(min(len(points), 4 * k << points.shape[1]) * points.shape[1])

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        padded = np.arange(len(rows) + -len(rows) % LANES).clip(max=len(rows) - 1)
        queries, shortlists = rows[padded], empty_shortlists(own[padded], self.k, eager=True)
        packets = queries.reshape(-1, LANES, rows.shape[1]).swapaxes(1, 2).copy()
        height = len(self._tree.shells).bit_length()
        stack = np.empty(height, np.int64), np.empty((height, LANES), np.float32)
        _walk(
            self._tree,
            self._groups,
            queries,
            packets,
            shortlists,
            *stack,
            np.empty(LANES, np.int64),
            tile_space(),
        )
        return ranked(shortlists)[: len(rows)]


@formula
def _as_length(sums: Value, manhattan: Value | None) -> Value:
    return sqrt(sums) if manhattan is None else sums


@formula
def _add_feature(
    sums: Value, packets: Memory, packet: Value, tree: Tree, node: Value, f: Value, manhattan: Any
) -> Value:
    return sums + term(packets.lanes(packet, f, 0) - tree.vantages[node, f], manhattan)


@formula
def _gaps(sums: Value, tree: Tree, node: Value, features: Value, manhattan: Any) -> tuple[Value, Value]:
    """How near any point of either child can be, less all that rounding could have added."""
    length = _as_length(sums, manhattan)
    gaps = []
    for child in (2 * node, 2 * node + 1):
        least, greatest = tree.shells[child, 0], tree.shells[child, 1]
        rounding = (length + greatest) * ((features + 8) * 2.0**-22) + 1e-17
        gaps.append(maximum(least - length, length - greatest) - rounding)
    return gaps[0], gaps[1]


@formula
def _inner_is_nearer(inner: Value, outer: Value) -> Value:
    return total(inner - outer) < 0


@formula
def _push(nodes: Memory, gaps: Memory, top: Value, node: Value, gap: Value, parent_gap: Value) -> Value:
    nodes[top] = node
    gaps[top, 0] = maximum(gap, parent_gap)
    return top + 1


@formula
def _reach(gaps: Memory, top: Value, limits: Memory, first: Value, manhattan: Any) -> tuple[Value, Value]:
    """The gaps on top of the stack, and a bit for each row whose limit spans its gap."""
    gap = gaps.lanes(top, 0)
    return gap, bits(term(gap, manhattan).view(INT32) <= limits.lanes(first))


@kernel
def _walk(
    tree: Tree,
    groups: Groups,
    queries: Any,
    packets: Any,
    shortlists: Shortlists,
    nodes: Any,
    gaps: Any,
    visits: Any,
    tile: Any,
) -> None:
    """Take 16 rows at a time, `packets` (packets, features, 16), through the nodes that any of them needs."""
    leaves, features = len(tree.vantages), queries.shape[1]
    for packet in range(len(packets)):
        top = _push(nodes, gaps, 0, 1, splat(0.0), splat(0.0))
        while top:
            top -= 1
            node = nodes[top]
            gap, needed = _reach(gaps, top, shortlists.limits, packet * LANES, groups.manhattan)
            if node >= leaves:
                count = 0
                while needed:
                    visits[count] = (node - leaves) << 32 | (packet * LANES + lowest_bit(needed))
                    needed &= needed - 1
                    count += 1
                visit(queries, groups, visits[:count], shortlists, tile, False)
            elif needed:
                sums = splat(0.0)
                for feature in range(features):
                    sums = _add_feature(sums, packets, packet, tree, node, feature, groups.manhattan)
                inner, outer = _gaps(sums, tree, node, features, groups.manhattan)
                if tree.shells[2 * node + 1, 0] < 0:  # at the tree's right edge
                    top = _push(nodes, gaps, top, 2 * node, inner, gap)
                elif _inner_is_nearer(inner, outer):
                    top = _push(nodes, gaps, top, 2 * node + 1, outer, gap)
                    top = _push(nodes, gaps, top, 2 * node, inner, gap)
                else:
                    top = _push(nodes, gaps, top, 2 * node, inner, gap)
                    top = _push(nodes, gaps, top, 2 * node + 1, outer, gap)
    close(shortlists)
