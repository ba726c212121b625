"""Adversarial training at one radius."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, scalar
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.output.results import DETAIL, Result
from cgmt.training.problem import Problem, Units, prepare
from cgmt.training.solvers.schedule import interpolates, solve_radii
from cgmt.training.solvers.unattacked import unattacked_fit
from cgmt.training.threads import one_pool

DEFAULT_TOL = 1e-8
# What to do about a fit that misses its tolerance. The estimators warn, as scikit-learn's do.
Complaint: TypeAlias = Callable[[str], None]


def refuse(message: str) -> None:
    raise ConvergenceError(message)


def ignore(message: str) -> None:
    """For callers that look at each fit's gap themselves."""


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """Trained coefficients, and the `dual` vector which proves that `objective` is within `gap` of the least.

    `gap` is at most `tol`, unless floating point cannot prove that much: at a radius near the rounding error of
    the residuals, or of a column in huge units. `rounding_gap` is then the part of `gap` that rounding explains.
    """

    eps: float
    attack: str
    coef: Array = field(metadata=DETAIL)
    intercept: float
    objective: float
    dual: Array = field(metadata=DETAIL)
    gap: float
    rounding_gap: float

    def meets(self, tol: float) -> bool:
        """Whether the gap is at most `tol`, but for rounding."""
        return self.gap - self.rounding_gap <= tol


@one_pool()
def train(
    X: ArrayLike,
    y: ArrayLike,
    eps: float,
    *,
    attack: str = "l2",
    intercept: bool = False,
    tol: float = DEFAULT_TOL,
) -> Fit:
    """Minimise (1/2n)·Σ(|yᵢ − xᵢᵀθ − b| + ε‖θ‖*)², to a relative duality gap of `tol`.

    ‖·‖* is ℓ2 for `attack="l2"` and ℓ1 for `"linf"`. The intercept b is neither attacked nor
    penalised. `eps=0` gives least squares, of minimum ‖θ‖* where that is not unique.
    """
    radius, tol = scalar("eps", eps), checked_tol(tol)
    return next(fits(*prepare(X, y, attack, intercept), np.array([radius]), tol))


def checked_tol(tol: float) -> float:
    if not 1e-14 <= scalar("tol", tol) < 1:
        raise ArgumentError("tol", f"must be from 1e-14 to below 1, got {tol:g}")
    return float(tol)


def fits(
    problem: Problem, units: Units, radii: Array, tol: float, complain: Complaint = refuse, lookahead: int | None = None
) -> Iterator[Fit]:
    """A fit for each of the radii, which descend. One that misses `tol` is reported to `complain`.

    Radii are solved in batches. A caller that may not want them all limits those with `lookahead`.
    """
    scaled = radii / units.x_scale
    # Smaller radii would underflow when squared, and change no digit of the fit.
    attacked = scaled > 1e-60 * problem.zero_threshold
    solutions = solve_radii(problem, scaled[attacked], tol, lookahead)
    unattacked = None if attacked.all() else unattacked_fit(problem)
    for eps in radii.tolist():
        solution = next(solutions, unattacked)
        assert solution is not None
        if solution is unattacked and eps > 0 and interpolates(problem, solution.coef) and solution.coef.any():
            # Rounding error is all that is left of the objective, so nothing about it can be proved.
            solution = replace(solution, gap=1.0, rounding=1 - solution.gap)
        if not solution.net_gap <= tol:
            complain(f"training at eps = {eps:.6g} stopped at a gap of {solution.gap:.1e}, above tol = {tol:g}")
        coef, offset = units.coefficients(solution.coef)
        value, dual = solution.objective * units.y_scale * units.y_scale, solution.dual * units.y_scale
        yield Fit(eps, problem.attack, coef, float(offset), value, dual, solution.gap, solution.excused(tol))
