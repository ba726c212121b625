"""The ℓ∞ attack, whose dual norm is ℓ1."""

import math

import numpy as np

from cgmt.arrays import Array, Numbers, soft_threshold
from cgmt.model.attacks.base import Attack


class LinfAttack(Attack):
    name = "linf"
    symbol = r"\ell_\infty"
    dual_exponent = 1.0
    is_sparse = True

    def norm(self, perturbation: Array) -> Array:
        largest: Array = np.abs(perturbation).max(axis=-1, initial=0)
        return largest

    def dual_norm(self, coef: Array) -> Array:
        total: Array = np.abs(coef).sum(axis=-1)
        return total

    def worst_direction(self, coef: Array) -> Array:
        return np.sign(coef)

    def prox(self, point: Array, threshold: Numbers) -> Array:
        return soft_threshold(point, threshold)

    def radius_scale(self, p: int) -> float:
        return math.sqrt(p)
