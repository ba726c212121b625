"""Each row's held-out residual, approximately, from one fit on all the rows.

With its signs fixed, a fit solves (XXᵀ/Λ + D)·u = y + t·s, where D marks the *free* rows, which are not fitted
exactly, and Λ is the ridge weight. Taking row i out of that system leaves it the residual
rᵢ + uᵢ(1/Mᵢᵢ − Dᵢᵢ), with M the inverse of the matrix. `leverage.py` finds the rows for which that fails.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.linalg import lapack

from cgmt.arrays import Array, Flags, Indices, blocks_for_products, length
from cgmt.training.least_squares import spans
from cgmt.training.linalg import Cholesky, add_to_diagonal, gram
from cgmt.training.problem import Problem
from cgmt.training.validation.leverage import EXACT_RESIDUAL, NO_SLACK, leverages

# A free row has |u| ≥ t. A certified fit meets that to within this share.
_DUAL_SLACK = 1e-7
# Below this share of the largest, an eigenvalue of XᵀX has too few digits, as when units differ widely.
_LEAST_EIGENVALUE = 1e-11
# Added to a matrix of the exact rows, as a share of its diagonal, since repeated rows make it singular.
_REGULARISATION = 1e-12
# Keeps 1/Mᵢᵢ and its square finite.
_TINY = 1e-50
_ROWS_FOR_SINGLE_PRECISION = 500  # for each column


class _Basis(NamedTuple):
    """The hat matrix is B·diag(weights)·Bᵀ, with B = matrix·transform and weights that depend on the radius."""

    matrix: Array
    transform: Array


class LeaveOneOut:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._design = problem.dense
        self._of_interpolator: Array | None = None

    def residuals(self, eps: float, coef: Array, residual: Array, dual: Array) -> Array:
        """For a fit in the problem's units."""
        if eps == 0:
            return self.of_least_squares(residual)
        norm = float(self._problem.attack.dual_norm(coef))
        shift = eps * norm
        is_free = (np.abs(dual) >= shift * (1 - _DUAL_SLACK)) & (np.abs(residual) > EXACT_RESIDUAL * shift)
        is_free |= norm == 0
        # Every radius below the interpolation threshold has the same fit, and the same answer.
        if not is_free.any() and self._of_interpolator is not None:
            return self._of_interpolator

        if self._problem.attack.is_sparse or not norm:
            diagonal = self._through_support(np.flatnonzero(coef), is_free)
        else:
            ridge = eps * (np.abs(residual[is_free]).sum() + self._design.n * shift) / norm
            diagonal = (self._through_columns if self._design.is_tall else self._through_rows)(ridge, is_free)
        held_out: Array = residual + dual * (1 / np.maximum(diagonal, _TINY) - is_free)
        if not is_free.any():
            self._of_interpolator = held_out
        return held_out

    def of_least_squares(self, residual: Array) -> Array:
        """Exact, for the least ℓ2 norm. A row of leverage 1 is left with (K⁺y)ᵢ/K⁺ᵢᵢ, where K = XXᵀ."""
        slack = 1 - leverages(self._design)
        is_alone = slack < NO_SLACK
        held_out = residual / np.where(is_alone, 1, slack)
        if is_alone.any():
            root = spans(self._design).transform
            held_out[is_alone] = root[is_alone] @ (self._problem.y @ root) / length(root[is_alone]) ** 2
        return held_out

    def _through_support(self, support: Indices, is_free: Flags) -> Array:
        design = self._design
        if design.is_tall and 2 * len(support) > design.p:  # a copy of those columns would be most of the table
            used = design.with_unattacked(support)
            return _through_factor(design.matrix, design.column_gram[np.ix_(used, used)], is_free, used)
        in_use = design.restricted(support).matrix
        return _through_factor(in_use, gram(in_use), is_free)

    def _through_columns(self, ridge: float, is_free: Flags) -> Array:
        design = self._design
        penalties = design.padded(np.full(design.p, ridge))
        spectrum = design.feature_eigen.values
        if spectrum.min() + ridge < _LEAST_EIGENVALUE * spectrum.max():
            return _through_factor(design.matrix, add_to_diagonal(design.column_gram.copy(), penalties), is_free)
        weights = 1 / (design.padded(spectrum, rest=design.n) + penalties)
        shares, totals = self._principal_shares
        slack = 1 - (shares @ (totals * weights).astype(shares.dtype)).astype(np.float64)
        return _through_hat(self._principal_basis, weights, slack, is_free)

    @cached_property
    def _principal_basis(self) -> _Basis:
        design = self._design
        return _Basis(design.matrix, scipy.linalg.block_diag(design.feature_eigen.vectors, np.eye(design.free)))

    @cached_property
    def _principal_shares(self) -> tuple[NDArray[np.float32 | np.float64], Array]:
        """The squares of the principal columns, as shares of a total for each. Every leverage is a sum of them."""
        design = self._design
        values = design.feature_eigen.values
        totals = design.padded(np.maximum(values, max(_LEAST_EIGENVALUE * values.max(), _TINY)), rest=design.n)
        transform = self._principal_basis.transform / np.sqrt(totals)
        # Small leverages need few digits, and this array is as large as the table.
        is_plentiful = design.n >= _ROWS_FOR_SINGLE_PRECISION * design.p
        shares = np.empty(design.matrix.shape, dtype=np.float32 if is_plentiful else np.float64)
        for block, out in zip(blocks_for_products(design.matrix), blocks_for_products(shares), strict=True):
            np.square(block @ transform, out=out)
        return shares, totals

    def _through_rows(self, ridge: float, is_free: Flags) -> Array:
        design = self._design
        typical = np.trace(design.row_gram) / design.n
        # A free column is a direction of unlimited variance. These are finite, and the rest is taken out below.
        kernel = design.free_columns * (typical / design.n) @ design.free_columns.T
        kernel += design.row_gram
        inverse = _inverse_factor(add_to_diagonal(kernel, ridge * is_free + _REGULARISATION * typical))
        diagonal: Array = np.einsum("ij,ij->j", inverse, inverse)
        if design.free:
            directions, _ = np.linalg.qr(inverse @ design.free_columns)
            diagonal -= length(inverse.T @ directions) ** 2
        return ridge * diagonal


