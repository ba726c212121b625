"""The robust solver: Mehrotra's primal-dual interior-point method.

It joins a loss (the rows) to a norm (the cone). Each reduces itself to a diagonal and a vector, so
a step costs one weighted Gram matrix of the smaller side, whatever the conditioning of the data.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.training.linalg import Cholesky, gram, weighted_factor
from cgmt.training.problem import Problem
from cgmt.training.solvers.active_set import Guess
from cgmt.training.solvers.interior_point.cones import L1Cone, L2Cone

Cone: TypeAlias = L1Cone | L2Cone
# `SquaredRows` shows the interface.
Rows: TypeAlias = Any

_MAX_STEPS = 100


class Iterate(NamedTuple):
    """The estimated gap, the coefficients as they are, and a guess at the optimum with its exact zeros."""

    gap: float
    coef: Array
    guess: Guess


def approach(
    problem: Problem,
    eps: float,
    loss: Callable[[Array, int], Rows],
    careful: bool,
    least_gap: float = 0.0,
    other_cone: tuple[int, Callable[[float, float], Cone]] | None = None,
) -> Iterator[Iterate]:
    """Yield each iterate, for as long as the method makes progress.

    It never aims below `least_gap`. `other_cone` replaces the attack's own, with its degree and its constructor.
    """
    A, p = problem.design, problem.p
    # One second-order cone would count as one pair among 2n. A heavier weight keeps it off its surface.
    weight = max(problem.n // 4, 1)
    own = (2 * p, partial(L1Cone, p)) if problem.attack == "linf" else (weight, partial(L2Cone, p, degree=weight))
    degree, make_cone = other_cone or own
    rows = loss(problem.y, degree)
    cone: Cone = make_cone(rows.start_shift / eps, eps * rows.point()[1])
    # θ is carried on its own. As the difference of the ℓ1 cone's parts, a small entry would lose its digits.
    coef, offset = np.zeros(p), np.zeros(int(problem.intercept))

    for _ in range(_MAX_STEPS):
        bound, slope = cone.point()
        rows.linearise(A @ np.append(coef, offset), eps * bound)
        dual, total, value = rows.point()
        cone.linearise()
        duality = float(np.vdot(rows.primal, rows.dual) + np.vdot(cone.primal, cone.dual))
        if not np.isfinite(duality + cone.softness + rows.compliance.sum()) or duality < 1e-16 * value:
            return
        newton = _newton_solver(problem, eps, rows, cone, careful)
        column_residual = np.append(slope, 0 * offset) - dual @ A
        penalty_residual = eps * total - cone.penalty

        level = 0.0
        row_trial: Any = None
        cone_trial: Any = None
        for is_trial in (True, False):
            row_offset, total_offset = rows.aim(level, row_trial)
            slope_offset, bound_offset = cone.aim(level, cone_trial)
            column_offset = column_residual + np.append(slope_offset, 0 * offset)
            d_dual, d_coef, d_shift, d_penalty = newton(
                row_offset, column_offset, bound_offset, penalty_residual + eps * total_offset
            )
            row_trial, cone_trial = rows.step(d_dual, d_shift), cone.step(d_coef[:p], d_penalty)
            reach = min(rows.reach(row_trial), cone.reach(cone_trial))
            if is_trial:
                guess = Guess(np.append(cone.rounded(coef, cone_trial), offset), dual, rows.residual_signs(row_trial))
                yield Iterate(duality / value, np.append(coef, offset), guess)
                aim = max((1 - min(reach, 1)) ** 3, 1e-4) * duality
                # A smooth loss leaves residuals that a bold aim can outrun. With care, it waits for them.
                unsettled = abs(bound * penalty_residual) + abs(coef @ column_residual[:p])
                floor = max(least_gap * value, min(unsettled, 2 * duality) if careful and not rows.degree else 0)
                level = max(aim, floor) / (rows.degree + cone.degree)
                if aim < floor:
                    row_trial = cone_trial = None  # that step is not taken, so its second-order term is no guide
        stride = min(1.0, 0.99 * reach)
        if not stride > 1e-8:
            return
        for side, change in ((rows, row_trial), (cone, cone_trial)):
            side.primal, side.dual = side.primal + stride * change[0], side.dual + stride * change[1]
        coef = coef + stride * d_coef[:p]
        offset, cone.penalty = offset + stride * d_coef[p:], cone.penalty + stride * d_penalty


def _newton_solver(
    problem: Problem, eps: float, rows: Rows, cone: Cone, careful: bool
) -> Callable[[Array, Array, float, float], tuple[Array, Array, float, float]]:
    """Factor the Newton system. The solver takes its four right sides and gives Δu, Δθ, εΔt and Δλ."""
    A, D, signs = problem.design, rows.compliance, rows.signs
    C, direction = (np.append(values, 0) if problem.intercept else values for values in cone.hessian())
    solve = _saddle_solver(problem, D, C, careful)
    by_shift, by_pull = solve(signs, 0 * direction), solve(0 * D, direction)
    (sign_shift, along_shift), (sign_pull, along_pull) = (
        (signs @ dual, direction @ coef) for dual, coef in (by_shift, by_pull)
    )
    # The coupling through t leaves three scalars: εΔt, Δλ − κm, and Δλ.
    border: Any = [
        [1 - eps * along_shift, -eps * along_pull, eps * cone.softness],
        [cone.kappa * along_shift, 1 + cone.kappa * along_pull, -1],
        [-eps * (sign_shift + rows.stiffness), -eps * sign_pull, 1],
    ]

    def once(row: Array, column: Array, bound: float, penalty: float) -> tuple[Array, Array, Array]:
        dual, coef = solve(row, column)
        along = direction @ coef
        right: Any = [eps * (along + bound), -cone.kappa * along, penalty + eps * (signs @ dual)]
        shift, pull, _ = scalars = np.linalg.solve(border, right)
        return (
            dual + shift * by_shift[0] + pull * by_pull[0],
            coef + shift * by_shift[1] + pull * by_pull[1],
            scalars,
        )

    def refined(row: Array, column: Array, bound: float, penalty: float) -> tuple[Array, Array, float, float]:
        dual, coef, (shift, _, weight) = once(row, column, bound, penalty)
        along = direction @ coef
        more_dual, more_coef, (more_shift, _, more_weight) = once(
            row - D * dual - A @ coef + signs * shift,
            column - dual @ A + (C * coef if C.ndim == 1 else C @ coef) + direction * (weight - cone.kappa * along),
            bound + along - cone.softness * weight - shift / eps,
            penalty + eps * (signs @ dual + rows.stiffness * shift) - weight,
        )
        return dual + more_dual, coef + more_coef, shift + more_shift, weight + more_weight

    return refined


def _saddle_solver(
    problem: Problem, D: Array, C: Array, careful: bool
) -> Callable[[Array, Array], tuple[Array, Array]]:
    """Solve  D·u + Aθ = a,  Aᵀu − C·θ = b  through the smaller of the two Gram matrices."""
    A = problem.design
    if problem.n >= problem.p or C.ndim == 2:
        factor = weighted_factor(A, 1 / D, C, careful) if C.ndim == 1 else Cholesky(gram(A, 1 / D) + C)

        def by_columns(a: Array, b: Array) -> tuple[Array, Array]:
            coef = factor.solve((a / D) @ A - b)
            return (a - A @ coef) / D, coef

        return by_columns

    # The intercept has no curvature. It gets a little less than any column, and refinement undoes that.
    loosest = (problem.column_squares / C[: problem.p]).max() / problem.n
    freedom = np.append(1 / C[: problem.p], np.full(int(problem.intercept), 1e3 * max(loosest, min(D.max(), 4))))
    factor = weighted_factor(A.T, freedom, D, careful)

    def by_rows(a: Array, b: Array) -> tuple[Array, Array]:
        dual = factor.solve(a + A @ (freedom * b))
        return dual, freedom * (dual @ A - b)

    return by_rows
