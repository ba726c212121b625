"""Weighted least squares on some columns, dense or sparse, which may depend on each other."""

import numpy as np

from cgmt.arrays import ROUNDING, Array, Matrix
from cgmt.training.linalg import LARGEST_SPARSE_FACTOR, Cholesky, gram

# Each round wins back the digits that the last one lost.
_ROUNDS = 3
_STEPS_PER_COLUMN = 10


class NormalEquations:
    """AᵀWA·c = Aᵀu, for the columns A and the weights W ≥ 0. Where a weight is zero, u must be so too."""

    def __init__(self, columns: Matrix, weights: Array) -> None:
        self._columns = columns
        self._weights = weights
        can_factor = isinstance(columns, np.ndarray) or columns.shape[1] <= LARGEST_SPARSE_FACTOR
        self._factor = Cholesky(gram(columns, weights)) if can_factor else None
        self.rank = self._factor.rank if self._factor else None  # if it is known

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
