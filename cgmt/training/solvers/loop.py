"""The one loop through which every solver's candidates reach the certificate.

A solver may be any heuristic, and its candidates may be wrong, because only the certificate decides what is accepted.
`closed_forms.py` has the two simplest.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.errors import ConvergenceError
from cgmt.training.certificates import Candidate, Certificate, Solution


class Guess(NamedTuple):
    """A point to start from. `signs` are those of the residuals, and 0 for a row that is fitted exactly."""

    coef: Array
    dual: Array
    signs: Array


class Neighbour(NamedTuple):
    """The solution at a larger radius."""

    eps: float
    solution: Solution


@dataclass
class Search:
    """The work at one radius. A solver that gives up may leave a `guess` here for the later ones."""

    certificate: Certificate
    eps: float
    neighbours: Sequence[Neighbour] = ()  # the last two, with the nearer last
    guess: Guess | None = None
    best: Solution | None = None

    def offer(self, candidate: Candidate, solver: str) -> None:
        assert candidate.eps == self.eps
        solution = self.certificate.check(candidate)
        tol = self.certificate.tol
        if self.best is None or solution.rank(tol) < self.best.rank(tol):
            self.best = solution._replace(solver=solver)

    @property
    def is_solved(self) -> bool:
        return self.best is not None and self.best.meets(self.certificate.tol)


class Solver(Protocol):
    """It is made for one problem, and then asked for one radius after another, so it can keep what they share.

    The radii descend, and `Continuation` may put others between them. Making a solver should cost nothing, since it is
    asked only if those before it have failed. One that has no dual to offer can still leave a `Search.guess`.
    """

    @property
    def name(self) -> str:
        """What a fit that it found reports as its `solver`."""

    def suits(self, eps: float) -> bool:
        """Whether it can take the problem at this radius, and is worth a try."""

    def candidates(self, search: Search) -> Iterator[Candidate]:
        """The loop asks for another only if the last was not accepted."""


def solve(search: Search, solvers: Sequence[Solver]) -> Solution | None:
    """The first candidate that the certificate accepts, or else the best one, or None if no solver had any."""
    with np.errstate(all="ignore"):  # a solver that breaks down fails its certificate, or meets a singular matrix
        for solver in solvers:
            if not solver.suits(search.eps):
                continue
            with suppress(np.linalg.LinAlgError):
                for candidate in solver.candidates(search):
                    search.offer(candidate, solver.name)
                    if search.is_solved:
                        return search.best
    return search.best


def best_solution(search: Search, solvers: Sequence[Solver]) -> Solution:
    """`solve`, for a caller that has nothing else to try. The solution may still miss the tolerance."""
    solution = solve(search, solvers)
    if solution is None:
        raise ConvergenceError("every solver met a singular matrix")
    return solution


class Walk:
    """Solves one radius after another, in descending order, and shows each search the solutions before it."""

    def __init__(self, certificate: Certificate, solvers: Sequence[Solver], zero_threshold: float) -> None:
        self._certificate = certificate
        self._solvers = solvers
        self._zero_threshold = zero_threshold
        self._neighbours: list[Neighbour] = []

    def solve(self, eps: float, guess: Guess | None = None) -> Solution:
        solution = best_solution(Search(self._certificate, eps, self._neighbours, guess), self._solvers)
        if eps < self._zero_threshold:
            self._neighbours = [*self._neighbours[-1:], Neighbour(eps, solution)]
        return solution
