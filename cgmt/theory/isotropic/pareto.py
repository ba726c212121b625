"""The best tradeoff between the two risks (Javanmard et al. 2020, Proposition 3.2)."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple

from numpy.typing import ArrayLike

from cgmt.arrays import Numbers, Real
from cgmt.checks.grids import broadcast
from cgmt.model.risks import adversarial_risk
from cgmt.output.results import Result, optional
from cgmt.theory.numerics.arithmetic import TOLERATED_ROUNDINGS, Arithmetic, by_case, check_residual, positive_root
from cgmt.theory.numerics.evaluate import evaluate
from cgmt.theory.numerics.roots import increasing_root

_ZERO, _TRUTH, _BETWEEN = range(3)


@dataclass(frozen=True, repr=False, eq=False)
class ParetoPoint(Result):
    """The result of `pareto`.

    Attributes
    ----------
    lam, delta, sigma, signal, eps_test : float or ndarray
        The setting.
    sr, ar : float or ndarray
        The risks of the best estimator.
    shrink : float or ndarray
        That estimator is this multiple of θ₀, or at finite δ of the posterior mean.
    matching_eps : float, ndarray or None
        The training radius that reaches the point when δ = ∞. There is none at finite δ, or where a whole interval
        of radii reaches the point.

    Examples
    --------
    >>> round(cgmt.pareto(0).matching_eps, 6)
    0.5
    """

    lam: Numbers
    delta: Numbers
    sigma: Numbers
    signal: Numbers
    eps_test: Numbers
    sr: Numbers
    ar: Numbers
    shrink: Numbers
    matching_eps: Numbers | None


class Tradeoff(NamedTuple, Generic[Real]):
    """The goal lam·SR + AR at the radius `eps`, for an estimator that knows θ₀."""

    lam: Real
    eps: Real
    sigma: Real
    signal: Real


class Shrinkage(NamedTuple, Generic[Real]):
    """The best multiple of θ₀, and 1 less that multiple without cancellation. NaN means no one matching radius."""

    kept: Real
    lost: Real
    matching_eps: Real


class _Iterate(NamedTuple, Generic[Real]):
    residual: Real
    gamma: Real
    A: Real  # as the paper calls √SR/‖θ‖


def pareto(
    lam: ArrayLike,
    *,
    eps_test: ArrayLike = 0.5,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    delta: ArrayLike = math.inf,
    digits: int | None = None,
) -> ParetoPoint:
    """The risks of the best of all estimators, for isotropic features and an ℓ2 attack.

    Parameters
    ----------
    lam : array_like
        The estimator minimises lam·SR + AR; `inf` stands for SR alone.
    eps_test : array_like, default 0.5
        The radius of the attack in AR.
    sigma, signal : array_like, default 1
        As in `predict`.
    delta : array_like, default inf
        The estimator sees δp samples, and does not know the direction of θ₀.
    digits : int, optional
        As in `predict`.

    Returns
    -------
    ParetoPoint
        With `sr`, `ar`, `shrink` and `matching_eps`. The numeric arguments broadcast together.

    Examples
    --------
    >>> round(cgmt.pareto(0, delta=2).ar, 6)
    1.953364
    """
    inputs = broadcast(digits is not None, lam=lam, delta=delta, sigma=sigma, signal=signal, eps_test=eps_test)
    lam, delta, sigma, signal, eps_test = inputs
    sr, ar, shrink, matching_eps = evaluate(_front, inputs, digits)
    return ParetoPoint(lam, delta, sigma, signal, eps_test, sr, ar, shrink, optional(matching_eps))


def _front(ops: Arithmetic[Real], inputs: Sequence[Real]) -> Sequence[Real]:
    """What the data cannot reveal of the signal acts as noise, and what they reveal as a θ₀ that is known."""
    lam, delta, sigma, signal, eps = inputs
    hidden, revealed = _split_signal(ops, delta, sigma * sigma, signal * signal)
    is_attack_ignored = lam == math.inf
    tradeoff = Tradeoff(
        lam=ops.where(is_attack_ignored, 0.0, lam),
        eps=ops.where(is_attack_ignored, 0.0, eps),
        sigma=ops.sqrt(sigma * sigma + hidden),
        signal=ops.sqrt(revealed),
    )
    best = best_shrinkage(ops, tradeoff)
    sr = sigma * sigma + hidden + best.lost * best.lost * revealed
    ar = adversarial_risk(sr, eps * best.kept * tradeoff.signal, ops.mean_abs_normal)
    return sr, ar, best.kept, ops.where(delta == math.inf, best.matching_eps, math.nan)


def _split_signal(ops: Arithmetic[Real], delta: Real, sigma2: Real, signal2: Real) -> tuple[Real, Real]:
    """The least estimation error M, the positive root of M² + M(σ² + (δ − 1)V²) = σ²V², and V² − M."""
    is_ordinary = (delta < math.inf) & (signal2 > 0)
    ratio = ops.where(is_ordinary, delta, 2)  # elsewhere, any harmless values
    power = ops.where(is_ordinary, signal2, 1)
    linear = sigma2 + (ratio - 1) * power
    hidden = positive_root(ops, 1, linear, sigma2 * power)
    # The two roots of the equation for V² − M multiply to δV⁴, which gives the smaller without cancellation.
    revealed = ratio * power * power / (sigma2 + ratio * power + hidden)
    return ops.where(is_ordinary, hidden, 0), ops.where(is_ordinary, revealed, signal2)


def best_shrinkage(ops: Arithmetic[Real], tradeoff: Tradeoff[Real]) -> Shrinkage[Real]:
    lam, eps, sigma, signal = tradeoff
    c = ops.mean_abs_normal
    is_zero = c * eps * ops.sqrt(sigma * sigma + signal * signal) >= (1 + lam) * signal
    is_truth = (eps == 0) | ((sigma == 0) & (eps <= c))
    case = ops.where(is_zero, _ZERO, ops.where(is_truth, _TRUTH, _BETWEEN))
    formulas: dict[int, Callable[[Arithmetic[Real], Tradeoff[Real]], Shrinkage[Real]]]
    formulas = {_ZERO: _zero, _TRUTH: _truth, _BETWEEN: _fixed_point}
    return by_case(ops, case, formulas, tradeoff)


def _zero(ops: Arithmetic[Real], tradeoff: Tradeoff[Real]) -> Shrinkage[Real]:
    return Shrinkage(kept=ops.constant(0), lost=ops.constant(1), matching_eps=ops.constant(math.nan))


def _truth(ops: Arithmetic[Real], tradeoff: Tradeoff[Real]) -> Shrinkage[Real]:
    matching_eps = ops.where(tradeoff.sigma > 0, 0.0, math.nan)
    return Shrinkage(kept=ops.constant(1), lost=ops.constant(0), matching_eps=matching_eps)


def _fixed_point(ops: Arithmetic[Real], tradeoff: Tradeoff[Real]) -> Shrinkage[Real]:
    """Solve the paper's γ = T(γ), where the multiple is 1/(1 + γ), by secant steps on log γ − log T(γ).

    The first step is the paper's own iteration; the later ones accelerate it inside a bracket.
    """
    lam, eps, sigma, _ = tradeoff
    residual, gamma, A = increasing_root(ops, _iterate, ops.log(eps / (1 + lam)), tradeoff)
    tolerance = TOLERATED_ROUNDINGS * ops.rounding
    check_residual(residual, tolerance, "the Pareto fixed point", ("lam", "eps_test", "sigma"), (lam, eps, sigma))
    matching_eps = positive_root(ops, 1, ops.mean_abs_normal * (A - gamma / A), gamma)  # see the erratum on (6.50)
    return Shrinkage(kept=1 / (1 + gamma), lost=gamma / (1 + gamma), matching_eps=matching_eps)


def _iterate(ops: Arithmetic[Real], log_gamma: Real, tradeoff: Tradeoff[Real]) -> _Iterate[Real]:
    lam, eps, sigma, signal = tradeoff
    c = ops.mean_abs_normal
    gamma = ops.exp(log_gamma)
    A = ops.sqrt(((1 + gamma) * (sigma / signal)) ** 2 + gamma * gamma)
    next_gamma = eps * (eps + c * A) / (1 + lam + c * eps / A)
    return _Iterate(ops.log(gamma / next_gamma), gamma, A)
