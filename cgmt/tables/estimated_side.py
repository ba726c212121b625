"""The coefficient side of ℓ2 training, estimated from a table without bias from its finite size.

Putting the sample's eigenvalues and least-squares fit in place of the true ones would overstate
both their spread and the signal. Instead this uses what ridge regression on the table reveals. With
df its degrees of freedom at penalty λ, it behaves like the denoiser at κ = λ/(1 − df/N), where
k = df/p, and generalised cross-validation estimates its risk. Taking out the part of that risk, and
of its norm, which the table's own sampling noise explains leaves the parts that any n shares.
"""

import numpy as np
import scipy.linalg

from cgmt.arrays import Array
from cgmt.theory.general.coefficients.base import Denoiser, Response
from cgmt.training.linalg import eigen, orthonormalise

# Below this share of the largest, an eigenvalue of columns in alike units is rounding error.
_LEAST_EIGENVALUE = 1e-13
# Deviations within this factor of each other cost the eigenvalues less than a digit.
_ALIKE_UNITS = 3
# A share of the rows that keeps the estimate of the noise finite.
_LEAST_SPARE_ROWS = 1e-9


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


class EstimatedSide:
    """Its shrinkage is λ, and it ignores the signal's length, which the table itself gives.

    `rows` is the table's row count, less one if it was centred.
    """

    is_ridge = True

    def __init__(self, X: Array, y: Array, rows: int) -> None:
        self._values, vectors = _spectrum(X.T @ X / rows)
        self._rows = rows
        self.size = self.rank = len(self._values)
        projections = (y @ X) @ vectors / rows
        explained = projections**2 / self._values
        residual = y - X @ (vectors @ (projections / self._values))
        self._unexplained = float(residual @ residual) / rows
        self._total = float(y @ y) / rows
        self.noise_variance = self._unexplained / max(1 - self.rank / rows, _LEAST_SPARE_ROWS)
        # Sums over the eigenvalues ℓ weight these columns by 1/(ℓ + λ)².
        self._over_second_power = np.column_stack([self._values, self._values * explained, explained])

    def null_error(self, signal: Array) -> Array:
        return np.full_like(signal, self._total - self.noise_variance)

    def zeroing_weight(self, blur: Array, signal: Array) -> Array:
        trace, correlation_square, _ = self._over_second_power.sum(axis=0)
        by_signal = max(correlation_square - self._total * trace / self._rows, 0)
        weight: Array = np.sqrt(by_signal + blur**2 * trace / self.rank)
        return weight

    def typical_shrinkage(self, delta: Array, blur: Array) -> Array:
        return float(self._values.mean()) * (1 + 1 / delta)

    def respond(self, denoiser: Denoiser, signal: Array) -> Response:
        blur, penalty = denoiser
        rows = self._rows
        p = self.rank

        # Ridge regression on the table itself.
        inverse = 1 / (self._values + penalty[:, None])
        freedom = inverse @ self._values
        freedom_decline, fitted_square, shrunk_square = (inverse**2 @ self._over_second_power).T
        slack = 1 - freedom / rows
        risk = (self._unexplained + penalty**2 * shrunk_square) / slack**2  # by generalised cross-validation

        # The denoiser that it behaves like.
        kappa = penalty / slack
        bend = penalty * freedom_decline / rows
        norm_per_blur = freedom_decline * slack**2 / (slack - bend) / p  # −dk/dκ
        # k + κ·dk/dκ, rearranged so that it does not cancel at large λ.
        square_slope = (inverse**2 @ self._values**2 - rows * bend**2 / (slack - bend)) / p

        # Exchange the table's own blur for the one asked about.
        own_blur_square = risk * p / rows
        norm = np.sqrt(np.maximum(fitted_square - own_blur_square * norm_per_blur, 0) + blur**2 * norm_per_blur)
        return Response(
            freedom=freedom / p,
            unused=penalty * inverse.sum(axis=1) / p,
            square_slope=square_slope,
            error=risk + (blur**2 - own_blur_square) * square_slope - self.noise_variance,
            norm=norm,
            threshold=kappa,
            norm_weight=kappa * norm,
        )
