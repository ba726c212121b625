"""The matrix of features, as solvers see it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from cgmt.arrays import Array, Indices, Matrix, Numbers, length
from cgmt.training.linalg import Eigen, eigen, gram, orthonormalise

# With eigenvalues above this share of the largest, XXᵀ gives the span of the rows to 13 digits.
_WELL_CONDITIONED = 1e-6
# Above this share, the basis that it gives is orthonormal to as many.
_VERY_WELL_CONDITIONED = 1e-3
# A singular value below this share of the largest is rounding error.
_NOTHING = 1e-12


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


@dataclass(frozen=True, eq=False)
class StoredDesign(ABC):
    """A dense or a sparse matrix, with the factorisations that all radii and all targets share.

    Its columns, and so the coefficients, are of three kinds, in this order:

    - X, the p that the attacker can move;
    - `damped` ones, which are not attacked but have weight decay;
    - `free` ones, which have neither. An intercept's column of ones is the last of them.
    """

    matrix: Matrix
    free: int = 0
    damped: int = 0
    # They are positive, and have a mean of 1. None stands for equal ones.
    row_weights: Array | None = None

    @cached_property
    def n(self) -> int:
        return int(self.matrix.shape[0])

    @cached_property
    def width(self) -> int:
        return int(self.matrix.shape[1])

    @cached_property
    def p(self) -> int:
        return self.width - self.damped - self.free

    @cached_property
    def free_columns(self) -> Matrix:
        return self.matrix[:, self.width - self.free :]

    @property
    def is_tall(self) -> bool:
        return self.n > self.p

    @property
    def is_wide(self) -> bool:
        return self.n < self.p

    @abstractmethod
    def times(self, coef: Array) -> Array:
        """For one vector of coefficients, or for each row of a matrix."""

    @abstractmethod
    def correlate(self, dual: Array) -> Array:
        """Xᵀu, likewise."""

    @abstractmethod
    def correlate_all(self, dual: Array) -> Array:
        """The same with every column."""

    @abstractmethod
    def columns(self, positions: Indices) -> Matrix: ...

    @abstractmethod
    def with_blank_column(self) -> Self:
        """With a first column of zeros."""

    @abstractmethod
    def free_fit(self, dual: Array) -> Array:
        """The c with FᵀΩF·c = Fᵀu, for the free columns F and the rows' weights Ω."""

    @property
    @abstractmethod
    def squares(self) -> Array:
        """Each column's sum of squares."""

    def weighted(self, values: Array) -> Array:
        return values if self.row_weights is None else values * self.row_weights

    def per_weight(self, values: Array) -> Array:
        return values if self.row_weights is None else values / self.row_weights

    def balanced(self, dual: Array) -> Array:
        """The nearest dual that no free column is correlated with."""
        return dual - self.weighted(self.free_columns @ self.free_fit(dual)) if self.free else dual

    def padded(self, values: Numbers, rest: Numbers = 0.0) -> Array:
        """A vector with an entry for each column of X, and the `rest` added for the others."""
        if self.p == self.width and isinstance(values, np.ndarray):
            return values
        padded = np.empty(self.width)
        padded[: self.p] = values
        padded[self.p :] = rest
        return padded

    def with_unattacked(self, columns: Indices) -> Indices:
        return columns if self.p == self.width else np.concatenate((columns, np.arange(self.p, self.width)))

    def restricted(self, columns: Indices) -> Self:
        """Only these columns of X, in ascending order, and all the others."""
        return self if len(columns) == self.p else replace(self, matrix=self.columns(self.with_unattacked(columns)))

    @property
    def column_squares(self) -> Array:
        """Of X."""
        return self.squares[: self.p]

    @cached_property
    def column_lengths(self) -> Array:
        return np.sqrt(self.column_squares)

    @cached_property
    def column_gram(self) -> Array:
        """Of the whole matrix, with the rows' weights."""
        return gram(self.matrix, self.row_weights)


class RowBasis(NamedTuple):
    """An orthonormal basis of the rows of X, as the columns of span·mixing, and the design in those coordinates."""

    span: Array
    mixing: Array
    design: DenseDesign
    needs_refinement: bool = False  # whether the basis has lost digits that matter


