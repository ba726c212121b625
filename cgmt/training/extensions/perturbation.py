"""The attack itself: the worst perturbation of given rows."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, checked_data, finite_array, one_of, real_array, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import ATTACKS, length
from cgmt.output.results import DETAIL, Result


@dataclass(frozen=True, repr=False, eq=False)
class WorstCase(Result):
    """Each row's largest loss, and the perturbation of the row that attains it."""

    loss: Array
    perturbation: Array = field(metadata=DETAIL)


def worst_case(
    loss: Callable[[Array], ArrayLike],
    X: ArrayLike,
    coef: ArrayLike,
    eps: float,
    *,
    attack: str = "l2",
    intercept: float = 0.0,
) -> WorstCase:
    """The worst attack for any convex loss (Ribeiro et al. 2023, Theorem 4).

    `loss` maps the vector of scores Xθ + b to a loss for each row. An attack moves a score within
    ±ε‖θ‖*, and a convex function is largest at an end of that interval.
    """
    features = finite_array("X", X, 2)
    weights = _checked_coef(features, coef)
    push = _steepest(weights, eps, attack)
    scores, shift = features @ weights + finite_array("intercept", intercept, 0), push @ weights
    down, up = (real_array("loss", loss(scores + sign * shift)) for sign in (-1, 1))
    if up.shape != scores.shape or np.isnan([down, up]).any():
        raise ArgumentError(
            "loss", f"must return a number for each of the {len(scores)} rows, got shape {up.shape} or NaN"
        )
    return WorstCase(np.maximum(down, up), np.outer(np.where(up < down, -1.0, 1.0), push))


def worst_perturbation(
    X: ArrayLike, y: ArrayLike, coef: ArrayLike, eps: float, *, attack: str = "l2", intercept: float = 0.0
) -> Array:
    """The Δ, with rows of norm `eps`, for which X + Δ has the largest squared error on each row."""
    features, target = checked_data(X, y)
    return worst_case(
        lambda scores: np.abs(scores - target), features, coef, eps, attack=attack, intercept=intercept
    ).perturbation


def _checked_coef(features: Array, coef: ArrayLike) -> Array:
    weights = finite_array("coef", coef, 1)
    if len(weights) != features.shape[1]:
        raise ArgumentError("coef", f"must have one value per column of X, {features.shape[1]}, got {len(weights)}")
    return weights


def _steepest(coef: Array, eps: float, attack: str) -> Array:
    """The perturbation of radius `eps` that raises a prediction most: by eps·‖θ‖*."""
    radius = scalar("eps", eps)
    if one_of("attack", attack, ATTACKS) == "linf":
        return radius * np.sign(coef)
    return radius * coef / (float(length(coef)) or 1.0)
