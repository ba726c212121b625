"""Ridge solves for splitting: argmin ‖target − Xθ‖² + Λ·Σwⱼ(θⱼ − centreⱼ)², with a row for each radius.

The wⱼ are the `column_scales`.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from cgmt.arrays import Array, Numbers
from cgmt.training.linalg import Eigen, add_to_diagonal, eigen, gram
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
    factor: Array


@lru_cache(maxsize=8)
def _probes(size: int) -> Array:
    return np.random.default_rng(0).choice([-1.0, 1.0], (size, _PROBES))


class Ridge:
    """It works through the smaller of the two Gram matrices."""

    def __init__(self, problem: Problem, radius_count: int) -> None:
        design = self._design = problem.design
        # ℓ1 takes each coefficient alone, so its steps may follow each column's units.
        is_weighted = problem.attack.is_sparse
        self.column_scales: Numbers = (
            np.where(design.column_squares > 0, design.column_squares, 1.0) if is_weighted else 1.0
        )
        self._scale: Numbers = self.column_scales**-0.5
        self._gram = (
            self._weighted_gram() if is_weighted else design.feature_gram if design.is_tall else design.row_gram
        )
        self.mean_eigenvalue = float(np.trace(self._gram)) / len(self._gram)

        self._eigen: Eigen | None = None
        self._factored: _Factored | None = None
        if radius_count >= _EIGEN_RADII or len(self._gram) <= _EIGEN_SIZE:
            if is_weighted:
                self._eigen = eigen(self._gram)
            else:  # the design keeps these, since leave-one-out needs them too
                self._eigen = design.feature_eigen if design.is_tall else design.row_eigen

    @property
    def takes_batches(self) -> bool:
        return self._eigen is not None

    def tune(self, penalty: Array) -> tuple[Array, Array]:
        """A column of Λ near the one asked for, at which solves are cheap, and the degrees of freedom."""
        least = _LEAST_PENALTY * self.mean_eigenvalue * len(self._gram)
        if self._eigen:
            penalty = np.maximum(penalty, least)
            values = self._eigen.values
            return penalty, (values / (values + penalty)).sum(axis=1, keepdims=True)
        wanted = max(penalty.item(), least)
        if not (self._factored and wanted / _NEAR_ENOUGH < self._factored.penalty.item() < wanted * _NEAR_ENOUGH):
            self._factored = None  # its memory can then serve the next
            self._factored = self._factor(wanted)
        return self._factored.penalty, self._factored.freedom

    def solve(self, target: Array, centre: Array, penalty: Array) -> tuple[Array, Array]:
        """θ and what remains of the target, for a `penalty` that `tune` returned."""
        X = self._design.X
        if self._design.is_tall:
            right = target @ X + penalty * self.column_scales * centre
            coef = self._invert(right * self._scale, penalty) * self._scale
            return coef, target - coef @ X.T
        dual = self._invert(target - centre @ X.T, penalty)
        return centre + (dual @ X) / self.column_scales, penalty * dual

    def _weighted_gram(self) -> Array:
        """Of the columns once they have unit length."""
        scale = np.asarray(self._scale)
        if not self._design.is_tall:
            return gram(self._design.X.T, scale**2)
        matrix: Array = self._design.feature_gram * scale
        matrix *= scale[:, None]
        return matrix

    def _factor(self, penalty: float) -> _Factored:
        size = len(self._gram)
        shifted = add_to_diagonal(self._gram.copy(), penalty)
        factor, _ = lapack.dpotrf(shifted.T, lower=1, overwrite_a=1, clean=0)
        # Hutchinson's estimate.
        inverse_trace = np.sum(blas.dtrsm(1.0, factor, _probes(size), lower=1) ** 2) / _PROBES
        freedom = max(size - penalty * inverse_trace, 0.0)
        return _Factored(np.full((1, 1), penalty), np.full((1, 1), freedom), factor)

    def _invert(self, right: Array, penalty: Array) -> Array:
        """(Gram + Λ)⁻¹ on each row."""
        if self._eigen:
            values, vectors = self._eigen
            return ((right @ vectors) / (values + penalty)) @ vectors.T
        assert self._factored is not None
        half = blas.dtrsv(self._factored.factor, right[0], lower=1)
        solution: Array = blas.dtrsv(self._factored.factor, half, lower=1, trans=1)
        return solution[None]