def _through_factor(columns: Array, matrix: Array, is_free: Flags, used: Indices | None = None) -> Array:
    """The diagonal of M from the hat matrix of the `used` columns, with this matrix inverted in its middle.

    The units of the columns do not matter.
    """
    selection = np.eye(columns.shape[1]) if used is None else np.eye(columns.shape[1])[:, used]
    basis = _Basis(columns, Cholesky(matrix).half_solve(selection) if matrix.size else selection)
    return _through_hat(basis, np.ones(basis.transform.shape[1]), 1 - _squared_lengths(*basis), is_free)


def _through_hat(basis: _Basis, weights: Array, slack: Array, is_free: Flags) -> Array:
    """The diagonal of M: `slack`, which is that of 1 less the hat matrix, and a low-rank term for the exact rows."""
    exact = np.flatnonzero(~is_free)
    if len(exact) > 2 * len(weights):  # the other exact rows pin the fit without this one
        return np.where(is_free, 1, np.inf)
    if not len(exact):
        return slack
    exact_rows = basis.matrix[exact] @ basis.transform
    weighted = exact_rows * weights
    inverse = _inverse_factor(add_to_diagonal(weighted @ exact_rows.T, _REGULARISATION))
    coupling = (inverse @ weighted).T
    added = _squared_lengths(basis.matrix, basis.transform @ coupling)
    added[exact] = length(exact_rows @ coupling - inverse.T) ** 2
    return slack + added


def _squared_lengths(matrix: Array, transform: Array) -> Array:
    """Of the rows of their product, which is never held whole."""
    products = (block @ transform for block in blocks_for_products(matrix))
    return np.concatenate([np.einsum("ij,ij->i", product, product) for product in products])


def _inverse_factor(matrix: Array) -> Array:
    """L⁻¹, where LLᵀ is the matrix, which is overwritten."""
    factor = scipy.linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    inverse: Array
    inverse, _ = lapack.dtrtri(factor, lower=1, overwrite_c=1)
    return inverse
