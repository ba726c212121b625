"""The squared errors of a regression on held-out rows: by refitting without them, or by the leave-one-out formula."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.model.attacks import dual_norm
from cgmt.training.problem import Problem, Units
from cgmt.training.train import Complaint, Fit, fits, ignore
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import Rows, Split, each_alone
from cgmt.training.validation.leave_one_out import LeaveOneOut
from cgmt.training.validation.leverage import doubtful_rows, rows_to_refit
from cgmt.training.validation.radius_search import UNCERTIFIED, Losses, Part

# Radii that a search solves together. It may stop at any of them, and the smallest cost the most.
_LOOKAHEAD = 8


class TooManyRefitsError(Exception):
    """Leave-one-out would have to refit more rows than it was allowed."""


@dataclass(frozen=True, eq=False)
class Scorer:
    """Makes the parts that `radius_search` sums. `full_fits` gathers the fits that they make on all the rows."""

    data: Dataset
    eps_test: float | None
    tol: float
    complain: Complaint
    is_search: bool
    full_fits: dict[float, Fit] = field(default_factory=dict)

    def test_radius(self, eps: float) -> float:
        return eps if self.eps_test is None else self.eps_test

    def folds(self, splits: Sequence[Split]) -> list[Part]:
        return [partial(self._by_refit, splits, index) for index in range(len(splits))]

    def leave_one_out(self, most_refits: int) -> tuple[list[Part], str]:
        """The parts, and the method's name. They too may raise `TooManyRefitsError`, at any radius."""
        problem = self.data.prepared[0]
        risky = rows_to_refit(problem, self.data.is_rescaled)
        if len(risky) > most_refits:
            raise TooManyRefitsError
        refits = self.folds(each_alone(risky, problem.n))
        if len(risky) == problem.n:
            return refits, "leave-one-out"
        return [partial(self._by_formula, risky, most_refits), *refits], "approximate leave-one-out"

    def _by_refit(self, splits: Sequence[Split], index: int, radii: Array) -> Iterator[Losses]:
        (problem, units), rows, target = self.data.divided(*splits[index])
        for fit in self._trained(problem, units, radii):
            yield UNCERTIFIED if fit is None else self._losses(target - rows @ fit.coef - fit.intercept, fit)

    def _by_formula(self, risky: Rows, most_refits: int, radii: Array) -> Iterator[Losses]:
        """All rows but the `risky` ones, which have parts of their own."""
        problem, units = self.data.prepared
        formula = LeaveOneOut(problem)
        for fit in self._trained(problem, units, radii):
            if fit is None:
                yield UNCERTIFIED
                continue
            self.full_fits[fit.eps] = fit
            held_out, doubtful = self._formula_at(formula, fit, risky)
            if len(doubtful) > most_refits:
                raise TooManyRefitsError
            sums = [next(part(np.array([fit.eps]))) for part in self.folds(each_alone(doubtful, problem.n))]
            sums.append(self._losses(np.delete(held_out, np.append(risky, doubtful)), fit))
            yield Losses(*np.sum(sums, axis=0))

    def _formula_at(self, formula: LeaveOneOut, fit: Fit, risky: Rows) -> tuple[Array, Rows]:
        """Every row's held-out residual, and the rows besides the risky ones at which it is not to be trusted."""
        problem, units = self.data.prepared
        eps = fit.eps / units.x_scale
        coef = fit.coef * (units.x_scale / units.y_scale)
        residual = training_residuals(problem, units, fit)
        held_out = formula.residuals(eps, coef, residual, fit.dual / units.y_scale)
        if eps == 0:  # the formula is exact
            return held_out * units.y_scale, np.arange(0)
        others = np.delete(np.arange(problem.n), risky)
        doubtful = doubtful_rows(problem, residual[others], held_out[others], eps * dual_norm(coef, fit.attack))
        return held_out * units.y_scale, others[doubtful]

    def _trained(self, problem: Problem, units: Units, radii: Array) -> Iterator[Fit | None]:
        """A search passes over a fit that is not certified, and gets None for it."""
        if not self.is_search:
            return fits(problem, units, radii, self.tol, self.complain)
        trained = fits(problem, units, radii, self.tol, ignore, _LOOKAHEAD)
        return (fit if fit.meets(self.tol) else None for fit in trained)

    def _losses(self, residual: Array, fit: Fit) -> Losses:
        shift = self.test_radius(fit.eps) * dual_norm(fit.coef, fit.attack)
        return Losses(len(residual), *squared_errors(residual, shift))


def training_residuals(problem: Problem, units: Units, fit: Fit) -> Array:
    """In the problem's units."""
    offset = fit.intercept - units.y_mean + fit.coef @ units.x_mean
    residual: Array = problem.y - (problem.X @ (fit.coef * units.x_scale) + offset) / units.y_scale
    return residual


def squared_errors(residual: Array, shift: float) -> tuple[float, float]:
    """Their sums as they are, and under an attack that moves each prediction by `shift`."""
    return float(residual @ residual), float(np.sum((np.abs(residual) + shift) ** 2))
