"""Make a problem small before a Newton method sees it: the span of the rows for ℓ2, a working set for ℓ∞."""

from collections.abc import Callable, Iterator

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.training.certificates import Candidate, Solution, certificate_of
from cgmt.training.design import DenseDesign
from cgmt.training.problem import Problem
from cgmt.training.solvers.loop import Search, Solver, solve

_FIRST_COLUMNS = 200
# A working set with more than this share of the columns saves too little.
_LARGEST_SHARE = 0.7


def lies_in_row_span(problem: Problem) -> bool:
    """Whether the solution is known to lie in a smaller space: a part outside it would only add to the norm."""
    return problem.attack.is_euclidean and problem.design.is_wide


def to_row_basis(design: DenseDesign, coef: Array) -> Array:
    span, mixing, _ = design.row_basis
    return np.append((coef[: design.p] @ span) @ mixing, coef[design.p :])


def from_row_basis(design: DenseDesign, coef: Array) -> Array:
    span, mixing, small = design.row_basis
    return np.append(span @ (mixing @ coef[: small.p]), coef[small.p :])


class OnFewerColumns:
    """Runs the solver that `solver_for` makes on as few columns as will do."""

    def __init__(self, problem: Problem, solver_for: Callable[[Problem], Solver]) -> None:
        self._problem = problem
        self._solver_for = solver_for
        self._on_all_columns = solver_for(problem)
        self.name = self._on_all_columns.name

    def suits(self, eps: float) -> bool:
        return self._on_all_columns.suits(eps)

    def candidates(self, search: Search) -> Iterator[Candidate]:
        design = self._problem.design
        if self._problem.attack.is_sparse:
            yield from self._on_working_sets(search)
        elif not lies_in_row_span(self._problem):
            yield from self._on_all_columns.candidates(search)
        elif small := self._solved_on(design.row_basis.design, search):
            yield Candidate(search.eps, from_row_basis(design, small.coef), small.dual)

    def _on_working_sets(self, search: Search) -> Iterator[Candidate]:
        """Each set is chosen by the last solution, and is larger, which rules out a cycle."""
        problem = self._problem
        coef, dual = problem.constant_fit
        if search.guess and np.isfinite(search.guess.dual).all():
            coef, dual, _ = search.guess
        size = _FIRST_COLUMNS
        while True:
            size = max(size, 2 * min(int(np.count_nonzero(coef[: problem.p])), problem.n))
            if size > _LARGEST_SHARE * problem.p:
                yield from self._on_all_columns.candidates(search)
                return
            columns = self._most_promising(coef, dual, size)
            small = self._solved_on(problem.design.restricted(columns), search)
            if small is None:
                return
            coef = np.zeros_like(coef)
            coef[problem.design.with_intercept(columns)] = small.coef
            dual = small.dual
            candidate = Candidate(search.eps, coef, dual)
            yield candidate
            if search.certificate.check(candidate).net_gap <= small.net_gap:
                return  # it is the solver that fell short, and more columns would not help
            size += size // 3

    def _most_promising(self, coef: Array, dual: Array, size: int) -> Indices:
        """The columns in use, and then those that the dual is most correlated with."""
        promise = np.abs(self._problem.design.correlate(dual))
        promise[coef[: self._problem.p] != 0] += promise.max()
        return np.sort(np.argpartition(-promise, size)[:size])

    def _solved_on(self, design: DenseDesign, search: Search) -> Solution | None:
        small = self._problem.on(design)
        return solve(Search(certificate_of(small, search.certificate.tol), search.eps), [self._solver_for(small)])
