"""The risks on rows that a fit has not seen, and the radius that they choose."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.arguments import Array, checked_data, one_of, scalar
from cgmt.model.attacks import dual_norm
from cgmt.model.errors import ArgumentError
from cgmt.model.results import DETAIL, Result
from cgmt.model.threads import one_pool
from cgmt.training import folds as folding
from cgmt.training import radius_search
from cgmt.training.dataset import Dataset
from cgmt.training.folds import Rows, Split, Splits
from cgmt.training.least_squares import least_squares
from cgmt.training.leave_one_out import LeaveOneOut
from cgmt.training.leverage import MANY_ROWS, rows_to_refit
from cgmt.training.path import checked_radii
from cgmt.training.problem import Problem, Units
from cgmt.training.radius_search import UNCERTIFIED, Losses, Part
from cgmt.training.train import DEFAULT_TOL, Complaint, Fit, checked_tol, fits, ignore, refuse

# Leave-one-out stays the default while it takes no more than this many refits.
_MOST_REFITS = 8
# With few rows, a fold that lacks a fifth of them wants a larger radius than the whole does. Small tables get ten.
_FEW_ROWS = 150
_SMALL_TABLE = 100_000
# Radii that are solved together. A search may stop at any of them, and the smallest cost the most.
_LOOKAHEAD = 8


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
        if len(self._data.y) < 2:
            raise ArgumentError("X", "must have 2 or more rows to hold some out, got 1 sample")
        given = None if eps is None else np.unique(checked_radii(eps))[::-1]
        parts, method = self._parts(folds, groups, seed, is_search=given is None)
        if given is None:
            problem, units = self._data.prepared
            by_attack = self._eps_test is not None
            radii = radius_search.candidates(problem, problem.zero_threshold * units.x_scale, by_attack)
            scored = dict(radius_search.search(parts, radii, by_attack, self, self._data.X.nbytes))
        else:
            scored = dict(radius_search.at_each(parts, given))
        return HeldOut(
            eps=np.array(list(scored)),
            eps_test=np.array([self._test_radius(radius) for radius in scored]),
            sr=np.array([losses.plain for losses in scored.values()]),
            ar=np.array([losses.attacked for losses in scored.values()]),
            method=method,
            fits=dict(self._fits),
        )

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

    @cached_property
    def promised_risk(self) -> float:
        """That of least squares, by generalised cross-validation."""
        problem, units = self._data.prepared
        if problem.n <= problem.p + problem.intercept:
            return math.inf
        coef, rank = self._least_squares
        shift = (self._eps_test or 0) * dual_norm(units.coefficients(coef)[0], problem.attack)
        return float(self._least_error / (1 - (rank + problem.intercept) / problem.n) ** 2 + shift**2)

    def distance(self, eps: float) -> float:
        problem, units = self._data.prepared
        fit = self._fits.get(eps) or next(fits(problem, units, np.array([eps]), self._tol, ignore))
        return float(np.sum(_residuals(problem, units, fit) ** 2) * units.y_scale**2) - problem.n * self._least_error

    @cached_property
    def _least_squares(self) -> tuple[Array, int]:
        return least_squares(self._data.prepared[0])

    @cached_property
    def _least_error(self) -> float:
        problem, units = self._data.prepared
        return float(np.mean((problem.y - problem.X @ self._least_squares[0]) ** 2) * units.y_scale**2)

    def _parts(
        self, folds: int | str | Splits | None, groups: ArrayLike | None, seed: int, is_search: bool
    ) -> tuple[list[Part], str]:
        """The held-out rows, and the name of the method."""
        data, problem = self._data, self._data.prepared[0]
        if isinstance(folds, str):
            one_of("folds", folds, ("loo",))
        if groups is None and (folds == "loo" if folds is not None else _is_loo_as_good(problem)):
            risky = rows_to_refit(problem, data.is_rescaled)
            if folds is not None or len(risky) <= _MOST_REFITS:
                alone = folding.each_alone(risky, problem.n)
                parts: list[Part] = [partial(self._by_refit, alone, index, is_search) for index in range(len(risky))]
                if len(risky) == problem.n:
                    return parts, "leave-one-out"
                return [partial(self._by_formula, risky, is_search), *parts], "approximate leave-one-out"
        if folds is None and problem.n < _FEW_ROWS and data.X.size <= _SMALL_TABLE:
            folds = 2 * folding.DEFAULT_FOLDS
        splits = folding.splits(folds, groups, problem.n, seed)
        parts = [partial(self._by_refit, splits, index, is_search) for index in range(len(splits))]
        return parts, folding.describe(splits, groups)

    def _by_refit(self, splits: Sequence[Split], index: int, is_search: bool, radii: Array) -> Iterator[Losses]:
        (problem, units), rows, target = self._data.divided(*splits[index])
        for fit in self._trained(problem, units, radii, is_search):
            yield UNCERTIFIED if fit is None else self._losses(target - rows @ fit.coef - fit.intercept, fit)

    def _by_formula(self, refitted: Rows, is_search: bool, radii: Array) -> Iterator[Losses]:
        problem, units = self._data.prepared
        formula = LeaveOneOut(problem)
        for fit in self._trained(problem, units, radii, is_search):
            if fit is None:
                yield UNCERTIFIED
                continue
            self._fits[fit.eps] = fit
            coef, dual = fit.coef * (units.x_scale / units.y_scale), fit.dual / units.y_scale
            held_out = formula.residuals(fit.eps / units.x_scale, coef, _residuals(problem, units, fit), dual)
            yield self._losses(np.delete(held_out, refitted) * units.y_scale, fit)

    def _trained(self, problem: Problem, units: Units, radii: Array, is_search: bool) -> Iterator[Fit | None]:
        """A search passes over a fit that is not certified, and gets None for it."""
        if not is_search:
            return fits(problem, units, radii, self._tol, self._complain)
        trained = fits(problem, units, radii, self._tol, ignore, _LOOKAHEAD)
        return (fit if fit.meets(self._tol) else None for fit in trained)

    def _losses(self, residual: Array, fit: Fit) -> Losses:
        shift = self._test_radius(fit.eps) * dual_norm(fit.coef, fit.attack)
        return Losses(len(residual), *squared_errors(residual, shift))

    def _test_radius(self, eps: float) -> float:
        return eps if self._eps_test is None else self._eps_test


def _is_loo_as_good(problem: Problem) -> bool:
    """With fewer rows its curve is jagged, or most of them have to be refitted."""
    return problem.n >= max(80, 8 * problem.p) or (problem.attack == "l2" and problem.n >= MANY_ROWS)


def _residuals(problem: Problem, units: Units, fit: Fit) -> Array:
    """On the training rows, in the problem's units."""
    offset = fit.intercept - units.y_mean + fit.coef @ units.x_mean
    residual: Array = problem.y - (problem.X @ (fit.coef * units.x_scale) + offset) / units.y_scale
    return residual


def squared_errors(residual: Array, shift: float) -> tuple[float, float]:
    """Their sums as they are, and under an attack that moves each prediction by `shift`."""
    return float(residual @ residual), float(np.sum((np.abs(residual) + shift) ** 2))
