"""Each row's held-out residual, approximately, from one fit on all the rows.

With its signs fixed, a fit solves (XXᵀ/Λ + D)·u = y + t·s, where D marks the rows that are not fitted
exactly and Λ is the ridge weight. Taking row i out of that system leaves it the residual
rᵢ + uᵢ(1/Mᵢᵢ − Dᵢᵢ), with M the inverse of the matrix. `leverage.py` finds the rows for which that fails.
"""

from functools import cached_property

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.linalg import lapack

from cgmt.checks.arguments import Array
from cgmt.model.attacks import dual_norm, length
from cgmt.training.least_squares import row_space
from cgmt.training.linalg import Cholesky, add_to_diagonal, gram
from cgmt.training.problem import Problem
from cgmt.training.validation.leverage import NO_SLACK, leverages

# Below this share of the largest, an eigenvalue of XᵀX has too few digits, as when units differ widely.
_LEAST_EIGENVALUE = 1e-11


class LeaveOneOut:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._of_interpolator: Array | None = None

    def residuals(self, eps: float, coef: Array, residual: Array, dual: Array) -> Array:
        """For a fit in the problem's units."""
        if eps == 0:
            return self.of_least_squares(residual)
        problem, norm = self._problem, float(dual_norm(coef, self._problem.attack))
        is_free = np.abs(dual) >= eps * norm * (1 - 1e-7) if norm else np.ones(problem.n, dtype=bool)
        is_free &= (np.abs(residual) > 1e-6 * eps * norm) | (norm == 0)
        # Every radius below the interpolation threshold has the same fit, and the same answer.
        if not is_free.any() and self._of_interpolator is not None:
            return self._of_interpolator
        if problem.attack == "linf" or not norm:
            columns = problem.restricted(np.flatnonzero(coef)).design
            diagonal = _through_factor(columns, gram(columns), is_free)
        else:
            ridge = eps * (np.abs(residual[is_free]).sum() + problem.n * eps * norm) / norm
            diagonal = (self._through_columns if problem.is_tall else self._through_rows)(ridge, is_free)
        held_out: Array = residual + dual * (1 / np.maximum(diagonal, 1e-50) - is_free)
        if not is_free.any():
            self._of_interpolator = held_out
        return held_out

    def of_least_squares(self, residual: Array) -> Array:
        """Exact, for the least ℓ2 norm. A row of leverage 1 is left with (K⁺y)ᵢ/K⁺ᵢᵢ, where K = XXᵀ."""
        slack = 1 - leverages(self._problem)
        is_alone = slack < NO_SLACK
        held_out = residual / np.where(is_alone, 1, slack)
        if is_alone.any():
            root = row_space(self._problem).transform
            held_out[is_alone] = root[is_alone] @ (self._problem.y @ root) / length(root[is_alone]) ** 2
        return held_out

    def _through_columns(self, ridge: float, is_free: NDArray[np.bool_]) -> Array:
        problem = self._problem
        penalties = np.append(np.full(problem.p, ridge), np.zeros(int(problem.intercept)))
        spectrum = problem.column_eigen[0]
        if spectrum.min() + ridge < _LEAST_EIGENVALUE * spectrum.max():
            return _through_factor(problem.design, add_to_diagonal(problem.column_gram.copy(), penalties), is_free)
        values, rotated, squares = self._rotated
        return _through_hat(rotated, squares, 1 / (values + penalties), is_free)

    @cached_property
    def _rotated(self) -> tuple[Array, Array, Array]:
        """The squared lengths of the design's principal columns, those columns, and their squared entries."""
        problem = self._problem
        values, vectors = problem.column_eigen
        rotated = np.hstack([problem.X @ vectors, problem.design[:, problem.p :]])
        return np.append(values, [problem.n] * problem.intercept), rotated, rotated**2

    def _through_rows(self, ridge: float, is_free: NDArray[np.bool_]) -> Array:
        problem = self._problem
        kernel = problem.row_gram
        # An intercept is a direction of unlimited variance. This one is finite, and the rest is taken out below.
        typical = np.trace(kernel) / problem.n
        matrix = add_to_diagonal(kernel + problem.intercept * typical / problem.n, ridge * is_free + 1e-12 * typical)
        inverse = _inverse_factor(matrix)
        diagonal: Array = np.einsum("ij,ij->j", inverse, inverse)
        if problem.intercept:
            half = inverse.sum(axis=1)
            diagonal -= (half @ inverse) ** 2 / (half @ half)
        return ridge * diagonal


def _through_factor(columns: Array, matrix: Array, is_free: NDArray[np.bool_]) -> Array:
    """The diagonal of M from the hat matrix columns·matrix⁻¹·columnsᵀ, whatever the units of the columns."""
    basis = Cholesky(matrix).half_solve(columns) if columns.size else columns
    return _through_hat(basis, basis**2, np.ones(basis.shape[1]), is_free)


def _through_hat(basis: Array, squares: Array, weights: Array, is_free: NDArray[np.bool_]) -> Array:
    """The diagonal of M from the hat matrix basis·diag(weights)·basisᵀ; the exact rows add a low-rank term."""
    diagonal: Array = 1 - squares @ weights
    exact = np.flatnonzero(~is_free)
    if len(exact) > 2 * len(weights):  # the other exact rows pin the fit without this one
        return np.where(is_free, 1, np.inf)
    if len(exact):
        weighted = basis[exact] * weights
        inverse = _inverse_factor(add_to_diagonal(weighted @ basis[exact].T, 1e-12))
        coupling = basis @ (inverse @ weighted).T
        coupling[exact] -= inverse.T
        diagonal += length(coupling) ** 2
    return diagonal


def _inverse_factor(matrix: Array) -> Array:
    """L⁻¹, where LLᵀ is the matrix, which is overwritten."""
    factor = scipy.linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    inverse: Array = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
    return inverse
