"""Training at radius zero. Where the best scores leave θ open, it takes the one of least dual norm."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Matrix, length
from cgmt.checks.errors import ConvergenceError
from cgmt.model.attacks import L2, Attack
from cgmt.training.certificates import Candidate, Solution, certificate_of
from cgmt.training.design import DenseDesign, StoredDesign
from cgmt.training.least_squares import least_squares, spans
from cgmt.training.normal_equations import NormalEquations
from cgmt.training.problem import Problem
from cgmt.training.rounding import interpolates
from cgmt.training.solvers.baseline import solve_without_attack
from cgmt.training.solvers.schedule import solve_radii

LEAST_SQUARES = "least squares"
# The radii that are tried for an interpolating fit, as shares of the zero threshold, and the gap that it must reach.
_SMALL_SHARES = np.geomspace(1e-3, 1e-9, 4)
_PURSUIT_GAP = 1e-9
# Such a fit leaves residuals below this share of its shift.
_EXACT_RESIDUAL = 1e-7
# The best scores must reach this share of the tolerance, since turning them into coefficients loses some digits.
_SCORES_SHARE = 0.1


class Pursuit(NamedTuple):
    coef: Array
    subgradient: Array  # of the dual norm at `coef`, in the span of the rows


def unattacked_fit(problem: Problem, tol: float) -> Solution:
    design = problem.design
    if problem.has_decay:
        damped = design.width - design.free
        every_column = replace(design, damped=damped)
        return solve_without_attack(replace(problem, design=every_column, damping=problem.decays[:damped]), tol)
    if not problem.has_labels:
        solution = _least_squares_fit(problem)
        # Every loss is least where the residuals are zero.
        if problem.loss.is_quadratic or interpolates(problem, solution.coef):
            return solution
    candidate, solver = through_scores(problem, 0.0, tol)
    return certificate_of(problem, tol).check(candidate)._replace(solver=solver)


def through_scores(problem: Problem, eps: float, tol: float) -> tuple[Candidate, str]:
    """The fit without attack or decay, as a candidate for any radius, and the solver that found it."""
    scores, best = _in_span_of_columns(problem, _SCORES_SHARE * tol)
    coef = least_norm_fit(problem.design, scores, problem.attack)
    return Candidate(eps, coef, best.dual, is_balanced=best.gap < 1), best.solver


def best_scores(problem: Problem, tol: float) -> Array:
    """Those of that fit, which are quicker to find than its coefficients."""
    design = problem.design
    if not problem.has_labels:
        if isinstance(design, DenseDesign):
            coef = least_norm_fit(design, problem.y, L2)
        else:
            coef = NormalEquations(design.matrix, design.weighted(np.ones(design.n))).solve(design.weighted(problem.y))
        if problem.loss.is_quadratic or interpolates(problem, coef):
            return design.times(coef)
    return _in_span_of_columns(problem, tol)[0]


def _in_span_of_columns(problem: Problem, tol: float) -> tuple[Array, Solution]:
    """The best scores, and their proof.

    Dense columns give way to an orthonormal basis, where units and collinearity cannot be felt. There the dual meets
    Aᵀu = 0 to rounding, which makes it feasible at every radius.
    """
    design = problem.design
    if isinstance(design, DenseDesign) and design.p:
        roots = np.sqrt(design.weighted(np.ones(design.n)) / design.n)[:, None]
        design = replace(design, matrix=np.hstack([spans(design.unweighted).columns / roots, design.free_columns]))
    design = replace(design, free=design.width)
    best = solve_without_attack(replace(problem, design=design), tol)
    return design.times(best.coef), best


def least_norm_fit(design: StoredDesign, y: Array, attack: Attack) -> Array:
    """Least squares, with the least ‖θ‖* where that is not unique."""
    if not isinstance(design, DenseDesign):
        return _sparse_least_norm_fit(design, y, attack)
    free_coef = design.free_fit(design.weighted(y))
    target = (y - design.free_columns @ free_coef) * np.sqrt(design.weighted(np.ones(design.n)))
    if not design.p:
        return free_coef
    coef, rank = least_squares(design.unweighted, target)
    is_unique = rank == np.count_nonzero(design.column_squares) or not coef.any()
    if not attack.is_euclidean and not is_unique:
        coef = basis_pursuit(design, coef, attack).coef
    return design.padded(coef, design.free_fit(design.weighted(y - design.X @ coef)))


def basis_pursuit(design: DenseDesign, coef: Array, attack: Attack) -> Pursuit:
    """The θ of least ‖θ‖* with Xθ = X·coef. Orthonormal rows describe the same constraint, and condition it well."""
    rows = spans(design).rows.T
    solution = _interpolator(Problem(DenseDesign(np.ascontiguousarray(rows)), rows @ coef, attack))
    correlation = solution.dual @ rows
    return Pursuit(solution.coef, correlation / attack.norm(correlation))


def _sparse_least_norm_fit(design: StoredDesign, y: Array, attack: Attack) -> Array:
    equations = NormalEquations(design.matrix, design.weighted(np.ones(design.n)))
    equations.check_resolved()
    coef = equations.solve(design.weighted(y))
    if equations.rank == np.count_nonzero(design.squares):
        return coef
    unweighted = replace(design, row_weights=None)
    scores = design.times(coef)
    free_coef = unweighted.free_fit(scores) if design.free else np.zeros(0)
    fitted = Problem(unweighted, scores - design.free_columns @ free_coef, attack)
    if not length(fitted.y) > _PURSUIT_GAP * length(scores):
        return design.padded(np.zeros(design.p), free_coef)
    return _interpolator(fitted).coef + design.padded(np.zeros(design.p), free_coef)


def _interpolator(problem: Problem) -> Solution:
    """By Theorem 1 of Ribeiro et al. (2023), training at any small radius gives the one of least dual norm."""
    radii = problem.zero_threshold * _SMALL_SHARES
    for eps, solution in zip(radii.tolist(), solve_radii(problem, radii, _PURSUIT_GAP, lookahead=1), strict=True):
        residual = problem.residual(solution.coef)
        if not solution.meets(_PURSUIT_GAP):
            continue
        if interpolates(problem, solution.coef):
            return solution
        if np.abs(residual).max() <= _EXACT_RESIDUAL * problem.shift(eps, solution.coef):
            used = np.flatnonzero(solution.coef)
            coef = solution.coef.copy()
            coef[used] += _least_change(problem.design.columns(used), residual)
            return solution._replace(coef=coef)
    raise ConvergenceError("no radius gave the interpolator of least norm")


def _least_change(columns: Matrix, residual: Array) -> Array:
    from scipy.sparse.linalg import lsmr

    change: Array = lsmr(columns, residual)[0]
    return change


def _least_squares_fit(problem: Problem) -> Solution:
    """There is no duality gap here, so `gap` is the scaled residual of the normal equations."""
    design = problem.design
    coef = least_norm_fit(design, problem.y, problem.attack)
    residual = problem.residual(coef)
    dual = design.weighted(residual)
    lengths = np.sqrt(design.squares)
    term_sizes = lengths * (length(design.weighted(problem.y)) + length(lengths * coef))
    gap = float((np.abs(design.correlate_all(dual)) / np.where(term_sizes > 0, term_sizes, 1)).max(initial=0))
    return Solution(coef, dual, problem.mean_loss(np.abs(residual)), gap, solver=LEAST_SQUARES)
