"""A Gaussian matrix that is drawn only along the directions in which it is multiplied (Lu 2021).

With orthonormal R and L spanning the vectors seen on the right and on the left,

    X = Z·Rᵀ + L·Wᵀ + L·M·Rᵀ + (I − LLᵀ)·G·(I − RRᵀ),

where Z and W hold one fresh normal vector for each direction, M cancels the part of each that earlier
products had already fixed, and G is never needed. The products have exactly the law of a full matrix's.
"""

import numpy as np

from cgmt.arrays import Array, length

# If less than this share of a vector is left after orthogonalising, it is orthogonalised again; and less than this
# is no new direction.
_LITTLE_CANCELLATION = 0.7
_ROUNDING_SHARE = 1e-13


class OutOfDirectionsError(Exception):
    """The matrix has no room to remember another product."""


class _Side:
    def __init__(self, size: int, other_size: int, capacity: int) -> None:
        # Pages that are never written take no memory.
        self._basis = np.empty((capacity, size))
        self._draws = np.empty((capacity, other_size))
        self.basis = self._basis[:0]
        self.draws = self._draws[:0]

    def coordinates(self, vector: Array, rng: np.random.Generator) -> Array:
        """The vector in the basis, which gains a direction and a draw if it has to."""
        count = len(self.basis)
        size = length(vector)
        inside = self.basis @ vector
        rest = vector - inside @ self.basis
        remaining = length(rest)
        if remaining < _LITTLE_CANCELLATION * size:
            more = self.basis @ rest
            rest -= more @ self.basis
            inside = inside + more
            remaining = length(rest)
        if remaining <= _ROUNDING_SHARE * size or count == len(vector):
            return inside
        if count == len(self._basis):
            raise OutOfDirectionsError
        np.multiply(rest, 1 / remaining, out=self._basis[count])
        rng.standard_normal(out=self._draws[count])
        self.basis = self._basis[: count + 1]
        self.draws = self._draws[: count + 1]
        return np.concatenate((inside, (remaining,)))


class ImplicitGaussian:
    """A `training.design.Design` of n × p standard normals, with room for `capacity` products on each side."""

    def __init__(self, n: int, p: int, rng: np.random.Generator, capacity: int) -> None:
        self.n = n
        self.p = p
        self._rng = rng
        self._right = _Side(p, n, min(capacity, p))
        self._left = _Side(n, p, min(capacity, n))
        self._overlap = np.zeros((min(capacity, n), min(capacity, p)))

    def times(self, coef: Array) -> Array:
        return self._product(coef, self._right, self._left, self._overlap)

    def correlate(self, dual: Array) -> Array:
        return self._product(dual, self._left, self._right, self._overlap.T)

    def _product(self, vector: Array, near: _Side, far: _Side, overlap: Array) -> Array:
        known = len(far.basis)
        count = len(near.basis)
        coordinates = near.coordinates(vector, self._rng)
        if len(coordinates) > count:
            overlap[:known, count] = -(far.basis @ near.draws[count])
        product = coordinates @ near.draws
        product += (far.draws @ vector + overlap[:known, : len(coordinates)] @ coordinates) @ far.basis
        return product

    def complete(self) -> Array:
        """The whole matrix, consistent with every product so far. No product may follow."""
        left = self._left.basis
        right = self._right.basis
        X = self._rng.standard_normal((self.n, self.p))
        X += left.T @ (self._left.draws - left @ X)
        fixed = self._right.draws.T + left.T @ (self._overlap[: len(left), : len(right)] + self._left.draws @ right.T)
        X += (fixed - X @ right.T) @ right
        return X
