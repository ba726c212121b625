"""The best tradeoff between the two risks (Javanmard et al. 2020, Proposition 3.2)."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from cgmt.checks.arguments import Real, broadcast
from cgmt.model.risks import adversarial_risk
from cgmt.output.results import Result, optional
from cgmt.theory.numerics.arithmetic import Arithmetic, by_case, check_residual
from cgmt.theory.numerics.evaluate import evaluate
from cgmt.theory.numerics.roots import increasing_root


@dataclass(frozen=True, repr=False, eq=False)
class ParetoPoint(Result):
    """The estimator `shrink`·θ₀, or at finite δ `shrink` times the posterior mean.

    `matching_eps` is the training radius that reaches the point when δ = ∞. It is None (masked in an
    array) at finite δ, and where a whole interval of radii reaches the point.
    """

    lam: Real
    delta: Real
    sigma: Real
    signal: Real
    eps_test: Real
    sr: Real
    ar: Real
    shrink: Real
    matching_eps: Real


def pareto(
    lam: ArrayLike,
    *,
    eps_test: ArrayLike = 0.5,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    delta: ArrayLike = math.inf,
    digits: int | None = None,
) -> ParetoPoint:
    """The risks of the estimator that minimises lam·SR + AR, among all that see δp samples; `lam=inf` is SR alone."""
    setting = broadcast(digits is not None, lam=lam, delta=delta, sigma=sigma, signal=signal, eps_test=eps_test)
    sr, ar, shrink, matching_eps = evaluate(_front, setting, digits)
    return ParetoPoint(*[*setting, sr, ar, shrink, optional(matching_eps)])


def _front(ops: Arithmetic, lam: Real, delta: Real, sigma: Real, signal: Real, eps: Real) -> tuple[Real, ...]:
    unknown, known = _split_signal(ops, delta, sigma * sigma, signal * signal)
    noise, reach = ops.sqrt(sigma * sigma + unknown), ops.sqrt(known)
    # To minimise SR alone is to ignore the attack.
    weight, radius = (ops.where(lam < math.inf, value, 0 * eps) for value in (lam, eps))
    shrink, lost, matching_eps = best_shrinkage(ops, weight, radius, noise, reach)
    sr = sigma * sigma + unknown + lost * lost * known
    ar = adversarial_risk(sr, eps * shrink * reach, ops.c)
    return sr, ar, shrink, ops.where(delta == math.inf, matching_eps, math.nan)


def _split_signal(ops: Arithmetic, delta: Real, sigma2: Real, signal2: Real) -> tuple[Real, Real]:
    """The least estimation error M, the positive root of M² + M(σ² + (δ − 1)V²) = σ²V², and V² − M."""
    finite = (delta < math.inf) & (signal2 > 0)
    ratio, power = ops.where(finite, delta, 2), ops.where(finite, signal2, 1)
    linear = sigma2 + (ratio - 1) * power
    root = ops.sqrt(linear * linear + 4 * sigma2 * power)
    half_sum = (abs(linear) + root) / 2
    unknown = ops.where(linear > 0, sigma2 * power / ops.where(linear > 0, half_sum, 1), half_sum)
    known = 2 * ratio * power * power / (sigma2 + (ratio + 1) * power + root)
    return ops.where(finite, unknown, 0), ops.where(finite, known, signal2)


def best_shrinkage(ops: Arithmetic, lam: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, ...]:
    """The best multiple s of θ₀, then 1 − s and the matching training radius."""
    is_zero = ops.c * eps * ops.sqrt(sigma * sigma + signal * signal) >= (1 + lam) * signal
    is_truth = (eps == 0) | ((sigma == 0) & (eps <= ops.c))
    case = ops.where(is_zero, 0, ops.where(is_truth, 1, 2))
    return tuple(by_case(ops, case, (_zero, _truth, _fixed_point), lam, eps, sigma, signal))


def _zero(ops: Arithmetic, *setting: Real) -> tuple[Real, ...]:
    return 0.0, 1.0, math.nan


def _truth(ops: Arithmetic, lam: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, ...]:
    return 1.0, 0.0, ops.where(sigma > 0, 0.0, math.nan)


def _fixed_point(ops: Arithmetic, lam: Real, eps: Real, sigma: Real, signal: Real) -> tuple[Real, ...]:
    """Solve γ = T(γ), where s = 1/(1 + γ), by secant steps on log γ − log T(γ).

    The first step is the paper's own iteration; the later ones accelerate it inside a bracket.
    """
    setting = lam, eps, sigma / signal
    root = increasing_root(ops, _mismatch, ops.log(eps / (1 + lam)), *setting)
    residual = _mismatch(ops, root, *setting)
    tolerance = 1e5 * ops.rounding
    check_residual(ops, residual, tolerance, "the Pareto fixed point", lam=lam, eps_test=eps, sigma=sigma)
    gamma = ops.exp(root)
    A = _error_over_norm(ops, gamma, sigma / signal)
    # The positive root of ε² + c(A − γ/A)ε − γ; see the erratum on (6.50).
    linear = ops.c * (A - gamma / A)
    half_sum = (abs(linear) + ops.sqrt(linear * linear + 4 * gamma)) / 2
    return 1 / (1 + gamma), gamma / (1 + gamma), ops.where(linear > 0, gamma / half_sum, half_sum)


def _error_over_norm(ops: Arithmetic, gamma: Real, noise_ratio: Real) -> Real:
    """The paper's A."""
    return ops.sqrt(((1 + gamma) * noise_ratio) ** 2 + gamma * gamma)


def _mismatch(ops: Arithmetic, log_gamma: Real, lam: Real, eps: Real, noise_ratio: Real) -> Real:
    gamma = ops.exp(log_gamma)
    A = _error_over_norm(ops, gamma, noise_ratio)
    return ops.log(gamma * (1 + lam + ops.c * eps / A) / (eps * (eps + ops.c * A)))
