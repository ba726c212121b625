"""The logistic loss, L(s) = log(1 + eˢ)."""

import numpy as np
from scipy.special import entr, expit

from cgmt.arrays import Array
from cgmt.model.losses.base import MarginLoss


class LogisticLoss(MarginLoss):
    name = "logistic"
    largest_slope = 1.0

    def value(self, shortfall: Array) -> Array:
        loss: Array = np.logaddexp(0, shortfall)
        return loss

    def slope(self, shortfall: Array) -> Array:
        """The probability of the wrong label."""
        probability: Array = expit(shortfall)
        return probability

    def curvature(self, shortfall: Array) -> Array:
        return self.slope(shortfall) * self.slope(-shortfall)

    def conjugate(self, weight: Array) -> Array:
        entropy: Array = entr(weight) + entr(1 - weight)
        return -entropy
