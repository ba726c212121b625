"""The best fit on the columns that are not attacked. It is the fit from the zero threshold on."""

from dataclasses import replace

import numpy as np

from cgmt.arrays import Array, Flags
from cgmt.model.attacks import LINF
from cgmt.model.losses import LOGISTIC, MaxMarginLoss
from cgmt.model.roots import bisect
from cgmt.training.certificates import Solution, certificate_of
from cgmt.training.problem import Baseline, Problem
from cgmt.training.solvers.interior_point.solver import InteriorPoint
from cgmt.training.solvers.loop import Search, best_solution, solve
from cgmt.training.solvers.multipliers.solver import Multipliers

# No classifier's best constant score is larger.
_LARGEST_SCORE = 1e100
# The one fit serves every later tolerance, so it must reach this gap.
_BASELINE_GAP = 1e-9
# Such fits are the start of other work, so they aim at this share of their tolerance.
_AIMED_SHARE = 1e-3


def with_baseline(problem: Problem, intercept: bool) -> Problem:
    design = problem.design
    if problem.loss.is_quadratic and not design.damped:
        return problem
    if isinstance(problem.loss, MaxMarginLoss):
        # It has no constant fit. That of a softer loss is as good a start, and no larger radius separates the classes.
        return replace(problem, baseline=with_baseline(replace(problem, loss=LOGISTIC), intercept).baseline)

    if design.width == design.p:
        return replace(problem, baseline=_at_zero(problem))
    if intercept and design.width == design.p + 1:
        return replace(problem, baseline=_best_intercept(problem))
    solution = solve_without_attack(problem.restricted(np.arange(0)), _BASELINE_GAP)
    return replace(problem, baseline=Baseline(solution.coef, solution.dual, solution.net_gap))


def solve_without_attack(problem: Problem, tol: float) -> Solution:
    """For a design with no X. It gets one column of zeros, so that the solvers need no special case."""
    design = problem.design.with_blank_column()
    blank = replace(problem, design=design, attack=LINF, decay=float(problem.has_decay), baseline=_at_zero(problem))
    solution = solve(Search(certificate_of(blank, _AIMED_SHARE * tol), eps=1.0), [Multipliers(blank)])
    if solution is None or not solution.meets(tol):
        search = Search(certificate_of(blank, tol), eps=1.0, best=solution)
        solution = best_solution(search, [InteriorPoint(blank), InteriorPoint(blank, by_qr=True)])
    return solution._replace(coef=solution.coef[1:])


def _at_zero(problem: Problem) -> Baseline:
    design = problem.design
    loss = LOGISTIC if isinstance(problem.loss, MaxMarginLoss) else problem.loss
    return Baseline(np.zeros(design.width - design.p), design.weighted(loss.dual(problem.y, 0.0)))


def _best_intercept(problem: Problem) -> Baseline:
    """Where the duals sum to zero. At a corner of the loss they jump, and the rows there share what is missing."""
    y = problem.y
    values = y
    counts = problem.design.weighted(np.ones(problem.n))
    limits = np.array([y.min(), y.max()])
    if problem.has_labels:
        values = np.array([-1.0, 1.0])
        counts = np.array([counts @ (y < 0), counts @ (y > 0)])
        limits = _LARGEST_SCORE * values
    if problem.loss is LOGISTIC:
        log_odds = np.log(counts[1:] / counts[:1])
        return Baseline(log_odds, problem.design.weighted(LOGISTIC.dual(y, log_odds)))

    def is_too_high(score: Array) -> Flags:
        return np.atleast_1d(problem.loss.dual(values, score) @ counts <= 0)

    with np.errstate(all="ignore"):
        low, high = bisect(is_too_high, np.nextafter(limits[:1], -np.inf), limits[1:])
    # A residual of exactly zero has a dual of zero, which is neither of its limits.
    below, above = (
        problem.design.weighted(problem.loss.dual(y, score))
        for score in (np.nextafter(low, -np.inf), np.nextafter(high, np.inf))
    )
    jump = below.sum() - above.sum()
    share = below.sum() / jump if jump > 0 else 0.0
    return Baseline(high, below + share * (above - below))
