"""The ℓr attack for 1 < r < ∞, whose dual norm is ℓq with 1/r + 1/q = 1."""

from dataclasses import dataclass

import numpy as np

from cgmt.arrays import Array, Numbers
from cgmt.model.attacks.base import SmoothAttack

_MAX_STEPS = 100
# Newton's method converges quadratically, so after a step this small in the logarithm the rest is rounding error.
_LAST_STEP = 1e-9
# Stands in for zero under a logarithm.
_TINY = 1e-300


@dataclass(frozen=True)
class LrAttack(SmoothAttack):
    exponent: float

    @property
    def name(self) -> str:
        return f"l{self.exponent:.15g}"

    @property
    def symbol(self) -> str:
        return rf"\ell_{{{self.exponent:g}}}"

    @property
    def dual_exponent(self) -> float:
        return self.exponent / (self.exponent - 1)

    def norm(self, perturbation: Array) -> Array:
        return _power_norm(perturbation, self.exponent)

    def dual_norm(self, coef: Array) -> Array:
        return _power_norm(coef, self.dual_exponent)

    def worst_direction(self, coef: Array) -> Array:
        size = self.dual_norm(coef)[..., None]
        direction: Array = np.sign(coef) * (np.abs(coef) / np.where(size > 0, size, 1)) ** (self.dual_exponent - 1)
        return direction

    def radius_scale(self, p: int) -> float:
        return float(p ** (1 / 2 - 1 / self.exponent))

    def shares(self, sizes: Array, threshold: Numbers, norm: Numbers) -> Array:
        # In log ρ the logarithm of the left side is convex, so Newton's steps fall to the root from above it.
        power = self.dual_exponent - 1
        log_sizes = np.log(np.maximum(sizes, _TINY))
        linear = np.log(np.maximum(norm, _TINY)) - log_sizes
        curved = np.log(np.maximum(threshold, _TINY)) - log_sizes
        log_shares = np.minimum(-linear, -curved / power)
        for _ in range(_MAX_STEPS):
            first = np.exp(linear + log_shares)
            second = np.exp(curved + power * log_shares)
            total = first + second
            step = np.log(total) * total / (first + power * second)
            log_shares -= step
            if not np.abs(step).max(initial=0) * max(power, 1) > _LAST_STEP:
                break
        return np.where(sizes > 0, np.exp(log_shares), 0)


def _power_norm(values: Array, exponent: float) -> Array:
    sizes = np.abs(values)
    largest = sizes.max(axis=-1, keepdims=True, initial=0)
    sizes /= np.where(largest > 0, largest, 1)  # or a high power would overflow
    norm: Array = largest[..., 0] * np.sum(sizes**exponent, axis=-1) ** (1 / exponent)
    return norm
