"""Least squares of minimum ℓ2 norm, whatever the rank of the data and the units of its columns."""

from typing import NamedTuple

import numpy as np
import scipy.linalg

from cgmt.arrays import ROUNDING, Array, length
from cgmt.training.design import DenseDesign
from cgmt.training.linalg import Cholesky, orthonormalise

# Refinement wins back the digits that a factorisation lost. With no smaller a pivot, so many rounds are enough.
_LEAST_PIVOT = 1e-8
_REFINEMENTS = 3
# A singular value is zero below as many roundings of the largest as the matrix has rows or columns, and at least these.
_LEAST_ROUNDINGS = 100
# A column takes part in a dependency if it has more than this weight in the null space.
_TIED = 1e-11


class LeastSquares(NamedTuple):
    coef: Array  # with no entries for the free columns
    rank: int  # of X


class Spans(NamedTuple):
    """Orthonormal bases of the `rows` and of the `columns` of X, a column each. Xᵀ·transform = rows."""

    rows: Array
    columns: Array
    transform: Array


def least_squares(design: DenseDesign, y: Array) -> LeastSquares:
    """For rows of equal weight, and a y that is orthogonal to the free columns."""
    X = design.X
    factor = regular_factor(design, by_rows=not design.is_tall)
    bases = spans(design) if factor is None else None
    coef = np.zeros(design.p)
    for _ in range(_REFINEMENTS):
        residual = y - X @ coef
        if bases:
            coef += bases.rows @ (residual @ bases.transform)
        elif factor:
            coef += factor.solve(residual @ X) if design.is_tall else factor.solve(residual) @ X
    return LeastSquares(coef, bases.rows.shape[1] if bases else min(design.p, design.n - design.free))


def regular_factor(design: DenseDesign, by_rows: bool) -> Cholesky | None:
    """The factor of XXᵀ or XᵀX, if it is conditioned well enough for refinement to converge fast."""
    if by_rows:
        # X lacks the directions of the free columns. They are filled in, since no vector to be solved for has them.
        matrix = design.free_columns * (np.trace(design.row_gram) / design.n**2) @ design.free_columns.T
        matrix += design.row_gram
    else:
        matrix = design.feature_gram.copy()
    factor = Cholesky(matrix)
    return factor if factor.rank == len(matrix) and factor.least_pivot > _LEAST_PIVOT else None


def preimage(design: DenseDesign, slope: Array) -> Array:
    """The shortest α with Xᵀα = slope."""
    X = design.X
    factor = None if design.n > design.p + max(design.free, 1) else regular_factor(design, by_rows=True)
    if factor is None:
        bases = spans(design)
        alpha: Array = bases.transform @ (slope @ bases.rows)
    else:
        alpha = factor.solve(X @ slope)
        alpha += factor.solve(X @ (slope - alpha @ X))
    return design.balanced(alpha)


def spans(design: DenseDesign) -> Spans:
    """The rank is judged with columns of unit length, so their units do not matter."""
    lengths = design.column_lengths
    scaled = design.X / np.where(lengths > 0, lengths, 1)
    right, values, left = scipy.linalg.svd(scaled.T, full_matrices=False, overwrite_a=True, check_finite=False)
    del scaled
    rank = int(np.count_nonzero(values > values[0] * ROUNDING * max(design.n, design.p, _LEAST_ROUNDINGS)))
    columns = left[:rank].T
    rows = right[:, :rank]
    if rank == 0:
        return Spans(rows, columns, transform=columns)

    transform = columns / values[:rank]
    if design.is_tall and rank < design.p:
        cleaned = _untied(rows, null_space=right[:, rank:])
        transform = transform @ (rows.T @ cleaned)
        rows = cleaned
    rows *= lengths[:, None]
    rows, factor = orthonormalise(rows, design.column_squares)
    return Spans(rows, columns, transform @ np.linalg.inv(factor))


def _untied(rows: Array, null_space: Array) -> Array:
    """A basis of the same span in which each independent column has an axis to itself.

    Rounding ties every column to the dependent ones, and unequal units would magnify that.
    """
    is_tied = length(null_space) > _TIED
    free_count = int(np.sum(~is_tied))
    among_tied = scipy.linalg.orth(rows[is_tied], rcond=0.5)[:, : rows.shape[1] - free_count]
    tied_rank = among_tied.shape[1]
    cleaned = np.zeros_like(rows)
    cleaned[is_tied, :tied_rank] = among_tied
    cleaned[~is_tied, tied_rank:] = np.eye(rows.shape[1] - tied_rank)
    return cleaned
