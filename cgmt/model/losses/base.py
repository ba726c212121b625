"""What every loss knows.

A loss L ≥ 0 is convex and rises with a row's *shortfall* s. An attack moves the row's score by up to the *shift*
t = ε‖θ‖*, so under the worst one s = |y − score| + t in regression, and s = t − y·score for labels ±1.
Training minimises the mean of L(s).
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from cgmt.arrays import Array, Numbers, weighted_sum
from cgmt.model.roots import bisect, newton

# No row falls short by this much. A slope that is the same here and at the square root of it has stopped rising.
_FAR = 1e100
# The relative step of a difference quotient, which balances its error against that of rounding.
_DIFFERENCE = 1e-6


class Response(NamedTuple):
    """The s that minimises step·L(s) + (s − point)²/2."""

    shortfall: Array
    weight: Array  # L′(s), or at a corner of L the slope that holds s there
    kept: Array  # ∂s/∂point


class Loss(ABC):
    """The functions work on each element of an array, and must not overflow where the loss does not."""

    # Whether L is s²/2, which has closed forms and special solvers, and whose fits scale with y.
    is_quadratic: ClassVar[bool] = False
    least_shortfall: ClassVar[float]
    # The shortfalls at which L″ jumps, ascending. Integrals are split there.
    kinks: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        """What results call it."""
        return type(self).__name__

    @abstractmethod
    def value(self, shortfall: Array) -> Array:
        """L(s)."""

    @abstractmethod
    def slope(self, shortfall: Array) -> Array:
        """L′(s), which is a row's weight in the dual problem."""

    @abstractmethod
    def shortfall(self, y: Array, scores: Numbers, shift: float) -> Array:
        """Each row's s under the worst attack."""

    @abstractmethod
    def dual(self, y: Array, scores: Numbers) -> Array:
        """The dual vector u of scores that are not attacked: minus the derivative of each row's loss in its score."""

    # The rest follow from the value and the slope. A loss that has closed forms for them is quicker.

    def curvature(self, shortfall: Array) -> Array:
        """L″(s). It only guides the solvers' steps."""
        step = _DIFFERENCE * np.where(shortfall == 0, _DIFFERENCE, np.abs(shortfall))
        return np.maximum(self.slope(shortfall + step) - self.slope(shortfall), 0) / step

    @cached_property
    def largest_slope(self) -> float:
        """The least upper bound of L′. The conjugate is infinite beyond it."""
        with np.errstate(all="ignore"):
            far, farther = self.slope(np.array([math.sqrt(_FAR), _FAR]))
        return float(far) if far == farther else math.inf

    def conjugate(self, weight: Array) -> Array:
        """L*(w), the largest w·s − L(s), for w from 0 to `largest_slope`. It is at the least s with L′(s) ≥ w."""
        low = np.full(weight.shape, max(self.least_shortfall, -_FAR))
        with np.errstate(all="ignore"):
            _, best = bisect(lambda shortfall: ~(self.slope(shortfall) < weight), low, np.full(weight.shape, _FAR))
            return np.where(best < _FAR, weight * best - self.value(best), np.inf)

    def respond(self, point: Array, step: Numbers, guess: Array | None = None) -> Response:
        """The proximal map, for a point that is at least step·L′(0) if the loss is a regression's."""

        def excess(shortfall: Array) -> tuple[Array, Array]:
            return shortfall + step * self.slope(shortfall) - point, 1 + step * self.curvature(shortfall)

        low = np.maximum(point - step * self.slope(point), max(self.least_shortfall, -_FAR))
        shortfall = newton(excess, low, point, start=point if guess is None else guess)
        return Response(shortfall, self.slope(shortfall), 1 / (1 + step * self.curvature(shortfall)))

    def mean(self, shortfall: Array, row_weights: Array | None = None) -> float:
        """The `row_weights` have a mean of 1."""
        return weighted_mean(self.value(shortfall), row_weights)


class RegressionLoss(Loss):
    """The base of your own loss for a regression: a function L of the attacked residual's size, s ≥ 0.

    Define `value` and `slope`, for arrays. L must be convex and rise from L(0) ≥ 0, and its slope must be continuous.
    `curvature` and `conjugate` are found numerically, unless you define them too, which is quicker.

    Examples
    --------
    >>> class PseudoHuber(cgmt.RegressionLoss):
    ...     def value(self, s):
    ...         return np.hypot(1, s) - 1
    ...
    ...     def slope(self, s):
    ...         return s / np.hypot(1, s)
    >>> data = cgmt.generate("isotropic", n=100, p=5)
    >>> cgmt.train(data.X, data.y, 0.1, loss=PseudoHuber()).gap <= 1e-8
    True
    """

    least_shortfall = 0.0

    def shortfall(self, y: Array, scores: Numbers, shift: float) -> Array:
        return np.abs(y - scores) + shift

    def dual(self, y: Array, scores: Numbers) -> Array:
        residual = y - scores
        return np.sign(residual) * self.slope(np.abs(residual))

    def prox(self, point: Array, step: Numbers, shift: Numbers) -> Array:
        """The residual r that minimises step·L(|r| + shift) + (r − point)²/2."""
        dead_zone = step * self.slope(np.asarray(shift))
        size = self.respond(np.maximum(np.abs(point), dead_zone) + shift, step).shortfall - shift
        return np.where(np.abs(point) > dead_zone, np.sign(point) * size, 0)


class MarginLoss(Loss):
    """The base of your own loss for labels ±1: a function L of s = ε‖θ‖* − y·score, which is minus the margin.

    Define `value` and `slope`, as for a `RegressionLoss`. Here s has either sign, and L falls to 0 as s does to −∞.

    Examples
    --------
    >>> class SquaredHinge(cgmt.MarginLoss):
    ...     def value(self, s):
    ...         return np.maximum(1 + s, 0) ** 2 / 2
    ...
    ...     def slope(self, s):
    ...         return np.maximum(1 + s, 0)
    >>> data = cgmt.generate("isotropic", n=100, p=5)
    >>> cgmt.train_classifier(data.X, np.sign(data.y), 0.1, loss=SquaredHinge()).gap <= 1e-8
    True
    """

    least_shortfall = -math.inf

    def shortfall(self, y: Array, scores: Numbers, shift: float) -> Array:
        return shift - y * scores

    def dual(self, y: Array, scores: Numbers) -> Array:
        return y * self.slope(-y * scores)


def weighted_mean(values: Array, row_weights: Array | None) -> float:
    """For weights that have a mean of 1, or none."""
    return weighted_sum(values, row_weights) / len(values)
