"""Proximal maps of Φ(r, θ) = Σ(|rᵢ| + ε‖θ‖*)²/2, for an ℓ2 or an ℓ1 norm.

The residuals and the coefficients meet only through the shift t = ε‖θ‖* and the penalty λ = ε(‖r‖₁ + nt). Given
those, each has the proximal map of its own: the loss's, and the attack's. So only t is unknown.
"""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Numbers, length
from cgmt.model.attacks import Attack
from cgmt.model.losses import SQUARED

_MAX_JOINT_STEPS = 60
_MAX_STEPS = 100
# Newton's method on t stops at these relative steps. Their equations are piecewise linear, so a small step is all
# but exact.
_JOINT_TOLERANCE = 1e-4
_L1_TOLERANCE = 1e-6
# This one is smooth, and converges quadratically.
_L2_TOLERANCE = 1e-9
# Keeps a quotient and its square finite.
_TINY = 1e-150
# One step may shrink the norm to this share, and no further.
_LARGEST_FALL = 0.1


class JointPoint(NamedTuple):
    residual: Array
    coef: Array
    shift: Array


class CoefficientPoint(NamedTuple):
    coef: Array
    shift: float
    freedom: float  # Σ∂θⱼ/∂vⱼ


def joint_prox(z: Array, v: Array, mu: Array, eta: Array, eps: Array, attack: Attack, shift: Array) -> JointPoint:
    """The r and θ that minimise Φ + ‖r − z‖²/2μ + Σ(θⱼ − vⱼ)²/2ηⱼ. `shift` is a guess at their t.

    Each row of z and v is a problem of its own, so `mu`, `eps` and `shift` are columns. So is η, for ℓ2.
    """
    n = z.shape[-1]
    row_sizes = np.abs(z)
    # The norm is the sum of these sizes, each of which shrinks by ηλ.
    sizes = np.abs(v) if attack.is_sparse else length(v)[..., None]
    low = np.zeros(shift.shape)
    high = eps * _row_sums(sizes)
    kept = 1 / (1 + mu)
    removed = mu * kept
    for _ in range(_MAX_JOINT_STEPS):
        row_excess = np.maximum(row_sizes - mu * shift, 0)
        penalty = eps * (_row_sums(row_excess) * kept + n * shift)
        penalty_slope = eps * (n - _row_sums(row_excess > 0) * removed)
        shrunk = np.maximum(sizes - eta * penalty, 0)
        mismatch = shift - eps * _row_sums(shrunk)
        step = mismatch / (1 + eps * penalty_slope * _row_sums(eta * (shrunk > 0)))
        if (np.abs(step) <= _JOINT_TOLERANCE * shift).all():
            break
        low = np.where(mismatch < 0, shift, low)
        high = np.where(mismatch > 0, np.minimum(shift, high), high)
        newton = shift - step
        shift = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
    shift = shift - step
    penalty = penalty - penalty_slope * step
    return JointPoint(SQUARED.prox(z, mu, shift), attack.prox(v, eta * penalty), shift)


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


def _row_sums(values: Array | Flags) -> Array:
    sums: Array = np.add.reduce(values, axis=-1, keepdims=True)
    return sums
