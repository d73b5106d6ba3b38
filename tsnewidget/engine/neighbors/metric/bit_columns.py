"""The exact search of binary fingerprints, which counts shared bits for 512 points at once.

Points are stored by column: one vector holds one bit of 512 points. The bits that a row shares with each of
them are the sum of the columns in which the row is set, so a sparse row costs little. The sum is bit-sliced:
plane p holds bit p of all 512 counts, and full adders made of AND, OR and XOR add to it.

Well-filled rows go in teams. A column belongs to the subset of the team that is set in it, each subset's
columns are summed once, and each row adds up the sums of its subsets: half the work in a team of four.

The points of a block have about as many bits set, so one least count tells which of them can be near enough.
Only those few are taken out of the planes.
"""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit.compiling import kernel, subroutine
from tsnewidget.engine.jit.simd import (
    LANES,
    Memory,
    Value,
    aligned,
    bits,
    formula,
    lowest_bit,
    prefetch,
    splat,
)
from tsnewidget.engine.metrics import BitMetric, bit_distance, set_bits
from tsnewidget.engine.neighbors.finder import compile_once
from tsnewidget.engine.neighbors.top_k import OFFER, TopK, close, empty_top_k, new_rows, offer, ranked
from tsnewidget.engine.threads import Progress

_BLOCK = 32 * LANES
# Columns are added 16 at a time, to the 4 lowest planes.
_LOW_PLANES = 4
_STEP = 2**_LOW_PLANES
_PLANES = 32
# A team grows while each of its subsets can expect this many columns.
_LEAST_COLUMNS, _LARGEST_TEAM = 100, 4


class _Blocks(NamedTuple):
    columns: Any  # (blocks, (bits + 1) · LANES); the last column is empty, and pads a row's list
    numbers: Any  # (blocks, _BLOCK) the point in each place
    set_bits: Any  # (blocks, _BLOCK) ascending
    sizes: Any  # (blocks,)


class _Teams(NamedTuple):
    size: int
    columns: Any  # where each column starts in a block: for each team, subset after subset
    starts: Any  # (teams · 2 ** size + 1,) of each subset in `columns`, in whole steps
    set_bits: Any  # (rows,)


class _Scratch(NamedTuple):
    counts: Any  # (_LARGEST_TEAM + 1, _PLANES, LANES) for each row of a team, and then for a subset
    near: Any  # (LANES,) a bit for each point
    distances: Any
    numbers: Any


class BitColumns:
    batch = 768

    def __init__(self, points: np.ndarray, metric: BitMetric, k: int) -> None:
        self.k, self._formula, self._blocks = k, metric.formula, _by_column(points)
        filled = float(set_bits(points).mean())
        share, width = filled / metric.width, metric.width
        teams = [size for size in range(2, _LARGEST_TEAM + 1) if width * share**size >= _LEAST_COLUMNS]
        self._team_size, self.work = max(teams, default=1), len(points) * (16 + filled / 32)

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        top_k = empty_top_k(own, self.k)
        scratch = _Scratch(
            aligned((_LARGEST_TEAM + 1, _PLANES, LANES), np.int32),
            np.empty(LANES, np.int32),
            np.zeros(_BLOCK + OFFER, np.float32),
            np.zeros(_BLOCK + OFFER, np.int32),
        )
        limits = top_k.limits.view(np.float32)
        limits[:] = 1  # no distance is larger
        _scan(self._blocks, _in_teams(rows, self._team_size), self._formula, top_k, limits, scratch)
        return ranked(top_k)


def compile_bit_columns(progress: Progress) -> None:
    point = np.ones((1, 1), np.uint32)
    compile_once(
        "bits", progress, lambda: BitColumns(point, BitMetric("hamming", 32), 1).find(point, new_rows(1))
    )


def _unpacked(rows: np.ndarray) -> np.ndarray:
    return np.unpackbits(rows.view(np.uint8), axis=1)


