"""Moments of a standard normal Z on the two sides of a threshold τ."""

import math

from cgmt.checks.arguments import Real
from cgmt.theory.numerics.arithmetic import Arithmetic


def tails(ops: Arithmetic, tau: Real) -> tuple[Real, Real, Real, Real]:
    """F = P(|Z| ≤ τ), E = 1 − F, h = the density of |Z| at τ, and g = E(|Z| − τ)₊."""
    scaled = tau / ops.sqrt2
    outside = ops.erfc(scaled)
    density = ops.c * ops.exp(-scaled * scaled)
    return ops.erf(scaled), outside, density, density - tau * outside


def inner_moment(ops: Arithmetic, tau: Real, inside: Real, density: Real) -> Real:
    """E[Z²; |Z| ≤ τ] = F − τh."""
    square = tau * tau
    series = density * tau * square * (5 + square) / 15
    return ops.where(tau < ops.series_below, series, inside - tau * density)


def threshold_limit(ops: Arithmetic, delta: Real) -> Real:
    """The τ at which δF = 1: as many rows fitted exactly as there are parameters. Infinite for δ ≤ 1."""
    safe = ops.where((delta > 1) & (delta < math.inf), delta, 2 * ops.sqrt2)
    scaled = ops.where(safe < 2, ops.erfcinv((safe - 1) / safe), ops.erfinv(1 / safe))
    return ops.where(delta > 1, ops.sqrt2 * scaled, math.inf)
