"""From p(j|i) to the symmetric P, a band of rows at a time, so that its lists are never all held at once.

A point of mass m stands for m identical rows. Each of them draws on a neighbour as one row would, but no
point gives more than its own mass along one edge:

    pᵢⱼ ∝ min(mⱼ · p(j|i), mᵢ) + min(mᵢ · p(i|j), mⱼ)

So a heap among other points is held there, one that is nobody's neighbour is all but free, and the
other points keep their own neighbours either way. With equal masses this is p(j|i) + p(i|j).
"""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.affinities.gaussian import (
    Gaussians,
    conditional,
    load_gaps,
    probabilities,
    row_buffer,
)
from tsnewidget.engine.affinities.interface import Band
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import LANES, formula, lowest_bit, prefetch
from tsnewidget.engine.threads import Progress, Threads

_CENSUS_SHARES = 8
# How many rows ahead memory is fetched.
_AHEAD = 4


class Census(NamedTuple):
    band_bits: int  # a band has 2 to this power rows
    degree: np.ndarray  # (n,) the edges that leave or enter each point
    reached: np.ndarray  # (n,) a bit for each band that holds the point or one of its neighbours


@dataclasses.dataclass(frozen=True)
class GaussianAffinities:
    gaussians: Gaussians
    mass: np.ndarray  # (n,)
    #: The parts of a second scale, whose P is averaged with the first's.
    wide: tuple[Gaussians, ...] = ()
    excess_entropy: float = 0.0

    @property
    def _parts(self) -> tuple[Gaussians, ...]:
        return self.gaussians, *self.wide

    @property
    def n_points(self) -> int:
        return len(self.mass)

    @property
    def max_entries(self) -> int:
        return 2 * self.n_points * sum(part.k for part in self._parts)

    def neighbors_of(self, point: int) -> tuple[np.ndarray, np.ndarray]:
        listed = np.concatenate([part.indices[point, : part.k] for part in self._parts])
        weights = np.concatenate([conditional(part, point) for part in self._parts]) / (1 + bool(self.wide))
        neighbors = listed[np.sort(np.unique(listed, return_index=True)[1])]
        neighbors = neighbors[neighbors != point]  # which fills a short row
        return neighbors, np.bincount(listed, weights)[neighbors]

    def bands(self, size: int, threads: Threads, progress: Progress) -> Callable[[int], Band]:
        censuses = [_census(part, size, threads, progress) for part in self._parts]
        return functools.partial(self._band, self.mass if np.ptp(self.mass) else self.mass[:0], censuses)

    def _band(self, mass: np.ndarray, censuses: list[Census], number: int) -> Band:
        bits = censuses[0].band_bits
        degree = np.sum([census.degree[number << bits : number + 1 << bits] for census in censuses], axis=0)
        stop = np.cumsum(degree, dtype=np.int64)
        room = stop[-1] + LANES
        band = Band(stop - degree, stop - degree, np.empty(room, np.int32), np.zeros(room, np.float32))
        for part, census in zip(self._parts, censuses, strict=True):
            sources = np.flatnonzero(census.reached >> number & 1 != 0)
            _collect(part, mass, sources, number << bits, band, row_buffer(part))
        _merge(band, np.zeros(self.n_points, np.float32))
        if self.wide:
            band.weight[:] /= 2
        return band


def _census(gaussians: Gaussians, band_size: int, threads: Threads, progress: Progress) -> Census:
    n = len(gaussians.indices)
    census = Census(band_size.bit_length() - 1, np.full(n, gaussians.k, np.int32), np.empty(n, np.int64))

    def entering(share: int) -> np.ndarray:
        own = census._replace(degree=np.zeros(n, np.int32))
        _count(gaussians, own, n * share // _CENSUS_SHARES, n * (share + 1) // _CENSUS_SHARES)
        return own.degree

    counts = threads.map(entering, range(_CENSUS_SHARES), lambda done: progress("affinities", (2 + done) / 8))
    return census._replace(degree=sum(counts, census.degree))


@kernel
def _count(gaussians: Gaussians, census: Census, start: int, stop: int) -> None:
    for row in range(start, stop):
        reached = 1 << (row >> census.band_bits)
        for slot in range(gaussians.k):
            neighbor = gaussians.indices[row, slot]
            census.degree[np.uint32(neighbor)] += 1
            reached |= 1 << (neighbor >> census.band_bits)
        census.reached[row] = reached


@formula
def _gaps_to_probabilities(gaussians: Any, row: Any, buffer: Any, at: Any) -> None:
    buffer[at] = probabilities(gaussians, row, buffer, at)


@formula
def _append(band: Any, row: Any, partner: Any, weight: Any) -> None:
    end = band.stop[row]
    band.partner[end], band.weight[end], band.stop[row] = partner, weight, end + 1


@kernel
def _collect(
    gaussians: Gaussians, mass: np.ndarray, sources: np.ndarray, first: int, band: Band, weights: np.ndarray
) -> None:
    """List every edge of `sources` that leaves or enters the band. `mass` is empty if all are equal."""
    k, width, rows = gaussians.k, gaussians.indices.shape[1], np.uint32(len(band.stop))
    for place in range(len(sources)):
        source, later = sources[place], sources[min(place + _AHEAD, len(sources) - 1)]
        for at in range(later * width, later * width + k, LANES):
            prefetch(gaussians.indices, at)
            prefetch(gaussians.distances, at)
        prefetch(gaussians.precision, later)
        prefetch(gaussians.peak, later)
        neighbors, leaves = gaussians.indices[source], np.uint32(source - first) < rows
        load_gaps(gaussians, source, weights)
        for at in range(0, k, LANES):
            _gaps_to_probabilities(gaussians, source, weights, at)
        for slot in range(k if len(mass) else 0):
            weights[slot] = min(mass[neighbors[slot]] * weights[slot], mass[source])
        for start in range(0, k, 64):
            hits = np.int64(0)
            for slot in range(min(64, k - start)):
                hits |= np.int64(np.uint32(neighbors[np.uint64(start + slot)] - first) < rows) << slot
            while hits:
                entering = np.uint64(start + lowest_bit(hits))
                hits &= hits - 1
                _append(band, neighbors[entering] - first, source, weights[entering])
        for slot in range(k if leaves else 0):
            _append(band, source - first, neighbors[slot], weights[slot])


@kernel
def _merge(band: Band, weight_of: np.ndarray) -> None:
    """Make one entry of each pair. `weight_of` is all zeros."""
    for row in range(len(band.stop)):
        start, stop = np.uint64(band.start[row]), np.uint64(band.stop[row])
        for edge in range(start, stop):
            weight_of[np.uint32(band.partner[edge])] += band.weight[edge]
        end = start
        for edge in range(start, stop):
            partner = np.uint32(band.partner[edge])
            weight, weight_of[partner] = weight_of[partner], 0
            band.partner[end], band.weight[end] = partner, weight
            end += np.uint64(weight > 0)
        band.stop[row] = end
