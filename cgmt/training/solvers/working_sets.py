"""Under ℓ∞ few columns are in use, so a Newton method need see only the most promising."""

from collections.abc import Callable, Iterator

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.training.certificates import Candidate, certificate_of
from cgmt.training.problem import Problem
from cgmt.training.solvers.loop import Search, Solver, solve

_FIRST_COLUMNS = 200
# A working set with more than this share of the columns saves too little.
_LARGEST_SHARE = 0.7


def most_promising(problem: Problem, coef: Array, correlation: Array, size: int) -> Indices:
    """The columns in use, and then those that the dual is most correlated with; or all, if that is little more."""
    if not problem.attack.is_sparse or size > _LARGEST_SHARE * problem.p:
        return np.arange(problem.p)
    promise = np.abs(correlation)
    promise[coef[: problem.p] != 0] += promise.max()
    return np.sort(np.argpartition(-promise, size)[:size])


class OnWorkingSets:
    """Runs the solver that `solver_for` makes from scratch on one set after another."""

    def __init__(self, problem: Problem, solver_for: Callable[[Problem], Solver]) -> None:
        self._problem = problem
        self._solver_for = solver_for
        self._on_all_columns = solver_for(problem)
        self.name = self._on_all_columns.name

    def suits(self, eps: float) -> bool:
        return self._on_all_columns.suits(eps)

    def candidates(self, search: Search) -> Iterator[Candidate]:
        """Each set is chosen by the last solution, and is larger, which rules out a cycle."""
        problem = self._problem
        coef, dual = problem.constant_fit
        if search.guess and np.isfinite(search.guess.dual).all():
            coef = search.guess.coef
            dual = search.guess.dual
        size = _FIRST_COLUMNS
        while True:
            size = max(size, 2 * min(int(np.count_nonzero(coef[: problem.p])), problem.n))
            columns = most_promising(problem, coef, problem.design.correlate(dual), size)
            if len(columns) == problem.p:
                yield from self._on_all_columns.candidates(search)
                return
            small = problem.restricted(columns)
            found = solve(Search(certificate_of(small, search.certificate.tol), search.eps), [self._solver_for(small)])
            if found is None:
                return
            coef = np.zeros_like(coef)
            coef[problem.design.with_unattacked(columns)] = found.coef
            dual = found.dual
            candidate = Candidate(search.eps, coef, dual)
            yield candidate
            if search.certificate.check(candidate).net_gap <= found.net_gap and found.objective < np.inf:
                return  # it is the solver that fell short, and more columns would not help
            size += size // 3
