"""The two attacks, by their norms. Both functions reduce the last axis."""

import numpy as np

from cgmt.checks.arguments import Array, Real

ATTACKS = ("l2", "linf")
# Each ordinary estimator's loss, and the attack whose dual norm it penalises.
BASELINES = {
    "ridge": ("squared", "l2"),
    "lasso": ("squared", "linf"),
    "sqrt-lasso": ("root", "linf"),
    "min-l2": ("squared", "l2"),
    "min-l1": ("squared", "linf"),
}


def length(vector: Array) -> Real:
    """The Euclidean norm, without the temporary array that `np.linalg.norm` makes along an axis."""
    return np.sqrt(np.vecdot(vector, vector))


def attack_norm(perturbation: Array, attack: str) -> Real:
    """The norm that bounds the attacker: ℓ2 or ℓ∞."""
    return length(perturbation) if attack == "l2" else np.abs(perturbation).max(axis=-1)


def dual_norm(coef: Array, attack: str) -> Real:
    """The most that an attack of radius 1 can move a prediction: ℓ2 or ℓ1."""
    return length(coef) if attack == "l2" else np.abs(coef).sum(axis=-1)
