"""The standard and adversarial risk of given coefficients (Javanmard et al. 2020, Lemma 3.1)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Numbers, Real
from cgmt.checks.arguments import finite_array
from cgmt.checks.errors import ArgumentError
from cgmt.checks.grids import broadcast
from cgmt.model.attacks import attack_named
from cgmt.model.noise import MEAN_ABS_NORMAL
from cgmt.output.results import Result, plain

# A covariance that went through single precision or a text file is off by this share of its largest entry.
_COVARIANCE_TOLERANCE = 1e-6


@dataclass(frozen=True, repr=False, eq=False)
class Risks(Result):
    """The result of `risks`.

    Attributes
    ----------
    eps_test : float or ndarray
        The radius of the attack.
    sr, ar : float or ndarray
        The mean squared error on a new row: as it is, and under the worst attack.

    Examples
    --------
    >>> cgmt.risks([1, 0], [1, 1]).sr
    2.0
    """

    eps_test: Numbers
    sr: Numbers
    ar: Numbers


def adversarial_risk(sr: Real, shift: Real, mean_abs_ratio: Real | float = MEAN_ABS_NORMAL) -> Real:
    """E(|e| + shift)² for an error e of mean square `sr` and E|e| = mean_abs_ratio·√sr. The default is a normal's."""
    mean_abs: Real = mean_abs_ratio * sr**0.5
    return sr + shift * (2 * mean_abs + shift)


def risks(
    theta: ArrayLike,
    theta0: ArrayLike,
    *,
    sigma: ArrayLike = 1.0,
    eps_test: ArrayLike = 0.0,
    attack: str = "l2",
    covariance: ArrayLike | None = None,
) -> Risks:
    """The exact risks of given coefficients when y = xᵀθ₀ + σ·noise, with x and the noise Gaussian.

    Parameters
    ----------
    theta : array_like of shape (p,) or (count, p)
        The coefficients, or several of them with one in each row.
    theta0 : array_like of shape (p,)
        The true coefficients.
    sigma : array_like, default 1
        The standard deviation of the noise.
    eps_test : array_like, default 0
        The literal radius of the attack, in the units of x.
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker.
    covariance : array_like of shape (p, p) or (p,), optional
        The covariance of x, or its diagonal. By default it is the identity.

    Returns
    -------
    Risks
        With `sr` and `ar`.

    Examples
    --------
    >>> result = cgmt.risks([1, 0], [1, 1], sigma=0, eps_test=0.5)
    >>> result.sr, round(result.ar, 4)
    (1.0, 2.0479)
    """
    test_attack = attack_named(attack)
    coef = finite_array("theta", theta, 1, 2)
    truth = finite_array("theta0", theta0, 1)
    if coef.shape[-1] != len(truth):
        raise ArgumentError("theta", f"must have the length of theta0, {len(truth)}, got {coef.shape[-1]}")
    noise, radius = broadcast(sigma=sigma, eps_test=eps_test)
    sr = noise**2 + _squared_distance(coef - truth, covariance)
    ar = adversarial_risk(sr, radius * test_attack.dual_norm(coef))
    return Risks(radius, plain(sr), plain(ar))


def _squared_distance(error: Array, covariance: ArrayLike | None) -> Array:
    weighted = error
    if covariance is not None:
        metric = _checked_covariance(covariance, error.shape[-1])
        weighted = error * metric if metric.ndim == 1 else error @ metric
    distance: Array = np.maximum(np.vecdot(error, weighted), 0)
    return distance


def _checked_covariance(covariance: ArrayLike, p: int) -> Array:
    metric = finite_array("covariance", covariance, 1, 2)
    if set(metric.shape) != {p}:
        raise ArgumentError("covariance", f"must have shape ({p},) or ({p}, {p}), got {metric.shape}")
    if np.abs(metric - metric.T).max() > _COVARIANCE_TOLERANCE * np.abs(metric).max():
        raise ArgumentError("covariance", "must be symmetric, got a matrix that is not")
    variances = metric if metric.ndim == 1 else np.linalg.eigvalsh(metric)
    if variances.min() < -_COVARIANCE_TOLERANCE * variances.max():
        raise ArgumentError("covariance", f"must be positive semidefinite, got variance {variances.min():g}")
    return metric
