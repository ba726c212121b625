"""The attack itself: the worst perturbation of given rows."""

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.arguments import Array, finite_array, one_of, scalar
from cgmt.model.attacks import ATTACKS, length
from cgmt.model.errors import ArgumentError
from cgmt.training.problem import checked_data


def worst_perturbation(
    X: ArrayLike, y: ArrayLike, coef: ArrayLike, eps: float, *, attack: str = "l2", intercept: float = 0.0
) -> Array:
    """The Δ, with rows of norm `eps`, for which X + Δ has the largest squared error on each row."""
    features, target = checked_data(X, y)
    weights = checked_coef(features, coef)
    overshoot = features @ weights + intercept - target
    return np.outer(np.where(overshoot < 0, -1.0, 1.0), steepest(weights, eps, attack))


def checked_coef(features: Array, coef: ArrayLike) -> Array:
    weights = finite_array("coef", coef, 1)
    if len(weights) != features.shape[1]:
        raise ArgumentError("coef", f"must have one value per column of X, {features.shape[1]}, got {len(weights)}")
    return weights


def steepest(coef: Array, eps: float, attack: str) -> Array:
    """The perturbation of radius `eps` that raises a prediction most: by eps·‖θ‖*."""
    radius = scalar("eps", eps)
    if one_of("attack", attack, ATTACKS) == "linf":
        return radius * np.sign(coef)
    return radius * coef / (float(length(coef)) or 1.0)
