"""The two radii between which adversarial training changes the fit (Ribeiro et al. 2023)."""

import math
from dataclasses import dataclass

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array
from cgmt.checks.errors import ConvergenceError
from cgmt.model.attacks import length
from cgmt.output.results import Result
from cgmt.training.least_squares import least_squares, preimage
from cgmt.training.linalg import Cholesky, gram
from cgmt.training.problem import Problem, prepare
from cgmt.training.solvers.schedule import interpolates
from cgmt.training.solvers.unattacked import basis_pursuit
from cgmt.training.threads import one_pool


@dataclass(frozen=True, repr=False, eq=False)
class Thresholds(Result):
    """Up to `interpolation` the fit is the minimum-norm interpolator; from `zero` on it is zero."""

    interpolation: float
    zero: float


@one_pool()
def thresholds(X: ArrayLike, y: ArrayLike, *, attack: str = "l2", intercept: bool = False) -> Thresholds:
    """Theorem 1 and Proposition 3. `interpolation` is 0 where y cannot be interpolated."""
    problem, units = prepare(X, y, attack, intercept)
    return Thresholds(interpolation_threshold(problem) * units.x_scale, problem.zero_threshold * units.x_scale)


def interpolation_threshold(problem: Problem) -> float:
    """1/(n‖α‖∞), for the α of least ‖α‖∞ that has Xᵀα in the norm's subdifferential at the interpolator."""
    coef, rank = least_squares(problem)
    if not coef.any() or not interpolates(problem, np.append(coef, np.zeros(int(problem.intercept)))):
        return 0.0
    free_rows = problem.n - problem.intercept
    if problem.attack == "l2":
        slope, fixed = coef / length(coef), np.ones(problem.p, dtype=bool)
    else:
        coef, slope = basis_pursuit(problem, coef)
        share = np.abs(coef) * np.sqrt(problem.column_squares)
        fixed = share > 1e-9 * share.max()
    is_determined = problem.attack == "l2" or fixed.sum() >= rank == Cholesky(gram(problem.X[:, fixed])).rank
    if is_determined and rank >= free_rows:
        return float(1 / (problem.n * np.abs(preimage(problem, slope)).max()))
    return _largest_radius(problem, slope, fixed | is_determined)


def _largest_radius(problem: Problem, slope: Array, fixed: np.ndarray) -> float:
    """Where α is not unique: the least ‖α‖∞ with Xᵀα equal to `slope` where fixed, and within ±1 elsewhere."""
    from scipy.optimize import linprog

    n, start = problem.n, preimage(problem, slope)
    peak = np.abs(start).max()
    start = start / peak
    # The programme maximises s over ρ = sα in the unit box, with ρ − s·start orthogonal to the fixed columns.
    pinned = np.column_stack([problem.X[:, fixed], problem.design[:, problem.p :]])
    pinned /= np.maximum(length(pinned.T), 1e-300)
    basis = scipy.linalg.orth(pinned, rcond=1e-12).T
    # A row outside every dependency has its α fixed. Few repeated rows then leave a small programme.
    loose = 1 - length(basis.T) ** 2 > 1e-10
    if not loose.all():
        basis = scipy.linalg.orth(basis[:, loose].T, rcond=1 - 1e-6).T if loose.any() else basis[:0, :0]
    equalities = np.column_stack([basis, -basis @ start[loose]]) * math.sqrt(n)
    size, limits = int(loose.sum()), np.empty((0, int(loose.sum()) + 1))
    ceiling = 1 / max(np.abs(start[~loose]).max(initial=0), 1e-30)
    # Few of the other columns bind, so they join only once they are violated.
    for _ in range(200):
        found = linprog(
            np.append(np.zeros(size), -1),
            A_ub=limits,
            b_ub=np.zeros(len(limits)),
            A_eq=equalities,
            b_eq=np.zeros(len(equalities)),
            bounds=[(-1, 1)] * size + [(0, ceiling)],
            method="highs-ipm",
            options={"presolve": False},
        )
        if not found.success or found.x[-1] <= 0:
            break
        alpha = start.copy()
        alpha[loose] = found.x[:size] / found.x[-1]
        correlation = alpha @ problem.X * peak
        excess = np.where(fixed, 0, np.abs(correlation) - 1)
        violated = np.argsort(-excess)[: min(int(np.sum(excess > 1e-6)), n)]
        if not len(violated):
            return float(found.x[-1] / (n * peak))
        columns = problem.X[:, violated] * np.sign(correlation[violated]) * peak
        limits = np.vstack([limits, np.column_stack([columns[loose].T, start[~loose] @ columns[~loose] - 1])])
    raise ConvergenceError(f"the linear programme for the interpolation threshold failed: {found.message}")
