"""Moments of a standard normal Z on the two sides of a threshold τ."""

from dataclasses import dataclass
from typing import Generic

from cgmt.arrays import Real
from cgmt.theory.numerics.arithmetic import Arithmetic


@dataclass(slots=True)  # quicker to make than a frozen one, which counts in a single prediction
class Tails(Generic[Real]):
    """The docs call the last four F, E, h and g."""

    tau: Real
    inside: Real  # P(|Z| ≤ τ)
    outside: Real  # P(|Z| > τ)
    density: Real  # of |Z|, at τ
    excess: Real  # E(|Z| − τ)₊


def tails(ops: Arithmetic[Real], tau: Real) -> Tails[Real]:
    scaled = tau / ops.sqrt2
    outside = ops.erfc(scaled)
    density = ops.mean_abs_normal * ops.exp(-scaled * scaled)
    return Tails(tau, ops.erf(scaled), outside, density, density - tau * outside)


def inner_square(ops: Arithmetic[Real], at: Tails[Real]) -> Real:
    """E[Z²; |Z| ≤ τ], which is F − τh. That cancels for small τ, where its series takes over."""
    tau = at.tau
    moment = at.inside - tau * at.density
    is_small = tau < ops.series_below
    if ops.any(is_small):
        moment = ops.where(is_small, at.density * tau * tau * tau * (5 + tau * tau) / 15, moment)
    return moment


def excess_square(at: Tails[Real]) -> Real:
    """E(|Z| − τ)₊², which is E − τg."""
    return at.outside - at.tau * at.excess
