"""The proximal map of Φ(r, θ) = Σ(|rᵢ| + ε‖θ‖*)²/2, jointly in the residuals and the coefficients."""

import numpy as np

from cgmt.checks.arguments import Array, Real
from cgmt.model.attacks import length


def soft_threshold(values: Array, threshold: Real) -> Array:
    shrunk: Array = values - np.minimum(np.maximum(values, -threshold), threshold)
    return shrunk


def joint_prox(
    z: Array, v: Array, mu: Real, kappa: Real, eps: Real, attack: str, shift: Real
) -> tuple[Array, Array, Array]:
    """The r and θ that minimise Φ + ‖r − z‖²/2μ + Σ(θⱼ − vⱼ)²/2κⱼ, and their t = ε‖θ‖*.

    Given t, r = soft(z, μt)/(1 + μ) and θ shrinks by κλ with λ = ε(‖r‖₁ + nt), so only t is unknown.
    `shift` is a guess at it. Each row of z and v is a problem of its own, and then `mu`, `eps`
    and `shift` are columns. For ℓ2, κ is one number per problem.
    """
    n, row_size = z.shape[-1], np.abs(z)
    size = length(v)[..., None] if attack == "l2" else np.abs(v)
    low, high = 0 * shift, eps * size.sum(axis=-1, keepdims=True)
    for _ in range(60):
        excess = np.maximum(row_size - mu * shift, 0)
        penalty = eps * (excess.sum(axis=-1, keepdims=True) / (1 + mu) + n * shift)
        growth = eps * (n - (excess > 0).sum(axis=-1, keepdims=True) * mu / (1 + mu))
        shrunk = np.maximum(size - kappa * penalty, 0)
        mismatch = shift - eps * shrunk.sum(axis=-1, keepdims=True)
        step = mismatch / (1 + eps * growth * (kappa * (shrunk > 0)).sum(axis=-1, keepdims=True))
        # Both sums are piecewise linear, so a small Newton step is all but exact.
        if np.all(np.abs(step) <= 1e-4 * shift):
            break
        low, high = np.where(mismatch < 0, shift, low), np.where(mismatch > 0, np.minimum(shift, high), high)
        shift = np.where((low <= shift - step) & (shift - step <= high), shift - step, (low + high) / 2)
    shift, threshold = shift - step, kappa * (penalty - growth * step)
    if attack == "l2":
        coef = v * np.maximum(1 - threshold / np.where(size > 0, size, np.inf), 0)
    else:
        coef = soft_threshold(v, threshold)
    return soft_threshold(z, mu * shift) / (1 + mu), coef, shift


def coefficient_prox(
    v: Array, kappa: Real, eps: float, residual_sum: float, n: int, attack: str, shift: float
) -> tuple[Array, float, float]:
    """The θ that minimises Φ + Σ(θⱼ − vⱼ)²/2κⱼ with the residuals held still, its t, and Σ∂θⱼ/∂vⱼ.

    θ shrinks by κλ, where λ = ε(‖r‖₁ + nt) and t = ε‖θ‖*. `shift` is a guess at t.
    """
    base, growth = kappa * (eps * residual_sum), kappa * (eps * n)  # κλ = base + growth·t
    if attack == "l2" and not np.ndim(kappa):
        size = float(length(v))
        norm = max(size - base, 0.0) / (1 + growth * eps)
        return v * (norm / size), eps * norm, len(v) * norm / size
    if attack == "linf":
        sizes = np.abs(v)
        for _ in range(100):  # the mismatch is concave in t, so Newton's steps converge
            excess = np.maximum(sizes - (base + growth * shift), 0)
            step = (shift - eps * excess.sum()) / (1 + eps * np.sum(growth * (excess > 0)))
            shift -= step
            if abs(step) <= 1e-6 * shift:
                break
        coef = soft_threshold(v, base + growth * shift)
        return coef, float(shift), float(np.count_nonzero(coef))
    # With unequal steps, θⱼ = vⱼ·N/(N + κⱼλ), and 1/‖θ/N‖ = 1 is nearly linear in N = t/ε.
    norm, rate = shift / eps, 1 + growth * eps
    for _ in range(100):
        denominator = np.maximum(base + rate * norm, 1e-150)
        direction = v / denominator
        size = float(length(direction))
        norm, last = max(norm + (size - 1) * size**2 / float(direction**2 @ (rate / denominator)), 0.1 * norm), norm
        if abs(norm - last) <= 1e-9 * norm:
            break
    kept = norm / np.maximum(base + rate * norm, 1e-150)
    return v * kept, eps * norm, float(kept.sum())
