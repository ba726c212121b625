"""Adversarial training at one radius."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import scalar
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.model.attacks import any_attack_named
from cgmt.model.losses import RegressionLoss, regression_loss
from cgmt.output.results import DETAIL, Result
from cgmt.training.certificates import Solution
from cgmt.training.outliers import drawn_in
from cgmt.training.preparation import Prepared, prepare
from cgmt.training.problem import Problem
from cgmt.training.rounding import interpolates
from cgmt.training.solvers.schedule import solve_radii
from cgmt.training.solvers.unattacked import unattacked_fit
from cgmt.training.threads import one_pool

DEFAULT_TOL = 1e-8
# A smaller gap is lost in the rounding error of its own computation.
_LEAST_TOL = 1e-14
# A radius below this share of the zero threshold would underflow when squared, and changes no digit of the fit.
_NEGLIGIBLE_RADIUS = 1e-60

# What to do about a fit that misses its tolerance. The estimators warn, as scikit-learn's do.
Complaint: TypeAlias = Callable[[str], None]


def refuse(message: str) -> None:
    raise ConvergenceError(message)


def ignore(message: str) -> None:
    """For callers that look at each fit's gap themselves."""


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Result):
    """The result of `train`: coefficients, and the proof that they are optimal.

    Attributes
    ----------
    eps : float
        The training radius.
    attack : str
        The attack in training.
    coef : ndarray of shape (p,)
        The coefficients θ.
    intercept : float
        The intercept b, or 0 if there is none.
    objective : float
        The mean loss under attack on the training rows, with any weight decay.
    dual : ndarray of shape (n,)
        The vector that proves the gap.
    gap : float
        `objective` exceeds the least possible by at most this share of itself. It is at most `tol`, unless floating
        point cannot prove that much: at a radius near the rounding error of the residuals, or of a huge column.
    rounding_gap : float
        The part of a `gap` above `tol` that rounding explains, and otherwise 0.
    solver : str
        The method that found it, such as "splitting" or "interior point".

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=600, p=200)
    >>> fit = cgmt.train(data.X, data.y, 0.3)
    >>> fit.coef.shape, fit.solver, fit.meets(1e-8)
    ((200,), 'splitting', True)
    """

    eps: float
    attack: str
    coef: Array = field(metadata=DETAIL)
    intercept: float
    objective: float
    dual: Array = field(metadata=DETAIL)
    gap: float
    rounding_gap: float
    solver: str

    def meets(self, tol: float) -> bool:
        """Whether the gap is at most `tol`, but for rounding."""
        return self.gap - self.rounding_gap <= tol


def train(
    X: ArrayLike,
    y: ArrayLike,
    eps: float,
    *,
    attack: str = "l2",
    intercept: bool = False,
    loss: str | RegressionLoss = "squared",
    weight_decay: float = 0.0,
    sample_weight: ArrayLike | None = None,
    attack_scales: ArrayLike | None = None,
    tol: float = DEFAULT_TOL,
) -> Fit:
    """Train a linear regression against the worst attack on each row.

    It minimises the mean of L(|yᵢ − xᵢᵀθ − b| + ε‖θ‖*), plus γ‖θ‖₂²/2. By default L(s) = s²/2 and γ = 0. The norm ‖·‖*
    is the attack's dual: ℓ2 for ℓ2, ℓ1 for ℓ∞, and ℓq for ℓr, where 1/r + 1/q = 1.

    Parameters
    ----------
    X : array_like or SciPy sparse matrix of shape (n, p)
        The features. A sparse matrix is never made dense.
    y : array_like of shape (n,)
        The target.
    eps : float
        The radius of the attack, in the units of X. 0 gives the plain fit, of minimum ‖θ‖* where only the scores
        are unique. An ℓ∞ radius of `predict` is this one times √p.
    attack : str, default "l2"
        The norm that bounds the attacker: "l2", "linf", or an ℓr norm such as "l3" or "l1.5".
    intercept : bool, default False
        Whether to fit b. It is neither attacked nor penalised.
    loss : str or RegressionLoss, default "squared"
        L. "huber:C" is s²/2 up to a width C, in the units of y, and linear from there. "absolute" is s.
    weight_decay : float, default 0
        γ.
    sample_weight : array_like of shape (n,), optional
        The mean loss becomes Σwᵢ·Lᵢ/Σwᵢ, so a whole number counts as that many copies of its row.
    attack_scales : array_like of shape (p,), optional
        The attacker's move is these times a vector of norm ε, so the norm above becomes ‖attack_scales × θ‖*. A scale
        of 0 marks a feature that cannot be moved.
    tol : float, default 1e-8
        The largest relative duality gap that is accepted, but for what rounding explains.

    Returns
    -------
    Fit
        With `coef`, `intercept`, `objective`, the `dual` and the `gap` that it proves, and the `solver`.

    Raises
    ------
    ConvergenceError
        If no solver reached `tol`.

    Examples
    --------
    >>> X = [[1, 0], [2, 1], [3, 0], [4, 1]]
    >>> cgmt.train(X, [2, 4, 6, 8], 0.5, attack="linf").coef.round(6).tolist()
    [2.0, 0.0]
    """
    radius = scalar("eps", eps)
    tol = checked_tol(tol)
    prepared = prepare(
        X,
        y,
        any_attack_named(attack),
        intercept,
        regression_loss(loss),
        weight_decay=scalar("weight_decay", weight_decay),
        sample_weight=sample_weight,
        attack_scales=attack_scales,
    )
    return fit_at(prepared, radius, tol)


