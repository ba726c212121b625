"""What every loss knows.

A loss L ≥ 0 is convex and rises with a row's *shortfall* s. An attack moves the row's score by up to the *shift*
t = ε‖θ‖*, so under the worst one s = |y − score| + t in regression, and s = t − y·score for labels ±1.
Training minimises the mean of L(s).
"""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from cgmt.arrays import ROUNDING, Array, Numbers
from cgmt.checks.errors import ArgumentError

# Each halves the bracket, so these narrow it to a rounding error, and beyond that for roots near zero.
_BISECTIONS = 100
# The conjugate is tested at these shortfalls, and at these multiples of each kink, to this relative error.
_PROBES = np.array([0.1, 0.5, 2, 10])
_CONJUGATE_TOLERANCE = 1e-9


class Loss(ABC):
    """The four functions work on each element of an array, and must not overflow where the loss does not."""

    # Whether L is s²/2, which has closed forms and special solvers, and whose fits scale with y.
    is_quadratic: ClassVar[bool] = False
    # The least upper bound of L′. The conjugate is infinite beyond it.
    largest_slope: float = math.inf
    # The shortfalls at which L″ jumps, ascending. Integrals are split there.
    kinks: tuple[float, ...] = ()

    @abstractmethod
    def value(self, shortfall: Array) -> Array:
        """L(s)."""

    @abstractmethod
    def slope(self, shortfall: Array) -> Array:
        """L′(s), which is a row's weight in the dual problem."""

    @abstractmethod
    def curvature(self, shortfall: Array) -> Array:
        """L″(s)."""

    @abstractmethod
    def conjugate(self, weight: Array) -> Array:
        """L*(w), the largest w·s − L(s), for w from 0 to `largest_slope`."""

    @abstractmethod
    def shortfall(self, y: Array, scores: Numbers, shift: float) -> Array:
        """Each row's s under the worst attack."""

    @abstractmethod
    def dual(self, y: Array, scores: Numbers) -> Array:
        """The dual vector u of scores that are not attacked: minus the derivative of each row's loss in its score."""

    @abstractmethod
    def best_constant(self, y: Array) -> float:
        """The one score that has the least loss on all rows."""

    def mean(self, shortfall: Array) -> float:
        return float(self.value(shortfall).mean())

    def check_conjugate(self) -> None:
        """A conjugate that is too small would let a certificate accept any fit. Test L(s) + L*(L′(s)) = s·L′(s)."""
        shortfall = np.concatenate([_PROBES, *(kink * _PROBES for kink in self.kinks)])
        slope = self.slope(shortfall)
        error = np.abs(self.value(shortfall) + self.conjugate(slope) - shortfall * slope)
        is_wrong = ~(error <= _CONJUGATE_TOLERANCE * shortfall * slope) | (slope > self.largest_slope)
        if is_wrong.any():
            where = f"at a shortfall of {shortfall[is_wrong][0]:g}"
            raise ArgumentError(
                "loss", f"must have a conjugate and a largest slope that fit its slope, but not so {where}"
            )


class RegressionLoss(Loss):
    """A loss of the attacked residual's size, s ≥ 0."""

    def shortfall(self, y: Array, scores: Numbers, shift: float) -> Array:
        return np.abs(y - scores) + shift

    def dual(self, y: Array, scores: Numbers) -> Array:
        residual = y - scores
        return np.sign(residual) * self.slope(np.abs(residual))

    def best_constant(self, y: Array) -> float:
        from scipy.optimize import brentq

        if y.min() == y.max():
            return float(y[0])
        return float(brentq(lambda score: self.dual(y, score).sum(), y.min(), y.max(), xtol=ROUNDING * np.ptp(y)))

    def prox(self, point: Array, step: Numbers, shift: Numbers) -> Array:
        """The residual r that minimises step·L(|r| + shift) + (r − point)²/2."""
        size = np.abs(point)
        low = np.zeros_like(size)
        high = size
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            is_past_minimum = middle + step * self.slope(middle + shift) > size
            low = np.where(is_past_minimum, low, middle)
            high = np.where(is_past_minimum, middle, high)
        return np.sign(point) * low

    def lower_bound(self, alignment: float, weights: Array) -> float:
        """The least that the objective can be, given a dual u with uᵀy = `alignment` and feasible `weights`.

        docs/training.md derives it. Any positive multiple of u and the weights is feasible too.
        """
        multiple = min(self.largest_slope / float(weights.max()), 1.0)
        return multiple * alignment / len(weights) - float(self.conjugate(multiple * weights).mean())


class MarginLoss(Loss):
    """A loss of minus the attacked margin, for labels ±1."""

    def shortfall(self, y: Array, scores: Numbers, shift: float) -> Array:
        return shift - y * scores

    def dual(self, y: Array, scores: Numbers) -> Array:
        return y * self.slope(-y * scores)

    def lower_bound(self, weights: Array) -> float:
        """The least that the objective can be, given the feasible `weights` y·u of a dual u."""
        return -float(self.conjugate(weights).mean())