@dataclass(frozen=True, eq=False)
class DenseDesign(StoredDesign):
    """Under the rows' weights, each free column has a mean square of 1 and is orthogonal to every other column.

    So with an intercept, the columns are centred.
    """

    matrix: Array
    # Whether the columns of X are known to be orthogonal to each other too.
    is_orthogonal: bool = False

    @cached_property
    def X(self) -> Array:
        return self.matrix[:, : self.p]

    def times(self, coef: Array) -> Array:
        return self.matrix @ coef if coef.ndim == 1 else coef @ self.matrix.T

    def correlate(self, dual: Array) -> Array:
        return dual @ self.X

    def correlate_all(self, dual: Array) -> Array:
        return dual @ self.matrix

    def columns(self, positions: Indices) -> Array:
        # `take` is the quicker, but would first copy all of a matrix that is stored by columns.
        return self.matrix.take(positions, axis=1) if self.matrix.flags.c_contiguous else self.matrix[:, positions]

    def with_blank_column(self) -> Self:
        return replace(self, matrix=np.hstack([np.zeros((self.n, 1)), self.matrix]))

    @cached_property
    def _scaled_by_roots(self) -> DenseDesign:
        assert self.row_weights is not None
        return replace(self, matrix=self.matrix * np.sqrt(self.row_weights)[:, None], row_weights=None)

    @property
    def unweighted(self) -> DenseDesign:
        """√Ω times it, on which least squares needs no weights."""
        return self if self.row_weights is None else self._scaled_by_roots

    @cached_property
    def free_columns(self) -> Array:
        """A copy, since a few columns of a long row are slow to read."""
        return np.asfortranarray(self.matrix[:, self.width - self.free :])

    def free_fit(self, dual: Array) -> Array:
        return dual @ self.free_columns / self.n

    @cached_property
    def squares(self) -> Array:
        squares: Array = np.einsum("ij,ij->j", self.matrix, self.matrix)
        return squares

    @property
    def feature_gram(self) -> Array:
        """XᵀΩX, as a view of `column_gram`."""
        return self.column_gram[: self.p, : self.p]

    @property
    def feature_eigen(self) -> Eigen:
        """For a tall design."""
        return self.small_eigen(is_scaled=False)

    @cached_property
    def row_gram(self) -> Array:
        """XXᵀ."""
        return gram(self.X.T)

    @cached_property
    def row_eigen(self) -> Eigen:
        is_shared = not self.is_tall and self.row_weights is None
        return self.small_eigen(is_scaled=False) if is_shared else eigen(self.row_gram)

    @cached_property
    def step_scales(self) -> Array:
        """The squared length of each column of X, or 1 if it has none."""
        return np.where(self.column_squares > 0, self.column_squares, 1.0)

    def small_gram(self, is_scaled: bool) -> Array:
        """The smaller Gram matrix of √Ω·X. If it `is_scaled`, X has columns of unit length. It must not be changed."""
        if self.is_tall:
            scale = self.step_scales**-0.5
            return self.feature_gram * scale * scale[:, None] if is_scaled else self.feature_gram
        matrix = gram(self.X.T, 1 / self.step_scales) if is_scaled else self.row_gram
        return matrix if self.row_weights is None else matrix * np.sqrt(np.outer(self.row_weights, self.row_weights))

    def small_eigen(self, is_scaled: bool) -> Eigen:
        if is_scaled not in self._small_eigens:
            self._small_eigens[is_scaled] = eigen(self.small_gram(is_scaled))
        return self._small_eigens[is_scaled]

    @cached_property
    def _small_eigens(self) -> dict[bool, Eigen]:
        return {}

    @cached_property
    def row_basis(self) -> RowBasis:
        """For a wide design."""
        values, vectors = self.row_eigen
        is_strong = values > _WELL_CONDITIONED * values[-1]
        # The free columns and repeated rows each leave a direction in which X has nothing at all.
        rest = vectors[:, ~is_strong].T
        if (
            is_strong.any()
            and len(rest) < self.n / 2
            and np.all(length(rest @ self.X) <= _NOTHING * np.sqrt(values[-1]))
        ):
            roots = np.sqrt(values[is_strong])
            design = replace(self._with_features(vectors[:, is_strong] * roots), is_orthogonal=self.row_weights is None)
            is_rough = values[is_strong].min() < _VERY_WELL_CONDITIONED * values[-1]
            return RowBasis(self.X.T, vectors[:, is_strong] / roots, design, is_rough)
        span, triangle = orthonormalise(self.X.T, self.column_squares)
        return RowBasis(span, np.eye(span.shape[1]), self._with_features(triangle.T))

    def _with_features(self, X: Array) -> DenseDesign:
        return replace(self, matrix=np.hstack([X, self.matrix[:, self.p :]]))
