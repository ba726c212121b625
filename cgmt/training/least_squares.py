"""Least squares of minimum ℓ2 norm, whatever the rank of the data and the units of its columns."""

import numpy as np
import scipy.linalg

from cgmt.model.arguments import Array
from cgmt.training.linalg import ROUNDING, Cholesky, gram
from cgmt.training.problem import Problem


def least_squares(problem: Problem) -> tuple[Array, int]:
    """The coefficients, with no entry for the intercept, and the rank of X."""
    X, y = problem.X, problem.y
    factor = Cholesky(problem.column_gram[: problem.p, : problem.p].copy() if problem.is_tall else gram(X.T))
    if factor.rank < min(problem.p, problem.n - problem.intercept) or factor.least_pivot < 1e-8:
        return _by_singular_values(problem)
    coef = np.zeros(problem.p)
    for _ in range(3):  # refinement wins back the digits that the Gram matrix lost
        residual = y - X @ coef
        coef += factor.solve(residual @ X) if problem.is_tall else factor.solve(residual) @ X
    return coef, factor.rank


def row_space(problem: Problem) -> tuple[Array, Array, Array]:
    """X = U·diag(s)·B with orthonormal U and full-rank B. The rank is judged with columns of unit length."""
    lengths = np.sqrt(problem.column_squares)
    scaled = problem.X / np.where(lengths > 0, lengths, 1)
    left, values, right = scipy.linalg.svd(scaled, full_matrices=False, overwrite_a=True, check_finite=False)
    rank = np.count_nonzero(values > values[0] * ROUNDING * max(scaled.shape))
    right *= lengths
    return left[:, :rank], values[:rank], right[:rank]


def _by_singular_values(problem: Problem) -> tuple[Array, int]:
    left, values, right = row_space(problem)
    coef = np.zeros(problem.p)
    if len(values):
        # Householder QR keeps the digits of small rows if the large ones come first.
        order = np.argsort(-problem.column_squares)
        basis, triangle, pivots = scipy.linalg.qr(right.T[order], mode="economic", pivoting=True, overwrite_a=True)
        for _ in range(2):
            wanted = ((problem.y - problem.X @ coef) @ left / values)[pivots]
            coef[order] += basis @ scipy.linalg.solve_triangular(triangle, wanted, trans="T")
    return coef, len(values)
