"""The losses that want a margin of 1: the hinge, L(s) = (1 + s)₊, and max-margin, which allows no less."""

import math

import numpy as np

from cgmt.arrays import Array, Numbers, clipped
from cgmt.model.losses.base import MarginLoss, Response


class HingeLoss(MarginLoss):
    name = "hinge"
    largest_slope = 1.0

    def value(self, shortfall: Array) -> Array:
        return np.maximum(1 + shortfall, 0)

    def slope(self, shortfall: Array) -> Array:
        return np.where(shortfall > -1, self.largest_slope, 0.0)

    def curvature(self, shortfall: Array) -> Array:
        return np.zeros_like(shortfall)

    def conjugate(self, weight: Array) -> Array:
        return -weight

    def respond(self, point: Array, step: Numbers, guess: Array | None = None) -> Response:
        to_reach_corner = (1 + point) / step
        weight = clipped(to_reach_corner, 0, self.largest_slope)
        is_at_corner = weight == to_reach_corner
        return Response(np.where(is_at_corner, -1.0, point - step * weight), weight, kept=1.0 - is_at_corner)


class MaxMarginLoss(HingeLoss):
    """A hinge of infinite slope. Weight decay is then all that there is to minimise."""

    name = "max-margin"
    largest_slope = math.inf

    def value(self, shortfall: Array) -> Array:
        """For a fit that has its margins. The certificate scales it so that it does."""
        return np.zeros_like(shortfall)
