"""The five-variable minimax exactly as Javanmard et al. (2020) state it in Theorem 3.3.

Nothing here uses the reduction to one root, so the two solvers check each other.
A point is (α, β, γ, τ_h, τ_g), and a setting is (δ, ε, σ, V).
"""

from collections.abc import Sequence

import numpy as np

from cgmt.checks.arguments import Array, Real
from cgmt.checks.errors import ConvergenceError
from cgmt.theory.isotropic.phases import zero_radius
from cgmt.theory.numerics.arithmetic import FLOATS, Arithmetic, check_residual

_ANCHOR = (2.0, 0.1, 1.0, 1.0)
_TOLERANCE = 1e-9


def tau_star(level: Real, mu: Real, ops: Arithmetic = FLOATS) -> Real:
    """The root τ of  level − τ/μ − τ·erf(τ/√2) − √(2/π)·exp(−τ²/2),  or 0 where the indicator is off."""
    if level <= ops.c:
        return 0 * level
    # The left side is concave and falling, so Newton's steps descend to the root from any upper bound.
    tau = min((level - ops.c) * mu, level / (1 + 1 / mu))
    while True:
        slope = 1 / mu + ops.erf(tau / ops.sqrt2)
        lower = (level - ops.c * ops.exp(-tau * tau / 2)) / slope
        if not 0 < lower < tau:
            return tau
        tau = lower


def _inner(point: Sequence[Real], setting: Sequence[Real], ops: Arithmetic) -> tuple[Real, Real, Real]:
    """ω² = α² + σ², the level that the indicator tests, and τ*."""
    alpha, beta, gamma, _, tau_g = point
    delta, eps, sigma, _ = setting
    omega2 = alpha**2 + sigma**2
    level = gamma * (tau_g + beta) / (delta * eps * beta * ops.sqrt(omega2))
    return omega2, level, tau_star(level, tau_g / beta, ops)


def objective(point: Sequence[Real], setting: Sequence[Real], ops: Arithmetic = FLOATS) -> Real:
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


def _gradient_terms(point: Sequence[Real], setting: Sequence[Real], ops: Arithmetic) -> list[list[Real]]:
    """For each variable x, the terms whose sum is x·∂D/∂x."""
    alpha, beta, gamma, tau_h, tau_g = point
    delta, _, _, signal = setting
    omega2, level, tau = _inner(point, setting, ops)
    mu = tau_g / beta
    first = delta * omega2 / (2 * (1 + mu))
    second = first / mu * (ops.erf(tau / ops.sqrt2) - level * tau)
    # Differentiating through τ*: d(erf − level·τ) = −2τ·d(level) − (τ/μ)²·dμ.
    by_level = -2 * first / mu * tau * level
    by_mu = [-(first + second - by_level) * mu / (1 + mu), -second, -first * (tau / mu) ** 2]
    by_omega = [2 * first, 2 * second, -by_level]
    spread2 = (alpha * beta / tau_h) ** 2
    length = ops.sqrt(spread2 + signal**2)
    by_spread = gamma * spread2 / length
    of_gamma, of_beta = alpha * gamma**2 / (2 * tau_h), alpha * beta**2 / (2 * tau_h)
    of_tau_h, of_tau_g = alpha * tau_h / 2, beta * tau_g / 2
    return [
        [*(term * alpha**2 / omega2 for term in by_omega), -of_gamma, -of_beta, by_spread, -of_tau_h],
        [*(-term for term in by_mu), -2 * of_beta, by_spread, of_tau_g],
        [by_level, -2 * of_gamma, gamma * length],
        [of_gamma, of_beta, -by_spread, -of_tau_h],
        [*by_mu, of_tau_g],
    ]


def gradient(point: Sequence[Real], setting: Sequence[Real], ops: Arithmetic = FLOATS) -> list[Real]:
    """The five partial derivatives of D."""
    return [sum(terms) / x for x, terms in zip(point, _gradient_terms(point, setting, ops), strict=True)]


def _imbalance(log_point: Sequence[Real], setting: Sequence[Real], ops: Arithmetic = FLOATS) -> list[Real]:
    """Each derivative relative to the size of its terms, so that shrinking a variable is no false root."""
    point = [ops.exp(x) for x in log_point]
    return [sum(terms) / sum(map(abs, terms)) for terms in _gradient_terms(point, setting, ops)]


