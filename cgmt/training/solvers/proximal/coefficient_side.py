"""The coefficients' side of `joint.py`: at a given penalty λ, they have the proximal map of the norm.

Decay only shortens the point v and the step η. `excess` is how far Newton's method would lower the shift t, given λ
and its derivative in t.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Numbers, length, row_sums
from cgmt.model.attacks import SmoothAttack
from cgmt.training.problem import Problem

# Stands in for zero in a divisor, with room to be squared.
_TINY = 1e-150


class CoefficientRates(NamedTuple):
    """With v = ηg, dθ = freedom·(dg − direction·(dλ − flatness·d‖θ‖*)). The direction is the norm's gradient."""

    freedom: Array
    direction: Array
    flatness: Array


class CoefficientSide(ABC):
    def __init__(self, problem: Problem, point: Array, step: Numbers) -> None:
        self._attack = problem.attack
        self._point = point
        self._step = step
        if problem.has_decay:
            shortened = 1 / (1 + step * problem.decay)
            self._point = point * shortened
            self._step = step * shortened

    @abstractmethod
    def excess(self, eps: Array, shift: Array, penalty: Array, penalty_growth: Array) -> Array: ...

    @abstractmethod
    def coef(self, eps: Array, shift: Array, penalty: Array) -> Array: ...

    @abstractmethod
    def rates(self, coef: Array, penalty: Array) -> CoefficientRates: ...

    def mean_kept(self, coef: Array, penalty: Array, step: Numbers) -> Array:
        """The mean of ∂θⱼ/∂vⱼ, for the `step` before any decay."""
        kept: Array = row_sums(self.rates(coef, penalty).freedom / step) / coef.shape[-1]
        return kept


def coefficient_side(problem: Problem, point: Array, step: Numbers) -> CoefficientSide:
    if problem.attack.is_sparse or not problem.p:
        return _Entries(problem, point, step)
    has_one_step = np.shape(step)[-1:] in ((), (1,)) and np.ndim(problem.decay) == 0
    return (_Length if problem.attack.is_euclidean and has_one_step else _Smooth)(problem, point, step)


class _Shrunk(CoefficientSide):
    """The norm is the sum of some `_sizes`, each of which shrinks by ηλ."""

    _sizes: Array

    def excess(self, eps: Array, shift: Array, penalty: Array, penalty_growth: Array) -> Array:
        shrunk = self._sizes - self._step * penalty
        np.maximum(shrunk, 0, out=shrunk)
        fall = penalty_growth * row_sums(np.sign(shrunk) * self._step)
        excess: Array = (shift - eps * row_sums(shrunk)) / (1 + eps * fall)
        return excess

    def coef(self, eps: Array, shift: Array, penalty: Array) -> Array:
        return self._attack.prox(self._point, self._step * penalty) if self._point.size else self._point


class _Entries(_Shrunk):
    """ℓ1."""

    def __init__(self, problem: Problem, point: Array, step: Numbers) -> None:
        super().__init__(problem, point, step)
        self._sizes = np.abs(self._point)

    def rates(self, coef: Array, penalty: Array) -> CoefficientRates:
        return CoefficientRates((coef != 0) * self._step, np.sign(coef), flatness=np.zeros_like(penalty))


class _Length(_Shrunk):
    """ℓ2, with the same step in every column."""

    def __init__(self, problem: Problem, point: Array, step: Numbers) -> None:
        super().__init__(problem, point, step)
        self._sizes = length(self._point)[..., None]

    def rates(self, coef: Array, penalty: Array) -> CoefficientRates:
        norm = np.maximum(length(coef)[..., None], _TINY)
        freedom = self._step * self._kept_length(coef)
        return CoefficientRates(np.broadcast_to(freedom, coef.shape), coef / norm, penalty / norm * (norm > _TINY))

    def mean_kept(self, coef: Array, penalty: Array, step: Numbers) -> Array:
        return self._kept_length(coef) * (self._step / step)

    def _kept_length(self, coef: Array) -> Array:
        return length(coef)[..., None] / np.maximum(self._sizes, _TINY)


class _Smooth(CoefficientSide):
    """Any ℓq norm N with q > 1. The shares ρ = |θ|/N follow from N and λ, and 1/‖ρ‖ = 1 is nearly linear in t."""

    _attack: SmoothAttack

    def excess(self, eps: Array, shift: Array, penalty: Array, penalty_growth: Array) -> Array:
        power = self._attack.dual_exponent - 1
        norm = np.maximum(shift / eps, _TINY)
        shares = self._attack.shares(np.abs(self._point), self._step * penalty, norm)
        size = np.maximum(self._attack.dual_norm(shares)[..., None], _TINY)
        # The two terms of |v| = Nρ + ηλρ^(q − 1) grow with t, and ρ falls to make up for that.
        linear = norm * shares
        curved = np.maximum(np.abs(self._point) - linear, 0)
        growth = shares / eps + curved * (penalty_growth / np.maximum(penalty, _TINY))
        relative_fall = growth / np.maximum(linear + power * curved, _TINY)
        rate = row_sums((shares / size) ** (power + 1) * relative_fall)
        excess: Array = np.where(rate > 0, (1 - size) / rate, shift)
        return excess

    def coef(self, eps: Array, shift: Array, penalty: Array) -> Array:
        norm = shift / eps
        sizes = norm * self._attack.shares(np.abs(self._point), self._step * penalty, np.maximum(norm, _TINY))
        return np.copysign(sizes, self._point)

    def rates(self, coef: Array, penalty: Array) -> CoefficientRates:
        power = self._attack.dual_exponent - 1
        norm = self._attack.dual_norm(coef)[..., None]
        flatness = np.where(norm > 0, power * penalty / np.maximum(norm, _TINY), 0)
        shares = np.maximum(np.abs(coef) / np.maximum(norm, _TINY), _TINY)
        freedom = (norm > 0) * self._step / (1 + self._step * flatness * shares ** (power - 1))
        return CoefficientRates(freedom, self._attack.worst_direction(coef), flatness)
