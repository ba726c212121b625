"""Cross-validation of a regression: by its squared errors, or by its own loss if that is another."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from cgmt.arrays import Array, weighted_sum
from cgmt.model.reach import Exposure
from cgmt.training.least_squares import least_squares
from cgmt.training.solvers.unattacked import best_scores
from cgmt.training.threads import one_pool
from cgmt.training.train import Complaint, Fit, fits, ignore
from cgmt.training.validation import radius_search
from cgmt.training.validation.cross_validation import CrossValidation
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import Split
from cgmt.training.validation.leave_one_out import LeaveOneOut
from cgmt.training.validation.ledger import Entry, Ledger
from cgmt.training.validation.radius_search import Losses, PathEnd

# Radii that a search solves together. It may stop at any of them, and the smallest cost the most.
_LOOKAHEAD = 8
# A robust loss is chosen for its outliers, so they must not choose the radius. An error counts up to so many times the
# median distance of the targets from their median.
_LARGEST_ERROR = 10
# Where the weights split evenly, their rounding must not choose between the two middle targets.
_JUST_BELOW_HALF = 0.5 - 1e-9


def fits_of(
    data: Dataset, radii: Array, tol: float, complain: Complaint, lookahead: int | None = None
) -> Iterator[Fit]:
    """A regression for each of some descending radii."""
    found = (fit for leg in data.legs(radii) for fit in fits(*leg, tol, complain, lookahead))
    return (replace(fit, eps=eps) for eps, fit in zip(radii.tolist(), found, strict=True))


@one_pool()
def fit_of(data: Dataset, eps: float, tol: float, complain: Complaint) -> Fit:
    return next(fits_of(data, np.array([eps]), tol, complain))


class RegressionValidation(CrossValidation[Fit]):
    # Whoever wants each row's held-out error, and not only their means, puts a ledger here.
    ledger: Ledger | None = None

    @cached_property
    def full_fits(self) -> dict[float, Fit]:
        """Those that were made on all the rows along the way, by radius."""
        return {}

    @property
    def has_formula(self) -> bool:
        """Whether leave-one-out can do without refitting."""
        data = self.data
        problem = data.prepared.problem
        return problem.is_plain and problem.p > 0 and data.distinct is data and data.own_radii is None

    def full_fit(self, eps: float) -> Fit:
        return self.full_fits.get(eps) or fit_of(self.data, eps, self.tol, self._complain)

    def fits(self, data: Dataset, radii: Array) -> Iterator[Fit | None]:
        trained = fits_of(data, radii, self.tol, self._complain_of_candidate, _LOOKAHEAD if self.is_search else None)
        return (None if self.is_search and not fit.meets(self.tol) else fit for fit in trained)

    def losses(self, y: Array, scores: Array, shift: float, weights: Array | None, fit: Fit) -> Losses:
        return self.of_errors(y - scores, shift, weights)

    def of_errors(self, errors: Array, shift: float, weights: Array | None) -> Losses:
        """Their sums as they are, and under an attack that moves each prediction by `shift`."""
        sizes = np.abs(errors)
        rows = len(errors) if weights is None else float(weights.sum())
        squared = weighted_sum(sizes**2, weights)
        squared_attacked = weighted_sum((sizes + shift) ** 2, weights)
        if self.data.loss.is_quadratic:
            return Losses(rows, squared, squared_attacked, squared, squared_attacked)
        plain = weighted_sum(self.capped_losses(errors), weights)
        return Losses(rows, plain, weighted_sum(self.capped_losses(errors, shift), weights), squared, squared_attacked)

    def capped_losses(self, errors: Array, shift: float = 0.0) -> Array:
        return self.data.loss.value(np.minimum(np.abs(errors), self._largest_error) + shift)

    @cached_property
    def median(self) -> float:
        """Of the targets."""
        data = self.data.distinct
        return float(np.quantile(data.y, _JUST_BELOW_HALF, method="inverted_cdf", weights=data.weights))

    @cached_property
    def _largest_error(self) -> float:
        distances = np.abs(self.data.distinct.y - self.median)
        return _LARGEST_ERROR * float(np.median(distances[distances > 0])) if distances.any() else math.inf

    def _record(self, eps: float, split: Split, scores: Array, exposure: Exposure) -> None:
        if self.ledger is not None:
            y = self.data.y
            weights = self.data.scoring_weights
            mean = np.average(y[split.train], weights=None if weights is None else weights[split.train])
            self.ledger.add(eps, Entry(split.test, y[split.test] - scores, exposure, float(mean)))

    def _candidates(self) -> Array:
        return radius_search.candidates(self.data.prepared.problem, self.range.largest, self.is_by_attack)

    def _path_end(self) -> PathEnd:
        return _Unattacked(self)


class _Unattacked:
    """The fit at radius zero. Most searches need little of it, so it is computed on demand."""

    def __init__(self, validation: RegressionValidation) -> None:
        self._validation = validation
        self._data = validation.data
        self._prepared = validation.data.prepared

    @cached_property
    def promised_risk(self) -> float:
        """By leave-one-out, or else with the same leverage in every row. A wide table promises nothing."""
        problem, units = self._prepared
        spare_rows = problem.n - problem.design.width
        if spare_rows <= 0:
            return math.inf
        if not self._validation.has_formula:
            return self._total(self._errors * (problem.n / spare_rows)) / problem.n
        coef = problem.design.padded(least_squares(problem.dense, problem.y).coef)
        held_out = LeaveOneOut(problem).of_least_squares(problem.residual(coef)) * units.y_scale
        shift = self._validation.test_shift(0.0, units.for_user(coef).coef)
        return self._validation.of_errors(held_out, shift, weights=None).attacked / problem.n

    def distance(self, eps: float) -> float:
        return abs(self._total(self._errors_at(eps)) - self._total(self._errors))

    def _total(self, errors: Array) -> float:
        return self._validation.of_errors(errors, 0.0, self._prepared.problem.design.row_weights).plain

    def _errors_at(self, eps: float) -> Array:
        fit = self._validation.full_fits.get(eps) or fit_of(self._data, eps, self._validation.tol, ignore)
        return self._prepared.shortfall(fit.coef, fit.intercept)

    @cached_property
    def _errors(self) -> Array:
        problem, units = self._prepared
        if problem.has_decay or self._data.own_radii is not None:
            return self._errors_at(0.0)
        return (problem.y - best_scores(problem, self._validation.tol)) * units.y_scale
