"""The fit at radius zero: least squares, of minimum dual norm where it is not unique."""

from dataclasses import replace

import numpy as np

from cgmt.model.attacks import length
from cgmt.model.errors import ConvergenceError
from cgmt.training.certificate import Solution, objective
from cgmt.training.least_squares import least_squares
from cgmt.training.problem import Problem
from cgmt.training.solve import interpolates, solve_radii


def unattacked_fit(problem: Problem, tol: float) -> Solution:
    """There is no duality gap at ε = 0, so `gap` is the scaled residual of the normal equations."""
    coef, rank = least_squares(problem)
    if problem.attack == "linf" and rank < np.count_nonzero(problem.column_squares) and coef.any():
        coef = basis_pursuit(replace(problem, y=problem.X @ coef)).coef[: problem.p]
    residual = problem.y - problem.X @ coef
    offset = np.full(int(problem.intercept), residual.mean())
    residual -= offset.sum()
    lengths = np.sqrt(problem.column_squares)
    scales = lengths * (length(problem.y) + length(lengths * coef))
    gap = float((np.abs(residual @ problem.X) / np.where(scales > 0, scales, 1)).max())
    if not gap <= tol:
        raise ConvergenceError(f"least squares left a scaled residual of {gap:.1e}, above tol = {tol:g}")
    return Solution(np.append(coef, offset), residual, objective(residual, 0), gap)


def basis_pursuit(problem: Problem) -> Solution:
    """The interpolator of least ℓ1 norm: by Theorem 1 of Ribeiro et al. (2023), any small radius gives it."""
    for solution in solve_radii(problem, problem.zero_threshold * np.geomspace(1e-3, 1e-27, 13), 1e-9):
        if interpolates(problem, solution):
            return solution
    raise ConvergenceError("no radius gave an interpolating fit: the data are too ill-conditioned")
