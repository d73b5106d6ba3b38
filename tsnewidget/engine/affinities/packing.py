"""The symmetric P, packed for the attraction kernel, whose speed is that of reading it.

Rows come in chunks. Each chunk lists the distinct points that its rows are tied to, and an edge is one
32-bit word: a place in that list in the low bits, and the weight in fixed point above them.
"""

import math
import threading
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.affinities.gaussian import Affinities, conditional
from tsnewidget.engine.affinities.symmetrize import MAX_BANDS, Lists, band_lists, take_census
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import LANES, formula
from tsnewidget.engine.schedule import Settings
from tsnewidget.engine.threads import Progress, Threads

_FAINT_SHARE, _FAINT_SHARE_EXAGGERATED = 0.05, 0.01
_SAMPLE_ROWS = 256
_BAND_ROWS = 4096


class Edges(NamedTuple):
    point: np.ndarray  # (n,) whose row this is; a chunk's rows go by length, which the processor can predict
    span: np.ndarray  # (n, 2) a row's start and stop in words; rows are padded to whole vectors with zeros
    unit: np.ndarray  # (n,) pᵢⱼ = word · unit
    words: np.ndarray
    place_mask: np.ndarray  # (chunks,) the bits of a word that hold the place
    partner_start: np.ndarray  # (chunks + 1,) into partners
    partners: np.ndarray
    chunk_size: int


_INT32, _INT64 = np.zeros(0, np.int32), np.zeros(0, np.int64)
NO_EDGES = Edges(_INT32, _INT64.reshape(0, 2), np.zeros(0, np.float32), _INT32, _INT64, _INT64, _INT32, 1)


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
    n, limit = len(affinities.indices), faint_limit(affinities, share)
    # A point's weights are worked out for each band that it reaches, so bands are no smaller than need be.
    size = _power_of_two(max(_chunk_size(n), n / MAX_BANDS, min(_BAND_ROWS, n / threads.count)))
    census = take_census(affinities, size, progress)
    # Room for every edge twice over. What is left unused is never touched, and takes no memory.
    words = _Pool(n * (2 * affinities.k + LANES))

    def pack(band: int) -> tuple[Edges, np.ndarray]:
        lists, sums = band_lists(affinities, census, band, limit)
        return _packed(lists, band * size, n, words), sums

    packed = threads.map(pack, range(-(-n // size)), lambda done: progress("affinities", (3 + 5 * done) / 8))
    bands, sums = zip(*packed, strict=True)
    entropy, kept = map(float, np.concatenate(sums, axis=1).sum(axis=1, dtype=float))

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(band, name) for band in bands])

    edges = Edges(
        point=joined("point"),
        span=joined("span"),
        unit=joined("unit") / kept,
        words=words.array[: words.used],
        place_mask=joined("place_mask"),
        partner_start=np.append(0, np.cumsum(joined("partner_start"))),
        partners=joined("partners"),
        chunk_size=_chunk_size(n),
    )
    return edges, entropy / (2 * n) - math.log(2 * n)


def _power_of_two(least: float) -> int:
    return 1 << math.ceil(math.log2(least))


def _chunk_size(n: int) -> int:
    """Long chunks fetch each partner less often; many chunks keep many threads busy."""
    return _power_of_two(min(4096, max(512, n / 64)))


class _Pool:
    """Words that bands take as they finish. Where a row's words lie changes no result."""

    def __init__(self, size: int) -> None:
        self.array, self.used, self._lock = np.zeros(size, np.int32), 0, threading.Lock()

    def take(self, count: int) -> int:
        with self._lock:
            self.used += count
            return self.used - count


def _packed(lists: Lists, first: int, n: int, words: _Pool) -> Edges:
    """The edges of the points from `first` on, with each chunk's number of partners in place of its start."""
    kept, chunk_size = lists.stop - lists.start, _chunk_size(n)
    lengths = -(-kept // LANES) * LANES
    order = np.lexsort((lengths, np.arange(len(kept)) // chunk_size))
    stops = words.take(int(lengths.sum())) + np.cumsum(lengths[order])
    most_partners = np.minimum(n, np.add.reduceat(kept, np.arange(0, len(kept), chunk_size)))
    band = Edges(
        point=(first + order).astype(np.int32),
        span=np.column_stack([stops - lengths[order], stops]),
        unit=np.empty(len(kept), np.float32),
        words=words.array,
        place_mask=np.array([(1 << int(most).bit_length()) - 1 for most in most_partners]),
        partner_start=np.zeros(len(most_partners), np.int64),
        partners=np.empty(most_partners.sum() + 1, np.int32),
        chunk_size=chunk_size,
    )
    n_partners = _pack(lists, first, band, np.full(n, -1, np.int32))
    return band._replace(partners=band.partners[:n_partners].copy())


@formula
def _encode(band: Any, at: Any, weight: Any, place: Any, mask: Any) -> None:
    # The kernel reads the whole word as the weight, so round with the place in mind.
    nearest = weight.to(simd.INT32) - place + (mask >> 1)
    band.words[at] = simd.maximum(nearest, 0) & ~mask | place


@kernel
def _pack(lists: Lists, first: int, band: Edges, place_of: np.ndarray) -> int:
    """Fill the band's words and partners, and count the latter. `place_of` is n times −1."""
    n_partners = chunk_start = 0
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
            word = band.span[index, 0] + np.int64(edge - start)
            _encode(
                band,
                word,
                lists.weight[edge] * scale,
                place_of[partner] - chunk_start,
                band.place_mask[chunk],
            )
        band.partner_start[chunk] = n_partners - chunk_start
    return n_partners
