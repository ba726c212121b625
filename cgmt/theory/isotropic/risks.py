"""Isotropic ℓ2 training in every phase."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Real, broadcast, check_size
from cgmt.checks.errors import ArgumentError
from cgmt.model.risks import adversarial_risk
from cgmt.theory.isotropic import one_root, phases
from cgmt.theory.isotropic.pareto import best_shrinkage
from cgmt.theory.numerics.arithmetic import Arithmetic, Formula, by_case
from cgmt.theory.numerics.evaluate import MAX_SLOW_POINTS, evaluate, pointwise

METHODS = ("reduced", "minimax")


def solve(setting: Sequence[Real], method: str, digits: int | None) -> Sequence[Real]:
    """SR, AR, N and the phase code at checked (δ, ε, σ, V, ε_test)."""
    if method == "reduced":
        return evaluate(_risks, setting, digits)
    check_size("method", np.size(setting[0]), MAX_SLOW_POINTS)
    literal = partial(_risks, regular=_from_minimax)
    return pointwise(lambda *point: evaluate(literal, point, digits), setting, object if digits else float)


def error_and_norm(
    ops: Arithmetic,
    delta: Real,
    eps: Real,
    sigma: Real,
    signal: Real,
    regular: Formula = one_root.error_and_norm,
) -> tuple[Real, Real, Real]:
    """α², N and the phase code."""
    phase = phases.phase_of(ops, delta, eps, sigma, signal)
    case = phase + ((phase == phases.REGULAR) & (delta == math.inf))
    formulas = phases.zero, phases.least_squares, phases.exact_recovery, regular, _infinite_data
    alpha2, norm = by_case(ops, case, formulas, delta, eps, sigma, signal)
    return alpha2, norm, phase


def _risks(
    ops: Arithmetic,
    delta: Real,
    eps: Real,
    sigma: Real,
    signal: Real,
    eps_test: Real,
    regular: Formula = one_root.error_and_norm,
) -> tuple[Real, ...]:
    alpha2, norm, phase = error_and_norm(ops, delta, eps, sigma, signal, regular)
    sr = sigma * sigma + alpha2
    return sr, ops.where(sr < math.inf, adversarial_risk(sr, eps_test * norm, ops.c), sr), norm, phase


def _infinite_data(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, Real]:
    """With unlimited data, training minimises the adversarial risk at the training radius."""
    shrink, lost, _ = best_shrinkage(ops, 0 * eps, eps, sigma, signal)
    return (lost * signal) ** 2, shrink * signal


def _from_minimax(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, Real]:
    from cgmt.theory.minimax import saddle_point

    alpha, beta, _, _, tau_g, tau, _ = saddle_point(ops, delta, eps, sigma, signal)
    return alpha**2, beta * tau * ops.sqrt(alpha**2 + sigma**2) / (eps * tau_g)  # equation (3.4)


def zero_radius(delta: ArrayLike, *, sigma: ArrayLike = 1.0, signal: ArrayLike = 1.0) -> Real:
    """The least ℓ2 training radius at which the estimator is zero."""
    setting = broadcast(delta=delta, sigma=sigma, signal=signal)
    return evaluate(lambda ops, *point: (phases.zero_radius(ops, *point),), setting)[0]


def recovery_radius(delta: ArrayLike) -> Real:
    """The largest ℓ2 training radius that recovers θ₀ exactly from noiseless data; 0 for δ ≤ 1."""
    return evaluate(lambda ops, delta: (phases.recovery_radius(ops, delta),), broadcast(delta=delta))[0]


def small_eps_slope(delta: ArrayLike, *, sigma: ArrayLike = 1.0, signal: ArrayLike = 1.0) -> Real:
    """dSR/dε at ε = 0, for δ > 1 (Javanmard et al. 2020, Proposition A.1)."""
    setting = broadcast(delta=delta, sigma=sigma, signal=signal)
    if np.any(setting[0] <= 1):
        raise ArgumentError("delta", f"must be above 1 for Proposition A.1, got {np.min(setting[0]):g}")
    return evaluate(_slope, setting)[0]


def _slope(ops: Arithmetic, delta: Real, sigma: Real, signal: Real) -> tuple[Real]:
    """Equation (A.2), written as −2c·α²·ω/N of least squares, times δ/(δ − 1)."""
    alpha2, norm = phases.least_squares(ops, delta, 0, sigma, signal)
    inflation = 1 + 1 / (delta - 1)
    return (-2 * ops.c * inflation * alpha2 * ops.sqrt(sigma * sigma + alpha2) / ops.where(norm > 0, norm, 1),)
