"""The parameter side of an ℓ1 penalty: soft(B + sZ/√ℓ, κ/ℓ), with B Gaussian in each group."""

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.model.populations import Groups
from cgmt.theory.general.coefficient_side import Response
from cgmt.theory.numerics.arithmetic import ARRAYS
from cgmt.theory.numerics.gaussian import inner_moment, tails

# Past this many standard deviations, fewer than 1e-18 of the coefficients survive.
SILENT_DEVIATIONS = 9


class LassoSide:
    is_ridge = False

    def __init__(self, groups: Groups) -> None:
        self._groups, self.size = groups, 10 * len(groups.share)

    def null_error(self, signal: Array) -> Array:
        return signal**2 * self._groups.null_error

    def silencing(self, noise: Array, signal: Array) -> Array:
        weight: Array = SILENT_DEVIATIONS * (self._observed(noise, signal)[2] * self._groups.variance).max(axis=1)
        return weight

    def typical_level(self, delta: Array, noise: Array, signal: Array) -> Array:
        return noise * float(np.sqrt(self._groups.share @ self._groups.variance))

    def _observed(self, noise: Array, signal: Array) -> tuple[Array, Array, Array]:
        """By group: the variances of the noise and of the signal, and the deviation of their sum."""
        blur, power = noise[:, None] ** 2 / self._groups.variance, signal[:, None] ** 2 * self._groups.power
        return blur, power, np.sqrt(blur + power)

    def respond(self, noise: Array, level: Array, signal: Array) -> Response:
        share, variance = self._groups.share, self._groups.variance
        blur, power, deviation = self._observed(noise, signal)
        x = level[:, None] / (variance * deviation)
        F, E, h, g = tails(ARRAYS, x)
        error = blur * (E - x * g) + power * (inner_moment(ARRAYS, x, F, h) + x * x * E)
        freedom = E @ share + 1e-300
        return Response(freedom, F @ share, error @ (share * variance), deviation * g @ share, level, freedom)

    def describe(self, noise: Array, level: Array, signal: Array) -> dict[str, Array]:
        share, is_true = self._groups.share, self._groups.power > 0
        deviation = self._observed(noise, signal)[2]
        x = np.where(deviation > 0, level[:, None] / (self._groups.variance * deviation), 1e3)
        _, E, _, g = tails(ARRAYS, np.minimum(x, 1e3))
        true, false = share * is_true * (signal[:, None] > 0), share * ~(is_true & (signal[:, None] > 0))
        return {
            "l2": np.sqrt(deviation**2 * np.maximum(E - np.minimum(x, 1e3) * g, 0) @ share),
            "linf": deviation * g @ share,
            "support": E @ share,
            "tpr": np.vecdot(E, true) / true.sum(axis=1),
            "fpr": np.vecdot(E, false) / false.sum(axis=1),
        }
