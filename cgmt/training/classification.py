"""Adversarially trained logistic regression. docs/training.md derives its dual."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, logit

from cgmt.model.arguments import Array, scalar
from cgmt.model.attacks import attack_norm, dual_norm
from cgmt.model.errors import ArgumentError, ConvergenceError
from cgmt.model.threads import one_pool
from cgmt.training.certificate import Solution, better, correlation_noise, relative_gap
from cgmt.training.interior_point import approach
from cgmt.training.logistic_rows import LogisticRows
from cgmt.training.problem import Problem, checked_data, prepare
from cgmt.training.reduction import solve_reduced
from cgmt.training.train import DEFAULT_TOL, Fit, checked_tol


@dataclass(frozen=True, repr=False, eq=False)
class ClassifierFit(Fit):
    """`zero` is the radius from which the coefficients are zero."""

    zero: float


class SeparableError(ValueError):
    """The loss has no minimiser. `fit` classifies every training row correctly under the attack."""

    def __init__(self, fit: ClassifierFit) -> None:
        super().__init__(fit)
        self.fit = fit

    def __str__(self) -> str:
        return (
            f"the classes are separable even under an attack of radius {self.fit.eps:.6g}, so the loss has no "
            f"minimiser and the coefficients would grow for ever; use a larger eps, below {self.fit.zero:.6g}"
        )


def train_classifier(
    X: ArrayLike, y: ArrayLike, eps: float, *, attack: str = "l2", intercept: bool = False, tol: float = DEFAULT_TOL
) -> ClassifierFit:
    """Minimise mean log(1 + exp(ε‖θ‖* − yᵢ(xᵢᵀθ + b))) for labels ±1, to a relative duality gap of `tol`."""
    fit = best_classifier(X, y, eps, attack, intercept, tol)
    if not fit.gap <= tol:
        raise ConvergenceError(f"training at eps = {eps:.6g} stopped at a gap of {fit.gap:.1e}, above tol = {tol:g}")
    return fit


@one_pool()
def best_classifier(X: ArrayLike, y: ArrayLike, eps: float, attack: str, intercept: bool, tol: float) -> ClassifierFit:
    """The best fit found, whatever its gap."""
    (features, labels), radius, tol = checked_data(X, y), scalar("eps", eps), checked_tol(tol)
    if set(np.unique(labels)) != {-1, 1}:
        raise ArgumentError("y", f"must hold the labels -1 and 1, and both, got {np.unique(labels)[:5].tolist()}")
    problem, units = prepare(features, labels, attack, intercept)
    if radius == 0:  # no attack, and the ℓ2 cone is the better conditioned
        problem = replace(problem, attack="l2")
    problem, units = replace(problem, y=labels), replace(units, y_scale=1.0, y_mean=0.0)

    positive = float(np.mean(labels > 0)) if intercept else 0.5
    coef = np.append(np.zeros(problem.p), [logit(positive)] * problem.intercept)
    dual = np.where(labels > 0, 1 - positive, -positive)
    zero = float(attack_norm(dual @ problem.X, attack) / np.abs(dual).sum())
    # The dual needs some room in its constraint. This much changes the objective by far less than tol.
    scaled = max(radius / units.x_scale, 1e-11 * zero)
    certify = partial(_certify, problem, scaled)
    with np.errstate(all="ignore"):  # a solver that breaks down fails its certificate
        solver = partial(_interior, eps=scaled, tol=tol)
        solution = certify(coef, dual) if scaled >= zero else solve_reduced(problem, solver, certify, coef, dual, tol)
    weights, offset = units.coefficients(solution.coef)
    fit = ClassifierFit(
        radius,
        attack,
        weights,
        float(offset),
        solution.objective,
        solution.dual,
        solution.gap,
        0.0,
        zero * units.x_scale,
    )
    if _margins(problem, scaled, solution.coef).min() > 0:
        raise SeparableError(replace(fit, gap=1.0))
    return fit


def _margins(problem: Problem, eps: float, coef: Array) -> Array:
    margins: Array = problem.y * (problem.design @ coef) - eps * dual_norm(coef[: problem.p], problem.attack)
    return margins


def _certify(problem: Problem, eps: float, coef: Array, dual: Array) -> Solution:
    """Any π = y·u in [0, 1] with ‖Xᵀu‖ ≤ εΣπ (and Σu = 0 for an intercept) bounds the loss by its mean entropy."""
    margins, weights = _margins(problem, eps, coef), problem.y * dual
    value = float(np.logaddexp(0, -margins).mean())
    if margins.min() > 0:
        return Solution(coef, dual, value, 0.0)  # a proof that there is no minimiser, which ends the search
    if problem.intercept:
        totals = np.bincount(problem.y > 0, weights, 2)
        weights = weights * (totals.min() / totals)[(problem.y > 0).astype(int)]
        dual = problem.y * weights
    correlation = np.maximum(np.abs(dual @ problem.X) - correlation_noise(problem, dual), 0)
    is_feasible = attack_norm(correlation, problem.attack) <= eps * weights.sum() * (1 + 1e-15)
    bound = float(np.mean(entr(weights) + entr(1 - weights))) if is_feasible else 0.0
    return Solution(coef, dual, value, relative_gap(value, bound))


def _interior(problem: Problem, eps: float, tol: float) -> Solution:
    best = None
    for careful in (False, True):
        # On the central path the multipliers are strictly feasible, so stop at a point on it and settle there.
        settled = 0
        for _, coef, guess in approach(problem, eps, LogisticRows, careful, least_gap=tol / 4):
            sparse, dense = (_certify(problem, eps, each, guess.dual) for each in (guess.coef, coef))
            best, settled = better(best, dense), settled + (dense.gap <= tol)
            if sparse.gap <= tol:
                return sparse
            # Setting coefficients to zero fails if they are diverging, or if the radius is too small to tell.
            if dense.gap == 0 or settled > 3:
                return dense
    assert best is not None
    return best


def survives(scores: Array, labels: Array, shift: float) -> Array:
    """1 where a row's label, ±1, is predicted however its score moves by `shift`; a score of 0 predicts −1."""
    return 1.0 * np.where(labels > 0, scores > shift, (labels < 0) & (scores <= -shift))
