"""The fits at the two ends of the path, which need no iteration."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cgmt.training.certificates import Candidate
from cgmt.training.least_squares import least_squares, preimage
from cgmt.training.problem import Problem
from cgmt.training.solvers.loop import Search

# A certified fit that interpolates leaves residuals below this share of the shift.
_EXACT_RESIDUAL = 1e-6


@dataclass(frozen=True)
class Constant:
    """From the zero threshold on, the attacked coefficients are zero."""

    name = "constant"

    problem: Problem

    def suits(self, eps: float) -> bool:
        return eps >= self.problem.zero_threshold

    def candidates(self, search: Search) -> Iterator[Candidate]:
        coef, dual = self.problem.constant_fit
        yield Candidate(search.eps, coef, dual)


@dataclass(frozen=True)
class Interpolator:
    """A fit that interpolates stays the same at every smaller radius (Ribeiro et al. 2023, Theorem 1).

    Its dual shrinks with the penalty λ = nε·L′(t).
    """

    name = "interpolator"

    problem: Problem

    def suits(self, eps: float) -> bool:
        return not self.problem.has_labels and not self.problem.has_decay

    def candidates(self, search: Search) -> Iterator[Candidate]:
        problem = self.problem
        if search.neighbours:
            last_eps, last = search.neighbours[-1]
            radii = np.array([search.eps, last_eps])
            shifts = radii * problem.shift(1.0, last.coef)
            # The objective is then the loss of the shift alone, and this takes no product.
            if last.objective <= problem.loss.mean(shifts[1:] * (1 + _EXACT_RESIDUAL)):
                penalty, last_penalty = radii * problem.loss.slope(shifts)
                yield Candidate(search.eps, last.coef, last.dual * (penalty / last_penalty))
        fits_every_row = search.guess is not None and not search.guess.signs.any()
        if problem.is_plain and problem.attack.is_euclidean and (fits_every_row or search.best is not None):
            # It is then least squares, and Xᵀu = nε²θ.
            design = problem.dense
            coef = least_squares(design, problem.y).coef
            yield Candidate(search.eps, design.padded(coef), design.n * search.eps**2 * preimage(design, coef))
