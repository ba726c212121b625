"""The coefficient side of an ℓ1 penalty.

On a feature of variance ℓ whose true coefficient is B, the denoiser is soft(B + sZ/√ℓ, κ/ℓ). B is normal in each group.
"""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.model.attacks import L2, LINF
from cgmt.model.populations import Groups
from cgmt.theory.general.coefficients.base import Denoiser, Description, Response
from cgmt.theory.numerics.arithmetic import ARRAYS
from cgmt.theory.numerics.gaussian import excess_square, inner_square, tails

# Past this many standard deviations, fewer than 1e-18 of the coefficients survive.
_ALL_BUT_ZERO = 9
# Past this many, none does in floating point.
_ZERO = 1e3
# The equations take the logarithm of the degrees of freedom.
_LEAST_FREEDOM = 1e-300
# The temporary arrays of a response.
_ENTRIES_PER_GROUP = 10


class _Input(NamedTuple):
    """The denoiser's input, with a row for each setting and a column for each group."""

    blur_variance: Array
    signal_variance: Array
    deviation: Array


class LassoSide:
    is_ridge = False

    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        self.size = _ENTRIES_PER_GROUP * len(groups.share)

    def null_error(self, signal: Array) -> Array:
        return signal**2 * self._groups.null_error

    def zeroing_weight(self, blur: Array, signal: Array) -> Array:
        weight: Array = _ALL_BUT_ZERO * (self._input(blur, signal).deviation * self._groups.variance).max(axis=1)
        return weight

    def typical_shrinkage(self, delta: Array, blur: Array) -> Array:
        return blur * float(np.sqrt(self._groups.share @ self._groups.variance))

    def respond(self, denoiser: Denoiser, signal: Array) -> Response:
        share = self._groups.share
        variance = self._groups.variance
        kappa = denoiser.shrinkage
        observed = self._input(denoiser.blur, signal)
        at = tails(ARRAYS, kappa[:, None] / (variance * observed.deviation))
        # The blur counts as far as it survives the threshold, and the signal as far as it is clipped off.
        clipped_square = inner_square(ARRAYS, at) + at.tau * at.tau * at.outside
        error = observed.blur_variance * excess_square(at) + observed.signal_variance * clipped_square
        freedom = at.outside @ share + _LEAST_FREEDOM
        return Response(
            freedom=freedom,
            unused=at.inside @ share,
            square_slope=freedom,  # the slope is 0 or 1
            error=error @ (share * variance),
            norm=observed.deviation * at.excess @ share,
            threshold=kappa,
            norm_weight=kappa,
        )

    def describe(self, denoiser: Denoiser, signal: Array) -> Description:
        share = self._groups.share
        deviation = self._input(denoiser.blur, signal).deviation
        tau = denoiser.shrinkage[:, None] / (self._groups.variance * deviation)
        at = tails(ARRAYS, np.where(deviation > 0, np.minimum(tau, _ZERO), _ZERO))
        has_signal = (self._groups.power > 0) & (signal[:, None] > 0)

        def nonzero_among(shares: Array) -> Array:
            rate: Array = np.vecdot(at.outside, shares) / shares.sum(axis=1)
            return rate

        return Description(
            norms={
                L2: np.sqrt(deviation**2 * np.maximum(excess_square(at), 0) @ share),
                LINF: deviation * at.excess @ share,
            },
            support=at.outside @ share,
            tpr=nonzero_among(share * has_signal),
            fpr=nonzero_among(share * ~has_signal),
        )

    def _input(self, blur: Array, signal: Array) -> _Input:
        blur_variance = blur[:, None] ** 2 / self._groups.variance
        signal_variance = signal[:, None] ** 2 * self._groups.power
        return _Input(blur_variance, signal_variance, np.sqrt(blur_variance + signal_variance))
