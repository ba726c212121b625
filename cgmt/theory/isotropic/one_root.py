"""The regular phase of isotropic ℓ2 training, as the root of one scalar equation.

docs/derivation.md derives the equation and defines the symbols.
"""

from cgmt.checks.arguments import Real
from cgmt.theory.isotropic.phases import zero_radius
from cgmt.theory.numerics.arithmetic import Arithmetic, check_residual
from cgmt.theory.numerics.gaussian import tails, threshold_limit
from cgmt.theory.numerics.roots import increasing_root
from cgmt.theory.squared_rows import row_moments


def _state(
    ops: Arithmetic, x: Real, delta: Real, eps2: Real, sigma2: Real, signal2: Real, inverse_limit: Real
) -> tuple[Real, ...]:
    """The residual of the equation at x, then τ, μ, k, 1 − k, q and ω².

    The unknown is x = −log(1/τ − 1/τ_max), which resolves both τ and its distance from τ_max.
    """
    z = ops.exp(x)
    crowding = z * inverse_limit
    tau = z / (1 + crowding)
    F, E, _, g = moments = tails(ops, tau)

    slack = ops.where(delta < 2, 1 - delta + delta * E, 1 - delta * F)
    near_limit = crowding * ops.series_below > 1 + tau * tau
    if ops.any(near_limit):
        # There 1 − δF cancels, so integrate δh from τ to τ_max by the corrected midpoint rule.
        width = tau / crowding
        middle2 = (tau + width / 2) ** 2
        integral = ops.c * ops.exp(-middle2 / 2) * width * (1 + (middle2 - 1) * width * width / 24)
        slack = ops.where(near_limit, delta * integral, slack)
    slack = ops.maximum(slack, ops.tiny)

    weight = delta * eps2
    excess = g / tau
    quadratic, linear = weight * (1 + excess), weight + (delta - 1)
    half_sum = (abs(linear) + ops.sqrt(linear * linear + 4 * quadratic * slack)) / 2
    mu = ops.where(linear > 0, slack / half_sum, half_sum / quadratic)

    freedom, moment, difference = row_moments(ops, tau, mu, moments)
    k, q = delta * freedom, delta * moment
    one_minus_k = weight * mu * (1 + excess * mu / (1 + mu))
    omega2 = (sigma2 + one_minus_k * one_minus_k * signal2) / (one_minus_k + delta * difference)
    ratio = tau / mu
    residual = ops.log(ratio * ratio / (eps2 * (q + k * k * signal2 / omega2)))
    return residual, tau, mu, k, one_minus_k, q, omega2


def _residual(ops: Arithmetic, x: Real, *setting: Real) -> Real:
    return _state(ops, x, *setting)[0]


def _start(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> Real:
    """A first x, from a rough value of τ/μ = εN/ω and the small-τ form of the equation for μ."""
    remaining = ops.maximum(1 - eps / zero_radius(ops, delta, sigma, signal), ops.rounding)
    seen = delta / (1 + delta)
    error = sigma * sigma + signal * signal / (1 + delta)
    ratio = eps * remaining * ops.sqrt(seen / (1 + delta) * 2 + seen * signal * signal / error)
    weight = delta * eps * eps
    free = weight * (1 + ops.c / ratio) + (delta - 1)
    linear = free + delta * ops.c * ratio
    half_sum = (abs(linear) + ops.sqrt(linear * linear + 4 * weight)) / 2
    mu = ops.where(linear > 0, 1 / half_sum, half_sum / weight)
    return ops.log(ratio / ops.where(delta > 1, free + weight * mu, 1 / mu))


def solve(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, ...]:
    """τ, μ, k, q, ω², α² and N at the root."""
    setting = delta, eps * eps, sigma * sigma, signal * signal, 1 / threshold_limit(ops, delta)
    root = increasing_root(ops, _residual, _start(ops, delta, eps, sigma, signal), *setting)
    residual, tau, mu, k, one_minus_k, q, omega2 = _state(ops, root, *setting)
    check_residual(
        ops,
        residual,
        1e5 * ops.rounding,
        "the one-root solver",
        delta=delta,
        eps=eps,
        sigma=sigma,
        signal=signal,
    )
    alpha2 = (one_minus_k * signal) ** 2 + q * omega2
    return tau, mu, k, q, omega2, alpha2, ops.sqrt((k * signal) ** 2 + q * omega2)


def error_and_norm(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, ...]:
    """α² and N."""
    return solve(ops, delta, eps, sigma, signal)[-2:]


def saddle_point(ops: Arithmetic, delta: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, ...]:
    """α, β, γ, τ_h, τ_g, τ and the value of D, which is δ times the training objective."""
    tau, mu, k, q, omega2, alpha2, norm = solve(ops, delta, eps, sigma, signal)
    _, E, _, g = tails(ops, tau)
    alpha, tau_g, shift = ops.sqrt(alpha2), ops.sqrt(omega2 * q), eps * norm
    spread = ops.sqrt(omega2) / (1 + mu)
    value = delta * (spread * spread * (E - tau * g) + shift * (2 * spread * g + shift)) / 2
    return alpha, tau_g / mu, delta * eps * (shift + spread * g), alpha * k / mu, tau_g, tau, value
