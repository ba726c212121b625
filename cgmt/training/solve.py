"""Which solver runs when: splitting first, then the exact finish, then the interior-point method."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cgmt.model.arguments import Array
from cgmt.model.errors import ConvergenceError
from cgmt.training.active_set import Guess, finish, guess_from
from cgmt.training.certificate import Solution, better, certify
from cgmt.training.interior_point import approach
from cgmt.training.problem import Problem
from cgmt.training.reduction import lift, solve_reduced
from cgmt.training.ridge import Ridge
from cgmt.training.splitting import split
from cgmt.training.squared_rows import SquaredRows

# Below this share of the zero threshold, a radius is reached from a larger one.
_SMALL_RADIUS = 1e-5
# Up to this size a Newton step is as cheap as a few splitting steps, and it gives exact coefficients.
_SMALL_SIDE = 100
_BATCH_ENTRIES = 1 << 18


def solve_radii(problem: Problem, radii: Array, tol: float) -> Iterator[Solution]:
    """Certified solutions for positive radii in descending order."""
    zero = problem.zero_threshold
    for eps in radii[radii >= zero]:
        yield certify(problem, eps, np.zeros(problem.design.shape[1]), problem.y, tol)
    radii = radii[radii < zero]
    previous: tuple[float, Solution] | None = None
    attempts = _split_all(problem, radii[radii >= _SMALL_RADIUS * zero], tol)
    for eps in radii:
        with np.errstate(all="ignore"):  # a solver that breaks down fails its certificate
            solution = _complete(problem, eps, next(attempts, None), previous, tol)
        if not solution.gap <= tol:
            raise ConvergenceError(
                f"training at {eps / zero:.3g} of the zero threshold stopped at a duality gap of "
                f"{solution.gap:.1e}, above tol = {tol:g}"
            )
        previous = eps, solution
        yield solution


def interpolates(problem: Problem, solution: Solution) -> bool:
    residual = problem.y - problem.design @ solution.coef
    return bool(np.abs(residual).max() <= 1e-11 * np.abs(problem.y).max())


def _split_all(problem: Problem, radii: Array, tol: float) -> Iterator[Solution | Guess]:
    n, p = problem.n, problem.p
    # With far more columns than rows, a working set is cheaper than products with all of X.
    if not len(radii) or (problem.attack == "linf" and p > 4 * n):
        return
    ridge = Ridge(problem, len(radii))
    batch = max(_BATCH_ENTRIES // (n + p), 1) if ridge.batches else 1
    handover = 1e-4 if min(n, p) <= _SMALL_SIDE and n + p < 5000 else 0.0
    for start in range(0, len(radii), batch):
        yield from split(problem, ridge, radii[start : start + batch], tol, handover)


def _complete(
    problem: Problem,
    eps: float,
    attempt: Solution | Guess | None,
    previous: tuple[float, Solution] | None,
    tol: float,
) -> Solution:
    if isinstance(attempt, Solution):
        return attempt
    if previous is None and eps < 0.99 * _SMALL_RADIUS * problem.zero_threshold:
        larger = min(1e3 * eps, _SMALL_RADIUS * problem.zero_threshold)
        larger = max(larger, 1e-30 * problem.zero_threshold)
        previous = larger, _complete(problem, larger, None, None, tol)
    guesses = [attempt] if attempt else []
    if previous:
        larger, neighbour = previous
        if interpolates(problem, neighbour):
            # Ribeiro et al. (2023), Theorem 1: the fit stays, and its dual scales with the radius squared.
            solution = certify(problem, eps, neighbour.coef, neighbour.dual * (eps / larger) ** 2, tol)
            if solution.gap <= tol:
                return solution
        guesses.append(guess_from(problem, neighbour))
    for guess in guesses:
        found = _finish_small(problem, eps, guess, tol)
        if found and found.gap <= tol:
            return found
    hint = guesses[-1] if guesses else Guess(np.zeros(problem.design.shape[1]), problem.y, problem.y)
    if not np.isfinite(hint.dual).all():
        hint = Guess(np.zeros_like(hint.coef), problem.y, problem.y)
    solver, certifier = partial(_interior, eps=eps, tol=tol), partial(certify, problem, eps, tol=tol)
    return solve_reduced(problem, solver, certifier, hint.coef, hint.dual, tol)


def _finish_small(problem: Problem, eps: float, guess: Guess, tol: float) -> Solution | None:
    rounds = 10
    if not np.isfinite(guess.dual.sum() + guess.coef.sum()):
        return None
    if problem.attack == "linf" or problem.n >= problem.p:
        return finish(problem, eps, guess, tol, rounds)
    small, basis = problem.compressed
    coef = np.append(guess.coef[: problem.p] @ basis, guess.coef[problem.p :])
    found = finish(small, eps, Guess(coef, guess.dual, guess.signs), tol, rounds)
    return found and certify(problem, eps, lift(problem, found.coef), found.dual, tol)


def _interior(problem: Problem, eps: float, tol: float) -> Solution:
    """Follow the central path until the exact finish succeeds; failing that, keep the best iterate."""
    best = certify(problem, eps, np.zeros(problem.design.shape[1]), problem.y, tol)
    if best.gap <= tol and eps >= problem.zero_threshold:
        return best
    for estimate, guess in approach(problem, eps, SquaredRows):
        if estimate > 1e-6:
            continue
        found = finish(problem, eps, guess, tol, rounds=3)
        if found and found.gap <= tol:
            return found
        best = better(better(found, best), certify(problem, eps, guess.coef, guess.dual, tol))
        if best.gap <= tol / 100:
            break
    return best
