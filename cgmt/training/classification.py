"""Adversarial training of a linear classifier."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import scalar
from cgmt.model.attacks import any_attack_named
from cgmt.model.losses import MarginLoss, MaxMarginLoss, margin_loss
from cgmt.model.losses.base import weighted_mean
from cgmt.output.results import DETAIL
from cgmt.training.certificates import Candidate, Certificate, Solution, certificate_of
from cgmt.training.certificates.margins import separates
from cgmt.training.max_margin import max_margin_fit
from cgmt.training.preparation import Prepared, prepare
from cgmt.training.problem import Problem
from cgmt.training.solvers.closed_forms import Constant
from cgmt.training.solvers.loop import Search
from cgmt.training.solvers.schedule import solve_radii
from cgmt.training.solvers.unattacked import through_scores, unattacked_fit
from cgmt.training.threads import one_pool
from cgmt.training.train import DEFAULT_TOL, Complaint, Fit, checked_tol, ignore, refuse, reported


@dataclass(frozen=True, repr=False, eq=False)
class ClassifierFit(Fit):
    """The result of `train_classifier`. Under the logistic loss, a score xᵀθ + b is the log-odds of the label 1.

    Attributes
    ----------
    eps, attack, coef, intercept, objective, dual, gap, rounding_gap, solver
        Those of a `Fit`.
    zero : float
        The radius from which the attacked coefficients are zero. Under the hinge loss they may vanish sooner.
    separable : bool
        Whether this is no minimiser but a fit that separates the classes, as in a `SeparableError`.

    Examples
    --------
    >>> cgmt.train_classifier([[-1], [1], [2], [-2]], [1, -1, 1, -1], 0.1).zero
    0.5
    """

    zero: float
    separable: bool = field(metadata=DETAIL)


class SeparableError(ValueError):
    """The classes are separable even under the attack, so the loss has no minimiser.

    Parameters
    ----------
    fit : ClassifierFit
        One that classifies every training row correctly under the attack. It is kept as the attribute `fit`.

    Examples
    --------
    >>> try:
    ...     cgmt.train_classifier([[-1], [1]], [-1, 1], 0.1)
    ... except cgmt.SeparableError as error:
    ...     print(error.fit.coef > 0)
    [ True]
    """

    def __init__(self, fit: ClassifierFit) -> None:
        super().__init__(fit)
        self.fit = fit

    def __str__(self) -> str:
        larger_radius = f"a larger eps, below {self.fit.zero:.6g}, or " if self.fit.zero > self.fit.eps else ""
        return (
            f"the classes are separable even under an attack of radius {self.fit.eps:.6g}, so the loss has no "
            f"minimiser that the data determine; use {larger_radius}weight decay, or the max-margin loss"
        )


def train_classifier(
    X: ArrayLike,
    y: ArrayLike,
    eps: float,
    *,
    attack: str = "l2",
    intercept: bool = False,
    loss: str | MarginLoss = "logistic",
    weight_decay: float = 0.0,
    sample_weight: ArrayLike | None = None,
    attack_scales: ArrayLike | None = None,
    tol: float = DEFAULT_TOL,
) -> ClassifierFit:
    """Train a linear classifier against the worst attack on each row.

    It minimises the mean loss of the margins under attack, mᵢ = yᵢ(xᵢᵀθ + b) − ε‖θ‖*, plus γ‖θ‖₂²/2.

    Parameters
    ----------
    X : array_like or SciPy sparse matrix of shape (n, p)
        The features.
    y : array_like of shape (n,)
        The labels, −1 and 1.
    eps, attack, intercept
        As in `train`. A radius of 0 gives the plain classifier.
    loss : str or MarginLoss, default "logistic"
        "logistic" is log(1 + exp(−m)), and "hinge" is max(1 − m, 0). "max-margin" wants every m to be at least 1, and
        minimises the decay alone, with γ = 1 unless you give another.
    weight_decay, sample_weight, attack_scales, tol
        As in `train`.

    Returns
    -------
    ClassifierFit
        With the fields of a `Fit`, and the zero threshold `zero`.

    Raises
    ------
    SeparableError
        If the classes are separable under the attack, and there is no decay.
    ArgumentError
        If they are not, and the loss is max-margin.
    ConvergenceError
        If no solver reached `tol`.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=200, p=5)
    >>> fit = cgmt.train_classifier(data.X, np.sign(data.y), 0.1)
    >>> fit.coef.shape, fit.gap <= 1e-8
    ((5,), True)
    """
    radius = scalar("eps", eps)
    tol = checked_tol(tol)
    prepared = prepare(
        X,
        y,
        any_attack_named(attack),
        intercept,
        margin_loss(loss),
        weight_decay=scalar("weight_decay", weight_decay),
        sample_weight=sample_weight,
        attack_scales=attack_scales,
    )
    fit = classifier_at(prepared, radius, tol)
    if fit.separable:
        raise SeparableError(fit)
    return fit


@one_pool()
def classifier_at(prepared: Prepared, eps: float, tol: float, complain: Complaint = refuse) -> ClassifierFit:
    """The best fit found, or one that is `separable`. A minimiser that misses `tol` is reported to `complain`."""
    problem = prepared.problem
    scaled = eps / prepared.units.x_scale
    solution = (
        max_margin_fit(prepared, eps, tol) if isinstance(problem.loss, MaxMarginLoss) else _solve(problem, scaled, tol)
    )
    is_separable = not problem.has_decay and separates(problem.shortfall(scaled, solution.coef))
    if is_separable:
        solution = _at_a_fair_length(problem, scaled, solution)
    fit = reported(prepared, eps, solution, tol, ignore if is_separable else complain)
    return ClassifierFit(**vars(fit), zero=prepared.zero_threshold, separable=is_separable)


def _solve(problem: Problem, eps: float, tol: float) -> Solution:
    if eps >= problem.zero_threshold:
        # At the threshold itself the dual is on the edge of feasibility, which no computed product could confirm.
        coef, dual = problem.constant_fit
        assert problem.baseline is not None
        return Solution(coef, dual, problem.objective(eps, coef), problem.baseline.gap, solver=Constant.name)
    if not eps:
        return unattacked_fit(problem, tol)
    solution = next(solve_radii(problem, np.array([eps]), tol))
    if solution.gap <= tol or problem.has_decay:
        return solution

    # The radius may be too small to show in floating point. The dual without attack is surely feasible.
    unattacked, solver = through_scores(problem, eps, tol)
    search = Search(certificate_of(problem, tol), eps, best=solution)
    if solution.meets(tol):
        search.best = _with_dual_of(unattacked, solution, search.certificate)
    search.offer(unattacked, solver)
    assert search.best is not None
    return search.best


def _with_dual_of(unattacked: Candidate, accepted: Solution, certificate: Certificate) -> Solution:
    """The accepted solution, with the other dual if that proves more of it. It stays accepted."""
    rejudged = certificate.check(Candidate(unattacked.eps, accepted.coef, unattacked.dual, is_balanced=True))
    if not rejudged.gap < accepted.gap:
        return accepted
    return rejudged._replace(rounding=max(rejudged.gap - accepted.net_gap, 0.0), solver=accepted.solver)


def _at_a_fair_length(problem: Problem, eps: float, separating: Solution) -> Solution:
    """Any multiple separates too. Take the one whose typical odds are n + 1 to 1, as by Laplace's rule."""
    mean_margin = -weighted_mean(problem.shortfall(0, separating.coef), problem.design.row_weights)
    coef = separating.coef * (math.log(problem.n + 1) / mean_margin)
    return separating._replace(coef=coef, objective=problem.objective(eps, coef), gap=1.0, rounding=0.0)
