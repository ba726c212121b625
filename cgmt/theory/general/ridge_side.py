"""The parameter side of an ℓ2 penalty: each direction shrinks by f = ℓ/(ℓ + κ)."""

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.model.populations import Groups
from cgmt.model.risks import MEAN_ABS_NORMAL
from cgmt.theory.general.coefficient_side import Response


class RidgeSide:
    is_ridge = True

    def __init__(self, groups: Groups) -> None:
        self._groups, self.size = groups, len(groups.share)
        share, variance, aligned = groups.share, groups.variance, groups.share * groups.power
        self._linear = np.column_stack([share * variance, share])
        self._square = np.column_stack(
            [aligned * variance, share * variance**2, aligned * variance**2, share * variance]
        )

    def null_error(self, signal: Array) -> Array:
        return signal**2 * self._groups.null_error

    def silencing(self, noise: Array, signal: Array) -> Array:
        _, _, by_signal, by_noise = self._square.sum(axis=0)
        weight: Array = np.sqrt(signal**2 * by_signal + noise**2 * by_noise)
        return weight

    def typical_level(self, delta: Array, noise: Array, signal: Array) -> Array:
        return float(self._linear[:, 0].sum()) * (1 + 1 / delta)

    def respond(self, noise: Array, level: Array, signal: Array) -> Response:
        inverse = 1 / (self._groups.variance + level[:, None])
        freedom, unused = (inverse @ self._linear).T
        bias, square_slope, kept, spread = (np.square(inverse, out=inverse) @ self._square).T
        error = (signal * level) ** 2 * bias + noise**2 * square_slope
        return Response(
            freedom, level * unused, error, np.sqrt(signal**2 * kept + noise**2 * spread), level, square_slope
        )

    def describe(self, noise: Array, level: Array, signal: Array) -> dict[str, Array]:
        groups = self._groups
        observed = np.sqrt(signal[:, None] ** 2 * groups.power + noise[:, None] ** 2 / groups.variance)
        size = observed * groups.variance / (groups.variance + level[:, None])
        return {"l2": np.sqrt(size**2 @ groups.share), "linf": MEAN_ABS_NORMAL * size @ groups.share}
