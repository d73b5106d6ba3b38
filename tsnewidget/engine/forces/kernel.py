"""The kernel of the map, φ(u) = w^dof with w = 1 / (1 + |u|² / dof), in any number of dimensions.

Summed over all others, by their masses, it gives the normaliser Z and the repulsion, −½∇Σφ.
A vector is a tuple with one item per axis. An *expansion* is a tuple of the derivatives of Σφ at one place,
in the order of `derivatives`; a *field* is the start of one: the value and the gradient. The arithmetic
serves vectors and scalars alike, and that of the attraction NumPy arrays too.

A `dof` of None stands for 1. It is compiled apart, so that the usual map pays nothing for the power.
"""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.simd import formula

Vector = tuple[Any, ...]
Dof = Any  # a number, or None
ORDER = 3
#: Above this many dimensions an expansion has too many terms to pay, and a cell has no moments.
MAX_EXPANDED_AXES = 3


class Potential(NamedTuple):
    phi: Any
    w: Any  # ∇φ = −2 φ w u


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
    return list(combinations_with_replacement(range(n_axes), 2)) if n_axes <= MAX_EXPANDED_AXES else []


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


def _base(offset: Vector, dof: Dof) -> Any:
    """1 / w."""
    return dot(offset, offset, 1) if dof is None else 1 + dot(offset, offset) * (1 / dof)


def stiffness(offset: Vector, dof: Dof, invert: Any = _invert) -> Any:
    """w, by which an edge pulls like a spring."""
    return invert(_base(offset, dof))


def potential_where(condition: Any, offset: Vector, dof: Dof, invert: Any = _invert) -> Potential:
    """One that acts only in the lanes where the condition holds."""
    base = _base(offset, dof)
    if dof is None:
        return Potential(*[simd.where(condition, invert(base), 0.0)] * 2)
    return Potential(simd.where(condition, simd.power(base, -dof), 0.0), invert(base))


def stretch(offset: Vector, dof: Dof) -> Any:
    """−log φ, which is what an edge costs."""
    cost = simd.log(_base(offset, dof))
    return cost if dof is None else dof * cost


@formula
def no_points(target: Vector) -> Vector:
    """The sums that `add_point` starts from."""
    return (0 * target[0],) * (1 + len(target))


def add_point(
    sums: Vector, target: Vector, source: Vector, mass: Any, dof: Dof, invert: Any = _invert
) -> Vector:
    """Add one point's share to (Σ m φ, Σ m φ w u), which `as_field` turns into a field."""
    offset = difference(target, source)
    if dof is None:
        w = stiffness(offset, dof, invert)
        value = mass * w
        push = value * w
    else:  # in this order there is nothing to divide
        base = _base(offset, dof)
        push = mass * simd.power(base, -1 - dof)
        value = push * base
    return added(sums, (value, *(push * u for u in offset)))


def add_pull(
    pull: Vector, target: Vector, source: Vector, weight: Any, dof: Dof, invert: Any = _invert
) -> Vector:
    """Add one edge's share to Σ p w u."""
    offset = difference(target, source)
    strength = weight * stiffness(offset, dof, invert)
    return added(pull, (strength * u for u in offset))


@formula
def as_field(sums: Vector) -> Vector:
    return sums[0], *(-2 * push for push in sums[1:])


def is_far(reach: Any, offset: Vector, limit: Any, softening: Any) -> Any:
    """Whether cells whose radii add up to `reach`, with centres `offset` apart, are well separated."""
    return reach * reach <= limit * dot(offset, offset, softening)


def centre_of_mass_field(offset: Vector, at: Potential, source: Cell) -> Vector:
    """The field of a cell's mass, put at its centre, given the potential at `offset`."""
    value = source.mass * at.phi
    return value, *(-2 * at.w * value * u for u in offset)


def cell_expansion(offset: Vector, at: Potential, source: Cell, dof: Dof) -> Vector:
    """The expansion of a cell's field to third order, counting the cell's own moments, if it has any.

    With g₀ = φ and gₖ₊₁ = −2w (1 + k / dof) gₖ:  ∂ₐφ = g₁uₐ,  ∂ₐᵦφ = g₁δₐᵦ + g₂uₐuᵦ,  and
    ∂ₐᵦᵧφ = g₂(δₐᵦuᵧ + δₐᵧuᵦ + δᵦᵧuₐ) + g₃uₐuᵦuᵧ. The moments M add ½ M : ∇∇ of the value and the gradient.
    """
    if not source.moments:
        return centre_of_mass_field(offset, at, source)
    u, axes = offset, range(len(offset))
    moment = dict(zip(axis_pairs(len(u)), source.moments, strict=True))
    trace = sum(moment[a, a] for a in axes)
    turned = tuple(dot(tuple(moment[min(a, b), max(a, b)] for b in axes), u) for a in axes)  # Mu

    second, third = (1 + k / (1 if dof is None else dof) for k in (1, 2))
    ratio = -2 * at.w
    g1 = ratio * at.phi
    g2 = second * ratio * g1
    spread = dot(turned, u) * ratio
    m0, m1, m2 = source.mass * at.phi, source.mass * g1, source.mass * g2
    m3 = third * ratio * m2
    radial = m1 + g2 * (0.5 * trace + 0.5 * third * spread)

    def derivative(along: tuple[int, ...]) -> Any:
        match along:
            case ():
                return m0 + g1 * (0.5 * trace + 0.5 * second * spread)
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
