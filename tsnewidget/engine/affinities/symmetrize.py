"""From p(j|i) to the symmetric P, a band of rows at a time, so that its lists are never all held at once."""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.affinities.gaussian import Affinities, load_gaps, probabilities, row_blocks, row_buffer
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import LANES, formula
from tsnewidget.engine.threads import Progress

#: One bit of a word for each.
MAX_BANDS = 64


class Census(NamedTuple):
    band_bits: int  # a band has 2 to this power rows
    degree: np.ndarray  # (n,) the edges that leave or enter each point
    reached: np.ndarray  # (n,) a bit for each band that holds the point or one of its neighbours


class Lists(NamedTuple):
    """For each point of a band, the others that it is tied to, with p(j|i) + p(i|j)."""

    start: np.ndarray
    stop: np.ndarray
    partner: np.ndarray
    weight: np.ndarray


def take_census(affinities: Affinities, band_size: int, progress: Progress) -> Census:
    """`band_size` is a power of two."""
    n = len(affinities.indices)
    census = Census(band_size.bit_length() - 1, np.full(n, affinities.k, np.int32), np.empty(n, np.int64))
    for start, stop in row_blocks(affinities):
        progress("affinities", (1 + start / n / 2) / 4)
        _count(affinities, census, start, stop)
    return census


def band_lists(affinities: Affinities, census: Census, band: int, limit: float) -> tuple[Lists, np.ndarray]:
    """A band's edges above `limit`, and for each row Σ w log w over all its edges and Σ w over those kept."""
    degree = census.degree[band << census.band_bits : band + 1 << census.band_bits]
    stop = np.cumsum(degree, dtype=np.int64)
    room = stop[-1] + LANES
    lists = Lists(stop - degree, stop - degree, np.empty(room, np.int32), np.zeros(room, np.float32))
    _collect(affinities, census, band, lists, row_buffer(affinities), np.empty(affinities.k, np.int32))
    sums = np.empty((2, len(degree)), np.float32)
    _merge(lists, limit, sums, np.zeros(len(census.degree), np.float32))
    return lists, sums


@kernel
def _count(affinities: Affinities, census: Census, start: int, stop: int) -> None:
    for row in range(start, stop):
        reached = 1 << (row >> census.band_bits)
        for slot in range(affinities.k):
            neighbor = affinities.indices[row, slot]
            census.degree[np.uint32(neighbor)] += 1
            reached |= 1 << (neighbor >> census.band_bits)
        census.reached[row] = reached


@formula
def _gaps_to_probabilities(affinities: Any, row: Any, buffer: Any, at: Any) -> None:
    buffer[at] = probabilities(affinities, row, buffer, at)


@formula
def _append(lists: Any, row: Any, partner: Any, weight: Any) -> None:
    end = lists.stop[row]
    lists.partner[end], lists.weight[end], lists.stop[row] = partner, weight, end + 1


@kernel
def _collect(
    affinities: Affinities, census: Census, band: int, lists: Lists, weights: np.ndarray, hits: np.ndarray
) -> None:
    """List every edge that leaves or enters the band."""
    k, first, rows = affinities.k, band << census.band_bits, np.uint32(len(lists.stop))
    for source in range(len(affinities.indices)):
        if not census.reached[source] >> band & 1:
            continue
        neighbors, leaves = affinities.indices[source], np.uint32(source - first) < rows
        load_gaps(affinities, source, weights)
        for at in range(0, k, LANES):
            _gaps_to_probabilities(affinities, source, weights, at)
        n_hits = 0
        for slot in range(k):
            hits[np.uint32(n_hits)] = slot
            n_hits += bool(np.uint32(neighbors[slot] - first) < rows)
        for hit in range(n_hits):
            entering = np.uint32(hits[hit])
            _append(lists, neighbors[entering] - first, source, weights[entering])
        for slot in range(k if leaves else 0):
            _append(lists, source - first, neighbors[slot], weights[slot])


@formula
def _add_weights(sums: Any, weights: Any, at: Any, stop: Any, limit: Any) -> Any:
    weight = simd.where(simd.lane_numbers() < stop - at, weights.lanes(at), 0.0)
    entropy = weight * simd.log(simd.maximum(weight, 1e-30))
    return sums[0] + entropy, sums[1] + simd.where(weight > limit, weight, 0.0)


@kernel
def _merge(lists: Lists, limit: float, sums: np.ndarray, weight_of: np.ndarray) -> None:
    """Make one entry of each mutual pair, then drop the faint ones. `weight_of` is all zeros."""
    for row in range(len(lists.stop)):
        start, stop = np.uint64(lists.start[row]), np.uint64(lists.stop[row])
        for edge in range(start, stop):
            weight_of[np.uint32(lists.partner[edge])] += lists.weight[edge]
        for edge in range(start, stop):
            partner = np.uint32(lists.partner[edge])
            lists.weight[edge], weight_of[partner] = weight_of[partner], 0
        lanes = simd.splat(0.0), simd.splat(0.0)
        for at in range(lists.start[row], lists.stop[row], LANES):
            lanes = _add_weights(lanes, lists.weight, at, stop, limit)
        sums[0, row], sums[1, row] = simd.total(lanes[0]), simd.total(lanes[1])
        end = start
        for edge in range(start, stop):
            lists.partner[end], lists.weight[end] = lists.partner[edge], lists.weight[edge]
            end += np.uint64(lists.weight[edge] > limit)
        lists.stop[row] = end
