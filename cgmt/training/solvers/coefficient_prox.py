"""The proximal map of Σ(|rᵢ| + ε‖θ‖*)²/2 in θ alone, for message passing with an ℓ2 or an ℓ1 norm."""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Numbers, length
from cgmt.model.attacks import Attack

_MAX_STEPS = 100
# Newton's method on t stops at this relative step. The equation is piecewise linear, so a small step is all but exact.
_L1_TOLERANCE = 1e-6
# This one is smooth, and converges quadratically.
_L2_TOLERANCE = 1e-9
# Keeps a quotient and its square finite.
_TINY = 1e-150
# One step may shrink the norm to this share, and no further.
_LARGEST_FALL = 0.1


class CoefficientPoint(NamedTuple):
    coef: Array
    shift: float
    freedom: float  # Σ∂θⱼ/∂vⱼ


def coefficient_prox(
    v: Array, eta: Numbers, eps: float, residual_sum: float, n: int, attack: Attack, shift: float
) -> CoefficientPoint:
    """The θ that minimises Φ + Σ(θⱼ − vⱼ)²/2ηⱼ while ‖r‖₁ stays at `residual_sum`. `shift` is a guess at its t."""
    # θ shrinks by the threshold ηλ = base + growth·t.
    base = eta * (eps * residual_sum)
    growth = eta * (eps * n)
    if attack.is_sparse:
        return _l1_point(v, base, growth, eps, attack, shift)
    if isinstance(base, np.ndarray):
        return _weighted_l2_point(v, base, growth, eps, shift)
    size = float(length(v))
    norm = max(size - base, 0.0) / float(1 + growth * eps)
    return CoefficientPoint(v * (norm / size), eps * norm, freedom=len(v) * norm / size)


def _l1_point(v: Array, base: Numbers, growth: Numbers, eps: float, attack: Attack, shift: float) -> CoefficientPoint:
    sizes = np.abs(v)
    for _ in range(_MAX_STEPS):  # the mismatch is concave in t, so Newton's steps converge
        shrunk = np.maximum(sizes - (base + growth * shift), 0)
        step = (shift - eps * shrunk.sum()) / (1 + eps * np.sum(growth * (shrunk > 0)))
        shift -= step
        if abs(step) <= _L1_TOLERANCE * shift:
            break
    coef = attack.prox(v, base + growth * shift)
    return CoefficientPoint(coef, float(shift), freedom=float(np.count_nonzero(coef)))


def _weighted_l2_point(v: Array, base: Array, growth: Numbers, eps: float, shift: float) -> CoefficientPoint:
    """With unequal steps θⱼ = vⱼ·N/(N + ηⱼλ), and 1/‖θ/N‖ = 1 is nearly linear in the norm N = t/ε."""
    norm = shift / eps
    rate = 1 + growth * eps  # N + ηλ = base + rate·N
    for _ in range(_MAX_STEPS):
        denominator = np.maximum(base + rate * norm, _TINY)
        direction = v / denominator
        size = float(length(direction))
        last = norm
        norm = max(norm + (size - 1) * size**2 / float(direction**2 @ (rate / denominator)), _LARGEST_FALL * norm)
        if abs(norm - last) <= _L2_TOLERANCE * norm:
            break
    kept = norm / np.maximum(base + rate * norm, _TINY)
    return CoefficientPoint(v * kept, eps * norm, freedom=float(kept.sum()))
