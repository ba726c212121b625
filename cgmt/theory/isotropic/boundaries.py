"""The closed forms of the isotropic theory that users ask for by name."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Numbers, Real
from cgmt.checks.errors import ArgumentError
from cgmt.checks.grids import broadcast
from cgmt.theory.isotropic import phases
from cgmt.theory.numerics.arithmetic import Arithmetic
from cgmt.theory.numerics.evaluate import evaluate
from cgmt.theory.regime import Regime


def zero_radius(delta: ArrayLike, *, sigma: ArrayLike = 1.0, signal: ArrayLike = 1.0) -> Numbers:
    """The zero threshold of isotropic ℓ2 training: the least radius at which the estimator is zero.

    Parameters
    ----------
    delta, sigma, signal : array_like
        As in `predict`. They broadcast together.

    Returns
    -------
    float or ndarray
        √(π/2)·√(1/δ + V²/(V² + σ²)).

    Examples
    --------
    >>> round(cgmt.zero_radius(2), 6)
    1.253314
    """
    (radius,) = evaluate(_zero_threshold, broadcast(delta=delta, sigma=sigma, signal=signal))
    return radius


def recovery_radius(delta: ArrayLike) -> Numbers:
    """The largest radius at which isotropic ℓ2 training recovers θ₀ exactly from noiseless data.

    Parameters
    ----------
    delta : array_like
        Samples per feature, n/p.

    Returns
    -------
    float or ndarray
        It is 0 for δ ≤ 1.

    Examples
    --------
    >>> round(cgmt.recovery_radius(2), 5)
    0.47025
    """
    (radius,) = evaluate(_recovery_threshold, broadcast(delta=delta))
    return radius


def small_eps_slope(delta: ArrayLike, *, sigma: ArrayLike = 1.0, signal: ArrayLike = 1.0) -> Numbers:
    """How fast SR changes as the radius leaves zero (Javanmard et al. 2020, Proposition A.1).

    Parameters
    ----------
    delta, sigma, signal : array_like
        As in `predict`, with `delta` above 1. They broadcast together.

    Returns
    -------
    float or ndarray
        dSR/dε at ε = 0, for isotropic ℓ2 training.

    Examples
    --------
    >>> round(cgmt.small_eps_slope(2), 4)
    -3.1915
    """
    ratio, noise, length = broadcast(delta=delta, sigma=sigma, signal=signal)
    if np.any(ratio <= 1):
        raise ArgumentError("delta", f"must be above 1 for Proposition A.1, got {np.min(ratio):g}")
    (slope,) = evaluate(_slope, (ratio, noise, length))
    return slope


def _zero_threshold(ops: Arithmetic[Real], inputs: Sequence[Real]) -> Sequence[Real]:
    return (phases.zero_threshold(ops, *inputs),)


def _recovery_threshold(ops: Arithmetic[Real], inputs: Sequence[Real]) -> Sequence[Real]:
    return (phases.recovery_threshold(ops, *inputs),)


def _slope(ops: Arithmetic[Real], inputs: Sequence[Real]) -> Sequence[Real]:
    """Equation (A.2), written as −2·E|Z|·α²·ω/N of least squares, times δ/(δ − 1)."""
    delta, sigma, signal = inputs
    error, norm = phases.least_squares(ops, Regime(delta, ops.constant(0), sigma, signal))
    inflation = 1 + 1 / (delta - 1)
    omega = ops.sqrt(sigma * sigma + error)
    return (-2 * ops.mean_abs_normal * inflation * error * omega / ops.where(norm > 0, norm, 1),)
