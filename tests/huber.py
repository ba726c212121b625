"""A loss that cgmt does not have, in one file. docs/architecture.md shows the same."""

import numpy as np

from cgmt.model.losses import RegressionLoss


class Huber(RegressionLoss):
    def __init__(self, width):
        self.largest_slope = width
        self.kinks = (width,)

    def value(self, shortfall):
        slope = self.slope(shortfall)
        return slope * (shortfall - slope / 2)

    def slope(self, shortfall):
        return np.minimum(shortfall, self.largest_slope)

    def curvature(self, shortfall):
        return np.where(shortfall < self.largest_slope, 1.0, 0.0)

    def conjugate(self, weight):
        return weight**2 / 2
