"""Reach a radius from the solution at a larger one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cgmt.training.certificates import Candidate, Solution
from cgmt.training.problem import Problem
from cgmt.training.rounding import SOLVER_SLACK, interpolates, residual_noise
from cgmt.training.solvers.active_set import ActiveSet
from cgmt.training.solvers.loop import Guess, Neighbour, Search, Solver, solve

# Below this share of the zero threshold a cold start is unreliable, so a larger radius is solved first.
SMALL_RADIUS = 1e-5
# Such stepping stones are at most this factor apart,
_STONE_RATIO = 1e3
# until they reach this share of the zero threshold. From there one step goes all the way.
_LEAST_STONE = 1e-30
# A radius that is all but the first stone needs none.
_ALL_BUT = 0.99
# A certified fit leaves its exact rows with residuals below this share of a typical dual.
_EXACT_RESIDUAL = 1e-6


@dataclass(frozen=True)
class Continuation:
    """`from_scratch` are the solvers for a stepping stone."""

    name = "continuation"

    problem: Problem
    from_scratch: Sequence[Solver]

    def suits(self, eps: float) -> bool:
        return self.problem.has_exact_finish

    def candidates(self, search: Search) -> Iterator[Candidate]:
        neighbour = search.neighbours[-1] if search.neighbours else self._stepping_stone(search)
        if neighbour is None:
            return
        solution = neighbour.solution
        if interpolates(self.problem, solution.coef):
            # Ribeiro et al. (2023), Theorem 1: the fit stays, and its dual scales with the radius squared.
            yield Candidate(search.eps, solution.coef, solution.dual * (search.eps / neighbour.eps) ** 2)
        search.guess = self._guess_from(solution)
        yield from ActiveSet(self.problem).candidates(search)

    def _stepping_stone(self, search: Search) -> Neighbour | None:
        zero_threshold = self.problem.zero_threshold
        if not search.eps < _ALL_BUT * SMALL_RADIUS * zero_threshold:
            return None
        eps = min(_STONE_RATIO * search.eps, SMALL_RADIUS * zero_threshold)
        eps = max(eps, _LEAST_STONE * zero_threshold)
        solution = solve(Search(search.certificate, eps), [self, *self.from_scratch])
        return None if solution is None else Neighbour(eps, solution)

    def _guess_from(self, solution: Solution) -> Guess:
        residual = self.problem.residual(solution.coef)
        rounding = SOLVER_SLACK * residual_noise(self.problem, solution.coef)
        negligible = max(rounding, _EXACT_RESIDUAL * np.abs(solution.dual).mean())
        return Guess(solution.coef, solution.dual, signs=np.sign(residual) * (np.abs(residual) > negligible))
