"""The symmetric P, packed for the attraction kernel, whose speed is that of reading it.

Rows come in chunks. Each chunk lists the distinct points that its rows are tied to, and an edge is one
32-bit word: a place in that list in the low bits, and the weight in fixed point above them.
"""

import math
import threading
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from tsnewidget.engine.affinities.interface import MAX_BANDS, Affinities, Band
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import LANES, formula
from tsnewidget.engine.threads import Progress, Threads

_BAND_ROWS = 4096


class Edges(NamedTuple):
    point: np.ndarray  # (n,) whose row this is; a chunk's rows go by length, which the processor can predict
    span: np.ndarray  # (n, 2) a row's start and stop in words; rows are padded to whole vectors with zeros
    unit: np.ndarray  # (n,) pᵢⱼ = word · unit
    total: np.ndarray  # (n,) Σⱼ pᵢⱼ
    words: np.ndarray
    place_mask: np.ndarray  # (chunks,) the bits of a word that hold the place
    partner_start: np.ndarray  # (chunks + 1,) into partners
    partners: np.ndarray
    chunk_size: int


_INT32, _INT64, _FLOAT = np.zeros(0, np.int32), np.zeros(0, np.int64), np.zeros(0, np.float32)
NO_EDGES = Edges(_INT32, _INT64.reshape(0, 2), _FLOAT, _FLOAT, _INT32, _INT64, _INT64, _INT32, 1)


def places(words: Any, at: Any, mask: Any) -> list[Any]:
    """In a formula: where the partners of 16 edges stand in their chunk's list."""
    return [words[at + lane].to(simd.INT64) & mask for lane in range(LANES)]


def rows_of_p(edges: Edges, points: np.ndarray) -> scipy.sparse.coo_array:
    """(points, n), for `points` in ascending order."""
    packed = np.flatnonzero(np.isin(edges.point, points))
    packed = packed[np.argsort(edges.point[packed])]
    words = edges.words[np.concatenate([np.arange(*span) for span in edges.span[packed]])]
    rows = np.repeat(np.arange(len(points)), np.diff(edges.span[packed]).ravel())
    chunks = packed[rows] // edges.chunk_size
    partners = edges.partners[edges.partner_start[chunks] + (words & edges.place_mask[chunks])]
    shape = len(points), len(edges.point)
    return scipy.sparse.coo_array((words * edges.unit[packed[rows]].astype(float), (rows, partners)), shape)


def pack_edges(affinities: Affinities, threads: Threads, progress: Progress) -> tuple[Edges, float, float]:
    """Every edge of P, scaled to total 1; what they totalled before; and Σ p log p."""
    n = affinities.n_points
    # A point's weights are worked out for each band that it reaches, so bands are no smaller than need be.
    size = _power_of_two(max(_chunk_size(n), n / MAX_BANDS, min(_BAND_ROWS, n / threads.count)))
    band = affinities.bands(size, threads, progress)
    # What is left unused is never touched, and takes no memory.
    words = _Pool(affinities.max_entries + n * LANES)
    packed = threads.map(
        lambda number: _packed(band(number), number * size, n, words),
        range(-(-n // size)),
        lambda done: progress("affinities", (3 + 5 * done) / 8),
    )
    bands, entropies = zip(*packed, strict=True)

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(band, name) for band in bands])

    total = float(joined("total").sum(dtype=float))
    edges = Edges(
        point=joined("point"),
        span=joined("span"),
        unit=joined("unit") / total,
        total=joined("total") / total,
        words=words.array[: words.used],
        place_mask=joined("place_mask"),
        partner_start=np.append(0, np.cumsum(joined("partner_start"))),
        partners=joined("partners"),
        chunk_size=_chunk_size(n),
    )
    return edges, total, float(np.concatenate(entropies).sum(dtype=float)) / total - math.log(total)


def _power_of_two(least: float) -> int:
    return 1 << math.ceil(math.log2(least))


def _chunk_size(n: int) -> int:
    """Long chunks fetch each partner less often; many chunks keep many threads busy."""
    return _power_of_two(min(4096, max(512, n / 64)))


