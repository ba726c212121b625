"""The five-variable minimax exactly as Javanmard et al. (2020) state it in Theorem 3.3.

Nothing here uses the reduction to one root, so the two solvers check each other.
A point is (α, β, γ, τ_h, τ_g), and a setting is (δ, ε, σ, V).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.errors import ConvergenceError
from cgmt.theory.isotropic.phases import zero_threshold
from cgmt.theory.numerics.arithmetic import FLOATS, TOLERATED_ROUNDINGS, Arithmetic, check_residual
from cgmt.theory.numerics.digits import in_more_digits
from cgmt.theory.regime import Regime

# The saddle is tracked from this easy setting, where this point is near it.
_ANCHOR = Regime(delta=2.0, strength=0.1, sigma=1.0, signal=1.0)
_NEAR_ANCHOR = (1.0, 1.0, 0.2, 1.0, 1.0)
# Strides are shares of the way from the anchor.
_FIRST_STRIDE = 0.125
_LEAST_STRIDE = 1e-6
_MAX_STRIDES = 2000
# Added to σ and V on the way, so that they have logarithms even at zero.
_OFFSET = 1e-3
# MINPACK's settings: stop at rounding, start with a short step, and give up early, since a shorter stride is cheap.
_CORRECTOR = {"xtol": 1e-14, "factor": 0.3, "maxfev": 150}
# A point is stationary once each derivative is this small beside its terms.
_STATIONARY = 1e-12
# Where floats cannot place the variables to this relative error, mpmath takes over.
_TOLERANCE = 1e-9
_DIFFERENCE = 1e-7
_MAX_REFINEMENTS = 60


class SaddlePoint(NamedTuple):
    """The five variables, τ*, and the value of D."""

    alpha: float
    beta: float
    gamma: float
    tau_h: float
    tau_g: float
    tau: float
    value: float


def tau_star(level: float, mu: float, ops: Arithmetic[float] = FLOATS) -> float:
    """The root τ of  level − τ/μ − τ·erf(τ/√2) − √(2/π)·exp(−τ²/2),  or 0 where the indicator is off."""
    c = ops.mean_abs_normal
    if level <= c:
        return 0 * level
    # The left side is concave and falling, so Newton's steps descend to the root from any upper bound.
    tau = min((level - c) * mu, level / (1 + 1 / mu))
    while True:
        slope = 1 / mu + ops.erf(tau / ops.sqrt2)
        lower = (level - c * ops.exp(-tau * tau / 2)) / slope
        if not 0 < lower < tau:
            return tau
        tau = lower


def objective(point: Sequence[float], setting: Sequence[float], ops: Arithmetic[float] = FLOATS) -> float:
    """D(α, β, γ, τ_h, τ_g) of equation (3.3), at the setting (δ, ε, σ, V)."""
    alpha, beta, gamma, tau_h, tau_g = point
    delta, _, _, signal = setting
    omega2, level, tau = _inner(point, setting, ops)
    return (
        delta * beta * omega2 / (2 * (tau_g + beta))
        + delta * beta**2 * omega2 / (2 * tau_g * (tau_g + beta)) * (ops.erf(tau / ops.sqrt2) - level * tau)
        - alpha * (gamma**2 + beta**2) / (2 * tau_h)
        + gamma * ops.sqrt(alpha**2 * beta**2 / tau_h**2 + signal**2)
        - alpha * tau_h / 2
        + beta * tau_g / 2
    )


def gradient(point: Sequence[float], setting: Sequence[float], ops: Arithmetic[float] = FLOATS) -> list[float]:
    """The five partial derivatives of D."""
    return [sum(terms) / x for x, terms in zip(point, _gradient_terms(point, setting, ops), strict=True)]


def saddle_point(ops: Arithmetic[float], setting: Sequence[float]) -> SaddlePoint:
    """The saddle of one setting in the regular phase."""
    delta, eps, sigma, signal = setting
    scale = ops.sqrt(sigma**2 + signal**2)  # all five variables are proportional to it
    unit = Regime(delta, eps, sigma / scale, signal / scale)
    rounded = Regime(*map(float, unit))
    log_point = _follow(rounded).tolist()
    if ops is not FLOATS:
        log_point = _refine(ops, log_point, unit)
    elif _relative_error(log_point, rounded) > _TOLERANCE:
        return SaddlePoint(*in_more_digits(saddle_point, setting))
    point = [scale * ops.exp(x) for x in log_point]
    return SaddlePoint._make([*point, _inner(point, setting, ops).tau, objective(point, setting, ops)])


class _Inner(NamedTuple):
    omega2: float  # α² + σ²
    level: float  # what the paper's indicator compares with √(2/π)
    tau: float


def _inner(point: Sequence[float], setting: Sequence[float], ops: Arithmetic[float]) -> _Inner:
    alpha, beta, gamma, _, tau_g = point
    delta, eps, sigma, _ = setting
    omega2 = alpha**2 + sigma**2
    level = gamma * (tau_g + beta) / (delta * eps * beta * ops.sqrt(omega2))
    return _Inner(omega2, level, tau_star(level, tau_g / beta, ops))


def _gradient_terms(point: Sequence[float], setting: Sequence[float], ops: Arithmetic[float]) -> list[list[float]]:
    """For each variable x, the terms whose sum is x·∂D/∂x. Below, `by_z` is z·∂D/∂z for a quantity z inside D."""
    alpha, beta, gamma, tau_h, tau_g = point
    delta, _, _, signal = setting
    omega2, level, tau = _inner(point, setting, ops)
    mu = tau_g / beta

    # The first two terms of D. Through τ*, d(erf − level·τ) = −2τ·d(level) − (τ/μ)²·dμ.
    first = delta * omega2 / (2 * (1 + mu))
    second = first / mu * (ops.erf(tau / ops.sqrt2) - level * tau)
    by_level = -2 * first / mu * tau * level
    by_mu = [-(first + second - by_level) * mu / (1 + mu), -second, -first * (tau / mu) ** 2]
    alpha_share = alpha**2 / omega2
    by_omega = [2 * first * alpha_share, 2 * second * alpha_share, -by_level * alpha_share]

    # The term with the square root, and the four that are plain products.
    spread2 = (alpha * beta / tau_h) ** 2
    root = ops.sqrt(spread2 + signal**2)
    by_spread = gamma * spread2 / root
    gamma_term = alpha * gamma**2 / (2 * tau_h)
    beta_term = alpha * beta**2 / (2 * tau_h)
    tau_h_term = alpha * tau_h / 2
    tau_g_term = beta * tau_g / 2
    return [
        [*by_omega, -gamma_term, -beta_term, by_spread, -tau_h_term],
        [*(-term for term in by_mu), -2 * beta_term, by_spread, tau_g_term],
        [by_level, -2 * gamma_term, gamma * root],
        [gamma_term, beta_term, -by_spread, -tau_h_term],
        [*by_mu, tau_g_term],
    ]


def _imbalance(log_point: Sequence[float], setting: Sequence[float], ops: Arithmetic[float] = FLOATS) -> list[float]:
    """Each derivative relative to the size of its terms, so that shrinking a variable is no false root."""
    point = list(map(ops.exp, log_point))
    return [sum(terms) / sum(map(abs, terms)) for terms in _gradient_terms(point, setting, ops)]


def _follow(target: Regime[float]) -> Array:
    """Track the saddle's logarithms from the anchor to a target with σ² + V² = 1."""
    log_point = _correct(np.log(_NEAR_ANCHOR), _ANCHOR)
    assert log_point is not None
    progress = 0.0
    stride = _FIRST_STRIDE
    trend = np.zeros_like(log_point)
    for _ in range(_MAX_STRIDES):
        ahead = min(progress + stride, 1.0)
        found = _correct(log_point + trend * (ahead - progress), _on_the_way(target, ahead))
        if found is None:
            stride /= 2
            if stride < _LEAST_STRIDE:
                break
            continue
        if ahead == 1:
            return found
        trend = (found - log_point) / (ahead - progress)
        log_point = found
        progress = ahead
        stride *= 1.5
    raise ConvergenceError(
        f"the literal minimax lost its saddle on the way to delta={target.delta:g}, eps={target.strength:g}; "
        "the reduced method has no such limit"
    )


