"""Where isotropic ℓ2 training changes character, and the phases that have closed forms.

Each closed form returns (α², N): the estimation error and the norm of the estimator.
"""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from cgmt.checks.arguments import Real
from cgmt.theory.numerics.arithmetic import Arithmetic
from cgmt.theory.numerics.gaussian import tails, threshold_limit

PHASES = ("zero", "least-squares", "exact-recovery", "regular")
ZERO, LEAST_SQUARES, EXACT_RECOVERY, REGULAR = range(4)


def named(code: Real, names: tuple[str, ...] = PHASES) -> Any:
    """The name of a phase code, or an array of names."""
    if isinstance(code, int | float | Decimal):
        return names[int(code)]
    return np.array(names, dtype=object)[code.astype(np.intp)]


def zero_radius(ops: Arithmetic, delta: Real, sigma: Real, signal: Real) -> Real:
    """The least training radius at which the estimator is zero."""
    total = sigma * sigma + signal * signal
    radius = ops.sqrt(1 / delta + signal * signal / ops.where(total > 0, total, 1)) / ops.c
    return ops.where(total > 0, radius, 0 * total)


def recovery_radius(ops: Arithmetic, delta: Real) -> Real:
    """The largest radius at which noiseless data with δ > 1 give θ₀ exactly."""
    tau = threshold_limit(ops, ops.where(delta > 1, delta, math.inf))
    excess = tails(ops, tau)[3]
    # At μ = 0 and δF = 1, 1 − q is δτg.
    finite = (delta > 1) & (delta < math.inf)
    return ops.where(finite, ops.sqrt(excess / (delta * tau)), ops.where(delta > 1, ops.c, 0 * ops.c))


def phase_of(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> Real:
    phase = ops.where(eps > 0, REGULAR, LEAST_SQUARES)
    noiseless = (sigma == 0) & (eps > 0)
    if ops.any(noiseless):
        phase = ops.where(noiseless & (eps <= recovery_radius(ops, delta)), EXACT_RECOVERY, phase)
    return ops.where(eps >= zero_radius(ops, delta, sigma, signal), ZERO, phase)


def zero(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, Real]:
    return signal * signal, 0 * signal


def exact_recovery(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, Real]:
    return 0 * signal, signal


def least_squares(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, Real]:
    """Least squares, of minimum norm when δ < 1."""
    seen = ops.minimum(delta, 1)  # the share of directions that the data span
    variance = sigma * sigma * seen / ops.where(delta == 1, 1, abs(delta - 1))
    variance = ops.where((delta == 1) & (sigma > 0), variance + math.inf, variance)
    return (1 - seen) * signal * signal + variance, ops.sqrt(seen * signal * signal + variance)
