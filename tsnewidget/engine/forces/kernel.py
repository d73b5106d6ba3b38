"""The kernel of the map, φ(u) = 1 / (1 + |u|²), in any number of dimensions.

Summed over all others, by their masses, it gives the normaliser Z and the repulsion, −½∇Σφ.
A vector is a tuple with one item per axis. An *expansion* is a tuple of the derivatives of Σφ at one place,
in the order of `derivatives`; a *field* is the start of one: the value and the gradient. The arithmetic
serves vectors, scalars and NumPy arrays alike.
"""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.simd import formula

Vector = tuple[Any, ...]
ORDER = 3


class Cell(NamedTuple):
    """What a far-off group of points looks like."""

    centre: Vector  # of mass
    radius: Any
    mass: Any
    moments: Vector  # Σ (y − centre)ₐ (y − centre)ᵦ for each of `axis_pairs`


def derivatives(n_axes: int, order: int = ORDER) -> list[tuple[int, ...]]:
    """Each distinct derivative up to `order`, as the axes it is taken along: (), (0,), (1,), (0, 0), …"""
    return [axes for n in range(order + 1) for axes in combinations_with_replacement(range(n_axes), n)]


def axis_pairs(n_axes: int) -> list[tuple[int, int]]:
    return list(combinations_with_replacement(range(n_axes), 2))


def difference(a: Vector, b: Vector) -> Vector:
    return tuple(x - y for x, y in zip(a, b, strict=True))


def dot(a: Vector, b: Vector, start: Any = 0) -> Any:
    return sum((x * y for x, y in zip(a, b, strict=True)), start)


def added(sums: Vector, terms: Iterable[Any]) -> Vector:
    """`sums` with `terms` added to its first items."""
    changed = tuple(a + b for a, b in zip(sums, terms, strict=False))
    return changed + sums[len(changed) :]


def _invert(number: Any) -> Any:
    return 1 / number


def phi(offset: Vector, invert: Any = _invert) -> Any:
    return invert(dot(offset, offset, 1))


def stretch(offset: Vector) -> Any:
    """−log φ, which is what an edge costs."""
    return simd.log(phi(offset, invert=lambda inverse: inverse))


@formula
def no_points(target: Vector) -> Vector:
    """The sums that `add_point` starts from."""
    return (0 * target[0],) * (1 + len(target))


def add_point(sums: Vector, target: Vector, source: Vector, mass: Any, invert: Any = _invert) -> Vector:
    """Add one point's share to (Σ m φ, Σ m φ² u), which `as_field` turns into a field."""
    offset = difference(target, source)
    q = phi(offset, invert)
    value = mass * q
    push = value * q
    return added(sums, (value, *(push * u for u in offset)))


def add_pull(pull: Vector, target: Vector, source: Vector, weight: Any, invert: Any = _invert) -> Vector:
    """Add one edge's share to Σ p φ u."""
    offset = difference(target, source)
    strength = weight * phi(offset, invert)
    return added(pull, (strength * u for u in offset))


@formula
def as_field(sums: Vector) -> Vector:
    return sums[0], *(-2 * push for push in sums[1:])


def is_far(reach: Any, offset: Vector, limit: Any, softening: Any) -> Any:
    """Whether cells whose radii add up to `reach`, with centres `offset` apart, are well separated."""
    return reach * reach <= limit * dot(offset, offset, softening)


def centre_of_mass_field(offset: Vector, q: Any, source: Cell) -> Vector:
    """The field of a cell's mass, put at its centre. `q` is φ(offset), or 0 to leave the cell out."""
    value = source.mass * q
    return value, *(-2 * q * value * u for u in offset)


def cell_expansion(offset: Vector, q: Any, source: Cell) -> Vector:
    """The expansion of a cell's field to third order, counting the cell's own moments.

    With g₁ = −2q², g₂ = 8q³ and g₃ = −48q⁴:  ∂ₐφ = g₁uₐ,  ∂ₐᵦφ = g₁δₐᵦ + g₂uₐuᵦ,  and
    ∂ₐᵦᵧφ = g₂(δₐᵦuᵧ + δₐᵧuᵦ + δᵦᵧuₐ) + g₃uₐuᵦuᵧ. The moments M add ½ M : ∇∇ of the value and the gradient.
    """
    u, axes = offset, range(len(offset))
    moment = dict(zip(axis_pairs(len(u)), source.moments, strict=True))
    trace = sum(moment[a, a] for a in axes)
    turned = tuple(dot(tuple(moment[min(a, b), max(a, b)] for b in axes), u) for a in axes)  # Mu

    ratio = -2 * q
    g1 = ratio * q
    g2 = 2 * ratio * g1
    spread = dot(turned, u) * ratio
    m0, m1, m2 = source.mass * q, source.mass * g1, source.mass * g2
    m3 = 3 * ratio * m2
    radial = m1 + g2 * (0.5 * trace + 1.5 * spread)

    def derivative(along: tuple[int, ...]) -> Any:
        match along:
            case ():
                return m0 + g1 * (0.5 * trace + spread)
            case (a,):
                return radial * u[a] + g2 * turned[a]
            case (a, b):
                return m2 * (u[a] * u[b]) + (m1 if a == b else 0)
        a, b, c = along
        if a == b:
            return (m3 * (u[a] * u[a]) + (3 if b == c else 1) * m2) * u[c]
        return (m3 * (u[b] * u[c]) + (m2 if b == c else 0)) * u[a]

    return tuple(map(derivative, derivatives(len(u))))


def shifted(expansion: Vector, offset: Vector) -> Vector:
    """The same Taylor polynomial, expanded about a place `offset` away."""
    keys = derivatives(len(offset))
    known = dict(zip(keys, expansion, strict=True))
    powers = {
        key: math.prod(offset[axis] for axis in key)
        * (1 / math.prod(map(math.factorial, Counter(key).values())))
        for key in keys
    }
    return tuple(
        sum(known[tuple(sorted(key + more))] * powers[more] for more in keys if len(key + more) <= ORDER)
        for key in keys
    )
