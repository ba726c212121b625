"""Matrices that follow small changes of their weights, since a Newton step changes few rows and columns."""

import numpy as np

from cgmt.arrays import Array, Indices, Matrix, dense
from cgmt.training.design import StoredDesign
from cgmt.training.linalg import PlainCholesky, add_to_diagonal, gram

# Weights that agree to this share differ only by the rounding of a common factor.
_SAME = 1e-13
# Past this share of the rows that have a weight, a Gram matrix is formed anew.
_MOST_UPDATED = 0.4
# A factor serves until so many rows and columns have changed, as a share of its size.
_MOST_CHANGED = 0.25
# Subtracting weights this many times those that stay would leave too few digits.
_LARGEST_FALL = 1e3


class UpdatedGram:
    """AᵀWA, for weights W that change by a common factor, but for a few."""

    def __init__(self, A: Matrix, weights: Array, known: Array) -> None:
        self._A = A
        self._weights = weights
        self._gram = known
        self._peak = float(weights.max())  # the largest weight that has left its rounding error in the matrix

    def at(self, weights: Array) -> Array:
        """The caller must not change it."""
        old = self._weights
        is_shared = (old > 0) & (weights > 0)
        ratios = weights[is_shared] / old[is_shared]
        factor = float(np.partition(ratios, len(ratios) // 2)[len(ratios) // 2]) if len(ratios) else 0.0
        change = weights - factor * old
        changed = np.flatnonzero(np.abs(change) > _SAME * weights)
        used = np.flatnonzero(weights)
        self._peak = max(factor * self._peak, weights.max())
        if len(changed) > _MOST_UPDATED * len(used) or self._peak > _LARGEST_FALL * weights.max():
            self._peak = weights.max()
            self._gram = gram(self._A, weights) if len(used) == len(weights) else gram(self._A[used], weights[used])
        elif len(changed) or factor != 1:
            rows = dense(self._A[changed])
            update = (rows.T * change[changed]) @ rows
            update += self._gram if factor == 1 else factor * self._gram
            self._gram = update
        self._weights = weights
        return self._gram


class RowFactor:
    """Solves with M = D + AFAᵀ, by the Cholesky factor L of an earlier M and Woodbury's identity.

    A *member* is a column or a row whose entry of F or D has changed. Rows are numbered after the columns.
    """

    def __init__(self, design: StoredDesign) -> None:
        self._design = design
        self._gram = UpdatedGram(design.matrix.T, np.zeros(design.width), known=np.zeros((0, 0)))
        self._factored_at = np.full(design.width + design.n, np.nan)
        self._capacity = int(_MOST_CHANGED * design.n)

    def move_to(self, compliance: Array, freedom: Array) -> None:
        entries = np.concatenate([freedom, compliance])
        changed = np.flatnonzero(entries != self._factored_at)
        new = changed if len(changed) > self._capacity else changed[self._slot_of[changed] < 0]
        if len(changed) > self._capacity or self._used + len(new) > 2 * self._capacity:
            self._refactor(entries)
            changed = changed[:0]
        elif len(new):
            self._admit(new)
        self._slots = self._slot_of[changed]
        products = self._products.take(self._slots, axis=0).take(self._slots, axis=1)
        self._capacitance = add_to_diagonal(products, 1 / (entries[changed] - self._factored_at[changed]))

    def solve_halfway(self, right: Array) -> tuple[Array, Array]:
        """L⁻¹·right and LᵀM⁻¹·right, for each row. The product of one with the other is a quadratic form in M⁻¹."""
        halves = self._factor.half_solve(right)
        if not len(self._slots):
            return halves, halves
        members = self._halves[: self._used]
        multiples = np.zeros((len(right), self._used))
        multiples[:, self._slots] = np.linalg.solve(self._capacitance, (members @ halves.T)[self._slots]).T
        return halves, halves - multiples @ members

    def finish(self, solved: Array) -> Array:
        return self._factor.back_solve(solved)

    def _refactor(self, entries: Array) -> None:
        design = self._design
        freedom, compliance = np.split(entries, [design.width])
        self._factor = PlainCholesky(add_to_diagonal(self._gram.at(freedom).copy(), compliance))
        self._factored_at = entries
        self._slot_of = np.full(len(entries), -1)
        self._used = 0
        self._halves = np.empty((2 * self._capacity, design.n))  # L⁻¹ times each member's vector
        self._products = np.empty((2 * self._capacity, 2 * self._capacity))

    def _admit(self, members: Indices) -> None:
        design = self._design
        columns = members[members < design.width]
        vectors = np.zeros((len(members), design.n))
        vectors[: len(columns)] = dense(design.columns(columns)).T
        vectors[np.arange(len(columns), len(members)), members[len(columns) :] - design.width] = 1

        slots = slice(self._used, self._used + len(members))
        self._slot_of[members] = np.arange(slots.start, slots.stop)
        self._used = slots.stop
        self._halves[slots] = self._factor.half_solve(vectors)
        products = self._halves[slots] @ self._halves[: self._used].T
        self._products[slots, : self._used] = products
        self._products[: self._used, slots] = products.T
