"""Cross-validation of a regression by its squared errors."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cgmt.arrays import Array
from cgmt.training.least_squares import least_squares
from cgmt.training.problem import Prepared
from cgmt.training.train import Fit, fit_at, fits, ignore
from cgmt.training.validation import radius_search
from cgmt.training.validation.cross_validation import CrossValidation
from cgmt.training.validation.folds import Split
from cgmt.training.validation.leave_one_out import LeaveOneOut
from cgmt.training.validation.ledger import Entry, Ledger
from cgmt.training.validation.radius_search import Losses, PathEnd

# Radii that a search solves together. It may stop at any of them, and the smallest cost the most.
_LOOKAHEAD = 8


def squared_errors(residual: Array, shift: float) -> Losses:
    """Their sums as they are, and under an attack that moves each prediction by `shift`."""
    return Losses(
        len(residual), plain=float(residual @ residual), attacked=float(np.sum((np.abs(residual) + shift) ** 2))
    )


def training_residuals(prepared: Prepared, fit: Fit) -> Array:
    """In the problem's units."""
    problem, units = prepared
    offset = fit.intercept - units.y_mean + fit.coef @ units.x_mean
    residual: Array = problem.y - (problem.design.X @ (fit.coef * units.x_scale) + offset) / units.y_scale
    return residual


class RegressionValidation(CrossValidation[Fit]):
    # Whoever wants each row's held-out error, and not only their means, puts a ledger here.
    ledger: Ledger | None = None

    @cached_property
    def full_fits(self) -> dict[float, Fit]:
        """Those that were made on all the rows along the way, by radius."""
        return {}

    def full_fit(self, eps: float) -> Fit:
        return self.full_fits.get(eps) or fit_at(self.data.prepared, eps, self.tol, self._complain)

    def fits(self, prepared: Prepared, radii: Array) -> Iterator[Fit | None]:
        trained = fits(prepared, radii, self.tol, self._complain_of_candidate, _LOOKAHEAD if self.is_search else None)
        return (None if self.is_search and not fit.meets(self.tol) else fit for fit in trained)

    def losses(self, y: Array, scores: Array, shift: float, fit: Fit) -> Losses:
        return squared_errors(y - scores, shift)

    def _record(self, eps: float, split: Split, scores: Array, fit: Fit) -> None:
        if self.ledger is not None:
            y = self.data.y
            norm = float(self.data.attack.dual_norm(fit.coef))
            self.ledger.add(eps, Entry(split.test, y[split.test] - scores, norm, float(y[split.train].mean())))

    def _candidates(self) -> Array:
        prepared = self.data.prepared
        return radius_search.candidates(prepared.problem, prepared.zero_threshold, self.is_by_attack)

    def _path_end(self) -> PathEnd:
        return _LeastSquares(self)


class _LeastSquares:
    """Most searches need little of it, so it is computed on demand."""

    def __init__(self, validation: RegressionValidation) -> None:
        self._validation = validation
        self._prepared = validation.data.prepared

    @cached_property
    def promised_risk(self) -> float:
        """By leave-one-out. A wide table promises nothing."""
        problem, units = self._prepared
        if problem.n <= problem.p + problem.design.intercept:
            return math.inf
        held_out = LeaveOneOut(problem).of_least_squares(self._residual) * units.y_scale
        shift = self._validation.test_shift(0.0, units.for_user(self._coef).coef)
        return squared_errors(held_out, shift).attacked / problem.n

    def distance(self, eps: float) -> float:
        fit = self._validation.full_fits.get(eps) or fit_at(self._prepared, eps, self._validation.tol, ignore)
        residual = training_residuals(self._prepared, fit)
        return float(residual @ residual - self._residual @ self._residual) * self._prepared.units.y_scale**2

    @cached_property
    def _coef(self) -> Array:
        problem = self._prepared.problem
        return least_squares(problem.design, problem.y).coef

    @cached_property
    def _residual(self) -> Array:
        problem = self._prepared.problem
        return problem.y - problem.design.X @ self._coef
