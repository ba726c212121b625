"""The saddle point of the five-variable minimax, by either solver and in every phase."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Real, broadcast, check_size, one_of
from cgmt.output.results import Result, optional
from cgmt.theory import minimax
from cgmt.theory.isotropic import one_root
from cgmt.theory.isotropic.phases import LEAST_SQUARES, REGULAR, named
from cgmt.theory.isotropic.risks import METHODS, error_and_norm
from cgmt.theory.numerics.arithmetic import Arithmetic, Formula
from cgmt.theory.numerics.evaluate import MAX_SLOW_POINTS, evaluate, pointwise

_NOTES = (
    "not unique: the estimator is zero, and beta ranges over an interval",
    "at eps = 0 tau is not defined, nor is the saddle unless delta > 1 and sigma > 0",
    "not defined: alpha = sigma = 0 is outside the domain of D",
    "",
    "not defined: the variables grow without bound with delta",
)
_INFINITE_DATA = 4


@dataclass(frozen=True, repr=False, eq=False)
class Saddle(Result):
    """The variables of Theorem 3.3, the `value` of D, and the Euclidean norm of its `gradient`.

    A variable that is not unique or not defined is None (masked in an array), and `note` says why.
    """

    delta: Real
    eps: Real
    sigma: Real
    signal: Real
    alpha: Real
    beta: Real
    gamma: Real
    tau_h: Real
    tau_g: Real
    tau: Real
    value: Real
    gradient: Real
    note: Any


def saddle(
    delta: ArrayLike,
    eps: ArrayLike,
    *,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    method: str = "reduced",
    digits: int | None = None,
) -> Saddle:
    """Solve the minimax of Javanmard et al. (2020), through one root or (`method="minimax"`) literally."""
    one_of("method", method, METHODS)
    setting = broadcast(digits is not None, delta=delta, eps=eps, sigma=sigma, signal=signal)
    if method == "minimax":
        check_size("method", np.size(setting[0]), MAX_SLOW_POINTS)
    formula = partial(_saddle, (minimax if method == "minimax" else one_root).saddle_point)
    *variables, case = pointwise(lambda *point: evaluate(formula, point, digits), setting, object if digits else float)
    # The gradient is taken at the variables as they are returned, rounded.
    (gradient,) = pointwise(partial(_gradient_size, digits), [*setting, *variables[:6]])
    return Saddle(*[*setting, *map(optional, [*variables, gradient]), named(case, _NOTES)])


def _saddle(solver: Formula, ops: Arithmetic, *setting: Real) -> tuple[Real, ...]:
    delta, eps, sigma, _ = setting
    alpha2, norm, phase = error_and_norm(ops, *setting)
    alpha, undefined = ops.sqrt(alpha2), [math.nan] * 5
    if delta == math.inf:
        return alpha, *undefined, math.nan, _INFINITE_DATA
    if phase == REGULAR:
        return *solver(ops, *setting), phase
    if phase != LEAST_SQUARES:
        return alpha, *undefined, delta * (sigma**2 + alpha2 + (eps * norm) ** 2) / 2, phase
    if delta <= 1 or sigma == 0:
        return alpha, *undefined, 0.0, phase
    beta = sigma * ops.sqrt(delta - 1)  # equation (A.3)
    return alpha, beta, 0.0, beta, alpha, math.nan, beta**2 / 2, phase


def _gradient_size(digits: int | None, *values: Real) -> Sequence[float]:
    if math.isnan(values[-1]):
        return (math.nan,)

    def size(ops: Arithmetic, *values: Real) -> tuple[Real]:
        return (ops.sqrt(sum(slope**2 for slope in minimax.gradient(values[4:], values[:4], ops))),)

    return (float(evaluate(size, values[:-1], digits and 3)[0]),)
