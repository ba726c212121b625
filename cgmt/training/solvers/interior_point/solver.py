"""Turn the iterates of the central path into candidates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from cgmt.model.attacks import L2, LINF, Attack
from cgmt.model.losses import HingeLoss
from cgmt.training.certificates import Candidate
from cgmt.training.linalg import LARGEST_SPARSE_FACTOR
from cgmt.training.problem import Problem
from cgmt.training.solvers.active_set import finish
from cgmt.training.solvers.interior_point.central_path import CentralPath, Iterate
from cgmt.training.solvers.interior_point.hinge_rows import HingeRows
from cgmt.training.solvers.interior_point.l1_cone import L1Cone
from cgmt.training.solvers.interior_point.l2_cone import L2Cone
from cgmt.training.solvers.interior_point.margin_rows import MarginRows
from cgmt.training.solvers.interior_point.parts import Cone, Rows
from cgmt.training.solvers.interior_point.residual_rows import ResidualRows
from cgmt.training.solvers.loop import Search

# It makes a cone for n rows and p coefficients.
ConeMaker: TypeAlias = Callable[[int, int], Cone]
CONES: dict[Attack, ConeMaker] = {L2: L2Cone, LINF: L1Cone}

# From this estimated gap on, an iterate knows its signs well enough for the exact finish, in so many rounds.
_FINISH_BELOW = 1e-6
_FINISH_ROUNDS = 3
# A classifier's dual is strictly feasible only on the path. So it settles there, at this share of the tolerance.
_SETTLING_SHARE = 0.25
# A fallback is offered once its gap is this share of the tolerance, or so many have met the tolerance.
_AMPLE_SHARE = 0.01
_PATIENCE = 4
# On a working set the constant fit may be optimal already. Its gap is then below this.
_OPTIMAL = 1e-14


class _Readings(NamedTuple):
    """Two candidates from one iterate. The first has true zeros, but may never be accepted."""

    preferred: Candidate | None
    fallback: Candidate


@dataclass(frozen=True)
class InteriorPoint:
    """`by_qr` takes slower factorisations, which do not square the condition number.

    `cone` replaces the attack's own. The exact finish, which knows only that, is then left out.
    """

    problem: Problem
    by_qr: bool = False
    cone: ConeMaker | None = None

    @property
    def name(self) -> str:
        return "interior point by QR" if self.by_qr else "interior point"

    def suits(self, eps: float) -> bool:
        problem = self.problem
        side = (max if self.by_qr else min)(problem.n, problem.design.width)  # of the largest dense matrix
        can_factor = problem.is_dense or side <= LARGEST_SPARSE_FACTOR
        return can_factor and problem.attack in CONES

    def candidates(self, search: Search) -> Iterator[Candidate]:
        certificate = search.certificate
        coef, dual = self.problem.constant_fit
        kept = Candidate(search.eps, coef, dual)
        acceptable = 0
        if not certificate.check(kept).meets(_OPTIMAL):
            for iterate in self._path(search).iterates():
                if self._can_finish and not iterate.estimated_gap < _FINISH_BELOW:
                    continue
                preferred, fallback = self._readings(iterate, search)
                if preferred:
                    yield preferred
                kept = certificate.better(kept, fallback)
                acceptable += certificate.check(fallback).meets(certificate.tol)
                if acceptable >= _PATIENCE or certificate.check(kept).meets(_AMPLE_SHARE * certificate.tol):
                    break
        yield kept

    @property
    def _can_finish(self) -> bool:
        return self.problem.has_exact_finish and self.cone is None

    def _path(self, search: Search) -> CentralPath:
        problem = self.problem
        cone = (self.cone or CONES[problem.attack])(problem.n, problem.p)
        least_gap = _SETTLING_SHARE * search.certificate.tol if problem.may_separate else 0.0
        return CentralPath(problem, search.eps, _rows_of(problem, cone.degree), cone, self.by_qr, least_gap)

    def _readings(self, iterate: Iterate, search: Search) -> _Readings:
        guess = iterate.guess
        snapped = Candidate(search.eps, guess.coef, guess.dual, cone_slope=iterate.cone_slope)
        if self._can_finish:
            finished = finish(self.problem, search.certificate, search.eps, guess, _FINISH_ROUNDS)
            return _Readings(finished, fallback=snapped)
        if np.array_equal(guess.coef, iterate.coef):
            return _Readings(snapped, fallback=snapped)
        # Snapping fails if the coefficients are diverging, or if the radius is too small to tell which are zero.
        return _Readings(
            snapped, fallback=Candidate(search.eps, iterate.coef, guess.dual, cone_slope=iterate.cone_slope)
        )


def _rows_of(problem: Problem, cone_degree: int) -> Rows:
    if not problem.has_labels:
        return ResidualRows(problem, cone_degree)
    return HingeRows(problem) if isinstance(problem.loss, HingeLoss) else MarginRows(problem)
