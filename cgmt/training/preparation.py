"""A user's data and options as a `Problem`, with all that is needed to report its fits in their units."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Flags, Matrix, Numbers
from cgmt.checks.arguments import checked_matrix_data, checked_scales, checked_weights
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import Attack
from cgmt.model.losses import SQUARED, Loss, MarginLoss, MaxMarginLoss
from cgmt.training.features import SPANNED, Coefficients, Features, Layout, arrange, centre, unit_of
from cgmt.training.problem import Problem
from cgmt.training.solvers.baseline import with_baseline

# The solvers take squares and products of such numbers.
_LEAST_SIZE = 1e-100
_LARGEST_SIZE = 1e100


@dataclass(frozen=True, eq=False)
class Units:
    """How a `Problem` relates to the user's data. Its y is theirs, less a fit on the free columns, over `y_scale`."""

    features: Features
    y_scale: float = 1.0
    free_fit: Numbers = 0.0  # that fit's coefficients
    is_counted: Flags | None = None  # the user's rows that have a weight, if not all do

    @property
    def x_scale(self) -> float:
        """The user's radii are the problem's times this."""
        return self.features.x_scale

    def for_user(self, solved: Array) -> Coefficients:
        design = self.features.design
        coef = solved * self.y_scale
        coef[design.width - design.free :] += self.free_fit
        return self.features.for_user(coef)

    def for_solver(self, coef: Array, intercept: float) -> Array:
        design = self.features.design
        solved = self.features.for_solver(Coefficients(coef, intercept))
        solved[design.width - design.free :] -= self.free_fit
        return solved / self.y_scale

    def dual_for_user(self, solved: Array) -> Array:
        if self.is_counted is None:
            return solved * self.y_scale
        dual = np.zeros(len(self.is_counted))
        dual[self.is_counted] = solved * (self.y_scale * len(dual) / len(solved))
        return dual


class Prepared(NamedTuple):
    problem: Problem
    units: Units

    @property
    def zero_threshold(self) -> float:
        """In the user's units."""
        return self.problem.zero_threshold * self.units.x_scale

    def shortfall(self, coef: Array, intercept: float) -> Array:
        """Of the user's fit on the training rows, without attack, and in the user's units."""
        return self.problem.shortfall(0.0, self.units.for_solver(coef, intercept)) * self.units.y_scale


def prepare(
    X: ArrayLike,
    y: ArrayLike,
    attack: Attack,
    intercept: bool,
    loss: Loss = SQUARED,
    *,
    weight_decay: float = 0.0,
    sample_weight: ArrayLike | None = None,
    attack_scales: ArrayLike | None = None,
) -> Prepared:
    matrix, target = checked_matrix_data(X, y)
    rows = counted_rows(matrix, target, checked_weights(sample_weight, len(target)))
    decay = decay_under(loss, weight_decay)
    layout = Layout(intercept, checked_scales(attack_scales, matrix.shape[1]), has_decay=decay > 0)
    problem, units = prepare_target(arrange(rows.X, layout, rows.weights), rows.y, attack, loss, decay)
    return Prepared(problem, replace(units, is_counted=rows.is_counted))


class CountedRows(NamedTuple):
    X: Matrix
    y: Array
    weights: Array | None
    is_counted: Flags | None


def counted_rows(X: Matrix, y: Array, weights: Array | None) -> CountedRows:
    """Without the rows of weight zero."""
    if weights is None or weights.all():
        return CountedRows(X, y, relative_weights(weights), None)
    is_counted = weights > 0
    return CountedRows(X[is_counted], y[is_counted], relative_weights(weights[is_counted]), is_counted)


def relative_weights(weights: Array | None) -> Array | None:
    """With a mean of 1, or None if they are equal."""
    if weights is None or weights.min() == weights.max():
        return None
    shares: Array = weights / weights.max()
    return shares / float(shares.mean())


def decay_under(loss: Loss, weight_decay: float) -> float:
    """Max-margin minimises nothing else, so any positive decay gives it the same fit."""
    return weight_decay or float(isinstance(loss, MaxMarginLoss))


def prepare_target(features: Features, y: Array, attack: Attack, loss: Loss, weight_decay: float) -> Prepared:
    """Problems with the same `features` share their factorisations."""
    design = features.design
    units = Units(features)
    if isinstance(loss, MarginLoss):
        if set(np.unique(y)) != {-1, 1}:
            raise ArgumentError("y", f"must hold the labels -1 and 1, and both, got {np.unique(y)[:5].tolist()}")
    elif loss.is_quadratic:  # only its fit scales with y
        y, free_fit = _less_free_fit(features, y)
        units = Units(features, unit_of(y), free_fit)
        y = y / units.y_scale
    elif features.intercept:  # a mean would carry an outlier's rounding error into every row
        free_fit = np.append(np.zeros(design.free - 1), np.median(y))
        units = Units(features, 1.0, free_fit)
        y = y - free_fit[-1]

    damping = design.n * weight_decay / features.x_scale / features.x_scale
    decay = damping / _attack_scales(features) ** 2 if damping else 0.0
    if weight_decay and not _LEAST_SIZE < damping < _LARGEST_SIZE:
        raise ArgumentError("weight_decay", "is out of all proportion to the squares of X: change their units")
    if not loss.is_quadratic and y.any() and not _LEAST_SIZE < unit_of(y) < _LARGEST_SIZE:
        raise ArgumentError("y", f"must be of a size from 1e-100 to 1e100 for this loss, got {unit_of(y):.0e}")
    return Prepared(with_baseline(Problem(design, y, attack, loss, decay, damping), features.intercept), units)


def _less_free_fit(features: Features, y: Array) -> tuple[Array, Array]:
    """What least squares on the free columns leaves of y, and its coefficients."""
    design = features.design
    remainder = y.copy()
    coef = np.zeros(design.free)
    if features.intercept:
        coef[-1] = centre(remainder, design.row_weights, out=remainder)
    spread = np.abs(remainder).max()
    for _ in range(2 if design.free > features.intercept else 0):  # the second pass removes what rounding left
        more = design.free_fit(design.weighted(remainder))
        remainder -= design.free_columns @ more
        coef += more
    if np.abs(remainder).max() < SPANNED * spread:
        remainder[:] = 0
    return remainder, coef


def _attack_scales(features: Features) -> Numbers:
    """Of the columns of X, as one number if they are the same."""
    scales = np.broadcast_to(features.divisors, features.p)[: features.design.p]
    return scales if len(scales) and scales.min() < scales.max() else float(scales.max(initial=0) or 1)
