"""Where isotropic ℓ2 training changes character, and the phases that have closed forms."""

import math
from typing import Generic, NamedTuple

from cgmt.arrays import Real
from cgmt.theory.numerics.arithmetic import Arithmetic
from cgmt.theory.numerics.gaussian import tails
from cgmt.theory.regime import EXACT_RECOVERY, LEAST_SQUARES, REGULAR, ZERO, Regime

# Stands in for a δ whose result is discarded. Any finite value above 1 would do.
_HARMLESS_DELTA = 3.0


class Estimate(NamedTuple, Generic[Real]):
    """What the risks need to know of the trained coefficients."""

    error: Real  # α² = ‖θ − θ₀‖²
    norm: Real  # N = ‖θ‖


def largest_tau(ops: Arithmetic[Real], delta: Real) -> Real:
    """The τ at which δ·P(|Z| ≤ τ) = 1: as many rows fitted exactly as there are coefficients. Infinite for δ ≤ 1."""
    ratio = ops.where((delta > 1) & (delta < math.inf), delta, _HARMLESS_DELTA)
    scaled = ops.where(ratio < 2, ops.erfcinv((ratio - 1) / ratio), ops.erfinv(1 / ratio))
    return ops.where(delta > 1, ops.sqrt2 * scaled, math.inf)


def zero_threshold(ops: Arithmetic[Real], delta: Real, sigma: Real, signal: Real) -> Real:
    """The least training radius at which the estimator is zero."""
    total = sigma * sigma + signal * signal
    explained = signal * signal / ops.where(total > 0, total, 1)
    return ops.where(total > 0, ops.sqrt(1 / delta + explained) / ops.mean_abs_normal, 0.0)


def recovery_threshold(ops: Arithmetic[Real], delta: Real) -> Real:
    """The largest radius at which noiseless data give θ₀ exactly: √(g/δτ), at the largest τ."""
    is_ordinary = (delta > 1) & (delta < math.inf)
    at = tails(ops, largest_tau(ops, ops.where(is_ordinary, delta, _HARMLESS_DELTA)))
    radius = ops.sqrt(at.excess / (delta * at.tau))
    return ops.where(is_ordinary, radius, ops.where(delta > 1, ops.mean_abs_normal, 0.0))


def phase_of(ops: Arithmetic[Real], regime: Regime[Real]) -> Real:
    delta, eps, sigma, signal = regime
    phase = ops.where(eps > 0, REGULAR, LEAST_SQUARES)
    may_recover = (sigma == 0) & (eps > 0)
    if ops.any(may_recover):
        phase = ops.where(may_recover & (eps <= recovery_threshold(ops, delta)), EXACT_RECOVERY, phase)
    return ops.where(eps >= zero_threshold(ops, delta, sigma, signal), ZERO, phase)


def zero(ops: Arithmetic[Real], regime: Regime[Real]) -> Estimate[Real]:
    return Estimate(error=regime.signal * regime.signal, norm=0 * regime.signal)


def exact_recovery(ops: Arithmetic[Real], regime: Regime[Real]) -> Estimate[Real]:
    return Estimate(error=0 * regime.signal, norm=regime.signal)


def least_squares(ops: Arithmetic[Real], regime: Regime[Real]) -> Estimate[Real]:
    """Least squares, of minimum norm when δ < 1."""
    delta, _, sigma, signal = regime
    seen = ops.minimum(delta, 1)  # the share of directions that the data span
    variance = sigma * sigma * seen / ops.where(delta == 1, 1, abs(delta - 1))
    variance = ops.where((delta == 1) & (sigma > 0), variance + math.inf, variance)
    return Estimate(error=(1 - seen) * signal * signal + variance, norm=ops.sqrt(seen * signal * signal + variance))
