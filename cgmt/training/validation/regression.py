"""The risks on rows that a fit has not seen, and the radius that they choose."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, checked_data, one_of, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import dual_norm
from cgmt.output.results import DETAIL, Result
from cgmt.training.least_squares import least_squares
from cgmt.training.path import checked_radii
from cgmt.training.problem import Problem
from cgmt.training.threads import one_pool
from cgmt.training.train import DEFAULT_TOL, Complaint, Fit, checked_tol, fits, ignore, refuse
from cgmt.training.validation import folds as folding
from cgmt.training.validation import radius_search
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import Splits
from cgmt.training.validation.held_out_errors import Scorer, TooManyRefitsError, squared_errors, training_residuals
from cgmt.training.validation.leave_one_out import LeaveOneOut
from cgmt.training.validation.leverage import MANY_ROWS
from cgmt.training.validation.radius_search import Part

# Leave-one-out stays the default while its refits are few, and is refused if they would take hours.
_CHEAP_REFITS = 8
MAX_REFITS = 2000
# With few rows, a fold that lacks a fifth of them wants a larger radius than the whole does. Small tables get ten.
_FEW_ROWS = 150
_SMALL_TABLE = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class HeldOut(Result):
    """Held-out risks for each radius, in descending order of radius. `fits` has those made on all the rows."""

    figures: ClassVar[int] = 5

    eps: Array
    eps_test: Array
    sr: Array
    ar: Array
    method: str
    fits: dict[float, Fit] = field(default_factory=dict, metadata=DETAIL)


def held_out_risks(
    X: ArrayLike,
    y: ArrayLike,
    eps: ArrayLike | None = None,
    *,
    eps_test: float | None = None,
    attack: str = "l2",
    intercept: bool = False,
    standardize: bool = False,
    folds: int | str | Splits | None = None,
    groups: ArrayLike | None = None,
    seed: int = 0,
    tol: float = DEFAULT_TOL,
    complain: Complaint = refuse,
) -> HeldOut:
    """Estimate SR and AR at each radius. `eps_test` defaults to the training radius.

    `folds` is a number of shuffled folds, a list of (train, test) indices, or "loo" for leave-one-out: by
    a formula, and by refitting for rows of high leverage. The default is "loo" where that is as good, and
    5 or 10 folds elsewhere. Rows with the same label in `groups` are held out together. With `standardize`, each
    fit divides the columns by their standard deviations in its own training rows, and radii are in those units.

    The default radii descend from the zero threshold until SR (or AR, if `eps_test` is given) is clearly
    rising, or the fit stops changing.
    """
    data = Dataset(*checked_data(X, y), attack, intercept, standardize)
    tuner = RegressionTuner(data, eps_test, tol, complain)
    return tuner.held_out(eps, folds, groups, seed)


class RegressionTuner:
    """Scores radii on held-out rows of one data set, and trains on all its rows."""

    def __init__(self, data: Dataset, eps_test: float | None, tol: float, complain: Complaint = refuse) -> None:
        self._data = data
        self._eps_test = None if eps_test is None else scalar("eps_test", eps_test)
        self._tol = checked_tol(tol)
        self._complain = complain
        self._fits: dict[float, Fit] = {}

    @one_pool()
    def held_out(
        self, eps: ArrayLike | None, folds: int | str | Splits | None, groups: ArrayLike | None, seed: int
    ) -> HeldOut:
        """The risks at the given radii, or at those of a search."""
        n = len(self._data.y)
        if n < 2:
            raise ArgumentError("X", "must have 2 or more rows to hold some out, got 1 sample")
        radii = None if eps is None else np.unique(checked_radii(eps))[::-1]
        scorer = Scorer(self._data, self._eps_test, self._tol, self._complain, radii is None, self._fits)
        is_loo_asked_for = isinstance(folds, str) and one_of("folds", folds, ("loo",)) == "loo"
        if groups is None and (is_loo_asked_for or (folds is None and _is_loo_as_good(self._data.prepared[0]))):
            try:
                parts, method = scorer.leave_one_out(MAX_REFITS if is_loo_asked_for else _CHEAP_REFITS)
                return self._scored(scorer, parts, radii, method)
            except TooManyRefitsError:
                if is_loo_asked_for:
                    problem = f"loo would refit more than {MAX_REFITS:,} rows of this table: give a number of folds"
                    raise ArgumentError("folds", problem) from None
        if folds is None and n < _FEW_ROWS and self._data.X.size <= _SMALL_TABLE:
            folds = 2 * folding.DEFAULT_FOLDS
        splits = folding.splits(folds, groups, n, seed)
        return self._scored(scorer, scorer.folds(splits), radii, folding.describe(splits, groups))

    def best(self, held_out: HeldOut, is_search: bool) -> int:
        """The index of the best radius by SR, or by AR if an attack was named."""
        risks = held_out.sr if self._eps_test is None else held_out.ar
        if is_search:
            return radius_search.centre_of_the_best(risks, len(self._data.y))
        return radius_search.first_least(risks)

    @one_pool()
    def fit(self, eps: float) -> Fit:
        """The fit on all the rows."""
        return self._fits.get(eps) or next(fits(*self._data.prepared, np.array([eps]), self._tol, self._complain))

    def _scored(self, scorer: Scorer, parts: list[Part], radii: Array | None, method: str) -> HeldOut:
        if radii is None:
            problem, units = self._data.prepared
            by_attack = self._eps_test is not None
            candidates = radius_search.candidates(problem, problem.zero_threshold * units.x_scale, by_attack)
            limit = _LeastSquares(scorer)
            scored = dict(radius_search.search(parts, candidates, by_attack, limit, self._data.X.nbytes))
        else:
            scored = dict(radius_search.at_each(parts, radii))
        return HeldOut(
            eps=np.array(list(scored)),
            eps_test=np.array([scorer.test_radius(radius) for radius in scored]),
            sr=np.array([losses.plain for losses in scored.values()]),
            ar=np.array([losses.attacked for losses in scored.values()]),
            method=method,
            fits=dict(self._fits),
        )


class _LeastSquares:
    """The `radius_search.Limit` of a regression. Most searches need little of it, so it is computed on demand."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._problem, self._units = scorer.data.prepared

    @cached_property
    def promised_risk(self) -> float:
        """By leave-one-out. A wide table promises nothing."""
        problem, units = self._problem, self._units
        if problem.n <= problem.p + problem.intercept:
            return math.inf
        held_out = LeaveOneOut(problem).of_least_squares(self._residual) * units.y_scale
        shift = self._scorer.test_radius(0.0) * dual_norm(units.coefficients(self._coef)[0], problem.attack)
        return squared_errors(held_out, shift)[1] / problem.n

    def distance(self, eps: float) -> float:
        problem, units = self._problem, self._units
        fit = self._scorer.full_fits.get(eps) or next(fits(problem, units, np.array([eps]), self._scorer.tol, ignore))
        residual = training_residuals(problem, units, fit)
        return float(residual @ residual - self._residual @ self._residual) * units.y_scale**2

    @cached_property
    def _coef(self) -> Array:
        return least_squares(self._problem)[0]

    @cached_property
    def _residual(self) -> Array:
        residual: Array = self._problem.y - self._problem.X @ self._coef
        return residual


def _is_loo_as_good(problem: Problem) -> bool:
    """With fewer rows its curve is jagged, or most of them have to be refitted."""
    return problem.n >= max(80, 8 * problem.p) or (problem.attack == "l2" and problem.n >= MANY_ROWS)
