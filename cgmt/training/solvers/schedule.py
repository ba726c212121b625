"""Which solver runs when: splitting first, then the exact finish, then the interior-point method."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.training.certificate import Solution, better, certify, residual_noise
from cgmt.training.least_squares import least_squares, preimage
from cgmt.training.problem import Problem
from cgmt.training.solvers.active_set import Guess, finish, guess_from
from cgmt.training.solvers.homotopy import Homotopy
from cgmt.training.solvers.interior_point.central_path import approach
from cgmt.training.solvers.interior_point.residual_rows import SquaredRows
from cgmt.training.solvers.reduction import lift, solve_reduced
from cgmt.training.solvers.ridge import Ridge
from cgmt.training.solvers.splitting import split

# Below this share of the zero threshold, a radius is reached from a larger one.
_SMALL_RADIUS = 1e-5
# Up to this size a Newton step is as cheap as a few splitting steps, and it gives exact coefficients.
_SMALL_SIDE = 100
_BATCH_ENTRIES = 1 << 18
# Splitting keeps about this many vectors for each radius, so a batch takes no more memory than X.
_VECTORS_PER_RADIUS = 12
_PATH_RADII = 15


def solve_radii(problem: Problem, radii: Array, tol: float, lookahead: int | None = None) -> Iterator[Solution]:
    """The best solution found for each of some positive, descending radii. The caller checks its gap."""
    zero = problem.zero_threshold
    for eps in radii[radii >= zero]:
        yield certify(problem, eps, np.zeros(problem.design.shape[1]), problem.y, tol)
    radii = radii[radii < zero]
    previous: tuple[float, Solution] | None = None
    attempts = _split_all(
        problem, radii[(radii >= _SMALL_RADIUS * zero) | problem.is_tall | (problem.attack == "l2")], tol, lookahead
    )
    is_path = len(radii) >= _PATH_RADII and problem.n <= 4 * problem.p
    homotopy = Homotopy(problem) if is_path and _can_follow(problem) else None
    for eps in radii:
        with np.errstate(all="ignore"):  # a solver that breaks down fails its certificate
            attempt = next(attempts, None)
            if homotopy and not isinstance(attempt, Solution) and (followed := homotopy.advance(eps)):
                solution = certify(problem, eps, followed.coef, followed.dual, tol)
                attempt = solution if solution.net_gap <= tol else followed
            solution = _complete(problem, eps, attempt, previous, tol)
        previous = eps, solution
        yield solution


def interpolates(problem: Problem, coef: Array) -> bool:
    return bool(
        np.abs(problem.y - problem.design @ coef).max()
        <= min(1e3 * residual_noise(problem, coef), 1e-7 * np.abs(problem.y).max())
    )


def _split_all(problem: Problem, radii: Array, tol: float, lookahead: int | None) -> Iterator[Solution | Guess]:
    n, p = problem.n, problem.p
    # With far more columns than rows, a working set is cheaper than products with all of X.
    if not len(radii) or (problem.attack == "linf" and p > 4 * n):
        return
    ridge = Ridge(problem, len(radii))
    # A batch that fits in the cache is best. Failing that, radii still share each pass over X.
    batch = max(_BATCH_ENTRIES // (n + p), min(n, p) // _VECTORS_PER_RADIUS, 1) if ridge.batches else 1
    batch = min(batch, lookahead or batch)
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
    if problem.attack == "l2" and attempt and not attempt.signs.any():
        solution = _interpolator(problem, eps, tol)
        if solution.net_gap <= tol:
            return solution
    if attempt and (found := _finish_small(problem, eps, attempt, tol)) and found.net_gap <= tol:
        return found
    if previous is None and eps < 0.99 * _SMALL_RADIUS * problem.zero_threshold:
        larger = min(1e3 * eps, _SMALL_RADIUS * problem.zero_threshold)
        larger = max(larger, 1e-30 * problem.zero_threshold)
        previous = larger, _complete(problem, larger, None, None, tol)
    hint = attempt
    if previous:
        larger, neighbour = previous
        if interpolates(problem, neighbour.coef):
            # Ribeiro et al. (2023), Theorem 1: the fit stays, and its dual scales with the radius squared.
            solution = certify(problem, eps, neighbour.coef, neighbour.dual * (eps / larger) ** 2, tol)
            if solution.net_gap <= tol:
                return solution
        hint = guess_from(problem, neighbour)
        if (found := _finish_small(problem, eps, hint, tol)) and found.net_gap <= tol:
            return found
    if hint is None or not np.isfinite(hint.dual).all():
        hint = Guess(np.zeros(problem.design.shape[1]), problem.y, problem.y)
    solver, certifier = partial(_interior, eps=eps, tol=tol), partial(certify, problem, eps, tol=tol)
    return solve_reduced(problem, solver, certifier, hint.coef, hint.dual, tol)


def _interpolator(problem: Problem, eps: float, tol: float) -> Solution:
    """The ℓ2 candidate that fits every row, at which Xᵀu = nε²θ."""
    coef = least_squares(problem)[0]
    dual = problem.n * eps**2 * preimage(problem, coef)
    return certify(problem, eps, np.append(coef, np.zeros(int(problem.intercept))), dual, tol)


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
    if eps >= problem.zero_threshold:
        return best
    # The later sources are slower, and serve data with a condition number past about 1e5.
    for source in (partial(_central_path, careful=False), partial(_central_path, careful=True), _followed):
        for guess in source(problem, eps):
            found = finish(problem, eps, guess, tol, rounds=3)
            if found and found.net_gap <= tol:
                return found
            best = better(better(found, best), certify(problem, eps, guess.coef, guess.dual, tol))
            if best.net_gap <= tol / 100:
                break
        if best.net_gap <= tol:
            break
    return best


def _central_path(problem: Problem, eps: float, careful: bool) -> Iterator[Guess]:
    return (iterate.guess for iterate in approach(problem, eps, SquaredRows, careful) if iterate.gap < 1e-6)


def _followed(problem: Problem, eps: float) -> Iterator[Guess]:
    if _can_follow(problem) and (guess := Homotopy(problem).advance(eps)):
        yield guess


def _can_follow(problem: Problem) -> bool:
    """Along the ℓ∞ path each row changes sign a few times, so with many rows that is too slow."""
    return problem.attack == "linf" and problem.n <= 2 * problem.p + 1000
