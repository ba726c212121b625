"""Least squares of minimum ℓ2 norm, whatever the rank of the data and the units of its columns."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg

from cgmt.checks.arguments import Array
from cgmt.model.attacks import length
from cgmt.training.linalg import ROUNDING, Cholesky, orthonormalise
from cgmt.training.problem import Problem


@dataclass(frozen=True, eq=False)
class RowSpace:
    """An orthonormal `basis` of the rows of X, a column each, and the `transform` with Xᵀ·transform = basis.

    `scores` is an orthonormal basis of the columns of X.
    """

    basis: Array
    transform: Array
    scores: Array


def least_squares(problem: Problem) -> tuple[Array, int]:
    """The coefficients, with no entry for the intercept, and the rank of X."""
    X, coef = problem.X, np.zeros(problem.p)
    factor = regular_factor(problem, by_rows=not problem.is_tall)
    space = row_space(problem) if factor is None else None
    for _ in range(3):  # refinement wins back the digits that the factorisation lost
        residual = problem.y - X @ coef
        if space:
            coef += space.basis @ (residual @ space.transform)
        elif factor:
            coef += factor.solve(residual @ X) if problem.is_tall else factor.solve(residual) @ X
    return coef, space.basis.shape[1] if space else min(problem.p, problem.n - problem.intercept)


def regular_factor(problem: Problem, by_rows: bool) -> Cholesky | None:
    """The factor of XXᵀ or XᵀX, if it is conditioned well enough for refinement to converge fast."""
    if by_rows:
        # Centred rows sum to zero. A constant fills in that direction, which no centred vector has.
        matrix = problem.row_gram + problem.intercept * np.trace(problem.row_gram) / problem.n**2
    else:
        matrix = problem.column_gram[: problem.p, : problem.p].copy()
    factor = Cholesky(matrix)
    return factor if factor.rank == len(matrix) and factor.least_pivot > 1e-8 else None


def preimage(problem: Problem, slope: Array) -> Array:
    """The shortest α with Xᵀα = slope."""
    X = problem.X
    factor = None if problem.n > problem.p + 1 else regular_factor(problem, by_rows=True)
    if factor is None:
        space = row_space(problem)
        alpha: Array = space.transform @ (slope @ space.basis)
    else:
        alpha = factor.solve(X @ slope)
        alpha += factor.solve(X @ (slope - alpha @ X))
    alpha -= alpha.mean() * problem.intercept
    return alpha


def row_space(problem: Problem) -> RowSpace:
    """The rank is judged with columns of unit length, so their units do not matter."""
    lengths = np.sqrt(problem.column_squares)
    scaled = problem.X / np.where(lengths > 0, lengths, 1)
    right, values, left = scipy.linalg.svd(scaled.T, full_matrices=False, overwrite_a=True, check_finite=False)
    del scaled
    rank = np.count_nonzero(values > values[0] * ROUNDING * max(*problem.X.shape, 100))
    if rank == 0:
        return RowSpace(right[:, :0], left[:0].T, left[:0].T)
    transform, span = left[:rank].T / values[:rank], right[:, :rank]
    if problem.is_tall and rank < problem.p:
        # Rounding ties every column to the dependent ones, and unequal units would magnify that. Cut those ties.
        tied = length(right[:, rank:]) > 1e-11
        within = scipy.linalg.orth(span[tied], rcond=0.5)[:, : rank - int(np.sum(~tied))]
        cleaned = np.zeros_like(span)
        cleaned[tied, : within.shape[1]], cleaned[~tied, within.shape[1] :] = within, np.eye(rank - within.shape[1])
        transform, span = transform @ (span.T @ cleaned), cleaned
    span *= lengths[:, None]
    basis, factor = orthonormalise(span, problem.column_squares)
    return RowSpace(basis, transform @ np.linalg.inv(factor), left[:rank].T)
