"""The attack itself: the worst perturbation of given rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import checked_data, finite_array, real_array, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import attack_named
from cgmt.output.results import DETAIL, Result


@dataclass(frozen=True, repr=False, eq=False)
class WorstCase(Result):
    """The result of `worst_case`.

    Attributes
    ----------
    loss : ndarray of shape (n,)
        Each row's largest loss.
    perturbation : ndarray of shape (n, p)
        The change to each row that attains it.

    Examples
    --------
    >>> cgmt.worst_case(np.abs, [[1], [-1]], [2], 0.5).perturbation.tolist()
    [[0.5], [-0.5]]
    """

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
    """The worst attack on a linear model, for any convex loss (Ribeiro et al. 2023, Theorem 4).

    An attack moves a score within ±ε‖θ‖*, and a convex function is largest at an end of that interval.

    Parameters
    ----------
    loss : callable
        It maps the vector of scores Xθ + b to a loss for each row.
    X : array_like of shape (n, p)
        The rows to attack.
    coef : array_like of shape (p,)
        The coefficients θ.
    eps : float
        The radius of the attack, in the units of X.
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker.
    intercept : float, default 0
        The intercept b.

    Returns
    -------
    WorstCase
        With each row's `loss` and `perturbation`.

    Examples
    --------
    >>> hinge = lambda scores: np.maximum(1 - scores, 0)
    >>> cgmt.worst_case(hinge, [[1, 1], [3, 0]], [1, -1], 0.25, attack="linf").loss.tolist()
    [1.5, 0.0]
    """
    features = finite_array("X", X, 2)
    weights = finite_array("coef", coef, 1)
    if len(weights) != features.shape[1]:
        raise ArgumentError("coef", f"must have one value per column of X, {features.shape[1]}, got {len(weights)}")
    push = scalar("eps", eps) * attack_named(attack).worst_direction(weights)
    scores = features @ weights + finite_array("intercept", intercept, 0)
    shift = push @ weights
    lowered = real_array("loss", loss(scores - shift))
    raised = real_array("loss", loss(scores + shift))
    if raised.shape != scores.shape or np.isnan([lowered, raised]).any():
        raise ArgumentError(
            "loss", f"must return a number for each of the {len(scores)} rows, got shape {raised.shape} or NaN"
        )
    return WorstCase(np.maximum(lowered, raised), np.outer(np.where(raised < lowered, -1.0, 1.0), push))


def worst_perturbation(
    X: ArrayLike, y: ArrayLike, coef: ArrayLike, eps: float, *, attack: str = "l2", intercept: float = 0.0
) -> Array:
    """The attack that gives each row its largest squared error.

    Parameters
    ----------
    X : array_like of shape (n, p)
        The rows to attack.
    y : array_like of shape (n,)
        Their targets.
    coef, eps, attack, intercept
        As in `worst_case`.

    Returns
    -------
    ndarray of shape (n, p)
        The change to add to X. Each row has norm `eps`.

    Examples
    --------
    >>> cgmt.worst_perturbation([[1, 1]], [5], [1, -2], 0.1, attack="linf").tolist()
    [[-0.1, 0.1]]
    """
    features, target = checked_data(X, y)
    worst = worst_case(lambda scores: np.abs(scores - target), features, coef, eps, attack=attack, intercept=intercept)
    return worst.perturbation
