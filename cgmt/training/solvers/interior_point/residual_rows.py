"""The squared adversarial loss in the interior-point method.

The residual is r⁺ − r⁻ and the attacked residual is s = r⁺ + r⁻ + εt; the slacks s − u and s + u
pair with r⁺ and r⁻. Linearised, with f the fitted values, the rows reduce to

    D·Δu + Δf − σ·εΔt = row_offset,      ΔΣs = σᵀΔu + stiffness·εΔt + total_offset.
"""

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.training.solvers.interior_point.cones import longest_step


class SquaredRows:
    def __init__(self, y: Array, cone_degree: int) -> None:
        """Start at θ = 0 and u = 0, feasible and close to the central path."""
        self.y, self.degree = y, 2 * len(y)
        self.primal = np.maximum([y, -y], 0) + np.sqrt(np.mean(y**2))
        self.start_shift = float(self.primal.mean()) * cone_degree / len(y)
        self.dual = np.tile(self.primal.sum(axis=0) + self.start_shift, (2, 1))

    def point(self) -> tuple[Array, float, float]:
        """u, Σs and the objective."""
        attacked = self.dual.mean(axis=0)
        return (self.dual[1] - self.dual[0]) / 2, float(attacked.sum()), float(attacked @ attacked) / 2

    def linearise(self, fitted: Array, shift: float) -> None:
        plus, minus = self.primal / self.dual
        self._exactness = 1 / (1 + plus + minus)
        self.compliance = (plus + minus + 4 * plus * minus) * self._exactness
        self.signs = (plus - minus) * self._exactness
        self.stiffness = float(self._exactness.sum())
        self._unfitted = self.y - fitted - self.primal[0] + self.primal[1]
        self._unattacked = self.primal.sum(axis=0) + shift - self.dual.mean(axis=0)

    def aim(self, level: float, trial: tuple[Array, Array] | None) -> tuple[Array, float]:
        plus, minus = (level - (trial[0] * trial[1] if trial else 0)) / self.dual - self.primal
        self._both = self._unattacked + plus + minus
        self._offset = plus - minus - self.signs * self._both
        return self._unfitted - self._offset, float(self._both @ self._exactness)

    def step(self, dual: Array, shift: float) -> tuple[Array, Array]:
        """The primal and dual changes that go with Δu and εΔt."""
        attacked = (self._both + shift) * self._exactness + self.signs * dual
        residual = self._offset + self.compliance * dual - self.signs * shift
        size = attacked - shift - self._unattacked
        return np.stack([size + residual, size - residual]) / 2, np.stack([attacked - dual, attacked + dual])

    def reach(self, change: tuple[Array, Array]) -> float:
        return min(longest_step(self.primal, change[0]), longest_step(self.dual, change[1]))

    def residual_signs(self, trial: tuple[Array, Array]) -> Array:
        """The signs at the optimum: a part of the residual survives the trial step, or it does not."""
        plus, minus = trial[0] > -self.primal / 2
        signs: Array = np.sign(self.primal[0] - self.primal[1]) * (plus | minus)
        return signs