def checked_tol(tol: float) -> float:
    if not _LEAST_TOL <= scalar("tol", tol) < 1:
        raise ArgumentError("tol", f"must be from 1e-14 to below 1, got {tol:g}")
    return float(tol)


@one_pool()
def fit_at(prepared: Prepared, eps: float, tol: float, complain: Complaint = refuse) -> Fit:
    return next(fits(prepared, np.array([eps]), tol, complain))


def fits(
    prepared: Prepared, radii: Array, tol: float, complain: Complaint = refuse, lookahead: int | None = None
) -> Iterator[Fit]:
    """A regression for each of the radii, which descend. One that misses `tol` is reported to `complain`.

    `lookahead` is that of `solve_radii`.
    """
    problem, units = prepared
    scaled = radii / units.x_scale
    nearer = drawn_in(problem, units.features.intercept)
    solutions = _solutions(nearer.problem if nearer else problem, scaled, tol, lookahead)
    for eps, radius, solution in zip(radii.tolist(), scaled, solutions, strict=True):
        if nearer:
            solution = nearer.restored(solution) or next(_solutions(problem, np.array([radius]), tol, lookahead))
        yield reported(prepared, eps, solution, tol, complain)


def _solutions(problem: Problem, radii: Array, tol: float, lookahead: int | None) -> Iterator[Solution]:
    is_attacked = radii > _NEGLIGIBLE_RADIUS * problem.zero_threshold
    yield from solve_radii(problem, radii[is_attacked], tol, lookahead)
    if is_attacked.all():
        return

    unattacked = at_tiny_radius = unattacked_fit(problem, tol)
    if not problem.has_decay and unattacked.coef.any() and interpolates(problem, unattacked.coef):
        # Rounding error is all that is left of the objective, so nothing about it can be proved.
        at_tiny_radius = unattacked._replace(gap=1.0, rounding=1 - unattacked.gap)
    yield from (at_tiny_radius if eps > 0 else unattacked for eps in radii[~is_attacked])


def reported(prepared: Prepared, eps: float, solution: Solution, tol: float, complain: Complaint) -> Fit:
    """A solution in the user's units."""
    if not solution.meets(tol):
        complain(f"training at eps = {eps:.6g} stopped at a gap of {solution.gap:.1e}, above tol = {tol:g}")
    y_scale = prepared.units.y_scale
    coef, intercept = prepared.units.for_user(solution.coef)
    return Fit(
        eps=eps,
        attack=prepared.problem.attack.name,
        coef=coef,
        intercept=intercept,
        objective=solution.objective * y_scale * y_scale,
        dual=prepared.units.dual_for_user(solution.dual),
        gap=solution.gap,
        rounding_gap=solution.excused(tol),
        solver=solution.solver,
    )
