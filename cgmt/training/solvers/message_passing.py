"""A trainer that needs only products with X: approximate message passing, for Gaussian matrices.

Its fixed points are exact minimisers whatever the step sizes, and the certificate says when it has
arrived. The step sizes come from the iterates themselves, so no prediction enters the result.
"""

import math
from typing import Protocol

import numpy as np

from cgmt.checks.arguments import Array, Real
from cgmt.model.attacks import attack_norm, dual_norm, length
from cgmt.training.certificate import Solution, lower_bound, objective, relative_gap
from cgmt.training.solvers.proximal import coefficient_prox, soft_threshold

_WINDOW = 10


class Operator(Protocol):
    shape: tuple[int, int]

    def matvec(self, vector: Array) -> Array: ...

    def rmatvec(self, vector: Array) -> Array: ...


def train_by_products(
    white: Operator, deviations: Real, y: Array, correlation: Array, eps: float, attack: str, tol: float, steps: int
) -> Solution | None:
    """Train on X = white·diag(deviations), given Xᵀy. None if that takes more than so many steps."""
    n, p = white.shape
    if attack_norm(correlation, attack) <= eps * np.abs(y).sum():
        return Solution(np.zeros(p), y, objective(y, 0), 0.0)
    if eps > 0:
        return pass_messages(white, deviations, y, correlation, eps, attack, tol, steps)
    if n <= p and (attack == "linf" or np.ndim(deviations)):
        return None  # the least norm is then not that of the white problem
    from scipy.sparse.linalg import LinearOperator, lsqr

    operator = LinearOperator(white.shape, white.matvec, white.rmatvec, dtype=float)
    coef, status = lsqr(operator, y, atol=tol / 1e4, btol=tol / 1e4, iter_lim=steps)[:2]
    residual = y - white.matvec(coef)
    gap = float(np.abs(white.rmatvec(residual)).max() / (math.sqrt(n) * length(y)))
    return (
        Solution(coef / deviations, residual, objective(residual, 0), gap) if status in (1, 2) and gap <= tol else None
    )


def pass_messages(
    white: Operator,
    deviations: Real,
    y: Array,
    correlation: Array,
    eps: float,
    attack: str,
    tol: float,
    steps: int,
    stride: float = 1.0,
) -> Solution | None:
    """The iteration, for a radius between zero and the zero threshold. A `stride` below 1 damps every step."""
    n, p = white.shape
    coef, unfitted, dual = np.zeros(p), y.copy(), y
    size_sum, shift, slope = float(np.abs(y).sum()), 0.0, 1.0
    errors: list[float] = []
    certify_below, last_moved = 30 * tol, y
    for step in range(steps):
        kappa = 1 / (n * slope)
        metric = kappa / deviations**2
        sparse, shift, freedom = coefficient_prox(coef + metric * correlation, metric, eps, size_sum, n, attack, shift)
        # Multiplying changes, which are mostly new directions, spares an implicit matrix work.
        change = sparse - coef
        moved = white.matvec(change * deviations)
        error = float(length(moved)) / (size_sum / math.sqrt(n) + math.sqrt(n) * shift)
        if error < certify_below:
            value = objective(unfitted - moved, eps * dual_norm(sparse, attack))
            gap = relative_gap(value, lower_bound(dual, y, attack_norm(correlation, attack), eps))
            if gap <= tol:
                return Solution(sparse, dual, value, gap)
            certify_below = error * max(1.5 * tol / gap, 0.01)
        if stride < 1:
            change *= stride
            moved *= stride
        coef += change
        unfitted -= moved

        mu = kappa * max(freedom, 0.1)
        z = unfitted + mu * dual
        residual = soft_threshold(z, mu * shift) / (1 + mu)
        change = unfitted - residual
        change *= stride / mu
        dual = dual + change
        correlation = correlation + white.rmatvec(change) * deviations
        size_sum = float(np.abs(residual).sum())
        slope = (mu + 1 - np.count_nonzero(residual) / n) / (mu * (1 + mu))
        if not math.isfinite(error):
            break
        # At finite size a singular value can lie outside the bulk. Full steps then alternate, or stall.
        errors.append(error)
        if step >= 3 * _WINDOW and len(errors) >= _WINDOW:
            alternates = moved @ last_moved < -0.9 * length(moved) * length(last_moved)
            if alternates or (len(errors) >= 3 * _WINDOW and error > max(errors[-3 * _WINDOW : -2 * _WINDOW])):
                stride, errors = max(0.9 * stride, 0.3), []
        last_moved = moved
    return None
