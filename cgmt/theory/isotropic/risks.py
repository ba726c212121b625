"""The risks of isotropic ℓ2 training in every phase, by either method."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from cgmt.arrays import Numbers, Real
from cgmt.checks.arguments import check_size
from cgmt.model.risks import adversarial_risk
from cgmt.theory.isotropic import one_root, phases
from cgmt.theory.isotropic.pareto import Tradeoff, best_shrinkage
from cgmt.theory.isotropic.phases import Estimate
from cgmt.theory.limit import Limit
from cgmt.theory.numerics.arithmetic import Arithmetic, by_case
from cgmt.theory.numerics.evaluate import MAX_SLOW_POINTS, evaluate, evaluate_each
from cgmt.theory.regime import EXACT_RECOVERY, LEAST_SQUARES, REGULAR, ZERO, Regime

METHODS = ("reduced", "minimax")
# The regular phase at δ = ∞, which is a case of its own.
INFINITE_DATA = REGULAR + 1


def isotropic_limit(regime: Regime[Numbers], eps_test: Numbers, is_literal: bool, digits: int | None) -> Limit:
    """If it `is_literal`, the regular phase comes from the five-variable minimax."""
    inputs = (*regime, eps_test)
    if not is_literal:
        return Limit(*evaluate(_by_one_root, inputs, digits))
    check_size("method", np.size(eps_test), MAX_SLOW_POINTS)
    return Limit(*evaluate_each(_by_minimax, inputs, digits))


def estimate_in_phase(
    ops: Arithmetic[Real],
    regime: Regime[Real],
    phase: Real,
    regular: Callable[[Arithmetic[Real], Regime[Real]], Estimate[Real]],
) -> Estimate[Real]:
    formulas: dict[int, Callable[[Arithmetic[Real], Regime[Real]], Estimate[Real]]] = {
        ZERO: phases.zero,
        LEAST_SQUARES: phases.least_squares,
        EXACT_RECOVERY: phases.exact_recovery,
        REGULAR: regular,
        INFINITE_DATA: _with_infinite_data,
    }
    case = ops.where((phase == REGULAR) & (regime.delta == math.inf), INFINITE_DATA, phase)
    return by_case(ops, case, formulas, regime)


def _by_one_root(ops: Arithmetic[Real], inputs: Sequence[Real]) -> Sequence[Real]:
    return _risks(ops, inputs, one_root.estimate)


def _by_minimax(ops: Arithmetic[float], inputs: Sequence[float]) -> Sequence[float]:
    return _risks(ops, inputs, _from_saddle)


def _risks(
    ops: Arithmetic[Real], inputs: Sequence[Real], regular: Callable[[Arithmetic[Real], Regime[Real]], Estimate[Real]]
) -> Sequence[Real]:
    """The first fields of a `Limit`."""
    delta, eps, sigma, signal, eps_test = inputs
    regime = Regime(delta, eps, sigma, signal)
    phase = phases.phase_of(ops, regime)
    error, norm = estimate_in_phase(ops, regime, phase, regular)
    sr = sigma * sigma + error
    ar = ops.where(sr < math.inf, adversarial_risk(sr, eps_test * norm, ops.mean_abs_normal), sr)
    return sr, ar, norm, phase


def _with_infinite_data(ops: Arithmetic[Real], regime: Regime[Real]) -> Estimate[Real]:
    """With unlimited data, training minimises the adversarial risk at the training radius."""
    _, eps, sigma, signal = regime
    best = best_shrinkage(ops, Tradeoff(lam=0 * eps, eps=eps, sigma=sigma, signal=signal))
    return Estimate(error=(best.lost * signal) ** 2, norm=best.kept * signal)


def _from_saddle(ops: Arithmetic[float], regime: Regime[float]) -> Estimate[float]:
    from cgmt.theory.minimax import saddle_point

    point = saddle_point(ops, regime)
    omega = ops.sqrt(point.alpha**2 + regime.sigma**2)
    norm = point.beta * point.tau * omega / (regime.strength * point.tau_g)  # equation (3.4)
    return Estimate(error=point.alpha**2, norm=norm)
