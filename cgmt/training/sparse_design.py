"""A design that stays sparse. Only a call with a sparse X loads this module, and SciPy's."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack

from cgmt.arrays import Array, Indices, Matrix
from cgmt.training.design import StoredDesign
from cgmt.training.normal_equations import NormalEquations

# So many dense columns take no more memory than a solver's own vectors do.
_FEW_COLUMNS = 4


@dataclass(frozen=True, eq=False)
class SparseDesign(StoredDesign):
    """Its free columns are as they were given, since making them orthogonal would fill the matrix."""

    matrix: csc_array

    @cached_property
    def _transposed(self) -> csr_array:
        """It shares the matrix's memory, but takes longer to make than a small product does."""
        return self.matrix.T

    @cached_property
    def free_columns(self) -> Matrix:
        """A few are far quicker to work with as a dense array."""
        columns = self.matrix[:, self.width - self.free :]
        return columns.toarray(order="F") if self.free <= _FEW_COLUMNS else columns

    def times(self, coef: Array) -> Array:
        scores: Array = (self.matrix @ coef.T).T
        return scores

    def correlate(self, dual: Array) -> Array:
        return self.correlate_all(dual)[..., : self.p]

    def correlate_all(self, dual: Array) -> Array:
        correlation: Array = (self._transposed @ dual.T).T
        return correlation

    def columns(self, positions: Indices) -> csc_array:
        return self.matrix[:, positions]

    def with_blank_column(self) -> Self:
        return replace(self, matrix=hstack([csc_array((self.n, 1)), self.matrix], format="csc"))

    def free_fit(self, dual: Array) -> Array:
        return self._free_equations.solve(dual)

    @cached_property
    def _free_equations(self) -> NormalEquations:
        equations = NormalEquations(self.free_columns, self.weighted(np.ones(self.n)))
        equations.check_resolved()
        return equations

    @cached_property
    def squares(self) -> Array:
        squares: Array = self.matrix.power(2).sum(axis=0)
        return squares
