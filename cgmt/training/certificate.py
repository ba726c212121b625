"""The objective, and the duality gap that proves how close a fit is to its minimum.

docs/training.md derives the bound.
"""

import math
from dataclasses import dataclass

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.model.attacks import attack_norm, dual_norm, length
from cgmt.training.linalg import ROUNDING
from cgmt.training.problem import Problem

# How many roundings of its terms a computed inner product may be off by. It is usually less than one.
ROUNDINGS = 16


@dataclass(frozen=True, eq=False)
class Solution:
    """A candidate in a `Problem`'s units. `coef` ends with the intercept, if there is one.

    `gap` is what the dual proves, and `rounding` the part of it that floating point explains.
    """

    coef: Array
    dual: Array
    objective: float
    gap: float
    rounding: float = 0.0

    @property
    def net_gap(self) -> float:
        """What a solver could still remove. It decides whether a candidate is accepted."""
        return self.gap - self.rounding

    def excused(self, tol: float) -> float:
        """The `rounding_gap` that a result shows: none, unless it is needed to explain a gap above `tol`."""
        return self.rounding if self.gap > tol else 0.0


def objective(residual: Array, shift: float) -> float:
    """P = mean((|r| + shift)²)/2, where shift = ε‖θ‖*."""
    worst = np.abs(residual) + shift
    return float(worst @ worst) / (2 * len(worst))


def lower_bound(dual: Array, y: Array, correlation_norm: float, eps: float) -> float:
    """(uᵀy/n)² / (2·mean max(|u|, t)²), with t the least level at which ε·Σ max(|u|, t) ≥ ‖Xᵀu‖."""
    size, n, needed = np.abs(dual), len(y), correlation_norm / eps
    alignment = float(dual @ y)
    if not alignment > 0:
        return 0.0
    if size.sum() < needed:
        # The sum is convex and piecewise linear in t, so Newton's steps fall to the level and stop.
        level, raised = needed / n, n + 1
        while 0 < (count := int(np.count_nonzero(size <= level))) < raised:
            level, raised = level - (np.maximum(size, level).sum() - needed) / count, count
        size = np.maximum(size, level)
    return (alignment / float(length(size))) ** 2 / (2 * n)


def relative_gap(value: float, bound: float) -> float:
    if not math.isfinite(value + bound):
        return math.inf
    return max(1 - bound / value, 0.0) if value > 0 else 0.0


def certify(
    problem: Problem,
    eps: float,
    coef: Array,
    dual: Array,
    tol: float,
    products: tuple[Array, Array] | None = None,
) -> Solution:
    """Measure a candidate's gap. `products` are design·coef and Xᵀ·dual, if they are at hand."""
    if problem.intercept:
        dual = dual - dual.mean()
    fitted, correlation = products or (problem.design @ coef, dual @ problem.X)
    residual, shift = problem.y - fitted, eps * dual_norm(coef[: problem.p], problem.attack)
    value = objective(residual, shift)
    computed = relative_gap(value, lower_bound(dual, problem.y, attack_norm(correlation, problem.attack), eps))
    if not math.isfinite(computed):
        return Solution(coef, dual, value, computed)
    residual_error, correlation_error = residual_noise(problem, coef), correlation_noise(problem, dual)

    # Rounding may have flattered the gap. The weights w of the bound would then have to grow in proportion.
    covered = max(attack_norm(correlation, problem.attack), eps * np.abs(dual).sum())
    needed = attack_norm(np.abs(correlation) + correlation_error / ROUNDINGS, problem.attack)
    growth = needed / covered if needed > covered > 0 else 1.0
    growth *= 1 + residual_error / ROUNDINGS / math.sqrt(2 * value) if value > 0 else 1.0
    proved = float(1 - (1 - computed) / growth / growth)
    if computed <= tol:
        return Solution(coef, dual, value, proved, rounding=proved - computed)

    # It may also hide a good fit: at a tiny radius the objective is as small as the error of the residuals.
    residual = np.maximum(np.abs(residual) - residual_error, 0)
    correlation = np.maximum(np.abs(correlation) - correlation_error, 0)
    bound = lower_bound(dual, problem.y, attack_norm(correlation, problem.attack), eps)
    net = min(relative_gap(objective(residual, shift), bound), computed)
    return Solution(coef, dual, value, proved, rounding=proved - net)


def residual_noise(problem: Problem, coef: Array) -> float:
    """The rounding error to expect in an entry of y − Xθ."""
    terms = problem.y @ problem.y + problem.column_squares @ coef[: problem.p] ** 2
    return ROUNDINGS * ROUNDING * math.sqrt(terms / problem.n)


def correlation_noise(problem: Problem, dual: Array) -> Array:
    """The rounding error to expect in each entry of Xᵀu."""
    noise: Array = ROUNDINGS * ROUNDING * np.sqrt(problem.column_squares) * length(dual)
    return noise


def better(first: Solution | None, second: Solution) -> Solution:
    return first if first is not None and (first.gap, first.net_gap) < (second.gap, second.net_gap) else second
