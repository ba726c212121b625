"""The saddle point of the five-variable minimax, by either method and in every phase."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Numbers, Words
from cgmt.checks.arguments import check_size, one_of
from cgmt.checks.grids import broadcast
from cgmt.output.results import Result, optional
from cgmt.theory import minimax
from cgmt.theory.isotropic import one_root
from cgmt.theory.isotropic.phases import phase_of
from cgmt.theory.isotropic.risks import INFINITE_DATA, METHODS, estimate_in_phase
from cgmt.theory.minimax import SaddlePoint
from cgmt.theory.numerics.arithmetic import Arithmetic
from cgmt.theory.numerics.evaluate import MAX_SLOW_POINTS, evaluate_each, pointwise
from cgmt.theory.numerics.gaussian import excess_square
from cgmt.theory.regime import LEAST_SQUARES, REGULAR, Regime, named

# For each phase, and then for infinite data.
_NOTES = (
    "not unique: the estimator is zero, and beta ranges over an interval",
    "at eps = 0 tau is not defined, nor is the saddle unless delta > 1 and sigma > 0",
    "not defined: alpha = sigma = 0 is outside the domain of D",
    "",
    "not defined: the variables grow without bound with delta",
)
_UNDEFINED = SaddlePoint._make([math.nan] * len(SaddlePoint._fields))
# The gradient is a diagnostic, so this many of its digits will do.
_GRADIENT_DIGITS = 3


@dataclass(frozen=True, repr=False, eq=False)
class Saddle(Result):
    """The result of `saddle`. A variable that is not unique or not defined is None, or masked in an array.

    Attributes
    ----------
    delta, eps, sigma, signal : float or ndarray
        The setting.
    alpha, beta, gamma, tau_h, tau_g : float, ndarray or None
        The five variables of Theorem 3.3. SR is σ² + α².
    tau : float, ndarray or None
        The root τ* inside D.
    value : float, ndarray or None
        D at the saddle, which is δ times the training objective.
    gradient : float, ndarray or None
        The Euclidean norm of the gradient of D, at the variables as they are returned.
    note : str or ndarray of str
        Why a variable is missing. It is empty in the regular phase.

    Examples
    --------
    >>> cgmt.saddle(2, 5).note
    'not unique: the estimator is zero, and beta ranges over an interval'
    """

    delta: Numbers
    eps: Numbers
    sigma: Numbers
    signal: Numbers
    alpha: Numbers | None
    beta: Numbers | None
    gamma: Numbers | None
    tau_h: Numbers | None
    tau_g: Numbers | None
    tau: Numbers | None
    value: Numbers | None
    gradient: Numbers | None
    note: Words


def saddle(
    delta: ArrayLike,
    eps: ArrayLike,
    *,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    method: str = "reduced",
    digits: int | None = None,
) -> Saddle:
    """The saddle point of the five-variable minimax of Javanmard et al. (2020, Theorem 3.3).

    Parameters
    ----------
    delta, eps, sigma, signal : array_like
        As in `predict`. They broadcast together.
    method : {"reduced", "minimax"}, default "reduced"
        Whether to solve one scalar equation, or the minimax as the paper states it.
    digits : int, optional
        As in `predict`.

    Returns
    -------
    Saddle
        With `alpha`, `beta`, `gamma`, `tau_h`, `tau_g`, `tau`, `value`, `gradient` and `note`.

    Examples
    --------
    >>> point = cgmt.saddle(2, 0.5, method="minimax")
    >>> round(1 + point.alpha**2, 9), point.gradient < 1e-9
    (1.420723345, True)
    """
    is_literal = one_of("method", method, METHODS) == "minimax"
    regime = Regime(*broadcast(digits is not None, delta=delta, eps=eps, sigma=sigma, signal=signal))
    if is_literal:
        check_size("method", np.size(regime.delta), MAX_SLOW_POINTS)
    regular = minimax.saddle_point if is_literal else _from_one_root
    alpha, beta, gamma, tau_h, tau_g, tau, value, case = evaluate_each(partial(_with_case, regular), regime, digits)
    (gradient,) = pointwise(partial(_gradient_size, digits), [*regime, alpha, beta, gamma, tau_h, tau_g, tau])
    return Saddle(
        *regime,
        alpha=optional(alpha),
        beta=optional(beta),
        gamma=optional(gamma),
        tau_h=optional(tau_h),
        tau_g=optional(tau_g),
        tau=optional(tau),
        value=optional(value),
        gradient=optional(gradient),
        note=named(case, _NOTES),
    )


def _with_case(
    regular: Callable[[Arithmetic[float], Regime[float]], SaddlePoint], ops: Arithmetic[float], inputs: Sequence[float]
) -> Sequence[float]:
    """The fields of a `SaddlePoint`, and then the number of its note."""
    regime = Regime(*inputs)
    phase = phase_of(ops, regime)
    is_finite = regime.delta < math.inf
    point = regular(ops, regime) if phase == REGULAR and is_finite else _degenerate(ops, regime, phase)
    return *point, phase if is_finite else INFINITE_DATA


def _from_one_root(ops: Arithmetic[float], regime: Regime[float]) -> SaddlePoint:
    """By the stationary conditions of docs/derivation.md."""
    delta, eps, _, signal = regime
    state = one_root.solve(ops, regime)
    error, norm = one_root.estimate_at(ops, state, signal)
    alpha = ops.sqrt(error)
    tau_g = ops.sqrt(state.omega2 * state.q)
    shift = eps * norm
    # A training residual is this multiple of soft(Z, τ).
    spread = ops.sqrt(state.omega2) / (1 + state.mu)
    mean_abs = spread * state.tails.excess
    mean_square = spread * spread * excess_square(state.tails)
    return SaddlePoint(
        alpha=alpha,
        beta=tau_g / state.mu,
        gamma=delta * eps * (shift + mean_abs),
        tau_h=alpha * state.k / state.mu,
        tau_g=tau_g,
        tau=state.tails.tau,
        value=delta * (mean_square + shift * (2 * mean_abs + shift)) / 2,
    )


def _degenerate(ops: Arithmetic[float], regime: Regime[float], phase: float) -> SaddlePoint:
    """As much as is defined outside the regular phase, or with infinite data."""
    delta, eps, sigma, _ = regime
    error, norm = estimate_in_phase(ops, regime, phase, one_root.estimate)
    point = _UNDEFINED._replace(alpha=ops.sqrt(error))
    if delta == math.inf:
        return point
    if phase != LEAST_SQUARES:
        return point._replace(value=delta * (sigma**2 + error + (eps * norm) ** 2) / 2)
    if delta <= 1 or sigma == 0:
        return point._replace(value=0.0)
    beta = sigma * ops.sqrt(delta - 1)  # equation (A.3)
    return point._replace(beta=beta, gamma=0.0, tau_h=beta, tau_g=point.alpha, value=beta**2 / 2)


def _gradient_size(digits: int | None, values: Sequence[float]) -> Sequence[float]:
    """From the regime, the five variables, and τ*, which is NaN unless all of them are defined."""
    *inputs, tau = values
    if math.isnan(tau):
        return (math.nan,)

    def size(ops: Arithmetic[float], inputs: Sequence[float]) -> Sequence[float]:
        delta, eps, sigma, signal, *point = inputs
        return (ops.sqrt(sum(slope**2 for slope in minimax.gradient(point, (delta, eps, sigma, signal), ops))),)

    (gradient,) = evaluate_each(size, inputs, digits and _GRADIENT_DIGITS)
    return (float(gradient),)
