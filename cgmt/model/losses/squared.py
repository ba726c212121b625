"""The squared loss, L(s) = s²/2."""

import math

import numpy as np

from cgmt.arrays import Array, Numbers, soft_threshold
from cgmt.model.losses.base import RegressionLoss


class SquaredLoss(RegressionLoss):
    name = "squared"
    is_quadratic = True
    largest_slope = math.inf

    def value(self, shortfall: Array) -> Array:
        return shortfall**2 / 2

    def slope(self, shortfall: Array) -> Array:
        return shortfall

    def curvature(self, shortfall: Array) -> Array:
        return np.ones_like(shortfall)

    def conjugate(self, weight: Array) -> Array:
        return weight**2 / 2

    def mean(self, shortfall: Array, row_weights: Array | None = None) -> float:
        weighted = shortfall if row_weights is None else shortfall * row_weights
        return float(weighted @ shortfall) / (2 * len(shortfall))

    def dual(self, y: Array, scores: Numbers) -> Array:
        return y - scores

    def prox(self, point: Array, step: Numbers, shift: Numbers) -> Array:
        residual = soft_threshold(point, step * shift)
        residual /= 1 + step
        return residual
