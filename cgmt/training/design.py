"""The matrix of features, as solvers see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.training.linalg import Eigen, eigen, gram, orthonormalise

# With eigenvalues above this share of the largest, XXᵀ gives the span of the rows to 13 digits.
_WELL_CONDITIONED = 1e-6
# Above this share, the basis that it gives is orthonormal to as many, and need not be formed to be corrected.
_VERY_WELL_CONDITIONED = 1e-3


class Design(Protocol):
    """An n × p matrix X that can be multiplied on either side. It need never be stored."""

    @property
    def n(self) -> int: ...

    @property
    def p(self) -> int: ...

    def times(self, coef: Array) -> Array:
        """The scores Xθ."""

    def correlate(self, dual: Array) -> Array:
        """Xᵀu."""


class RowBasis(NamedTuple):
    """An orthonormal basis of the rows of X, as the columns of span·mixing, and the design in those coordinates."""

    span: Array
    mixing: Array
    design: "DenseDesign"


@dataclass(frozen=True, eq=False)
class DenseDesign:
    """A stored design, with the factorisations that all radii share.

    With an `intercept`, the matrix ends in a column of ones and its other columns are centred. Coefficients then
    end with the intercept.
    """

    matrix: Array
    intercept: bool

    @cached_property
    def n(self) -> int:
        return len(self.matrix)

    @cached_property
    def p(self) -> int:
        return int(self.matrix.shape[1]) - self.intercept

    @cached_property
    def X(self) -> Array:
        """The columns that the attacker can move."""
        return self.matrix[:, : self.p]

    @property
    def ones(self) -> Array:
        """The intercept's column, or no column."""
        return self.matrix[:, self.p :]

    @property
    def is_tall(self) -> bool:
        return self.n > self.p

    @property
    def is_wide(self) -> bool:
        return self.n < self.p

    def times(self, coef: Array) -> Array:
        """For one vector of coefficients, or for each row of a matrix."""
        return self.matrix @ coef if coef.ndim == 1 else coef @ self.matrix.T

    def correlate(self, dual: Array) -> Array:
        return dual @ self.X

    def padded(self, values: Array, last: float = 0.0) -> Array:
        """A vector with an entry for each feature, and `last` added for the intercept if there is one."""
        return np.concatenate((values, (last,))) if self.intercept else values

    def with_intercept(self, columns: Indices) -> Indices:
        return np.concatenate((columns, (self.p,))) if self.intercept else columns

    def restricted(self, columns: Indices) -> "DenseDesign":
        """Only these features, in ascending order, and the intercept."""
        if len(columns) == self.p:
            return self
        kept = self.with_intercept(columns)
        # `take` is the quicker, but would first copy all of a matrix that is stored by columns.
        matrix = self.matrix.take(kept, axis=1) if self.matrix.flags.c_contiguous else self.matrix[:, kept]
        return DenseDesign(matrix, self.intercept)

    @cached_property
    def column_squares(self) -> Array:
        squares: Array = np.einsum("ij,ij->j", self.X, self.X)
        return squares

    @cached_property
    def column_lengths(self) -> Array:
        return np.sqrt(self.column_squares)

    @cached_property
    def column_gram(self) -> Array:
        """Of the whole matrix, with the intercept's column."""
        return gram(self.matrix)

    @property
    def feature_gram(self) -> Array:
        """XᵀX, as a view of `column_gram`."""
        return self.column_gram[: self.p, : self.p]

    @cached_property
    def feature_eigen(self) -> Eigen:
        return eigen(self.feature_gram)

    @cached_property
    def row_gram(self) -> Array:
        """XXᵀ."""
        return gram(self.X.T)

    @cached_property
    def row_eigen(self) -> Eigen:
        return eigen(self.row_gram)

    @cached_property
    def row_basis(self) -> RowBasis:
        """For a wide design."""
        values, vectors = self.row_eigen
        spanning = slice(int(self.intercept), None)  # centred rows sum to zero
        least = values[spanning].min() if self.n > 1 else 0.0
        if least > _VERY_WELL_CONDITIONED * values.max():
            span = self.X.T
            mixing = vectors[:, spanning] / np.sqrt(values[spanning])
            rows = vectors[:, spanning] * np.sqrt(values[spanning])
        elif least > _WELL_CONDITIONED * values.max():
            # Products, unlike SciPy's QR, use every core. A second pass restores the orthogonality that rounding took.
            span = self.X.T @ (vectors[:, spanning] / np.sqrt(values[spanning]))
            mixing = np.linalg.inv(np.linalg.cholesky(gram(span))).T
            rows = (self.X @ span) @ mixing
        else:
            span, triangle = orthonormalise(self.X.T, self.column_squares)
            mixing = np.eye(span.shape[1])
            rows = triangle.T
        return RowBasis(span, mixing, DenseDesign(np.hstack([rows, self.ones]), self.intercept))
