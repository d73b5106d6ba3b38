"""Communities of high modularity, by the Leiden algorithm (Traag, Waltman and van Eck, 2019).

    Q = Σ_c [w_c / w − γ (d_c / w)²]

where w sums all entries of the symmetric graph, w_c those within the community c, and d_c its nodes' degrees.
A pass moves nodes between communities, splits each community into connected parts, and goes on with the graph
of those parts. Unlike the paper's, a part here grows by the best choice and not by a random one.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.jit.compiling import kernel, subroutine

#: Nodes are visited in random order within runs of this many, whose neighbours fit in the processor's cache.
_RUN = 4096
#: A move must gain this share of the node's degree, so that rounding cannot send it back and forth.
_LEAST_GAIN = 1e-9


class _Level(NamedTuple):
    starts: np.ndarray
    partners: np.ndarray
    weights: np.ndarray
    degrees: np.ndarray
    price: float  # γ / w
    # One node's weight to each group, zero between uses, and the list of the groups that it has any to.
    weight_to: np.ndarray
    linked: np.ndarray


def leiden(
    graph: sparse.csr_array, resolution: float, passes: int, report: Callable[[float], None]
) -> np.ndarray:
    """Each node's community, numbered from 0. `report` hears the share that is done, and may raise."""
    communities, generator = np.arange(graph.shape[0], dtype=np.int32), np.random.default_rng(0)
    degrees = graph.sum(axis=1, dtype=np.float64)
    for done in range(passes if graph.nnz else 0):
        communities = _improved(graph, degrees, communities, resolution / degrees.sum(), generator)
        report((done + 1) / passes)
    return communities


def between(graph: sparse.csr_array, groups: np.ndarray) -> sparse.csr_array:
    """The graph of the groups, whose weights are the sums of their nodes'."""
    n, count = len(groups), groups.max() + 1
    members = sparse.csc_array(
        (np.ones(n, graph.dtype), groups, np.arange(n + 1, dtype=np.int32)), (count, n)
    )
    return members.tocsr() @ sparse.csr_array((graph.data, groups[graph.indices], graph.indptr), (n, count))


def _improved(
    graph: sparse.csr_array,
    degrees: np.ndarray,
    communities: np.ndarray,
    price: float,
    generator: np.random.Generator,
) -> np.ndarray:
    n = len(degrees)
    starts, partners = graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False)
    level = _Level(starts, partners, graph.data, degrees, price, np.zeros(n), np.empty(n + 1, np.int32))
    order = generator.permutation(n).astype(np.int32)
    order = order[np.argsort((order // _RUN).astype(np.uint16), kind="stable")]
    sizes = np.bincount(communities, minlength=n)
    unused = np.argsort(sizes > 0, kind="stable")
    totals = np.bincount(communities, degrees, n)
    _move(level, communities, totals, sizes, unused, int((sizes == 0).sum()), order.copy(), np.ones(n, bool))
    communities, parts = _renumbered(communities), np.arange(n, dtype=np.int32)
    _refine(level, communities, order, parts, degrees.copy(), np.ones(n, bool))
    parts = _renumbered(parts)
    if parts.max() + 1 == n:
        return communities
    of_parts = np.empty(parts.max() + 1, np.int32)
    of_parts[parts] = communities
    coarser = between(graph, parts), np.bincount(parts, degrees)
    return _improved(*coarser, of_parts, price, generator)[parts]


def _renumbered(groups: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(groups) > 0, dtype=np.int32) - 1)[groups]


@subroutine
def _best_group(
    level: _Level, node: int, groups: np.ndarray, totals: np.ndarray, within: np.ndarray | None
) -> tuple[int, float]:
    """Where a node that has been taken out of its group's total gains most, and that gain.

    With `within`, only neighbours count that have the same value there as the node.
    """
    own, count = groups[node], 0
    for edge in range(level.starts[node], level.starts[node + 1]):
        partner = np.uint32(level.partners[np.uint64(edge)])
        if within is not None and within[partner] != within[node]:
            continue
        if partner != node:
            group = np.uint32(groups[partner])
            level.linked[np.uint32(count)] = group
            count += int(level.weight_to[group] == 0)
            level.weight_to[group] += level.weights[np.uint64(edge)]
    price = level.price * level.degrees[node]
    best, most = own, level.weight_to[own] - price * totals[own] + _LEAST_GAIN * level.degrees[node]
    for slot in range(count):
        other = level.linked[slot]
        gain, level.weight_to[other] = level.weight_to[other] - price * totals[other], 0
        if gain > most:
            best, most = other, gain
    return best, most


@kernel
def _move(
    level: _Level,
    communities: np.ndarray,
    totals: np.ndarray,
    sizes: np.ndarray,
    unused: np.ndarray,
    n_unused: int,
    queue: np.ndarray,
    is_queued: np.ndarray,
) -> None:
    """Move nodes to their best communities until none gains. Those that a move leaves behind queue again."""
    n, head, tail = len(queue), 0, len(queue)
    while head < tail:
        node = np.int64(queue[head % n])
        head, old, is_queued[node] = head + 1, communities[node], False
        totals[old] -= level.degrees[node]
        new, gain = _best_group(level, node, communities, totals, None)
        if gain < 0 and sizes[old] > 1:  # it is better off alone
            n_unused -= 1
            new = unused[n_unused]
        totals[new] += level.degrees[node]
        if new == old:
            continue
        communities[node], sizes[old], sizes[new] = new, sizes[old] - 1, sizes[new] + 1
        if sizes[old] == 0:
            unused[n_unused] = old
            n_unused += 1
        for edge in range(level.starts[node], level.starts[node + 1]):
            partner = level.partners[edge]
            if not is_queued[partner] and communities[partner] != new:
                queue[tail % n], is_queued[partner] = partner, True
                tail += 1


@kernel
def _refine(
    level: _Level,
    communities: np.ndarray,
    order: np.ndarray,
    parts: np.ndarray,
    totals: np.ndarray,
    is_alone: np.ndarray,
) -> None:
    """Each node that is still a part of its own joins the best part of its community, if that is a gain."""
    for node in order:
        if is_alone[node]:
            totals[node] = 0
            part = _best_group(level, np.int64(node), parts, totals, communities)[0]
            parts[node], is_alone[part] = part, part == node
            totals[part] += level.degrees[node]
