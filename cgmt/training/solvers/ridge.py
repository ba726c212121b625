"""Ridge solves for the splitting method: argmin ‖a − Xθ‖² + Λ·Σwⱼ(θⱼ − cⱼ)², a row for each radius."""

from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from cgmt.checks.arguments import Array
from cgmt.training.linalg import add_to_diagonal, eigen, gram
from cgmt.training.problem import Problem

# An eigendecomposition costs about a dozen Cholesky factorisations, but serves every Λ.
_EIGEN_RADII = 4
_EIGEN_SIZE = 64


class Ridge:
    def __init__(self, problem: Problem, radii: int) -> None:
        self._X, self._is_tall = problem.X, problem.is_tall
        squares = problem.column_squares
        # ℓ1 is separable, so its steps may follow each column's units.
        self.weights: Any = np.where(squares > 0, squares, 1.0) if problem.attack == "linf" else 1.0
        self._scale = self.weights**-0.5
        if self._is_tall:
            matrix = problem.column_gram[: problem.p, : problem.p]
            if problem.attack == "linf":
                matrix = matrix * self._scale
                matrix *= self._scale[:, None]
        else:
            matrix = gram(self._X.T, self._scale**2) if problem.attack == "linf" else problem.row_gram
        self.mean_eigenvalue = float(np.trace(matrix)) / len(matrix)
        self._floor = 1e-13 * self.mean_eigenvalue * len(matrix)
        self._matrix, self._vectors = matrix, None
        self._factored = (0.0, 0.0)
        if radii >= _EIGEN_RADII or len(matrix) <= _EIGEN_SIZE:
            if problem.attack == "l2":  # leave-one-out needs these too
                self._values, self._vectors = problem.column_eigen if self._is_tall else problem.row_eigen
            else:
                self._values, self._vectors = eigen(matrix)

    @property
    def batches(self) -> bool:
        return self._vectors is not None

    def tune(self, penalty: Array) -> tuple[Array, Array]:
        """A column of Λ near the one asked for, at which solves are cheap, and the degrees of freedom."""
        penalty = np.maximum(penalty, self._floor)
        if self.batches:
            return penalty, (self._values / (self._values + penalty)).sum(axis=1, keepdims=True)
        wanted = penalty.item()
        if not wanted / 2 < self._factored[0] < wanted * 2:
            shifted = add_to_diagonal(self._matrix.copy(), wanted)
            self._factor = lapack.dpotrf(shifted.T, lower=1, overwrite_a=1, clean=0)[0]
            # Hutchinson's estimate of the trace: it only sets step sizes.
            probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(shifted), 4))
            inverse_trace = np.sum(blas.dtrsm(1.0, self._factor, probes, lower=1) ** 2) / 4
            self._factored = wanted, max(len(shifted) - wanted * inverse_trace, 0.0)
        return np.full((1, 1), self._factored[0]), np.full((1, 1), self._factored[1])

    def solve(self, target: Array, centre: Array, penalty: Array) -> tuple[Array, Array]:
        """θ and the residual a − Xθ, for a `penalty` that `tune` returned."""
        if self._is_tall:
            right = target @ self._X + penalty * self.weights * centre
            coef = self._invert(right * self._scale, penalty) * self._scale
            return coef, target - coef @ self._X.T
        dual = self._invert(target - centre @ self._X.T, penalty)
        return centre + (dual @ self._X) / self.weights, penalty * dual

    def _invert(self, right: Array, penalty: Array) -> Array:
        if self._vectors is not None:
            solution: Array = ((right @ self._vectors) / (self._values + penalty)) @ self._vectors.T
            return solution
        half = blas.dtrsv(self._factor, right[0], lower=1)
        return np.atleast_2d(blas.dtrsv(self._factor, half, lower=1, trans=1))
