"""The parameter side of ℓ2 training, estimated from a table without bias from its finite size.

Putting the sample's eigenvalues and least-squares fit in place of the true ones would overstate
both their spread and the signal. Instead this uses what ridge regression on the table reveals. With
df its degrees of freedom at penalty λ, it behaves like the denoiser at κ = λ/(1 − df/N), where
k = df/p, and generalised cross-validation estimates its risk. Taking out the part of that risk, and
of its norm, which the table's own sampling noise explains leaves the parts that any n shares.
"""

import numpy as np
import scipy.linalg

from cgmt.checks.arguments import Array
from cgmt.theory.general.coefficient_side import Response
from cgmt.training.linalg import eigen, orthonormalise

# Below this share of the largest, an eigenvalue of columns in alike units is rounding error.
_LEAST_EIGENVALUE = 1e-13
# Deviations within this factor of each other cost the eigenvalues less than a digit.
_ALIKE_UNITS = 3


def _spectrum(covariance: Array) -> tuple[Array, Array]:
    """The positive eigenvalues and their vectors, with those of small columns intact beside a huge one."""
    deviations = np.sqrt(np.diagonal(covariance))
    if deviations.max() <= _ALIKE_UNITS * deviations[deviations > 0].min():
        return _positive_part(covariance)  # much the faster way
    units = np.where(deviations > 0, deviations, 1)
    values, vectors = _positive_part(covariance / np.outer(units, units))
    root = deviations[:, None] * vectors * np.sqrt(values)
    # A graded matrix keeps its small singular values if it is first made triangular, with its large rows first.
    basis, triangle = orthonormalise(root, deviations**2)
    rotation, singular_values, _ = scipy.linalg.svd(triangle, lapack_driver="gesvd")
    return singular_values**2, basis @ rotation


def _positive_part(matrix: Array) -> tuple[Array, Array]:
    values, vectors = eigen(matrix)
    kept = values > _LEAST_EIGENVALUE * values.max()
    return values[kept], vectors[:, kept]


class SampleSide:
    """Its level is λ. `rows` is the table's row count, less one if it was centred."""

    is_ridge = True

    def __init__(self, X: Array, y: Array, rows: int) -> None:
        self._values, vectors = _spectrum(X.T @ X / rows)
        self._rows = rows
        self.size = self.rank = len(self._values)
        projections = (y @ X) @ vectors / rows
        self._explained = projections**2 / self._values
        residual = y - X @ (vectors @ (projections / self._values))
        self._unexplained, self._total = float(residual @ residual) / rows, float(y @ y) / rows
        self.noise_variance = self._unexplained / max(1 - self.rank / rows, 1e-9)
        self._sums = np.column_stack([self._values, self._values * self._explained, self._explained])

    def null_error(self, signal: Array) -> Array:
        return np.full_like(signal, self._total - self.noise_variance)

    def silencing(self, noise: Array, signal: Array) -> Array:
        trace, correlation, _ = self._sums.sum(axis=0)
        weight: Array = np.sqrt(max(correlation - self._total * trace / self._rows, 0) + noise**2 * trace / self.rank)
        return weight

    def typical_level(self, delta: Array, noise: Array, signal: Array) -> Array:
        return float(self._values.mean()) * (1 + 1 / delta)

    def respond(self, noise: Array, level: Array, signal: Array) -> Response:
        rows, p = self._rows, self.rank
        inverse = 1 / (self._values + level[:, None])
        freedom, unused = inverse @ self._values, level * inverse.sum(axis=1)
        decline, fitted_norm2, shrunk = (inverse**2 @ self._sums).T
        slack = 1 - freedom / rows
        threshold, bend = level / slack, level * decline / rows
        spread = decline * slack**2 / (slack - bend) / p  # −dk/dκ
        # k + κ·dk/dκ, rearranged so that it does not cancel at large λ.
        square_slope = (inverse**2 @ self._values**2 - rows * bend**2 / (slack - bend)) / p
        risk = (self._unexplained + level**2 * shrunk) / slack**2
        own_noise2 = risk * p / rows
        error = risk + (noise**2 - own_noise2) * square_slope - self.noise_variance
        norm2 = np.maximum(fitted_norm2 - own_noise2 * spread, 0) + noise**2 * spread
        return Response(freedom / p, unused / p, error, np.sqrt(norm2), threshold, square_slope)
