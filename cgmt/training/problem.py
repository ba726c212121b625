"""A user's data as a problem for the solvers: checked, centred and scaled."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, power_of_two_near
from cgmt.checks.arguments import checked_data
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import Attack
from cgmt.model.losses import SQUARED, Loss, MarginLoss
from cgmt.training.design import DenseDesign

# Features of a size within this range are far from overflow, so they need no scaled copy.
_LEAST_SAFE_SIZE = 1e-30
_LARGEST_SAFE_SIZE = 1e30


class ConstantFit(NamedTuple):
    """The best fit whose coefficients are all zero but for the intercept, and its dual."""

    coef: Array
    dual: Array


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise the mean `loss` under the worst `attack`, at any radius.

    For the squared loss with an intercept, y is centred.
    """

    design: DenseDesign
    y: Array
    attack: Attack
    loss: Loss = SQUARED

    @cached_property
    def n(self) -> int:
        return self.design.n

    @cached_property
    def p(self) -> int:
        return self.design.p

    @cached_property
    def has_fast_paths(self) -> bool:
        """The special solvers are written for the squared loss, with an ℓ2 or an ℓ1 norm."""
        return self.loss.is_quadratic and (self.attack.is_euclidean or self.attack.is_sparse)

    @cached_property
    def constant_fit(self) -> ConstantFit:
        needs_offset = self.design.intercept and not self.loss.is_quadratic
        offset = self.loss.best_constant(self.y) if needs_offset else 0.0
        return ConstantFit(self.design.padded(np.zeros(self.p), offset), self.loss.dual(self.y, offset))

    @cached_property
    def zero_threshold(self) -> float:
        """The least radius at which the constant fit is optimal."""
        dual = self.constant_fit.dual
        return float(self.attack.zero_threshold(self.design.correlate(dual), dual))

    def shift(self, eps: float, coef: Array) -> float:
        """ε‖θ‖*, in which the intercept has no part."""
        return self.attack.shift(eps, coef[: self.p])

    def residual(self, coef: Array) -> Array:
        return self.y - self.design.times(coef)

    def shortfall(self, eps: float, coef: Array) -> Array:
        """What the loss takes of each row, under the worst attack."""
        return self.loss.shortfall(self.y, self.design.times(coef), self.shift(eps, coef))

    def objective(self, eps: float, coef: Array) -> float:
        return self.loss.mean(self.shortfall(eps, coef))

    def on(self, design: DenseDesign) -> "Problem":
        """The same problem with other features."""
        return replace(self, design=design)


class Coefficients(NamedTuple):
    coef: Array
    intercept: float


@dataclass(frozen=True)
class Units:
    """How a `Problem` relates to the user's data: X = x_scale·X' + x_mean, and likewise for y."""

    x_scale: float
    y_scale: float
    x_mean: Array = field(repr=False)
    y_mean: float

    def for_user(self, solved: Array) -> Coefficients:
        """From the problem's coefficients, which end with its intercept if it has one."""
        p = len(self.x_mean)
        coef = solved[:p] * (self.y_scale / self.x_scale) + 0.0  # no −0.0
        return Coefficients(coef, float(self.y_mean + self.y_scale * solved[p:].sum() - coef @ self.x_mean))


class Prepared(NamedTuple):
    problem: Problem
    units: Units

    @property
    def zero_threshold(self) -> float:
        """In the user's units."""
        return self.problem.zero_threshold * self.units.x_scale

    def scores(self, coef: Array, intercept: float) -> Array:
        """Xθ + b on the training rows, all in the user's units."""
        return self.problem.design.X @ (coef * self.units.x_scale) + (intercept + float(coef @ self.units.x_mean))


def prepare(X: ArrayLike, y: ArrayLike, attack: Attack, intercept: bool, loss: Loss = SQUARED) -> Prepared:
    features, target = checked_data(X, y)
    if intercept:
        return prepare_into(blank_design(features, intercept), features, target, attack, loss)
    matrix = features if features.flags.forc else np.ascontiguousarray(features)
    return prepare_into(matrix, matrix, target, attack, loss)


def blank_design(features: Array, intercept: bool) -> Array:
    """Room for the features, and the intercept's column of ones."""
    n, p = features.shape
    # Products with a tall matrix are several times quicker if it is stored by columns.
    matrix = np.empty((n, p + bool(intercept)), order="F" if features.flags.f_contiguous and n > p else "C")
    matrix[:, p:] = 1
    return matrix


def prepare_into(matrix: Array, features: Array, target: Array, attack: Attack, loss: Loss) -> Prepared:
    """`prepare`, for checked data. The `features` may be the first columns of the `matrix`, and need no other copy.

    They are centred into it if it has a column to spare, for the intercept. Otherwise they must be all of it.
    """
    if isinstance(loss, MarginLoss) and set(np.unique(target)) != {-1, 1}:
        raise ArgumentError("y", f"must hold the labels -1 and 1, and both, got {np.unique(target)[:5].tolist()}")
    if not loss.is_quadratic:
        loss.check_conjugate()
    p = features.shape[1]
    intercept = matrix.shape[1] > p
    x_mean = _centre(features, out=matrix[:, :p]) if intercept else np.zeros(p)

    x_scale = _unit_of(matrix[:, :p])
    if _LEAST_SAFE_SIZE < x_scale < _LARGEST_SAFE_SIZE:
        x_scale = 1.0
    else:
        matrix = matrix / np.where(np.arange(matrix.shape[1]) < p, x_scale, 1)

    # Only the squared loss has a fit that scales with y.
    y_mean = 0.0
    y_scale = 1.0
    if loss.is_quadratic:
        target = target.copy()
        y_mean = float(_centre(target, out=target)) if intercept else 0.0
        y_scale = _unit_of(target)
        target /= y_scale
    problem = Problem(DenseDesign(matrix, intercept), target, attack, loss)
    return Prepared(problem, Units(x_scale, y_scale, x_mean, y_mean))


def _centre(values: Array, out: Array) -> Array:
    """Subtract the mean, and return it. Removing the first row first makes a constant column exactly zero."""
    first: Array = values[0].copy()
    np.subtract(values, first, out=out)
    rest: Array = out.mean(axis=0)
    out -= rest
    return first + rest


def _unit_of(values: Array) -> float:
    return float(power_of_two_near(max(values.max(), -values.min())))
