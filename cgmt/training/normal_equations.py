"""Weighted least squares on some columns, dense or sparse, which may depend on each other."""

import numpy as np

from cgmt.arrays import ROUNDING, Array, Matrix
from cgmt.checks.errors import ArgumentError
from cgmt.training.linalg import LARGEST_SPARSE_FACTOR, Cholesky, gram

# Each round wins back the digits that the last one lost.
_ROUNDS = 3
# Without a factor, an iteration takes their place, for at most so many steps.
_STEPS_PER_COLUMN = 10
# Of a combination of unit columns, least squares on them should leave no more than this for each.
_UNRESOLVED = 1e-13


class NormalEquations:
    """AᵀWA·c = Aᵀu, for the columns A and the weights W ≥ 0. Where a weight is zero, u must be so too."""

    def __init__(self, columns: Matrix, weights: Array) -> None:
        self._columns = columns
        self._weights = weights
        can_factor = isinstance(columns, np.ndarray) or columns.shape[1] <= LARGEST_SPARSE_FACTOR
        self._factor = Cholesky(gram(columns, weights)) if can_factor else None
        self.rank = self._factor.rank if self._factor else None  # if it is known

    def check_resolved(self) -> None:
        """Refuse columns that are too nearly dependent for their Gram matrix to tell, and yet are not dependent."""
        if self._factor is None or not self._factor.rank:
            return
        columns = self._columns
        lengths = np.sqrt(self._weights @ (columns * columns))
        mixture = columns @ (np.random.default_rng(0).standard_normal(len(lengths)) / np.where(lengths > 0, lengths, 1))
        missed = mixture - columns @ self.solve(self._weights * mixture)
        if self._weights @ missed**2 > _UNRESOLVED**2 * len(lengths):
            complaint = "has columns that agree to about seven digits, which is too many for a sparse matrix at eps = 0"
            raise ArgumentError("X", f"{complaint} or among fixed features: centre or drop some, or make it dense")

    def solve(self, dual: Array) -> Array:
        if self._factor is None:
            return self._iterated(dual)
        coef = self._factor.solve(dual @ self._columns)
        for _ in range(_ROUNDS - 1 if len(coef) > 1 else 0):
            coef += self._factor.solve((dual - self._weights * (self._columns @ coef)) @ self._columns)
        return coef

    def _iterated(self, dual: Array) -> Array:
        from scipy.sparse.linalg import lsmr

        assert not isinstance(self._columns, np.ndarray)
        roots = np.sqrt(self._weights)
        lengths = np.sqrt(self._weights @ self._columns.power(2))
        lengths[lengths == 0] = 1
        scaled = self._columns.multiply(roots[:, None]).multiply(1 / lengths).tocsr()
        target = dual / np.where(roots > 0, roots, 1)
        most_steps = _STEPS_PER_COLUMN * min(scaled.shape)
        coef: Array = lsmr(scaled, target, atol=ROUNDING, btol=ROUNDING, conlim=0, maxiter=most_steps)[0] / lengths
        return coef
