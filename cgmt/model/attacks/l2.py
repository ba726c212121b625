"""The ℓ2 attack, which is its own dual."""

import numpy as np

from cgmt.arrays import Array, Numbers, length
from cgmt.model.attacks.base import SmoothAttack


class L2Attack(SmoothAttack):
    name = "l2"
    symbol = r"\ell_2"
    dual_exponent = 2.0
    is_euclidean = True

    def norm(self, perturbation: Array) -> Array:
        return length(perturbation)

    def dual_norm(self, coef: Array) -> Array:
        return length(coef)

    def worst_direction(self, coef: Array) -> Array:
        return coef / _divisor(coef)

    def prox(self, point: Array, threshold: Numbers) -> Array:
        return point * np.maximum(1 - threshold / _divisor(point), 0)

    def shares(self, sizes: Array, threshold: Numbers, norm: Numbers) -> Array:
        return sizes / (norm + threshold)

    def radius_scale(self, p: int) -> float:
        return 1.0


def _divisor(vector: Array) -> Array:
    """Its length, or infinity if it has none."""
    size = length(vector)[..., None]
    return np.where(size > 0, size, np.inf)