def _correct(log_point: Array, setting: Sequence[float]) -> Array | None:
    """The stationary point near a guess, or None if the search strays."""
    from scipy.optimize import root

    try:
        # Solving for the offset makes MINPACK's step sizes absolute, which suits logarithms.
        found = root(
            lambda x: _imbalance((log_point + x - 1).tolist(), setting),
            np.ones(5),
            options={"xtol": 1e-14, "factor": 0.3, "maxfev": 150},
        )
    except (OverflowError, ZeroDivisionError):
        return None
    # Far from the guess lie false roots, such as τ_h → 0.
    if np.abs(found.x - 1).max() > 1:
        return None
    corrected: Array = log_point + found.x - 1
    is_regular = _inner(np.exp(corrected).tolist(), setting, FLOATS)[2] > 0
    return corrected if is_regular and np.abs(found.fun).max() < 1e-12 else None


def _between(target: Sequence[float], share: float) -> tuple[float, ...]:
    """A setting on the way from the anchor to the target, always short of the zero phase."""
    if share == 1:
        return tuple(target)
    start, end = (
        np.log([delta, eps / (zero_radius(FLOATS, delta, sigma, signal) - eps), sigma + 1e-3, signal + 1e-3])
        for delta, eps, sigma, signal in (_ANCHOR, target)
    )
    delta, odds, sigma, signal = np.exp(start + share * (end - start)).tolist()
    sigma, signal = max(sigma - 1e-3, 0), max(signal - 1e-3, 0)
    return delta, zero_radius(FLOATS, delta, sigma, signal) * odds / (1 + odds), sigma, signal


def _follow(target: Sequence[float]) -> Array:
    """Track the saddle's logarithms from the anchor to a target with σ² + V² = 1."""
    log_point = _correct(np.log([1.0, 1.0, 0.2, 1.0, 1.0]), _ANCHOR)
    assert log_point is not None
    share, stride, trend = 0.0, 0.125, np.zeros(5)
    for _ in range(2000):
        ahead = min(share + stride, 1.0)
        found = _correct(log_point + trend * (ahead - share), _between(target, ahead))
        if found is None:
            stride /= 2
            if stride < 1e-6:
                break
        elif ahead == 1:
            return found
        else:
            log_point, trend, share, stride = (
                found,
                (found - log_point) / (ahead - share),
                ahead,
                1.5 * stride,
            )
    raise ConvergenceError(
        f"the literal minimax lost its saddle on the way to delta={target[0]:g}, eps={target[1]:g}; "
        "the reduced method has no such limit"
    )


def _sensitivity(log_point: Array, setting: Sequence[float]) -> float:
    """How far the logarithms can be from the saddle, per unit of imbalance."""
    here = np.array(_imbalance(log_point.tolist(), setting))
    jacobian = [(_imbalance((log_point + step).tolist(), setting) - here) / 1e-7 for step in 1e-7 * np.eye(5)]
    return float(1 / np.linalg.svd(jacobian, compute_uv=False)[-1])


def saddle_point(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, ...]:
    """α, β, γ, τ_h, τ_g, τ* and D at the saddle of one setting in the regular phase."""
    scale = ops.sqrt(sigma**2 + signal**2)  # all five variables are proportional to it
    unit = delta, eps, sigma / scale, signal / scale
    rounded = [float(value) for value in unit]
    log_point: Real = _follow(rounded)
    if ops is FLOATS:
        imbalance = max(*map(abs, _imbalance(log_point, rounded)), ops.rounding)
        if imbalance * _sensitivity(log_point, rounded) > _TOLERANCE:
            from cgmt.theory.numerics.digits import in_more_digits

            return tuple(in_more_digits(saddle_point, (delta, eps, sigma, signal)))
    else:
        log_point = _refine(ops, log_point, unit)
    point, setting = [scale * ops.exp(x) for x in log_point], (delta, eps, sigma, signal)
    return *point, _inner(point, setting, ops)[2], objective(point, setting, ops)


def _refine(ops: Arithmetic, log_point: Array, setting: Sequence[Real]) -> list[Real]:
    """Newton's method in mpmath, from the floating-point saddle."""
    context = ops.c.context
    found = context.findroot(lambda *x: _imbalance(x, setting, ops), log_point.tolist(), verify=False, maxsteps=60)
    residual = max(map(abs, _imbalance(found, setting, ops)))
    check_residual(ops, residual, 1e5 * ops.rounding, "the literal minimax", delta=setting[0], eps=setting[1])
    return list(found)
