"""The logistic loss under attack: its certificate, and its minimiser where there is no attack.

docs/training.md derives the bound. The weights π = y·u of a dual vector u lie in [0, 1].
"""

from dataclasses import replace

import numpy as np
from scipy.special import entr, expit, logit

from cgmt.checks.arguments import Array
from cgmt.model.attacks import attack_norm, dual_norm, length
from cgmt.training.certificate import ROUNDINGS, Solution, correlation_noise, relative_gap, residual_noise
from cgmt.training.least_squares import row_space
from cgmt.training.linalg import ROUNDING, Cholesky, gram
from cgmt.training.problem import Problem
from cgmt.training.solvers.unattacked import unattacked_fit

_MAX_NEWTON_STEPS = 200
_MAX_HALVINGS = 40
# What rounding leaves of a unit dual along a unit vector of the basis, after a solve with the Hessian.
_IMBALANCE = 1000 * ROUNDING


def margins(problem: Problem, eps: float, coef: Array) -> Array:
    attacked: Array = problem.y * (problem.design @ coef) - eps * dual_norm(coef[: problem.p], problem.attack)
    return attacked


def mean_loss(problem: Problem, eps: float, coef: Array) -> float:
    return _mean_loss(margins(problem, eps, coef))


def constant_classifier(problem: Problem) -> tuple[Array, Array]:
    """The best fit with no coefficients, and its dual."""
    positive = float(np.mean(problem.y > 0)) if problem.intercept else 0.5
    coef = np.append(np.zeros(problem.p), [logit(positive)] * problem.intercept)
    return coef, np.where(problem.y > 0, 1 - positive, -positive)


def certify_classifier(problem: Problem, eps: float, coef: Array, dual: Array) -> Solution:
    """Any π with ‖Xᵀu‖ ≤ εΣπ (and Σu = 0 for an intercept) bounds the loss by its mean entropy."""
    if problem.intercept:
        is_positive = (problem.y > 0).astype(int)
        totals = np.bincount(is_positive, problem.y * dual, 2)
        dual = dual * (totals.min() / totals)[is_positive]
    solution = judge(problem, eps, coef, dual)
    if solution.gap == 0:  # only a candidate that separates the classes has no allowance for rounding
        return solution
    correlation, noise = np.abs(dual @ problem.X), correlation_noise(problem, dual)
    room = eps * float(problem.y @ dual)
    if attack_norm(correlation + noise / ROUNDINGS, problem.attack) <= room:
        return solution
    may_be_feasible = attack_norm(np.maximum(correlation - noise, 0), problem.attack) <= room
    return replace(solution, gap=1.0, rounding=1 - solution.net_gap if may_be_feasible else 0.0)


def judge(problem: Problem, eps: float, coef: Array, dual: Array) -> Solution:
    """The gap of a candidate, given a dual that is known to be feasible."""
    attacked = margins(problem, eps, coef)
    value = _mean_loss(attacked)
    if attacked.min() > 0:
        return Solution(coef, dual, value, gap=0.0)  # a proof that there is no minimiser, which ends the search
    weights = problem.y * dual
    computed = relative_gap(value, _mean_entropy(weights))
    if not computed < 1:
        return Solution(coef, dual, value, gap=1.0)
    # Nearly collinear columns have huge coefficients, whose scores lose digits. The loss changes by π per margin.
    noise = residual_noise(problem, coef) * float(weights.mean()) / value
    proved = min(computed + noise / ROUNDINGS, 1.0)
    return Solution(coef, dual, value, proved, rounding=proved - max(computed - noise / ROUNDINGS, 0.0))


def plain_logistic(problem: Problem, tol: float) -> tuple[Array, Array]:
    """The coefficients and dual of logistic regression, of least dual norm where they are not unique.

    Only the span of the columns matters, so Newton's method runs in an orthonormal basis of it,
    where units and collinearity cannot be felt. There the dual meets Xᵀu = 0 to rounding.
    """
    ones = problem.design[:, problem.p :] / np.sqrt(problem.n)
    scores, dual = _newton(np.hstack([row_space(problem).scores, ones]), problem.y, tol)
    offset = scores.mean() * problem.intercept
    coef = unattacked_fit(replace(problem, y=scores - offset)).coef
    coef[problem.p :] += offset
    return coef, dual


def _newton(basis: Array, labels: Array, tol: float) -> tuple[Array, Array]:
    """The best scores in the span of the basis, and a dual that is orthogonal to it; or scores that separate."""
    scores, feasible_dual = np.zeros(len(labels)), np.zeros(len(labels))
    for _ in range(_MAX_NEWTON_STEPS):
        margin = labels * scores
        if margin.min() > 0:
            break
        weights, value = expit(-margin), _mean_loss(margin)
        curvature = weights * expit(margin)
        step = basis @ Cholesky(gram(basis, curvature)).solve((labels * weights) @ basis)
        # The weights that the step predicts balance the basis exactly, so they are a dual if they lie in [0, 1].
        predicted = np.clip(weights - curvature * labels * step, 0, 1)
        dual = labels * predicted
        if np.abs(dual @ basis).max() <= _IMBALANCE * length(dual):
            feasible_dual = dual
            if relative_gap(value, _mean_entropy(predicted)) <= tol / 100:
                break
        for _ in range(_MAX_HALVINGS):
            if _mean_loss(labels * (scores + step)) < value:
                break
            step /= 2
        else:
            break  # no step gains anything that floating point can see
        scores = scores + step
    return scores, feasible_dual


def _mean_entropy(weights: Array) -> float:
    """The lower bound that feasible weights give."""
    return float(np.mean(entr(weights) + entr(1 - weights)))


def _mean_loss(margin: Array) -> float:
    return float(np.logaddexp(0, -margin).mean())
