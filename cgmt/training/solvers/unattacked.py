"""The squared loss at radius zero: least squares, of minimum dual norm where it is not unique."""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, length
from cgmt.checks.errors import ConvergenceError
from cgmt.model.attacks import LINF
from cgmt.model.losses import SQUARED
from cgmt.training.certificates import Solution
from cgmt.training.design import DenseDesign
from cgmt.training.least_squares import least_squares, spans
from cgmt.training.problem import Problem
from cgmt.training.rounding import interpolates
from cgmt.training.solvers.schedule import solve_radii

LEAST_SQUARES = "least squares"
# The radii that are tried for an interpolating fit, as shares of the zero threshold, and the gap that it must reach.
_SMALL_SHARES = np.geomspace(1e-3, 1e-9, 4)
_PURSUIT_GAP = 1e-9


class Pursuit(NamedTuple):
    coef: Array
    subgradient: Array  # of the ℓ1 norm at `coef`, in the span of the rows


def unattacked_fit(problem: Problem) -> Solution:
    """There is no duality gap at ε = 0, so `gap` is the scaled residual of the normal equations."""
    design = problem.design
    coef, rank = least_squares(design, problem.y)
    is_unique = rank == np.count_nonzero(design.column_squares) or not coef.any()
    if problem.attack.is_sparse and not is_unique:
        coef = basis_pursuit(design, coef).coef
    residual = problem.y - design.X @ coef
    offset = float(residual.mean()) if design.intercept else 0.0
    residual -= offset

    lengths = design.column_lengths
    term_sizes = lengths * (length(problem.y) + length(lengths * coef))
    gap = float((np.abs(design.correlate(residual)) / np.where(term_sizes > 0, term_sizes, 1)).max())
    return Solution(design.padded(coef, offset), residual, SQUARED.mean(residual), gap, solver=LEAST_SQUARES)


def basis_pursuit(design: DenseDesign, coef: Array) -> Pursuit:
    """The θ of least ℓ1 norm with Xθ = X·coef.

    By Theorem 1 of Ribeiro et al. (2023), training at any small radius gives it. Orthonormal rows
    describe the same constraint, and make that training well conditioned.
    """
    rows = spans(design).rows.T
    whitened = Problem(DenseDesign(np.ascontiguousarray(rows), intercept=False), rows @ coef, LINF)
    for solution in solve_radii(whitened, whitened.zero_threshold * _SMALL_SHARES, _PURSUIT_GAP):
        if solution.meets(_PURSUIT_GAP) and interpolates(whitened, solution.coef):
            correlation = solution.dual @ rows
            return Pursuit(solution.coef, correlation / np.abs(correlation).max())
    raise ConvergenceError("no radius gave the interpolator of least ℓ1 norm")
