"""Leave-one-out as parts for a search: the formula for most rows, and a refit for each row that it cannot speak for."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.training.train import Fit
from cgmt.training.validation.folds import each_alone
from cgmt.training.validation.leave_one_out import LeaveOneOut
from cgmt.training.validation.ledger import Entry
from cgmt.training.validation.leverage import doubtful_rows, rows_to_refit
from cgmt.training.validation.radius_search import UNCERTIFIED, Losses, Part
from cgmt.training.validation.squared_errors import RegressionValidation


class TooManyRefitsError(Exception):
    """Leave-one-out would have to refit more rows than it was allowed."""


class Scheme(NamedTuple):
    parts: list[Part]
    method: str  # its name, for a report


def leave_one_out(validation: RegressionValidation, most_refits: int) -> Scheme:
    """The parts too may raise `TooManyRefitsError`, at any radius."""
    data = validation.data
    n = len(data.distinct.y)
    risky = rows_to_refit(data.prepared.problem, data.is_rescaled) if validation.has_formula else np.arange(n)
    if len(risky) > most_refits:
        raise TooManyRefitsError
    refits = validation.refits(each_alone(risky, n).spread(data.distinct_of_row))
    if len(risky) == n:
        return Scheme(refits, "leave-one-out")
    return Scheme([partial(_by_formula, validation, risky, most_refits), *refits], "approximate leave-one-out")


def _by_formula(validation: RegressionValidation, risky: Indices, most_refits: int, radii: Array) -> Iterator[Losses]:
    """All rows but the `risky` ones, which have parts of their own."""
    prepared = validation.data.prepared
    formula = LeaveOneOut(prepared.problem)
    ordinary = np.delete(np.arange(prepared.problem.n), risky)
    for fit in validation.fits(validation.data, radii):
        validation.on_fit()
        if fit is None:
            yield UNCERTIFIED
            continue
        validation.full_fits[fit.eps] = fit
        held_out, doubtful = _formula_at(validation, formula, fit, ordinary)
        if len(doubtful) > most_refits:
            raise TooManyRefitsError
        refits = validation.refits(each_alone(doubtful, prepared.problem.n))
        sums = [next(part(np.array([fit.eps]))) for part in refits]
        trusted = ordinary[~np.isin(ordinary, doubtful)] if len(doubtful) else ordinary
        errors = _at(held_out, trusted)
        sums.append(validation.of_errors(errors, validation.test_shift(fit.eps, fit.coef), weights=None))
        if validation.ledger is not None:
            validation.ledger.add(fit.eps, Entry(trusted, errors, validation.data.reach.exposure(fit.coef)))
        yield Losses(*np.sum(sums, axis=0))


def _formula_at(
    validation: RegressionValidation, formula: LeaveOneOut, fit: Fit, ordinary: Indices
) -> tuple[Array, Indices]:
    """Every row's held-out residual, and the `ordinary` rows at which it is not to be trusted."""
    problem, units = validation.data.prepared
    eps = fit.eps / units.x_scale
    coef = units.for_solver(fit.coef, fit.intercept)
    residual = problem.residual(coef)
    held_out = formula.residuals(eps, coef[: problem.p], residual, fit.dual / units.y_scale)
    if eps == 0:  # the formula is exact
        return held_out * units.y_scale, np.arange(0)
    doubtful = doubtful_rows(problem, _at(residual, ordinary), _at(held_out, ordinary), problem.shift(eps, coef))
    return held_out * units.y_scale, ordinary[doubtful]


def _at(values: Array, rows: Indices) -> Array:
    """With no copy if those are all the rows, as they usually are."""
    return values if len(rows) == len(values) else values[rows]
