"""The regular phase of isotropic ℓ2 training, as the root of one scalar equation.

docs/derivation.md derives it. A row whose left-out residual is within τ standard deviations ω is fitted exactly, and
the others shrink by 1 + μ. The estimator is k times the truth plus noise of variance qω². Given τ,

    δε²(1 + g/τ)·μ² + (δε² + δ − 1)·μ = 1 − δF       fixes μ, and with it k and q,
    ω² = (σ² + (1 − k)²V²)/(1 − q),                   and what remains to solve is
    (τ/μ)² = ε²·(q + k²V²/ω²).

F and g are the `inside` and `excess` of `gaussian.Tails`.
"""

from dataclasses import dataclass
from typing import Generic, NamedTuple

from cgmt.arrays import Real
from cgmt.theory import squared_rows
from cgmt.theory.isotropic.phases import Estimate, largest_tau, zero_threshold
from cgmt.theory.numerics.arithmetic import TOLERATED_ROUNDINGS, Arithmetic, check_residual, positive_root
from cgmt.theory.numerics.gaussian import Tails, tails
from cgmt.theory.numerics.roots import increasing_root
from cgmt.theory.regime import Regime


class _Constants(NamedTuple, Generic[Real]):
    delta: Real
    eps2: Real
    sigma2: Real
    signal2: Real
    inverse_largest_tau: Real


@dataclass(slots=True)
class State(Generic[Real]):
    """All that follows from one τ. The `residual` is the log ratio of the two sides of the last equation."""

    residual: Real
    tails: Tails[Real]
    mu: Real
    k: Real
    one_minus_k: Real
    q: Real
    omega2: Real


def solve(ops: Arithmetic[Real], regime: Regime[Real]) -> State[Real]:
    delta, eps, sigma, signal = regime
    constants = _Constants(delta, eps * eps, sigma * sigma, signal * signal, 1 / largest_tau(ops, delta))
    state = increasing_root(ops, _state, _start(ops, regime), constants)
    tolerance = TOLERATED_ROUNDINGS * ops.rounding
    check_residual(state.residual, tolerance, "the one-root solver", ("delta", "eps", "sigma", "signal"), regime)
    return state


def estimate(ops: Arithmetic[Real], regime: Regime[Real]) -> Estimate[Real]:
    return estimate_at(ops, solve(ops, regime), regime.signal)


def estimate_at(ops: Arithmetic[Real], state: State[Real], signal: Real) -> Estimate[Real]:
    variance = state.q * state.omega2
    bias = state.one_minus_k * signal
    kept_signal = state.k * signal
    return Estimate(error=bias * bias + variance, norm=ops.sqrt(kept_signal * kept_signal + variance))


def _state(ops: Arithmetic[Real], x: Real, constants: _Constants[Real]) -> State[Real]:
    """The unknown is x = −log(1/τ − 1/τ_max), which resolves both τ and its distance from τ_max.

    That is the `largest_tau`, at which δF = 1.
    """
    delta, eps2, sigma2, signal2, inverse_largest_tau = constants
    stretched = ops.exp(x)
    crowding = stretched * inverse_largest_tau  # τ/(τ_max − τ)
    tau = stretched / (1.0 + crowding)
    at = tails(ops, tau)

    delta_eps2 = delta * eps2
    relative_excess = at.excess / tau
    mu = positive_root(
        ops, delta_eps2 * (1.0 + relative_excess), delta_eps2 + (delta - 1.0), _slack(ops, delta, at, crowding)
    )

    k = delta * squared_rows.mean_slope(at, mu)
    q = delta * squared_rows.mean_square(ops, at, mu)
    # Written so that they do not cancel.
    one_minus_k = delta_eps2 * mu * (1.0 + relative_excess * mu / (1.0 + mu))
    one_minus_q = one_minus_k + delta * squared_rows.slope_less_square(at, mu)
    omega2 = (sigma2 + one_minus_k * one_minus_k * signal2) / one_minus_q

    ratio = tau / mu
    residual = ops.log(ratio * ratio / (eps2 * (q + k * k * signal2 / omega2)))
    return State(residual, at, mu, k, one_minus_k, q, omega2)


def _slack(ops: Arithmetic[Real], delta: Real, at: Tails[Real], crowding: Real) -> Real:
    """1 − δF: the share of the coefficients that the rows fitted exactly leave free."""
    slack = ops.where(delta < 2.0, 1.0 - delta + delta * at.outside, 1.0 - delta * at.inside)
    tau = at.tau
    is_near_largest = crowding * ops.series_below > 1.0 + tau * tau
    if ops.any(is_near_largest):
        # There both forms cancel, so integrate δ times the density from τ to τ_max by the corrected midpoint rule.
        width = tau / crowding
        middle2 = (tau + width / 2.0) ** 2
        integral = ops.mean_abs_normal * ops.exp(-middle2 / 2.0) * width * (1.0 + (middle2 - 1.0) * width * width / 24)
        slack = ops.where(is_near_largest, delta * integral, slack)
    return ops.maximum(slack, ops.tiny)


def _start(ops: Arithmetic[Real], regime: Regime[Real]) -> Real:
    """A first x. It only has to be roughly right."""
    delta, eps, sigma, signal = regime
    c = ops.mean_abs_normal
    # τ/μ is εN/ω. Take N/ω from a crude ridge fit, and let it fall linearly to nothing at the zero threshold.
    remaining = ops.maximum(1 - eps / zero_threshold(ops, delta, sigma, signal), ops.rounding)
    seen = delta / (1 + delta)
    omega2 = sigma * sigma + signal * signal / (1 + delta)
    ratio = eps * remaining * ops.sqrt(seen / (1 + delta) * 2 + seen * signal * signal / omega2)
    # For small τ, g is about c and F about cτ, which with τ = ratio·μ leaves a quadratic in μ alone.
    delta_eps2 = delta * eps * eps
    linear = delta_eps2 * (1 + c / ratio) + (delta - 1)
    mu = positive_root(ops, delta_eps2, linear + delta * c * ratio, 1)
    # exp(x) is τ for δ ≤ 1. Above that it is about τ/(1 − δF), and the quadratic gives 1 − δF.
    return ops.log(ratio / ops.where(delta > 1, linear + delta_eps2 * mu, 1 / mu))
