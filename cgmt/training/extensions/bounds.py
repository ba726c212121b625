"""Bounds from Ribeiro et al. (2023) that need no training at the radius in question."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import checked_data, finite_array, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import LINF, attack_named
from cgmt.training.train import Fit, train

# Below these shares of the largest, a residual and a singular value are rounding error.
_EXACT_FIT = 1e-9
_LEAST_SINGULAR_VALUE = 1e-13


def min_norm_interpolator(X: ArrayLike, y: ArrayLike, *, attack: str = "l2", intercept: bool = False) -> Fit:
    """The exact fit of least ℓ2 norm, or for an ℓ∞ attack of least ℓ1 norm.

    Parameters
    ----------
    X, y, attack, intercept
        As in `train`. It is an error if no fit is exact.

    Returns
    -------
    Fit
        That of `train` at radius 0, with `coef` and `intercept`.

    Examples
    --------
    >>> cgmt.min_norm_interpolator([[1, 2]], [4], attack="linf").coef.round(6).tolist()
    [0.0, 2.0]
    """
    features, target = checked_data(X, y)
    fit = train(features, target, 0.0, attack=attack, intercept=intercept)
    largest_residual = np.abs(fit.dual).max()  # at radius 0 the dual is the residual
    if largest_residual > _EXACT_FIT * np.abs(target).max():
        raise ArgumentError(
            "y", f"cannot be interpolated: least squares leaves residuals of size {largest_residual:.3g}"
        )
    return fit


def interpolation_bounds(X: ArrayLike, *, attack: str = "l2") -> tuple[float, float]:
    """Bounds on the interpolation threshold of any y (Ribeiro et al. 2023, Remark 1).

    Parameters
    ----------
    X : array_like of shape (n, p)
        The features, of full row rank. Its singular values are σ₁ ≥ … ≥ σₙ.
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker.

    Returns
    -------
    low, high : float
        σₙ/(n√p) and σ₁√p/n for ℓ∞, and by the same argument σₙ/n and σ₁/√n for ℓ2.

    Examples
    --------
    >>> cgmt.interpolation_bounds(np.eye(4))
    (0.25, 0.5)
    """
    is_euclidean = attack_named(attack).is_euclidean
    features = finite_array("X", X, 2)
    n, p = features.shape
    values = np.linalg.svd(features, compute_uv=False)
    largest = float(values[0])
    least = float(values[-1])
    if n > p or least <= _LEAST_SINGULAR_VALUE * largest:
        raise ArgumentError("X", f"must have full row rank, got dependent rows in shape {features.shape}")
    if is_euclidean:
        return least / n, largest / math.sqrt(n)
    return least / (n * math.sqrt(p)), largest * math.sqrt(p) / n


def robustness_bound(X: ArrayLike, y: ArrayLike, eps_test: float, *, attack: str = "l2") -> float:
    """A bound on √AR − √SR of the minimum-norm interpolator, on any test data (Ribeiro et al. 2023, Proposition 2).

    Parameters
    ----------
    X, y : array_like
        The training rows, as in `train`.
    eps_test : float
        The radius of the attack in AR.
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker.

    Returns
    -------
    float
        ε_test·‖θ̂‖*, which is the paper's (ε_test/ε̄)·√R(θ̂; ε̄), since the training residuals are zero.

    Examples
    --------
    >>> round(cgmt.robustness_bound(np.eye(2), [3, 4], 0.1), 6)
    0.5
    """
    radius = scalar("eps_test", eps_test)
    return attack_named(attack).shift(radius, min_norm_interpolator(X, y, attack=attack).coef)


def prediction_error_bound(X: ArrayLike, theta0: ArrayLike, noise: ArrayLike, eps: float) -> float:
    """A bound on ‖X(θ̂ − θ₀)‖²/n after ℓ∞ training on y = Xθ₀ + noise (Ribeiro et al. 2023, Theorem 2).

    Parameters
    ----------
    X : array_like of shape (n, p)
        The features.
    theta0 : array_like of shape (p,)
        The true coefficients.
    noise : array_like of shape (n,)
        The noise w in y.
    eps : float
        The training radius. It must exceed 3‖Xᵀw‖∞/‖w‖₁.

    Returns
    -------
    float
        8ε‖θ₀‖₁·(‖w‖₁/n + 10ε‖θ₀‖₁).

    Examples
    --------
    >>> cgmt.prediction_error_bound([[1], [1]], [2], [1, -1], 0.5)
    88.0
    """
    features, errors = checked_data(X, noise)
    radius = scalar("eps", eps)
    least = 3 * float(LINF.zero_threshold(errors @ features, errors))
    if radius <= least:
        raise ArgumentError("eps", f"must exceed 3‖Xᵀw‖∞/‖w‖₁ = {least:.6g} for Theorem 2, got {radius:g}")
    shift = LINF.shift(radius, finite_array("theta0", theta0, 1))
    return float(8 * shift * (np.abs(errors).mean() + 10 * shift))
