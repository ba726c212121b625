"""The dense kernels that the solvers share."""

from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.linalg import blas, lapack

from cgmt.arrays import ROUNDING, Array, Matrix, batches, dense

# A weighted block of about so many entries stays in the cache, but fewer rows than this slow the product down.
_BLOCK_ENTRIES = 1 << 20
_LEAST_BLOCK_ROWS = 512
# Smaller pivots of a matrix with a unit diagonal, and of its root, are rounding error.
_LEAST_PIVOT = 8 * ROUNDING
_LEAST_ROOT_PIVOT = 100 * ROUNDING
# Rows whose squared lengths are within this factor lose at most two digits to each other.
_ALIKE_ROWS = 1e4
# A sparse design's Gram matrix is dense. It is formed up to this size, at which it takes 128 MB.
LARGEST_SPARSE_FACTOR = 4000


class Eigen(NamedTuple):
    """The values ascend, and each has its vector in a column."""

    values: Array
    vectors: Array


def gram(A: Matrix, weights: Array | None = None) -> Array:
    """Aᵀ·diag(weights)·A as a dense matrix, without a weighted copy of all of a dense A."""
    if not isinstance(A, np.ndarray):
        product: Array = (A.T @ (A if weights is None else A.multiply(weights[:, None]))).toarray(order="C")
        return product
    if weights is None:
        return A.T @ A
    first, *others = batches(len(A), max(_BLOCK_ENTRIES // max(A.shape[1], 1), _LEAST_BLOCK_ROWS))
    roots = np.sqrt(weights[:, None])
    total = gram(A[first] * roots[first])
    for rows in others:
        total += gram(A[rows] * roots[rows])
    return total


def add_to_diagonal(matrix: Array, values: Array | float) -> Array:
    np.einsum("ii->i", matrix)[:] += values
    return matrix


def eigen(matrix: Array) -> Eigen:
    """Of a positive semidefinite matrix."""
    values, vectors = np.linalg.eigh(matrix)
    return Eigen(np.maximum(values, 0), vectors)


class Cholesky:
    """A pivoted factor of a positive semidefinite matrix, which it overwrites.

    Variables that depend on the others to within rounding are left at zero, so repeated rows and
    columns need no special care. The matrix is scaled to a unit diagonal, so their units do not matter.
    """

    def __init__(self, matrix: Array, is_root: bool = False) -> None:
        """With `is_root`, factor matrixᵀ·matrix by QR: slower, but it does not square the condition number."""
        diagonal = np.einsum("ij,ij->j", matrix, matrix) if is_root else np.diagonal(matrix)
        scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, np.inf))
        matrix *= scale
        if is_root:
            _, triangle, pivots = scipy.linalg.qr(matrix, mode="raw", pivoting=True, overwrite_a=True)
            factor = triangle.T
            rank = np.count_nonzero(np.abs(np.diagonal(triangle)) > _LEAST_ROOT_PIVOT)
        else:
            matrix *= scale[:, None]
            factor, pivots, rank, _ = lapack.dpstrf(matrix.T, lower=1, overwrite_a=1, tol=_LEAST_PIVOT)
            pivots -= 1
        self.rank = int(rank)
        self._kept = pivots[:rank]
        self._scale = scale[self._kept]
        self._factor = np.asfortranarray(factor[:rank, :rank])

    @property
    def least_pivot(self) -> float:
        """About the reciprocal of the scaled matrix's condition number."""
        return float(self._factor[-1, -1] ** 2) if self.rank else 0.0

    def half_solve(self, right: Array) -> Array:
        """L⁻¹·right, for a vector or for each row of a matrix."""
        return _triangular(self._factor, right[..., self._kept] * self._scale, transposed=False)

    def solve(self, right: Array) -> Array:
        """The solution for a vector, or for each row of a matrix."""
        solution = np.zeros_like(right)
        solution[..., self._kept] = _triangular(self._factor, self.half_solve(right), transposed=True) * self._scale
        return solution


class PlainCholesky:
    """The factor L of a positive definite matrix, which it overwrites. It is quicker than `Cholesky`."""

    def __init__(self, matrix: Array) -> None:
        self._factor, failure = lapack.dpotrf(matrix.T, lower=1, overwrite_a=1, clean=0)
        if failure:
            raise np.linalg.LinAlgError("the matrix is not positive definite")

    def half_solve(self, right: Array) -> Array:
        """L⁻¹·right, for a vector or for each row of a matrix."""
        return _triangular(self._factor, right, transposed=False)

    def back_solve(self, right: Array) -> Array:
        """L⁻ᵀ·right."""
        return _triangular(self._factor, right, transposed=True)

    def solve(self, right: Array) -> Array:
        return self.back_solve(self.half_solve(right))


def _triangular(factor: Array, right: Array, transposed: bool) -> Array:
    solution: Array
    if right.size == 0:
        solution = right
    elif right.ndim == 1:
        solution = blas.dtrsv(factor, right, lower=1, trans=transposed)
    elif len(right) == 1:
        solution = blas.dtrsv(factor, right[0], lower=1, trans=transposed)[None]
    else:
        solution = blas.dtrsm(1.0, factor, right.T, lower=1, trans_a=transposed).T
    return solution


def weighted_factor(A: Matrix, weights: Array, diagonal: Array, by_qr: bool) -> Cholesky:
    """A factor of Aᵀ·diag(weights)·A + diag(diagonal)."""
    if by_qr:
        return Cholesky(np.vstack([dense(A) * np.sqrt(weights[:, None]), np.diag(np.sqrt(diagonal))]), is_root=True)
    return Cholesky(add_to_diagonal(gram(A, weights), diagonal))


def orthonormalise(columns: Array, row_squares: Array) -> tuple[Array, Array]:
    """Q with orthonormal columns, and F, such that QF = columns."""
    if row_squares.max() < _ALIKE_ROWS * row_squares[row_squares > 0].min(initial=np.inf):
        basis, triangle = scipy.linalg.qr(columns, mode="economic", check_finite=False)
        return basis, triangle
    # Householder's method keeps the digits of small rows only with pivoting, and the large rows first.
    order = np.argsort(-row_squares)
    basis, triangle, pivots = scipy.linalg.qr(columns[order], mode="economic", pivoting=True, overwrite_a=True)
    return basis[np.argsort(order)], triangle[:, np.argsort(pivots)]
