"""The fit at radius zero: least squares, of minimum dual norm where it is not unique."""

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.checks.errors import ConvergenceError
from cgmt.model.attacks import length
from cgmt.training.certificate import Solution, objective
from cgmt.training.least_squares import least_squares, row_space
from cgmt.training.problem import Problem
from cgmt.training.solvers.schedule import interpolates, solve_radii


def unattacked_fit(problem: Problem) -> Solution:
    """There is no duality gap at ε = 0, so `gap` is the scaled residual of the normal equations."""
    coef, rank = least_squares(problem)
    if problem.attack == "linf" and rank < np.count_nonzero(problem.column_squares) and coef.any():
        coef = basis_pursuit(problem, coef)[0]
    residual = problem.y - problem.X @ coef
    offset = np.full(int(problem.intercept), residual.mean())
    residual -= offset.sum()
    lengths = np.sqrt(problem.column_squares)
    scales = lengths * (length(problem.y) + length(lengths * coef))
    gap = float((np.abs(residual @ problem.X) / np.where(scales > 0, scales, 1)).max())
    return Solution(np.append(coef, offset), residual, objective(residual, 0), gap)


def basis_pursuit(problem: Problem, coef: Array) -> tuple[Array, Array]:
    """The θ of least ℓ1 norm with Xθ = X·coef, and a subgradient of the norm there in the row space of X.

    By Theorem 1 of Ribeiro et al. (2023), training at any small radius gives it. Orthonormal rows
    describe the same constraint, and make that training well conditioned.
    """
    rows = row_space(problem).basis.T
    whitened = Problem(np.ascontiguousarray(rows), rows @ coef, "linf", intercept=False)
    for solution in solve_radii(whitened, whitened.zero_threshold * np.geomspace(1e-3, 1e-9, 4), 1e-9):
        if solution.net_gap <= 1e-9 and interpolates(whitened, solution.coef):
            slope = solution.dual @ rows
            return solution.coef, slope / np.abs(slope).max()
    raise ConvergenceError("no radius gave the interpolator of least ℓ1 norm")
