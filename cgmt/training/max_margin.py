"""The classifier with the shortest θ whose margins under attack are all at least 1."""

from dataclasses import replace

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.errors import ArgumentError
from cgmt.model.losses import LOGISTIC
from cgmt.training.certificates import Solution, certificate_of
from cgmt.training.certificates.margins import separates
from cgmt.training.preparation import Prepared
from cgmt.training.problem import Problem
from cgmt.training.solvers.baseline import solve_without_attack
from cgmt.training.solvers.interior_point.solver import InteriorPoint
from cgmt.training.solvers.loop import Search, Solver, best_solution
from cgmt.training.solvers.multipliers.solver import Multipliers
from cgmt.training.solvers.schedule import solve_radii
from cgmt.training.solvers.splitting import Splitting
from cgmt.training.solvers.unattacked import unattacked_fit

# A logistic fit with this gap that does not separate the classes shows that none does, or only by a hair.
_SEPARATION_GAP = 1e-8
# A separating fit is about as long as the shortest one if this share of its margins are below 1.
_LOW_MARGINS = 0.2


def max_margin_fit(prepared: Prepared, eps: float, tol: float) -> Solution:
    problem, units = prepared
    radius = eps / units.x_scale if problem.p else 0.0
    coef = _logistic_fit(problem, radius)
    shortfall = problem.shortfall(radius, coef)
    if not separates(shortfall):
        complaint = f"max-margin needs classes that are separable under the attack, and at eps = {eps:.6g} they are not"
        raise ArgumentError(
            "loss", f"{complaint}: use {'a smaller eps, or ' * (radius > 0)}the hinge with weight decay"
        )

    # Any decay gives the same fit. The solvers start from an objective of about 1, so that is what they are given.
    size = problem.decay_term(coef / np.quantile(-shortfall, _LOW_MARGINS))
    scaled = replace(problem, decay=problem.decay / size, damping=problem.damping / size)
    solution = next(solve_radii(scaled, np.array([radius]), tol)) if radius else unattacked_fit(scaled, tol)
    return solution._replace(objective=solution.objective * size, dual=solution.dual * size)


def _logistic_fit(problem: Problem, eps: float) -> Array:
    """Without decay. It is a minimiser, or else the first fit that was found to separate the classes."""
    design = problem.design
    design = replace(design, free=design.width - design.p * (eps > 0), damped=0)
    logistic = replace(problem, design=design, loss=LOGISTIC, decay=0.0, damping=0.0)
    if not eps:
        return solve_without_attack(logistic, _SEPARATION_GAP).coef
    search = Search(certificate_of(logistic, _SEPARATION_GAP), eps)
    # Splitting needs free columns that are orthogonal to the rest, which damped ones are not.
    quick: list[Solver] = [] if problem.design.damped else [Splitting(logistic, np.array([eps]))]
    return best_solution(search, [*quick, InteriorPoint(logistic), Multipliers(logistic)]).coef