def _by_column(points: np.ndarray) -> _Blocks:
    counts = set_bits(points)
    order = np.argsort(counts, kind="stable").astype(np.int32)
    # Shuffled, since in their own order the blocks would come ever nearer to a row and each enter its top k.
    starts = np.random.default_rng(0).permutation(np.arange(0, len(points), _BLOCK))
    numbers = order.take(starts[:, None] + np.arange(_BLOCK), mode="clip")
    columns = aligned((len(starts), (32 * points.shape[1] + 1) * LANES), np.int32)
    for block, members in zip(columns, numbers, strict=True):
        # Eight rows make one byte of each column.
        eights = _unpacked(points[members]).view(np.uint64).reshape(_BLOCK // 8, 8, -1)
        packed = np.bitwise_or.reduce(eights << np.arange(8, dtype=np.uint64)[:, None], axis=1)
        block[:-LANES] = packed.view(np.uint8).T.ravel().view(np.int32)
    return _Blocks(columns, numbers, counts[numbers], np.minimum(len(points) - starts, _BLOCK))


def _in_teams(rows: np.ndarray, size: int) -> _Teams:
    members = _unpacked(np.pad(rows, ((0, -len(rows) % size), (0, 0))))
    subsets = sum(members[member::size] << member for member in range(size))
    n_teams, width = np.shape(subsets)
    teams = _Teams(
        size,
        np.full(np.count_nonzero(subsets) + (n_teams << size) * _STEP, width * LANES, np.int32),
        np.zeros((n_teams << size) + 1, np.int64),
        set_bits(rows),
    )
    _list_columns(subsets, teams, np.empty(1 << size, np.int64))
    return teams


@kernel
def _list_columns(subsets: Any, teams: _Teams, ends: Any) -> None:
    """Sort each team's columns by the subset, (teams, bits), that they belong to."""
    for team in range(len(subsets)):
        for subset in range(len(ends)):
            ends[subset] = 0
        for column in range(subsets.shape[1]):
            ends[subsets[team, column]] += subsets[team, column] != 0
        for subset in range(len(ends)):
            at = (team << teams.size) + subset
            teams.starts[at + 1] = teams.starts[at] + (ends[subset] + _STEP - 1) // _STEP * _STEP
            ends[subset] = teams.starts[at]
        for column in range(subsets.shape[1]):
            owner = subsets[team, column]
            if owner:
                teams.columns[ends[owner]] = column * LANES
                ends[owner] += 1


@formula
def _filled(bit: Value) -> Value:
    """That bit for every point."""
    return splat(-bit)


def _full_adder(a: Value, b: Value, c: Value) -> tuple[Value, Value]:
    either = a ^ b
    return either ^ c, (a & b) | (either & c)


@formula
def _add_columns(low: tuple[Value, ...], block: Memory, columns: Memory, start: Value) -> tuple[Any, Value]:
    """The low planes with a step of columns added, and the carry out of them: Harley and Seal's circuit."""
    planes = list(low)

    def carry(level: int, first: int) -> Value:
        """Out of the planes below `level`, on adding 2 ** level columns."""
        if level == 0:
            return block.lanes(columns[start + first])
        halves = carry(level - 1, first), carry(level - 1, first + 2 ** (level - 1))
        planes[level - 1], out = _full_adder(*halves, planes[level - 1])
        return out

    out = carry(_LOW_PLANES, 0)
    return tuple(planes), out


@formula
def _add_carry(counts: Memory, slot: Value, plane: Value, carry: Value) -> Value:
    before = counts.lanes(slot, plane, 0)
    counts[slot, plane, 0] = before ^ carry
    return before & carry


@formula
def _add_plane(counts: Memory, slot: Value, other: Value, plane: Value, carry: Value) -> Value:
    counts[slot, plane, 0], carry = _full_adder(
        counts.lanes(slot, plane, 0), counts.lanes(other, plane, 0), carry
    )
    return carry


@formula
def _store(counts: Memory, slot: Value, first: Value, planes: tuple[Value, ...]) -> None:
    for offset, lanes in enumerate(planes):
        counts[slot, first + offset, 0] = lanes


@formula
def _at_least(below: Value, counts: Memory, slot: Value, plane: Value, least: Value) -> Value:
    """Whose count is at least `least` in the planes up to this one, given the same for those `below` it."""
    here = counts.lanes(slot, plane, 0)
    return (here & below) | ((here | below) & ~_filled(least >> plane & 1))


@formula
def _used_lanes(near: Memory, lanes: Value) -> Value:
    near[0] = lanes
    return bits(~lanes.equals(0))


@subroutine
def _planes_for(count: int) -> int:
    planes = _LOW_PLANES
    while count >> planes:
        planes += 1
    return planes


@subroutine
def _sum_columns(block: Any, columns: Any, start: int, stop: int, counts: Any, slot: int) -> int:
    """Fill a slot of `counts` with the sum of `columns[start:stop]`, and return the planes that it takes."""
    zero, planes = _filled(0), _planes_for(stop - start)
    for plane in range(_LOW_PLANES, planes):
        _store(counts, slot, plane, (zero,))
    low = zero, zero, zero, zero
    for at in range(start, stop, _STEP):
        low, carry = _add_columns(low, block, columns, at)
        for plane in range(_LOW_PLANES, planes):
            carry = _add_carry(counts, slot, plane, carry)
    _store(counts, slot, 0, low)
    return planes


@subroutine
def _count_shared(block: Any, teams: _Teams, team: int, counts: Any) -> int:
    """Give each row of a team its slot of `counts`, and return the planes in use."""
    first, zero = team << teams.size, _filled(0)
    if teams.size == 1:
        return _sum_columns(block, teams.columns, teams.starts[first + 1], teams.starts[first + 2], counts, 0)
    planes = _planes_for(teams.starts[first + (1 << teams.size)] - teams.starts[first])
    for member in range(teams.size):
        for plane in range(planes):
            _store(counts, member, plane, (zero,))
    for subset in range(1, 1 << teams.size):
        start, stop = teams.starts[first + subset], teams.starts[first + subset + 1]
        used = _sum_columns(block, teams.columns, start, stop, counts, teams.size)
        for member in range(teams.size):
            if subset >> member & 1:
                carry = zero
                for plane in range(used):
                    carry = _add_plane(counts, member, teams.size, plane, carry)
                for plane in range(used, planes):
                    carry = _add_carry(counts, member, plane, carry)
    return planes


@kernel
def _scan(blocks: _Blocks, teams: _Teams, weights: Any, top_k: TopK, limits: Any, scratch: _Scratch) -> None:
    """Offer each row the points within its limit. `weights` are a `BitMetric.formula`."""
    (beta, gamma, delta), counts = weights, scratch.counts
    ahead = blocks.columns.shape[1] // LANES // len(limits) + 1
    for block in range(len(blocks.sizes)):
        following = blocks.columns[min(block + 1, len(blocks.sizes) - 1)]
        for first in range(0, len(limits), teams.size):
            # Columns are read in no order that the processor could foresee, so each row fetches a few.
            for column in range(first * ahead, (first + teams.size) * ahead):
                prefetch(following, column * LANES)
            planes = _count_shared(blocks.columns[block], teams, first // teams.size, counts)
            for row in range(first, min(first + teams.size, len(limits))):
                # The formula solved for the shared bits, with a margin for its rounding.
                limit, own_bits, slot = min(limits[row] * (1 + 1e-6), 1.0), teams.set_bits[row], row - first
                excess = (own_bits + blocks.set_bits[block, 0]) * (1 - limit * beta) - limit * delta
                least = (
                    np.int64(excess / (2 * (1 - limit * beta) + limit * gamma) + 0.999) if excess > 0 else 0
                )
                if least >> planes:
                    continue
                near = _filled(1)
                for plane in range(planes):
                    near = _at_least(near, counts, slot, plane, least)
                lanes, found = _used_lanes(scratch.near, near), 0
                while lanes:
                    lane = lowest_bit(lanes)
                    lanes &= lanes - 1
                    word = np.int64(scratch.near[lane]) & 0xFFFFFFFF
                    while word:
                        bit, shared = lowest_bit(word), 0
                        word &= word - 1
                        for plane in range(planes):
                            shared |= (counts[slot, plane, lane] >> bit & 1) << plane
                        place = 32 * lane + bit
                        differing = own_bits + blocks.set_bits[block, place] - 2 * shared
                        scratch.distances[found] = bit_distance(differing, shared, weights)
                        scratch.numbers[found] = blocks.numbers[block, place]
                        found += place < blocks.sizes[block]
                if found:
                    offer(top_k, row, scratch.distances, 0, scratch.numbers, 0, found)
    close(top_k)
