"""Bounds and radii from Ribeiro et al. (2023) that need no training at the radius in question."""

import math

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, checked_data, finite_array, one_of, scalar, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import ATTACKS, attack_norm, dual_norm
from cgmt.training.train import Fit, train

_NOISE_DRAWS = 101
_NOISE_ENTRIES = 1 << 20


def min_norm_interpolator(X: ArrayLike, y: ArrayLike, *, attack: str = "l2", intercept: bool = False) -> Fit:
    """The exact fit of least ℓ2 norm, or for `attack="linf"` of least ℓ1 norm."""
    fit = train(X, y, 0.0, attack=attack, intercept=intercept)
    if (left := np.abs(fit.dual).max()) > 1e-9 * np.abs(checked_data(X, y)[1]).max():
        raise ArgumentError("y", f"cannot be interpolated: least squares leaves residuals of size {left:.3g}")
    return fit


def interpolation_bounds(X: ArrayLike, *, attack: str = "l2") -> tuple[float, float]:
    """Bounds on the interpolation threshold of any y, for X of full row rank (Remark 1).

    They are σₙ/(n√p) and σ₁√p/n for ℓ∞, and by the same argument σₙ/n and σ₁/√n for ℓ2.
    """
    one_of("attack", attack, ATTACKS)
    features = finite_array("X", X, 2)
    (n, p), values = features.shape, np.linalg.svd(features, compute_uv=False)
    if n > p or values[-1] <= 1e-13 * values[0]:
        raise ArgumentError("X", f"must have full row rank, got dependent rows in shape {features.shape}")
    low, high = (1, math.sqrt(n)) if attack == "l2" else (1 / math.sqrt(p), math.sqrt(p))
    return float(low * values[-1] / n), float(high * values[0] / n)


def robustness_bound(X: ArrayLike, y: ArrayLike, eps_test: float, *, attack: str = "l2") -> float:
    """A bound on √AR − √SR of the minimum-norm interpolator, on any test distribution (Proposition 2).

    The paper's (ε_test/ε̄)·√R(θ̂; ε̄) is ε_test·‖θ̂‖*, since the training residuals are zero.
    """
    radius = scalar("eps_test", eps_test)
    return float(radius * dual_norm(min_norm_interpolator(X, y, attack=attack).coef, attack))


def prediction_error_bound(X: ArrayLike, theta0: ArrayLike, noise: ArrayLike, eps: float) -> float:
    """A bound on ‖X(θ̂ − θ₀)‖²/n after ℓ∞ training on y = Xθ₀ + noise (Theorem 2)."""
    (features, errors), radius = checked_data(X, noise), scalar("eps", eps)
    least = 3 * np.abs(errors @ features).max() / np.abs(errors).sum() if errors.any() else 0.0
    if radius <= least:
        raise ArgumentError("eps", f"must exceed 3‖Xᵀw‖∞/‖w‖₁ = {least:.6g} for Theorem 2, got {radius:g}")
    shift = radius * np.abs(finite_array("theta0", theta0, 1)).sum()
    return float(8 * shift * (np.abs(errors).mean() + 10 * shift))


def pivotal_radius(X: ArrayLike, *, attack: str = "l2", intercept: bool = False, seed: int = 0) -> float:
    """Half the median zero threshold of pure Gaussian noise: a radius that needs no noise level."""
    one_of("attack", attack, ATTACKS)
    features, rng = finite_array("X", X, 2), np.random.default_rng(whole_number("seed", seed, 0))
    n = len(features)
    if intercept and n == 1:
        return 0.0
    batch = max(_NOISE_ENTRIES // max(features.shape), 8)
    ratios: list[Array] = []
    for start in range(0, _NOISE_DRAWS, batch):
        noise = rng.standard_normal((min(batch, _NOISE_DRAWS - start), n))
        if intercept:
            noise -= noise.mean(axis=1, keepdims=True)
        ratios.append(attack_norm(noise @ features, attack) / np.abs(noise).sum(axis=1))
    return float(np.median(np.concatenate(ratios)) / 2)
