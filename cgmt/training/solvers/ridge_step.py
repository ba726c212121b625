"""Ridge solves for splitting: argmin Σωᵢ(targetᵢ − xᵢᵀθ)² + Λ·Σcⱼ(θⱼ − centreⱼ)², with a row for each radius.

The cⱼ are the `column_scales`.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Numbers
from cgmt.training.linalg import PlainCholesky, add_to_diagonal
from cgmt.training.problem import Problem

# An eigendecomposition costs about a dozen Cholesky factorisations, but serves every Λ. It pays from so many radii,
# or up to this size.
_EIGEN_RADII = 4
_EIGEN_SIZE = 64
# A Λ below this share of the trace is lost in the Gram matrix's rounding error.
_LEAST_PENALTY = 1e-13
# A Cholesky factor is kept while the Λ asked for is within this factor of its own.
_NEAR_ENOUGH = 2
# The degrees of freedom only set step sizes, so a trace from this many random vectors will do.
_PROBES = 4


class _Factored(NamedTuple):
    penalty: Array  # both as a column of one entry
    freedom: Array
    factor: PlainCholesky


@lru_cache(maxsize=8)
def _probes(size: int) -> Array:
    return np.random.default_rng(0).choice([-1.0, 1.0], (size, _PROBES)).T


class Ridge:
    """It works through the smaller of the two Gram matrices."""

    def __init__(self, problem: Problem, radius_count: int) -> None:
        self._design = design = problem.dense
        # Any norm but ℓ2 takes each coefficient alone, so its steps may follow each column's units.
        self._is_scaled = not problem.attack.is_euclidean
        self.column_scales: Numbers = design.step_scales if self._is_scaled else 1.0
        self._size = min(design.n, design.p)
        self.takes_batches = design.is_orthogonal or radius_count >= _EIGEN_RADII or self._size <= _EIGEN_SIZE
        self._factored: _Factored | None = None
        self._trace = float(self._values.sum() if self.takes_batches else np.trace(self._gram))
        self.mean_eigenvalue = self._trace / self._size

    @cached_property
    def _gram(self) -> Array:
        return self._design.small_gram(self._is_scaled)

    @cached_property
    def _values(self) -> Array:
        design = self._design
        return design.column_squares if design.is_orthogonal else design.small_eigen(self._is_scaled).values

    def tune(self, penalty: Array) -> tuple[Array, Array]:
        """A column of Λ near the one asked for, at which solves are cheap, and the degrees of freedom."""
        least = _LEAST_PENALTY * self._trace
        if self.takes_batches:
            penalty = np.maximum(penalty, least)
            return penalty, (self._values / (self._values + penalty)).sum(axis=1, keepdims=True)
        wanted = max(penalty.item(), least)
        if not (self._factored and wanted / _NEAR_ENOUGH < self._factored.penalty.item() < wanted * _NEAR_ENOUGH):
            self._factored = None  # its memory can then serve the next
            self._factored = self._factor(wanted)
        return self._factored.penalty, self._factored.freedom

    def solve(self, target: Array, centre: Array, penalty: Array) -> tuple[Array, Array]:
        """θ and what remains of the target, for a `penalty` that `tune` returned."""
        design = self._design
        X = design.X
        if design.is_tall or design.is_orthogonal:
            right = design.weighted(target) @ X + penalty * self.column_scales * centre
            scale = self.column_scales**-0.5
            coef = self._invert(right * scale, penalty) * scale
            return coef, target - coef @ X.T
        remainder = target - centre @ X.T
        if design.row_weights is None:
            dual = self._invert(remainder, penalty)
        else:
            roots = np.sqrt(design.row_weights)
            dual = self._invert(remainder * roots, penalty) * roots
        return centre + (dual @ X) / self.column_scales, penalty * design.per_weight(dual)

    def _factor(self, penalty: float) -> _Factored:
        factor = PlainCholesky(add_to_diagonal(self._gram.copy(), penalty))
        # Hutchinson's estimate.
        inverse_trace = np.sum(factor.half_solve(_probes(self._size)) ** 2) / _PROBES
        freedom = max(self._size - penalty * inverse_trace, 0.0)
        return _Factored(np.full((1, 1), penalty), np.full((1, 1), freedom), factor)

    def _invert(self, right: Array, penalty: Array) -> Array:
        """(Gram + Λ)⁻¹ on each row."""
        if self._factored:
            return self._factored.factor.solve(right)
        if self._design.is_orthogonal:
            return right / (self._values + penalty)
        values, vectors = self._design.small_eigen(self._is_scaled)
        return ((right @ vectors) / (values + penalty)) @ vectors.T
