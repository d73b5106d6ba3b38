"""The symmetric P, packed for the attraction kernel, whose speed is that of reading it.

Rows come in chunks. Each chunk lists the distinct points that its rows are tied to, and an edge is one
32-bit word: a place in that list in the low bits, and the weight in fixed point above them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine import simd
from tsnewidget.engine.affinities import Affinities, conditional, load_gaps, probabilities, row_buffer
from tsnewidget.engine.compiling import kernel
from tsnewidget.engine.simd import LANES, formula
from tsnewidget.engine.steering import Settings
from tsnewidget.engine.threads import Progress, Threads

_FAINT_SHARE, _FAINT_SHARE_EXAGGERATED = 0.05, 0.01
_SAMPLE_ROWS = 256


class Edges(NamedTuple):
    point: np.ndarray  # (n,) whose row this is; a chunk's rows go by length, which the processor can predict
    row_start: np.ndarray  # (n + 1,) into words; rows are padded to whole vectors with zeros
    unit: np.ndarray  # (n,) pᵢⱼ = word · unit
    words: np.ndarray
    place_mask: np.ndarray  # (chunks,) the bits of a word that hold the place
    partner_start: np.ndarray  # (chunks + 1,) into partners
    partners: np.ndarray
    chunk_size: int


class _Lists(NamedTuple):
    """For each point of a band, the others that it is tied to, with p(j|i) + p(i|j)."""

    start: np.ndarray
    stop: np.ndarray
    partner: np.ndarray
    weight: np.ndarray


_INT32, _INT64 = np.zeros(0, np.int32), np.zeros(0, np.int64)
NO_EDGES = Edges(_INT32, _INT64, np.zeros(0, np.float32), _INT32, _INT64, _INT64, _INT32, 1)


def faint_share(settings: Settings) -> float:
    """The share of P, at most, that attraction leaves out with the lightest edges.

    Those are the long ones, which pull hardest in the small map that exaggeration makes, so there few can go.
    Only dual-tree is so fast that the attraction's cost matters.
    """
    if settings.method != "dual_tree":
        return 0.0
    share = _FAINT_SHARE_EXAGGERATED if settings.motion.exaggeration > 2 else _FAINT_SHARE
    return share * min(1.0, 2 * settings.theta) ** 2


def faint_limit(affinities: Affinities, share: float) -> float:
    """The weight p(j|i) + p(i|j) up to which edges can go for the loss of at most `share` of P."""
    n = len(affinities.indices)
    weights = np.sort(conditional(affinities, np.arange(0, n, math.ceil(n / _SAMPLE_ROWS))), axis=None)
    mass = np.cumsum(weights)
    lightest_kept = weights[np.searchsorted(mass, share * mass[-1])]
    return 0.999 * float(lightest_kept) if share else 0.0


def pack_edges(
    affinities: Affinities, share: float, threads: Threads, progress: Progress
) -> tuple[Edges, float]:
    """P without its faintest `share`, the rest scaled up to total 1 again; and Σ p log p over all of P."""
    n = len(affinities.indices)
    limit = faint_limit(affinities, share)
    degree = np.full(n, affinities.k, np.int64)
    _count_incoming(affinities, degree)

    # Each band of rows scans every edge, so there are few: just enough to keep them small in memory.
    # Smaller ones would also come from the heap, which keeps what `_joined` frees.
    n_bands = max(threads.count, min(12, 2 * math.isqrt(n // 4096)))
    size = _chunk_size(n) * math.ceil(n / _chunk_size(n) / n_bands)
    packed = threads.map(
        lambda first: _pack_band(affinities, first, degree[first : first + size], limit),
        range(0, n, size),
        lambda fraction: progress("affinities", (1 + 3 * fraction) / 4),
    )
    entropy, kept = map(float, np.concatenate([sums for _, sums in packed], axis=1).sum(axis=1, dtype=float))
    bands = [band for band, _ in packed]
    del packed
    edges = _joined(bands)
    return edges._replace(unit=edges.unit / kept), entropy / (2 * n) - math.log(2 * n)


def _chunk_size(n: int) -> int:
    """Long chunks fetch each partner less often; many chunks keep many threads busy."""
    return min(4096, max(512, n // 48))


def _joined(bands: list[Edges]) -> Edges:
    """Empties `bands` as it copies them, so that the words are never held twice."""
    edges = Edges(
        point=np.concatenate([band.point for band in bands]),
        row_start=_starts(np.concatenate([band.row_start for band in bands])),
        unit=np.concatenate([band.unit for band in bands]),
        words=np.empty(sum(len(band.words) for band in bands), np.int32),
        place_mask=np.concatenate([band.place_mask for band in bands]),
        partner_start=_starts(np.concatenate([band.partner_start for band in bands])),
        partners=np.concatenate([band.partners for band in bands]),
        chunk_size=bands[0].chunk_size,
    )
    stop = len(edges.words)
    while bands:
        words = bands.pop().words
        edges.words[stop - len(words) : stop] = words
        stop -= len(words)
    return edges


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)])


def _pack_band(
    affinities: Affinities, first: int, degree: np.ndarray, limit: float
) -> tuple[Edges, np.ndarray]:
    """The edges of the points from `first` on, with lengths in place of starts, and `_merge`'s sums."""
    n, rows = len(affinities.indices), len(degree)
    chunk_size = _chunk_size(n)
    start = _starts(degree)
    room = start[-1] + LANES
    lists = _Lists(start, start[:-1].copy(), np.empty(room, np.int32), np.zeros(room, np.float32))
    _collect(affinities, first, lists, row_buffer(affinities), np.empty(affinities.k, np.int32))
    sums = np.empty((2, rows), np.float32)
    _merge(lists, limit, sums, np.zeros(n, np.float32))

    kept = lists.stop - start[:-1]
    lengths = -(-kept // LANES) * LANES
    order = np.lexsort((lengths, np.arange(rows) // chunk_size))
    most_partners = np.minimum(n, np.add.reduceat(kept, np.arange(0, rows, chunk_size)))
    band = Edges(
        point=(first + order).astype(np.int32),
        row_start=lengths[order],
        unit=np.empty(rows, np.float32),
        words=np.zeros(lengths.sum(), np.int32),
        place_mask=np.array([(1 << int(most).bit_length()) - 1 for most in most_partners]),
        partner_start=np.zeros(len(most_partners), np.int64),
        partners=np.empty(most_partners.sum() + 1, np.int32),
        chunk_size=chunk_size,
    )
    n_partners = _pack(lists, first, band, np.full(n, -1, np.int32))
    return band._replace(partners=band.partners[:n_partners].copy()), sums


@kernel
def _count_incoming(affinities: Affinities, degree: np.ndarray) -> None:
    for row in range(len(degree)):
        for slot in range(affinities.k):
            degree[np.uint32(affinities.indices[row, slot])] += 1


@formula
def _gaps_to_probabilities(affinities: Any, row: Any, buffer: Any, at: Any) -> None:
    buffer[at] = probabilities(affinities, row, buffer, at)


@formula
def _append(lists: Any, row: Any, partner: Any, weight: Any) -> None:
    end = lists.stop[row]
    lists.partner[end], lists.weight[end], lists.stop[row] = partner, weight, end + 1


@kernel
def _collect(
    affinities: Affinities, first: int, lists: _Lists, weights: np.ndarray, hits: np.ndarray
) -> None:
    """List every edge that leaves or enters the band."""
    k, rows = affinities.k, np.uint32(len(lists.stop))
    for source in range(len(affinities.indices)):
        neighbors = affinities.indices[source]
        leaves, enters = np.uint32(source - first) < rows, False
        for slot in range(k):
            enters |= bool(np.uint32(neighbors[slot] - first) < rows)
        if not (leaves or enters):
            continue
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
def _merge(lists: _Lists, limit: float, sums: np.ndarray, weight_of: np.ndarray) -> None:
    """Make one entry of each mutual pair, then drop the faint ones.

    Each row's sums are Σ w log w over all its edges and Σ w over those kept. `weight_of` is all zeros.
    """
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


@formula
def _encode(band: Any, at: Any, weight: Any, place: Any, mask: Any) -> None:
    # The kernel reads the whole word as the weight, so round with the place in mind.
    nearest = weight.to(simd.INT32) - place + (mask >> 1)
    band.words[at] = simd.maximum(nearest, 0) & ~mask | place


@kernel
def _pack(lists: _Lists, first: int, band: Edges, place_of: np.ndarray) -> int:
    """Fill the band's words and partners, and count the latter. `place_of` is n times −1."""
    n_partners = at = chunk_start = 0
    for index in range(len(band.point)):
        chunk, row = index // band.chunk_size, band.point[index] - first
        if index % band.chunk_size == 0:
            chunk_start = n_partners
        start, stop = np.uint64(lists.start[row]), np.uint64(lists.stop[row])
        heaviest = np.float32(1e-20)
        for edge in range(start, stop):
            heaviest = simd.maximum(heaviest, lists.weight[edge])
        band.unit[index], scale = heaviest / 2**30, np.float32(2**30 / heaviest)
        for edge in range(start, stop):
            partner = np.uint32(lists.partner[edge])
            if place_of[partner] < chunk_start:
                place_of[partner], band.partners[n_partners] = n_partners, partner
                n_partners += 1
            word = at + np.int64(edge - start)
            _encode(
                band,
                word,
                lists.weight[edge] * scale,
                place_of[partner] - chunk_start,
                band.place_mask[chunk],
            )
        at += band.row_start[index]
        band.partner_start[chunk] = n_partners - chunk_start
    return n_partners
