"""Under ℓ2 a wide problem is solved in the span of its rows: a part of θ outside that would only add to the norm."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from cgmt.arrays import Array
from cgmt.training.certificates import Candidate, Products, certificate_of
from cgmt.training.problem import Problem
from cgmt.training.solvers.loop import Guess, Search, Solver, Walk

# So many solutions share each pass over X on their way back, unless the rows are fewer.
_BATCH = 64
# The way back adds rounding error, so the small problem aims at this share of the tolerance.
_AIMED_SHARE = 0.8


def lies_in_row_span(problem: Problem) -> bool:
    has_plain_norm = problem.attack.is_euclidean and np.ndim(problem.decay) == 0
    return has_plain_norm and problem.is_dense and problem.design.is_wide


class InRowSpan:
    """Runs the solvers that `solvers_for` makes there, for up to `lookahead` of the `radii` at once."""

    name = ""  # that of the solver which found the last candidate

    def __init__(
        self, problem: Problem, radii: Array, lookahead: int | None, solvers_for: Callable[[Problem], Sequence[Solver]]
    ) -> None:
        self._problem = problem
        self._radii = radii
        self._batch_size = lookahead or min(_BATCH, problem.n)
        self._solvers_for = solvers_for
        self._walk: Walk | None = None
        self._found: dict[float, tuple[Candidate, str]] = {}

    def suits(self, eps: float) -> bool:
        return True

    def candidates(self, search: Search) -> Iterator[Candidate]:
        if self._walk is None:
            certificate = certificate_of(self._small, _AIMED_SHARE * search.certificate.tol)
            self._walk = Walk(certificate, self._solvers_for(self._small), self._small.zero_threshold)
        if search.eps not in self._found:
            self._solve_batch(self._walk, search)
        candidate, self.name = self._found.pop(search.eps)
        yield candidate

    @cached_property
    def _small(self) -> Problem:
        return self._problem.on(self._problem.dense.row_basis.design)

    def _solve_batch(self, walk: Walk, search: Search) -> None:
        later = self._radii[self._radii < search.eps][: self._batch_size - 1].tolist()
        solutions = [walk.solve(search.eps, self._in_span(search.guess)), *map(walk.solve, later)]
        coefs, scores = self._lifted(np.array([each.coef for each in solutions]))
        duals = np.array([each.dual for each in solutions])
        products = map(Products, scores, self._problem.design.correlate(duals))
        candidates = map(Candidate, [search.eps, *later], coefs, duals, products)
        self._found = {each.eps: (each, small.solver) for each, small in zip(candidates, solutions, strict=True)}

    def _in_span(self, guess: Guess | None) -> Guess | None:
        if guess is None:
            return None
        basis = self._problem.dense.row_basis
        attacked, rest = np.split(guess.coef, [self._problem.p])
        return guess._replace(coef=np.append((attacked @ basis.span) @ basis.mixing, rest))

    def _lifted(self, small_coefs: Array) -> tuple[Array, Array]:
        """The whole problem's coefficients and scores, with a row for each fit."""
        design = self._problem.dense
        basis = design.row_basis
        attacked, rest = np.split(small_coefs, [basis.design.p], axis=1)
        coefs = np.hstack([(attacked @ basis.mixing.T) @ basis.span.T, rest])
        scores = design.times(coefs)
        if basis.needs_refinement:
            missing = basis.design.correlate(basis.design.times(small_coefs) - scores) / basis.design.column_squares
            coefs[:, : design.p] += (missing @ basis.mixing.T) @ basis.span.T
            scores = design.times(coefs)
        return coefs, scores
