"""The standard and adversarial risk of given coefficients (Javanmard et al. 2020, Lemma 3.1)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, Real, broadcast, finite_array, one_of
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import ATTACKS, dual_norm
from cgmt.output.results import Result

MEAN_ABS_NORMAL = math.sqrt(2 / math.pi)


@dataclass(frozen=True, repr=False, eq=False)
class Risks(Result):
    eps_test: Real
    sr: Real
    ar: Real


def adversarial_risk(sr: Real, shift: Real, mean_abs: Real = MEAN_ABS_NORMAL) -> Real:
    """E(|e| + shift)² for an error e of mean square `sr` and E|e| = mean_abs·√sr (Gaussian by default)."""
    return sr + shift * (2 * mean_abs * sr**0.5 + shift)


def risks(
    theta: ArrayLike,
    theta0: ArrayLike,
    *,
    sigma: ArrayLike = 1.0,
    eps_test: ArrayLike = 0.0,
    attack: str = "l2",
    covariance: ArrayLike | None = None,
) -> Risks:
    """The risks of `theta` when y = xᵀθ₀ + σ·noise, with x and the noise Gaussian.

    `theta` is a vector or has one in each row. `covariance` is that of x: a matrix, its diagonal,
    or None for the identity. `eps_test` is the literal radius, for either attack.
    """
    one_of("attack", attack, ATTACKS)
    coef, truth = finite_array("theta", theta, 1, 2), finite_array("theta0", theta0, 1)
    if coef.shape[-1] != len(truth):
        raise ArgumentError("theta", f"must have the length of theta0, {len(truth)}, got {coef.shape[-1]}")
    noise, radius = broadcast(sigma=sigma, eps_test=eps_test)
    sr = noise**2 + _squared_distance(coef - truth, covariance)
    ar = adversarial_risk(sr, radius * dual_norm(coef, attack))
    return Risks(radius, sr, ar) if np.ndim(ar) else Risks(radius, float(sr), float(ar))


def _squared_distance(error: Array, covariance: ArrayLike | None) -> Real:
    if covariance is None:
        return np.vecdot(error, error)
    metric, p = finite_array("covariance", covariance, 1, 2), error.shape[-1]
    if set(metric.shape) != {p}:
        raise ArgumentError("covariance", f"must have shape ({p},) or ({p}, {p}), got {metric.shape}")
    if metric.ndim == 2 and np.abs(metric - metric.T).max() > 1e-6 * np.abs(metric).max():
        raise ArgumentError("covariance", "must be symmetric, got a matrix that is not")
    variances = metric if metric.ndim == 1 else np.linalg.eigvalsh(metric)
    if variances.min() < -1e-6 * variances.max():
        raise ArgumentError("covariance", f"must be positive semidefinite, got variance {variances.min():g}")
    return np.maximum(np.vecdot(error, error * metric if metric.ndim == 1 else error @ metric), 0)
