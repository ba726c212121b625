"""The exact finish: Newton's method once the signs of the residuals and coefficients are known.

With signs s (0 on the rows Z that are fitted exactly), t = ε‖θ‖* and ν the gradient of that norm,
the optimality conditions are smooth:

    u = r + t·s off Z,    r = 0 on Z,    Xᵀu = λν on the support,    λ = ε(sᵀr + nt).

A wrong sign shows in their solution, and is corrected for the next round.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cgmt.checks.arguments import Array
from cgmt.model.attacks import dual_norm, length
from cgmt.training.certificate import Solution, better, certify, correlation_noise, residual_noise
from cgmt.training.linalg import Cholesky, add_to_diagonal, gram
from cgmt.training.problem import Problem

_REFINEMENTS = 3


@dataclass(frozen=True, eq=False)
class Guess:
    """A starting point. `signs` are those of the residuals, and 0 for a row fitted exactly."""

    coef: Array
    dual: Array
    signs: Array


def guess_from(problem: Problem, solution: Solution) -> Guess:
    residual = problem.y - problem.design @ solution.coef
    noise = max(1e3 * residual_noise(problem, solution.coef), 1e-6 * np.abs(solution.dual).mean())
    return Guess(solution.coef, solution.dual, np.sign(residual) * (np.abs(residual) > noise))


def finish(problem: Problem, eps: float, guess: Guess, tol: float, rounds: int) -> Solution | None:
    """The best solution found in so many rounds, certified or not."""
    p, is_l1 = problem.p, problem.attack == "linf"
    coef, dual, signs = guess.coef, guess.dual, guess.signs
    coef_signs = np.sign(coef[:p]) if is_l1 else np.ones(p)
    best, fewest_changes = None, np.inf
    for _ in range(rounds):
        support = np.flatnonzero(coef_signs)
        if not 0 < len(support) <= 2 * problem.n + 100 or not (is_l1 or coef[:p].any()):
            break
        coef, dual = _newton(problem, eps, support, coef_signs[support], Guess(coef, dual, signs))
        if not np.isfinite(coef.sum() + dual.sum()):
            break
        fitted, correlation = problem.design @ coef, dual @ problem.X
        solution = certify(problem, eps, coef, dual, tol, (fitted, correlation))
        best = better(best, solution)
        if solution.net_gap <= min(tol, 1e-11):
            break

        residual = problem.y - fitted
        shift = eps * (coef_signs @ coef[:p] if is_l1 else length(coef[:p]))
        new_signs = np.where(residual * signs > -residual_noise(problem, coef), signs, 0)
        new_signs = np.where(residual * signs < -2 * shift, -signs, new_signs)
        new_signs = np.where((signs == 0) & (np.abs(dual) > shift * (1 + 1e-12)), np.sign(dual), new_signs)
        changes = np.count_nonzero(new_signs != signs)
        if is_l1:
            penalty = eps * (signs @ residual + problem.n * shift)
            enters = np.abs(correlation) > penalty * (1 + 1e-12) + correlation_noise(problem, dual)
            stays = coef[:p] * coef_signs > 0
            new_coef_signs = np.where(coef_signs == 0, np.sign(correlation) * enters, coef_signs * stays)
            changes += np.count_nonzero(new_coef_signs != coef_signs)
            coef_signs = new_coef_signs
        if changes > 2 * fewest_changes + 2 or (changes == 0 and solution.net_gap <= tol):
            break
        signs, fewest_changes = new_signs, min(fewest_changes, float(changes))
    return best


def _newton(
    problem: Problem, eps: float, support: NDArray[np.intp], coef_signs: Array, guess: Guess
) -> tuple[Array, Array]:
    """Solve the conditions for fixed signs: one factorisation, then a few steps that reuse it."""
    columns, size, n = problem.with_intercept(support), len(support), problem.n
    A, signs = problem.restricted(support).design, guess.signs
    coef, dual = guess.coef[columns], guess.dual
    exact = np.flatnonzero(signs == 0)
    exact_rows = A[exact] if len(exact) < n else A

    def linearise() -> tuple[Array, Array, float, float]:
        direction = np.zeros(len(columns))
        direction[:size] = coef_signs if problem.attack == "linf" else coef[:size] / length(coef[:size])
        residual, shift = problem.y - A @ coef, eps * float(direction @ coef)
        return direction, residual, shift, eps * float(signs @ residual + n * shift)

    direction, residual, shift, penalty = linearise()
    # Rows of Z may stay in the Gram matrix, since their residuals are constrained anyway.
    hessian = problem.column_gram[np.ix_(columns, columns)] if n >= problem.p else gram(A)
    along = n * eps**2
    if problem.attack == "l2":
        ridge = max(penalty, n * eps * shift) / dual_norm(coef[:size], "l2")
        add_to_diagonal(hessian[:size, :size], ridge)
        along -= ridge
    pull = eps * (signs @ A)
    pair = np.stack([direction, along / 2 * direction - pull])
    hessian += pair.T @ pair[::-1]
    factor = Cholesky(hessian)
    coupling = factor.half_solve(exact_rows)
    overdetermined = len(exact) > factor.rank
    schur = Cholesky(gram(coupling if overdetermined else coupling.T)) if len(exact) else None

    for _ in range(_REFINEMENTS):
        # The dual is refined as a variable of its own: recomputing it from r would lose its small digits.
        mismatch = np.where(signs == 0, residual, residual + shift * signs - dual)
        dual = dual + mismatch
        right = dual @ A - penalty * direction
        if schur is not None:
            excess = residual[exact] - coupling @ factor.half_solve(right)
            push = coupling @ schur.solve(schur.solve(excess @ coupling)) if overdetermined else schur.solve(excess)
            dual[exact] += push
            right += push @ exact_rows
        step = factor.solve(right)
        dual += eps * (direction @ step) * signs - A @ step
        coef = coef + step
        direction, residual, shift, penalty = linearise()
    full = np.zeros_like(guess.coef)
    full[columns] = coef
    return full, dual
