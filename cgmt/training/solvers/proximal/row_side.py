"""The rows' side of `joint.py`: at a given shift t, each row has a proximal map of its own."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Numbers, row_sums
from cgmt.model.losses import SQUARED
from cgmt.model.losses.base import Response
from cgmt.training.problem import Problem


class RowRates(NamedTuple):
    """dr = kept·dz − signs·dt, and d(w/ω) = signs·dz/μ + stiffness·dt."""

    kept: Array
    signs: Array
    stiffness: Array


class RowSide(ABC):
    def __init__(self, problem: Problem, point: Array, step: Numbers) -> None:
        self._problem = problem
        self._point = point
        self._step = step

    @abstractmethod
    def total_weight(self, shift: Array) -> tuple[Array, Array]:
        """Σw, and its derivative in t."""

    @abstractmethod
    def residual(self, shift: Array) -> Array: ...

    @abstractmethod
    def rates(self, shift: Array) -> RowRates: ...

    def mean_kept(self, shift: Array, residual: Array) -> Array:
        """The weighted mean of ∂r/∂z."""
        return self._sums(self.rates(shift).kept) / self._problem.n

    def _sums(self, values: Array | Flags) -> Array:
        weights = self._problem.design.row_weights
        return row_sums(values) if weights is None else (values @ weights)[..., None]


def row_side(problem: Problem, point: Array, step: Numbers) -> RowSide:
    kind = _Margins if problem.has_labels else _Squares if problem.loss.is_quadratic else _Residuals
    return kind(problem, point, step)


class _Squares(RowSide):
    """`_Residuals` in closed form, with fewer passes over the rows."""

    def __init__(self, problem: Problem, point: Array, step: Numbers) -> None:
        super().__init__(problem, point, step)
        self._sizes = np.abs(point)
        self._kept = 1 / (1 + step)

    def total_weight(self, shift: Array) -> tuple[Array, Array]:
        n = self._problem.n
        excess = self._sizes - self._step * shift
        np.maximum(excess, 0, out=excess)
        return self._sums(excess) * self._kept + n * shift, n - self._sums(excess > 0) * (self._step * self._kept)

    def residual(self, shift: Array) -> Array:
        return SQUARED.prox(self._point, self._step, shift)

    def rates(self, shift: Array) -> RowRates:
        kept = np.where(self._sizes > self._step * shift, self._kept, 0.0)
        return RowRates(kept, np.copysign(self._step * kept, self._point), np.where(kept > 0, kept, 1.0))

    def mean_kept(self, shift: Array, residual: Array) -> Array:
        return self._sums(residual != 0) * (self._kept / self._problem.n)


class _AnyLoss(RowSide):
    """It keeps the loss's last response, which is a good start for the next."""

    _shift: Array | None = None
    _response: Response | None = None

    @abstractmethod
    def _shortfall_before(self, shift: Array) -> Array:
        """The point that the loss's proximal map is taken at."""

    def _respond(self, shift: Array) -> Response:
        if self._response is None or shift is not self._shift:
            guess = None if self._response is None else self._response.shortfall
            self._response = self._problem.loss.respond(self._shortfall_before(shift), self._step, guess)
            self._shift = shift
        return self._response

    def total_weight(self, shift: Array) -> tuple[Array, Array]:
        return self._sums(self._respond(shift).weight), self._sums(self._stiffness(shift))

    def _stiffness(self, shift: Array) -> Array:
        return (1 - self._respond(shift).kept) / self._step


class _Residuals(_AnyLoss):
    """A row within the *dead zone* μL′(t) of zero is fitted exactly."""

    def _dead_zone(self, shift: Array) -> Array:
        return self._step * self._problem.loss.slope(shift)

    def _is_free(self, shift: Array) -> Flags:
        return np.abs(self._point) > self._dead_zone(shift)

    def _shortfall_before(self, shift: Array) -> Array:
        return np.maximum(np.abs(self._point), self._dead_zone(shift)) + shift

    def _stiffness(self, shift: Array) -> Array:
        return np.where(self._is_free(shift), super()._stiffness(shift), self._problem.loss.curvature(shift))

    def residual(self, shift: Array) -> Array:
        return np.copysign(self._respond(shift).shortfall - shift, self._point) * self._is_free(shift)

    def rates(self, shift: Array) -> RowRates:
        kept = self._respond(shift).kept
        is_free = self._is_free(shift)
        return RowRates(kept * is_free, np.copysign(1 - kept, self._point) * is_free, self._stiffness(shift))


class _Margins(_AnyLoss):
    """The residual is minus the score, so the shortfall is t + y·r."""

    def _shortfall_before(self, shift: Array) -> Array:
        return self._problem.y * self._point + shift

    def residual(self, shift: Array) -> Array:
        return self._problem.y * (self._respond(shift).shortfall - shift)

    def rates(self, shift: Array) -> RowRates:
        kept = self._respond(shift).kept
        return RowRates(kept, self._problem.y * (1 - kept), self._stiffness(shift))
