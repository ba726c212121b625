"""Adversarially trained logistic regression. docs/training.md derives its dual."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, checked_data, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import attack_norm
from cgmt.training.certificate import Solution, better
from cgmt.training.problem import Problem, Units, prepare
from cgmt.training.solvers.interior_point.central_path import approach
from cgmt.training.solvers.interior_point.margin_rows import LogisticRows
from cgmt.training.solvers.logistic_newton import (
    certify_classifier,
    constant_classifier,
    judge,
    margins,
    mean_loss,
    plain_logistic,
)
from cgmt.training.solvers.reduction import solve_reduced
from cgmt.training.threads import one_pool
from cgmt.training.train import DEFAULT_TOL, Complaint, Fit, checked_tol, refuse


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
    radius, tol = scalar("eps", eps), checked_tol(tol)
    return classifier_at(*prepare_labelled(X, y, attack, intercept), radius, tol)


def prepare_labelled(X: ArrayLike, y: ArrayLike, attack: str, intercept: bool) -> tuple[Problem, Units]:
    features, labels = checked_data(X, y)
    if set(np.unique(labels)) != {-1, 1}:
        raise ArgumentError("y", f"must hold the labels -1 and 1, and both, got {np.unique(labels)[:5].tolist()}")
    problem, units = prepare(features, labels, attack, intercept)
    return replace(problem, y=labels), replace(units, y_scale=1.0, y_mean=0.0)


def zero_radius(problem: Problem, units: Units) -> float:
    """The least radius at which a classifier's coefficients are zero."""
    _, dual = constant_classifier(problem)
    return float(attack_norm(dual @ problem.X, problem.attack) / np.abs(dual).sum()) * units.x_scale


@one_pool()
def classifier_at(
    problem: Problem, units: Units, eps: float, tol: float, complain: Complaint = refuse
) -> ClassifierFit:
    """The best fit found. One that misses `tol` is reported to `complain`."""
    scaled, zero = eps / units.x_scale, zero_radius(problem, units)
    with np.errstate(all="ignore"):  # a solver that breaks down fails its certificate
        if eps >= zero:
            coef, dual = constant_classifier(problem)
            solution = Solution(coef, dual, mean_loss(problem, scaled, coef), gap=0.0)  # a closed form
        else:
            solution = _solve(problem, scaled, tol)
    is_separable = margins(problem, scaled, solution.coef).min() > 0
    if is_separable:
        solution = _at_a_fair_length(problem, scaled, solution)
    coef, offset = units.coefficients(solution.coef)
    fit = ClassifierFit(
        eps=eps,
        attack=problem.attack,
        coef=coef,
        intercept=float(offset),
        objective=solution.objective,
        dual=solution.dual,
        gap=solution.gap,
        rounding_gap=solution.excused(tol),
        zero=zero,
    )
    if is_separable:
        raise SeparableError(fit)
    if not solution.net_gap <= tol:
        complain(f"training at eps = {eps:.6g} stopped at a gap of {fit.gap:.1e}, above tol = {tol:g}")
    return fit


def _at_a_fair_length(problem: Problem, eps: float, separating: Solution) -> Solution:
    """Any multiple separates too. Take the one whose typical odds are n + 1 to 1, as by Laplace's rule."""
    coef = separating.coef * (math.log(problem.n + 1) / margins(problem, 0, separating.coef).mean())
    return Solution(coef, separating.dual, mean_loss(problem, eps, coef), gap=1.0)


def _solve(problem: Problem, eps: float, tol: float) -> Solution:
    if eps == 0:
        return judge(problem, eps, *plain_logistic(problem, tol))
    certify = partial(certify_classifier, problem, eps)
    solver = partial(_interior, eps=eps, tol=tol)
    found = solve_reduced(problem, solver, certify, *constant_classifier(problem), tol)
    if found.gap <= tol:
        return found
    # The radius may be too small to show in floating point. The dual without attack is feasible at any radius.
    coef, dual = plain_logistic(problem, tol)
    unattacked, rejudged = judge(problem, eps, coef, dual), judge(problem, eps, found.coef, dual)
    if found.net_gap <= tol and rejudged.gap < found.gap:  # it is accepted already, and this dual proves more of it
        found = replace(rejudged, rounding=max(rejudged.gap - found.net_gap, 0.0))
    return min(unattacked, found, key=lambda each: (not each.net_gap <= tol, each.gap))


def _interior(problem: Problem, eps: float, tol: float) -> Solution:
    best = certify_classifier(problem, eps, *constant_classifier(problem))
    for careful in (False, True):
        # On the central path the multipliers are strictly feasible, so stop at a point on it and settle there.
        settled = 0
        for _, coef, guess in approach(problem, eps, LogisticRows, careful, least_gap=tol / 4):
            sparse, dense = (certify_classifier(problem, eps, each, guess.dual) for each in (guess.coef, coef))
            best, settled = better(best, dense), settled + (dense.net_gap <= tol)
            if sparse.net_gap <= tol:
                return sparse
            # Setting coefficients to zero fails if they are diverging, or if the radius is too small to tell.
            if dense.gap == 0 or (settled > 3 and dense.net_gap <= tol):
                return dense
    return best


def survives(scores: Array, labels: Array, shift: float) -> Array:
    """1 where a row's label, ±1, is predicted however its score moves by `shift`; a score of 0 predicts −1."""
    return 1.0 * np.where(labels > 0, scores > shift, (labels < 0) & (scores <= -shift))
