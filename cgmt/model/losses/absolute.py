"""The absolute loss, L(s) = s."""

import numpy as np

from cgmt.arrays import Array, Numbers
from cgmt.model.losses.base import RegressionLoss, Response


class AbsoluteLoss(RegressionLoss):
    name = "absolute"
    largest_slope = 1.0

    def value(self, shortfall: Array) -> Array:
        return shortfall

    def slope(self, shortfall: Array) -> Array:
        return np.ones_like(shortfall)

    def curvature(self, shortfall: Array) -> Array:
        return np.zeros_like(shortfall)

    def conjugate(self, weight: Array) -> Array:
        return np.zeros_like(weight)

    def respond(self, point: Array, step: Numbers, guess: Array | None = None) -> Response:
        ones = np.ones_like(point)
        return Response(point - step, weight=ones, kept=ones)