class _Pool:
    """Words that bands take as they finish. Where a row's words lie changes no result."""

    def __init__(self, size: int) -> None:
        self.array, self.used, self._lock = simd.aligned(size, np.int32), 0, threading.Lock()

    def take(self, count: int) -> int:
        with self._lock:
            self.used += count
            return self.used - count


def _packed(band: Band, first: int, n: int, words: _Pool) -> tuple[Edges, np.ndarray]:
    """The edges of the points from `first` on, and each row's Σ w log w.

    Each chunk has its number of partners in place of its start.
    """
    degree, chunk_size = band.stop - band.start, _chunk_size(n)
    lengths = -(-degree // LANES) * LANES
    order = np.lexsort((lengths, np.arange(len(degree)) // chunk_size))
    stops = words.take(int(lengths.sum())) + np.cumsum(lengths[order])
    most_partners = np.minimum(n, np.add.reduceat(degree, np.arange(0, len(degree), chunk_size)))
    unit, total, entropy = np.empty((3, len(degree)), np.float32)
    edges = Edges(
        point=(first + order).astype(np.int32),
        span=np.column_stack([stops - lengths[order], stops]),
        unit=unit,
        total=total,
        words=words.array,
        place_mask=np.array([(1 << int(most).bit_length()) - 1 for most in most_partners]),
        partner_start=np.zeros(len(most_partners), np.int64),
        partners=np.empty(most_partners.sum() + 1, np.int32),
        chunk_size=chunk_size,
    )
    n_partners = _pack(band, first, edges, entropy, np.full(n, -1, np.int32))
    return edges._replace(partners=edges.partners[:n_partners].copy()), entropy


def _weights(band: Any, at: Any, stop: Any) -> Any:
    return simd.where(simd.lane_numbers() < stop - at, band.weight.lanes(at), 0.0)


@formula
def _add_weights(sums: Any, band: Any, at: Any, stop: Any) -> Any:
    """Add to (the heaviest, Σ w, Σ w log w)."""
    w = _weights(band, at, stop)
    return simd.maximum(sums[0], w), sums[1] + w, sums[2] + w * simd.log(simd.maximum(w, 1e-30))


@formula
def _encode(words: Any, word: Any, band: Any, at: Any, stop: Any, scale: Any, mask: Any) -> None:
    """Put the weights above the places that 16 words hold."""
    # The kernel reads the whole word as the weight, so round with the place in mind.
    place = words.lanes(word)
    nearest = (_weights(band, at, stop) * scale).to(simd.INT32) - place + (mask >> 1)
    words[word] = simd.maximum(nearest, 0) & ~mask | place


@kernel
def _pack(band: Band, first: int, edges: Edges, entropy: np.ndarray, place_of: np.ndarray) -> int:
    """Fill the edges' words, sums and partners, and count the last. `place_of` is n times −1."""
    n_partners = chunk_start = 0
    for index in range(len(edges.point)):
        chunk, row = index // edges.chunk_size, edges.point[index] - first
        if index % edges.chunk_size == 0:
            chunk_start = n_partners
        start, stop = band.start[row], band.stop[row]
        shift = edges.span[index, 0] - start
        for edge in range(start, stop):
            partner = np.uint32(band.partner[np.uint64(edge)])
            if place_of[partner] < chunk_start:
                place_of[partner], edges.partners[n_partners] = n_partners, partner
                n_partners += 1
            edges.words[np.uint64(edge + shift)] = place_of[partner] - chunk_start
        sums = simd.splat(1e-20), simd.splat(0.0), simd.splat(0.0)
        for at in range(start, stop, LANES):
            sums = _add_weights(sums, band, at, stop)
        edges.unit[index] = simd.largest(sums[0]) / 2**30
        edges.total[index], entropy[index] = simd.total(sums[1]), simd.total(sums[2])
        for at in range(start, stop, LANES):
            _encode(edges.words, at + shift, band, at, stop, 1 / edges.unit[index], edges.place_mask[chunk])
        edges.partner_start[chunk] = n_partners - chunk_start
    return n_partners
