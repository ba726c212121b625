"""Landmarks of the predicted curves: the double-descent peak, and where a finite fit starts to interpolate."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cgmt.checks.arguments import Real, broadcast, one_of, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import ATTACKS
from cgmt.model.populations import Model, groups_of
from cgmt.output.results import plain
from cgmt.theory.general.risks import side_of, state_of
from cgmt.theory.numerics.search import minimise
from cgmt.theory.predict import predict


def double_descent_peak(eps: float, **options: Any) -> float | None:
    """The δ of the highest local maximum of SR, or None if there is none. `options` go to `predict`."""
    if scalar("eps", eps) == 0 and scalar("sigma", options.get("sigma", 1)) > 0:
        return 1.0
    ratios = np.geomspace(1e-3, 4, 181)
    sr = predict(ratios, eps, **options).sr
    is_peak = (sr[1:-1] > sr[:-2] * (1 + 1e-12)) & (sr[1:-1] >= sr[2:])
    if not is_peak.any():
        return None
    highest = int(np.argmax(sr[1:-1] * is_peak))
    return float(minimise(lambda delta: -predict(delta, eps, **options).sr, ratios[highest : highest + 3]))


def predict_threshold(
    delta: ArrayLike,
    n: ArrayLike,
    *,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    attack: str = "l2",
    model: Model | None = None,
) -> Real:
    """About the median radius up to which training on n noisy samples interpolates them; 0 for δ ≥ 1.

    A row is fitted exactly while its left-out residual is within τ standard deviations. Near the
    interpolator τ = κ/(εω) for ℓ∞ and κN/(εω) for ℓ2, and the largest of n residuals sets the threshold.
    """
    groups = groups_of(model, one_of("attack", attack, ATTACKS))
    setting = broadcast(delta=delta, n=n, sigma=sigma, signal=signal)
    ratio, rows, noise, strength = map(np.ravel, setting)
    if rows.min() < 1:
        raise ArgumentError("n", f"must be at least 1, got {rows.min():g}")
    state = state_of(groups, "squared", attack, ratio, 0 * ratio, noise, strength)
    largest = math.sqrt(2) * special.erfcinv(-np.expm1(-math.log(2) / rows))
    with np.errstate(all="ignore"):
        norm = side_of(groups, attack).describe(state.noise, state.level, strength)["l2"] if attack == "l2" else 1
        radius = state.level * norm / (np.sqrt(noise**2 + state.error) * largest)
    return plain(np.where((ratio < 1) & np.isfinite(radius), radius, 0).reshape(np.shape(setting[0])))