def _on_the_way(target: Regime[float], progress: float) -> Regime[float]:
    """A setting between the anchor and the target. The radius moves by its odds against the zero threshold."""
    if progress == 1:
        return target

    def coordinates(regime: Regime[float]) -> Array:
        delta, eps, sigma, signal = regime
        odds = eps / (zero_threshold(FLOATS, delta, sigma, signal) - eps)
        return np.log([delta, odds, sigma + _OFFSET, signal + _OFFSET])

    start = coordinates(_ANCHOR)
    delta, odds, sigma, signal = np.exp(start + progress * (coordinates(target) - start)).tolist()
    sigma = max(sigma - _OFFSET, 0)
    signal = max(signal - _OFFSET, 0)
    return Regime(delta, zero_threshold(FLOATS, delta, sigma, signal) * odds / (1 + odds), sigma, signal)


def _correct(log_point: Array, setting: Sequence[float]) -> Array | None:
    """The stationary point near a guess, or None if the search strays."""
    from scipy.optimize import root

    # Solving for an offset from 1 makes MINPACK's step sizes absolute, which suits logarithms.
    def imbalance(offset: Array) -> list[float]:
        return _imbalance((log_point + offset - 1).tolist(), setting)

    try:
        found = root(imbalance, np.ones_like(log_point), options=_CORRECTOR)
    except (OverflowError, ZeroDivisionError):
        return None
    # Far from the guess lie false roots, such as τ_h → 0.
    if np.abs(found.x - 1).max() > 1:
        return None
    corrected: Array = log_point + found.x - 1
    is_regular = _inner(np.exp(corrected).tolist(), setting, FLOATS).tau > 0
    return corrected if is_regular and np.abs(found.fun).max() < _STATIONARY else None


def _relative_error(log_point: list[float], setting: Sequence[float]) -> float:
    """How far the logarithms can be from the saddle, given the imbalance that is left."""
    here = np.array(_imbalance(log_point, setting))
    nearby = log_point + _DIFFERENCE * np.eye(len(log_point))
    jacobian = [(_imbalance(each.tolist(), setting) - here) / _DIFFERENCE for each in nearby]
    least_slope = np.linalg.svd(jacobian, compute_uv=False)[-1]
    return float(max(np.abs(here).max(), FLOATS.rounding) / least_slope)


def _refine(ops: Arithmetic[float], log_point: list[float], regime: Regime[float]) -> list[float]:
    """Newton's method in mpmath, from the floating-point saddle."""
    assert ops.context is not None
    found = ops.context.findroot(
        lambda *point: _imbalance(point, regime, ops), log_point, verify=False, maxsteps=_MAX_REFINEMENTS
    )
    residual = max(map(abs, _imbalance(found, regime, ops)))
    tolerance = TOLERATED_ROUNDINGS * ops.rounding
    check_residual(residual, tolerance, "the literal minimax", ("delta", "eps"), (regime.delta, regime.strength))
    return list(found)
