"""Adversarially trained logistic regression."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from cgmt.checks.arguments import scalar
from cgmt.model.attacks import attack_named
from cgmt.model.losses import LOGISTIC
from cgmt.output.results import DETAIL
from cgmt.training.certificates import Candidate, Certificate, Solution, certificate_of
from cgmt.training.certificates.margins import separates
from cgmt.training.problem import Prepared, Problem, prepare
from cgmt.training.solvers.closed_forms import Constant
from cgmt.training.solvers.loop import Search, best_solution
from cgmt.training.solvers.margin_newton import MarginNewton
from cgmt.training.solvers.schedule import interior_point_solvers
from cgmt.training.threads import one_pool
from cgmt.training.train import DEFAULT_TOL, Complaint, Fit, checked_tol, ignore, refuse, reported


@dataclass(frozen=True, repr=False, eq=False)
class ClassifierFit(Fit):
    """The result of `train_classifier`. A score xᵀθ + b is the log of the odds of the label 1.

    Attributes
    ----------
    eps, attack, coef, intercept, objective, dual, gap, rounding_gap, solver
        Those of a `Fit`.
    zero : float
        The radius from which the coefficients are zero.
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
        return (
            f"the classes are separable even under an attack of radius {self.fit.eps:.6g}, so the loss has no "
            f"minimiser and the coefficients would grow for ever; use a larger eps, below {self.fit.zero:.6g}"
        )


def train_classifier(
    X: ArrayLike, y: ArrayLike, eps: float, *, attack: str = "l2", intercept: bool = False, tol: float = DEFAULT_TOL
) -> ClassifierFit:
    """Train a logistic regression against the worst attack on each row.

    It minimises the mean of log(1 + exp(ε‖θ‖* − yᵢ(xᵢᵀθ + b))).

    Parameters
    ----------
    X : array_like of shape (n, p)
        The features.
    y : array_like of shape (n,)
        The labels, −1 and 1.
    eps, attack, intercept, tol
        As in `train`. A radius of 0 gives plain logistic regression.

    Returns
    -------
    ClassifierFit
        With the fields of a `Fit`, and the zero threshold `zero`.

    Raises
    ------
    SeparableError
        If the classes are separable under the attack.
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
    fit = classifier_at(prepare(X, y, attack_named(attack), intercept, LOGISTIC), radius, tol)
    if fit.separable:
        raise SeparableError(fit)
    return fit


@one_pool()
def classifier_at(prepared: Prepared, eps: float, tol: float, complain: Complaint = refuse) -> ClassifierFit:
    """The best fit found, or one that is `separable`. A minimiser that misses `tol` is reported to `complain`."""
    problem = prepared.problem
    scaled = eps / prepared.units.x_scale
    if eps >= prepared.zero_threshold:
        # At the threshold itself the dual is on the edge of feasibility, which no computed product could confirm.
        coef, dual = problem.constant_fit
        solution = Solution(coef, dual, problem.objective(scaled, coef), gap=0.0, solver=Constant.name)
    else:
        solution = _solve(problem, scaled, tol)
    is_separable = separates(problem.shortfall(scaled, solution.coef))
    if is_separable:
        solution = _at_a_fair_length(problem, scaled, solution)
    fit = reported(prepared, eps, solution, tol, ignore if is_separable else complain)
    return ClassifierFit(**vars(fit), zero=prepared.zero_threshold, separable=is_separable)


def _solve(problem: Problem, eps: float, tol: float) -> Solution:
    search = Search(certificate_of(problem, tol), eps)
    newton = MarginNewton(problem)
    solution = best_solution(search, [*interior_point_solvers(problem), newton])
    if solution.gap <= tol or solution.solver == newton.name or not solution.meets(tol):
        return solution
    # Only rounding excuses this gap. The dual without attack is surely feasible, and may prove more.
    unattacked = newton.candidate(eps, tol)
    search.best = _with_dual_of(unattacked, solution, search.certificate)
    search.offer(unattacked, newton.name)
    return search.best


def _with_dual_of(unattacked: Candidate, accepted: Solution, certificate: Certificate) -> Solution:
    """The accepted solution, with the other dual if that proves more of it. It stays accepted."""
    rejudged = certificate.check(Candidate(unattacked.eps, accepted.coef, unattacked.dual, is_balanced=True))
    if not rejudged.gap < accepted.gap:
        return accepted
    return rejudged._replace(rounding=max(rejudged.gap - accepted.net_gap, 0.0), solver=accepted.solver)


def _at_a_fair_length(problem: Problem, eps: float, separating: Solution) -> Solution:
    """Any multiple separates too. Take the one whose typical odds are n + 1 to 1, as by Laplace's rule."""
    mean_margin = -problem.shortfall(0, separating.coef).mean()
    coef = separating.coef * (math.log(problem.n + 1) / mean_margin)
    return separating._replace(coef=coef, objective=problem.objective(eps, coef), gap=1.0, rounding=0.0)
