"""The fits at the two ends of the path, which need no iteration."""

from collections.abc import Iterator
from dataclasses import dataclass

from cgmt.training.certificates import Candidate
from cgmt.training.least_squares import least_squares, preimage
from cgmt.training.problem import Problem
from cgmt.training.solvers.loop import Search


@dataclass(frozen=True)
class Constant:
    """From the zero threshold on, the coefficients are zero."""

    name = "constant"

    problem: Problem

    def suits(self, eps: float) -> bool:
        return eps >= self.problem.zero_threshold

    def candidates(self, search: Search) -> Iterator[Candidate]:
        coef, dual = self.problem.constant_fit
        yield Candidate(search.eps, coef, dual)


@dataclass(frozen=True)
class Interpolator:
    """If an earlier solver found every row fitted exactly, the ℓ2 fit is least squares, and Xᵀu = nε²θ."""

    name = "interpolator"

    problem: Problem

    def suits(self, eps: float) -> bool:
        return self.problem.loss.is_quadratic and self.problem.attack.is_euclidean

    def candidates(self, search: Search) -> Iterator[Candidate]:
        if search.guess is None or search.guess.signs.any():
            return
        design = self.problem.design
        coef = least_squares(design, self.problem.y).coef
        yield Candidate(search.eps, design.padded(coef), design.n * search.eps**2 * preimage(design, coef))
