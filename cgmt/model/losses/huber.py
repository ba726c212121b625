"""Huber's loss: s²/2 up to a width c, and cs − c²/2 from there."""

import numpy as np

from cgmt.arrays import Array, Numbers
from cgmt.model.losses.base import RegressionLoss, Response


class HuberLoss(RegressionLoss):
    def __init__(self, width: float) -> None:
        self.largest_slope = width
        self.kinks = (width,)

    @property
    def name(self) -> str:
        return f"huber:{self.largest_slope:.15g}"

    def value(self, shortfall: Array) -> Array:
        slope = self.slope(shortfall)
        return slope * (shortfall - slope / 2)

    def slope(self, shortfall: Array) -> Array:
        return np.minimum(shortfall, self.largest_slope)

    def curvature(self, shortfall: Array) -> Array:
        return np.where(shortfall < self.largest_slope, 1.0, 0.0)

    def conjugate(self, weight: Array) -> Array:
        return weight**2 / 2

    def respond(self, point: Array, step: Numbers, guess: Array | None = None) -> Response:
        if_quadratic = point / (1 + step)
        return Response(
            shortfall=np.maximum(if_quadratic, point - step * self.largest_slope),
            weight=self.slope(if_quadratic),
            kept=np.where(if_quadratic < self.largest_slope, 1 / (1 + step), 1.0),
        )
