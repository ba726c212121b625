"""The exact finish: solve for the signs that a guess has, correct the wrong ones, and solve again.

`fixed_signs` has the equations. A wrong sign shows in their solution.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cgmt.arrays import Array
from cgmt.training.certificates import Candidate, Certificate, Products
from cgmt.training.problem import Problem
from cgmt.training.rounding import correlation_noise, residual_noise
from cgmt.training.solvers.fixed_signs import Signs, solve_for_signs
from cgmt.training.solvers.loop import Guess, Search

_ROUNDS = 10
# At this gap the signs no longer matter, though on degenerate data they may go on changing.
_EXACT_GAP = 1e-11
# A dual that passes its limit by less than this share is on it.
_TIE = 1e-12
# An ℓ1 solution needs at most n columns. A guess with more than twice that, and these, is too rough to be worth a try.
_SPARE_COLUMNS = 100


@dataclass(frozen=True)
class ActiveSet:
    """Finishes the guess that an earlier solver has left."""

    name = "active set"

    problem: Problem

    def suits(self, eps: float) -> bool:
        return self.problem.has_exact_finish

    def candidates(self, search: Search) -> Iterator[Candidate]:
        guess = search.guess
        if guess is None or not np.isfinite(guess.dual.sum() + guess.coef.sum()):
            return
        if found := finish(self.problem, search.certificate, search.eps, guess, _ROUNDS):
            yield found


def finish(problem: Problem, certificate: Certificate, eps: float, guess: Guess, rounds: int) -> Candidate | None:
    """The best candidate of so many rounds. It goes on past the tolerance while signs change, to end exactly."""
    p = problem.p
    coef, dual, row_signs = guess
    # Under ℓ2 every coefficient is in use, and its sign plays no part.
    signs = Signs(row_signs, columns=np.sign(coef[:p]) if problem.attack.is_sparse else np.ones(p))
    best = None
    fewest_changes = np.inf
    for _ in range(rounds):
        in_use = np.count_nonzero(signs.columns)
        has_direction = in_use > 0 if problem.attack.is_sparse else coef[:p].any()
        if not has_direction or in_use > 2 * problem.n + _SPARE_COLUMNS:
            break
        coef, dual = solve_for_signs(problem, eps, signs, coef, dual)
        if not np.isfinite(coef.sum() + dual.sum()):
            break
        products = Products(problem.design.times(coef), problem.design.correlate(dual))
        candidate = Candidate(eps, coef, dual, products)
        best = certificate.better(best, candidate)
        solution = certificate.check(candidate)
        if solution.meets(min(certificate.tol, _EXACT_GAP)):
            break

        corrected = _corrected(problem, signs, candidate, products)
        changes = np.count_nonzero(corrected.rows != signs.rows) + np.count_nonzero(corrected.columns != signs.columns)
        # Near the solution the changes dwindle, though not in every round.
        is_diverging = changes > 2 * fewest_changes + 2
        if is_diverging or (changes == 0 and solution.meets(certificate.tol)):
            break
        signs = corrected
        fewest_changes = min(fewest_changes, float(changes))
    return best


def _corrected(problem: Problem, signs: Signs, candidate: Candidate, products: Products) -> Signs:
    eps = candidate.eps
    coef = candidate.coef[: problem.p]
    residual = problem.y - products.scores
    # As the equations had it, with the signs that they were given.
    shift = eps * float(signs.columns @ coef) if problem.attack.is_sparse else problem.shift(eps, coef)
    force = problem.design.per_weight(candidate.dual)
    rows = _corrected_rows(signs.rows, residual, force, shift, residual_noise(problem, coef))
    if not problem.attack.is_sparse:
        return Signs(rows, signs.columns)

    penalty = eps * (problem.design.weighted(signs.rows) @ residual + problem.n * shift)
    enters = np.abs(products.correlation) > penalty * (1 + _TIE) + correlation_noise(problem, candidate.dual)
    stays = coef * signs.columns > 0
    return Signs(rows, np.where(signs.columns == 0, np.sign(products.correlation) * enters, signs.columns * stays))


def _corrected_rows(signs: Array, residual: Array, dual: Array, shift: float, noise: float) -> Array:
    """A residual of the wrong sign becomes zero, or changes sides if u = r + t·s has crossed the whole of ±t.

    An exact row stays so while |u| ≤ t.
    """
    agreement = residual * signs
    corrected = np.where(agreement > -noise, signs, 0)
    corrected = np.where(agreement < -2 * shift, -signs, corrected)
    breaks_free = (signs == 0) & (np.abs(dual) > shift * (1 + _TIE))
    return np.where(breaks_free, np.sign(dual), corrected)
