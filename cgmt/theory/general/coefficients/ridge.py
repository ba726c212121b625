"""The coefficient side of an ℓ2 penalty: a direction of variance ℓ shrinks by f = ℓ/(ℓ + κ)."""

import numpy as np

from cgmt.arrays import Array
from cgmt.model.attacks import L2, LINF
from cgmt.model.noise import MEAN_ABS_NORMAL
from cgmt.model.populations import Groups
from cgmt.theory.general.coefficients.base import Denoiser, Description, Response


class RidgeSide:
    is_ridge = True

    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        self.size = len(groups.share)
        share = groups.share
        variance = groups.variance
        alignment = share * groups.power
        # Every average is a sum over the groups of 1/(ℓ + κ), or of its square, times one of these columns.
        self._over_first_power = np.column_stack([share * variance, share])
        self._over_second_power = np.column_stack(
            [alignment * variance, share * variance**2, alignment * variance**2, share * variance]
        )
        self._mean_variance = float(share @ variance)
        self._seen_signal = float(alignment @ variance**2)

    def null_error(self, signal: Array) -> Array:
        return signal**2 * self._groups.null_error

    def zeroing_weight(self, blur: Array, signal: Array) -> Array:
        """The limit of κN as κ grows."""
        return np.sqrt(signal**2 * self._seen_signal + blur**2 * self._mean_variance)

    def typical_shrinkage(self, delta: Array, blur: Array) -> Array:
        return self._mean_variance * (1 + 1 / delta)

    def respond(self, denoiser: Denoiser, signal: Array) -> Response:
        blur, kappa = denoiser
        inverse = 1 / (self._groups.variance + kappa[:, None])
        freedom, mean_inverse = (inverse @ self._over_first_power).T
        inverse_square = np.square(inverse, out=inverse)
        lost_signal, square_slope, kept_signal, kept_blur = (inverse_square @ self._over_second_power).T
        norm = np.sqrt(signal**2 * kept_signal + blur**2 * kept_blur)
        return Response(
            freedom=freedom,
            unused=kappa * mean_inverse,
            square_slope=square_slope,
            error=(signal * kappa) ** 2 * lost_signal + blur**2 * square_slope,
            norm=norm,
            threshold=kappa,
            norm_weight=kappa * norm,
        )

    def describe(self, denoiser: Denoiser, signal: Array) -> Description:
        """In each group the coefficients are normal."""
        groups = self._groups
        observed = np.sqrt(signal[:, None] ** 2 * groups.power + denoiser.blur[:, None] ** 2 / groups.variance)
        deviation = observed * groups.variance / (groups.variance + denoiser.shrinkage[:, None])
        return Description({L2: np.sqrt(deviation**2 @ groups.share), LINF: MEAN_ABS_NORMAL * deviation @ groups.share})
