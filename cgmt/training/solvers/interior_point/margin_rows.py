"""The logistic loss of the attacked margins m = y·f − εt in the interior-point method; see `SquaredRows`.

It is smooth, so it has no complementary pairs. Its multipliers are u = yπ, with π = 1/(1 + eᵐ).
"""

import numpy as np
from scipy.special import expit

from cgmt.checks.arguments import Array


class LogisticRows:
    degree = 0
    stiffness = 0.0
    start_shift = 1.0

    def __init__(self, y: Array, cone_degree: int) -> None:
        self.signs = y
        self.primal = self.dual = np.zeros(len(y))
        self.linearise(np.zeros(len(y)), self.start_shift)

    def point(self) -> tuple[Array, float, float]:
        return self.signs * self._weights, float(self._weights.sum()), float(np.logaddexp(0, -self._margins).sum())

    def linearise(self, fitted: Array, shift: float) -> None:
        self._margins = self.signs * fitted - shift
        self._weights = expit(-self._margins)
        self.compliance = 1 / np.maximum(self._weights * expit(self._margins), 1e-14 * self._weights.max())

    def aim(self, level: float, trial: tuple[Array, Array] | None) -> tuple[Array, float]:
        return self.primal, 0.0

    def step(self, dual: Array, shift: float) -> tuple[Array, Array]:
        self._change = self.signs * dual
        return self.primal, self.dual

    def reach(self, change: tuple[Array, Array]) -> float:
        """How far the quadratic model of the loss can be trusted."""
        stride, fall, losses = 1.02, self.compliance * self._change, np.logaddexp(0, -self._margins)
        while stride > 1e-9:
            rise = np.logaddexp(0, stride * fall - self._margins) - losses - stride * fall * self._weights
            if rise.sum() <= 0.75 * stride**2 * (fall @ self._change) + 1e-13 * losses.sum():
                break
            stride /= 2
        return stride

    def residual_signs(self, trial: tuple[Array, Array]) -> Array:
        return self.signs
