"""A solver that needs only products with X: approximate message passing, for Gaussian matrices and the squared loss.

Its fixed points are exact minimisers whatever the step sizes, and the certificate says when it has arrived. The step
sizes come from the iterates themselves, so no prediction enters the result.

The products that it asks for decide which implicit matrix a seed gives. A change to them needs a new
`simulation.setting.SOLVER_VERSION`.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Numbers, length
from cgmt.model.attacks import Attack
from cgmt.model.losses import SQUARED
from cgmt.training.certificates import Candidate, Products, Solution
from cgmt.training.certificates.regression import ProductCertificate
from cgmt.training.design import Design
from cgmt.training.solvers.closed_forms import Constant
from cgmt.training.solvers.coefficient_prox import CoefficientPoint, coefficient_prox
from cgmt.training.solvers.loop import Search, solve
from cgmt.training.solvers.unattacked import LEAST_SQUARES

# The gap is about proportional to the error. It is first checked at this many tolerances, and after a miss again
# when the error has fallen a little less than in proportion, or by this factor.
_FIRST_CHECK = 30
_OPTIMISM = 1.5
_LARGEST_FALL_UNCHECKED = 0.01
# μ stays positive even if every coefficient is zero.
_LEAST_FREEDOM = 0.1

# Damping is considered after three windows of steps. Steps alternate if the cosine between two is below this.
_WINDOW = 10
_ALTERNATING = -0.9
_STRIDE_SHRINKAGE = 0.9
_LEAST_STRIDE = 0.3

# LSQR's own tests are of norms that it only estimates, so they get this share of the tolerance.
_LSQR_SHARE = 1e-4
# Its codes for an exact solution, and for a least-squares one.
_LSQR_SOLVED = (1, 2)


class GaussianProblem(NamedTuple):
    """X is the `white` design with its columns scaled by `deviations`. `correlation` is Xᵀy."""

    white: Design
    deviations: Numbers
    y: Array
    correlation: Array
    attack: Attack

    @property
    def zero_threshold(self) -> float:
        return float(self.attack.zero_threshold(self.correlation, self.y))


def train_by_products(problem: GaussianProblem, eps: float, tol: float, steps: int) -> Solution | None:
    """A fit that meets the tolerance, or None if that takes more than so many steps."""
    if eps >= problem.zero_threshold:
        return Solution(np.zeros(problem.white.p), problem.y, SQUARED.mean(problem.y), gap=0.0, solver=Constant.name)
    if eps > 0:
        certificate = ProductCertificate(problem.y, problem.attack, SQUARED, tol)
        solution = solve(Search(certificate, eps), [MessagePassing(problem, steps)])
    else:
        solution = _least_squares(problem, tol, steps)
    return solution if solution and solution.meets(tol) else None


@dataclass(frozen=True)
class MessagePassing:
    """It takes at most so many `steps`. A `stride` below 1 damps them from the start."""

    name = "message passing"

    problem: GaussianProblem
    steps: int
    stride: float = 1.0

    def suits(self, eps: float) -> bool:
        return 0 < eps < self.problem.zero_threshold

    def candidates(self, search: Search) -> Iterator[Candidate]:
        tol = search.certificate.tol
        check_below = _FIRST_CHECK * tol
        messages = _Messages(self.problem, search.eps)
        damping = _Damping(self.stride, last_moved=self.problem.y)
        for number in range(self.steps):
            proposal = messages.propose()
            if proposal.error < check_below:
                candidate = messages.candidate(proposal)
                yield candidate
                fall = _OPTIMISM * tol / search.certificate.check(candidate).gap
                check_below = proposal.error * max(fall, _LARGEST_FALL_UNCHECKED)
            messages.accept(proposal, damping.stride)
            if not math.isfinite(proposal.error):
                return
            damping.observe(proposal, number)


class _Proposal(NamedTuple):
    """The coefficients' half of a step."""

    point: CoefficientPoint
    eta: float  # its step size, for features of variance 1
    change: Array  # of the coefficients
    moved: Array  # of the scores
    error: float  # the size of that move, beside the attacked residuals


class _Messages:
    """The iterate. Products are taken of changes, which are mostly new directions, to spare an implicit matrix work."""

    def __init__(self, problem: GaussianProblem, eps: float) -> None:
        self._problem = problem
        self._eps = eps
        self._coef = np.zeros(problem.white.p)
        self._unfitted = problem.y.copy()  # y − Xθ
        self._dual = problem.y
        self._correlation = problem.correlation
        self._shift = 0.0
        self._residual_sum = float(np.abs(problem.y).sum())
        self._curvature = 1.0  # of the loss, as one coefficient feels it

    def propose(self) -> _Proposal:
        """A gradient step on the coefficients, and their proximal map."""
        problem = self._problem
        n = problem.white.n
        eta = 1 / (n * self._curvature)
        steps = eta / problem.deviations**2
        target = steps * self._correlation
        target += self._coef
        point = coefficient_prox(target, steps, self._eps, self._residual_sum, n, problem.attack, self._shift)
        change = point.coef - self._coef
        moved = problem.white.times(change * problem.deviations)
        attacked_size = self._residual_sum / math.sqrt(n) + math.sqrt(n) * point.shift
        return _Proposal(point, eta, change, moved, error=float(length(moved)) / attacked_size)

    def candidate(self, proposal: _Proposal) -> Candidate:
        scores = self._problem.y - (self._unfitted - proposal.moved)
        return Candidate(self._eps, proposal.point.coef, self._dual, Products(scores, self._correlation))

    def accept(self, proposal: _Proposal, stride: float) -> None:
        """Move the coefficients, and let the rows answer."""
        problem = self._problem
        self._coef += proposal.change if stride == 1 else stride * proposal.change
        self._unfitted -= proposal.moved if stride == 1 else stride * proposal.moved
        self._shift = proposal.point.shift

        # Adding μu takes out each row's own influence on the fit, and leaves its residual as if it were held out.
        mu = proposal.eta * max(proposal.point.freedom, _LEAST_FREEDOM)
        held_out = mu * self._dual
        held_out += self._unfitted
        residual = SQUARED.prox(held_out, mu, self._shift)
        dual_change = self._unfitted - residual
        dual_change *= stride / mu
        self._dual = self._dual + dual_change
        self._correlation = self._correlation + problem.white.correlate(dual_change) * problem.deviations
        self._residual_sum = float(np.abs(residual).sum())
        inexact_share = np.count_nonzero(residual) / problem.white.n
        self._curvature = float((mu + 1 - inexact_share) / (mu * (1 + mu)))


class _Damping:
    """At finite size a singular value can lie outside the bulk. Full steps then alternate, or stall."""

    def __init__(self, stride: float, last_moved: Array) -> None:
        self.stride = stride
        self._last_moved = last_moved
        self._errors: list[float] = []  # since the stride last changed

    def observe(self, proposal: _Proposal, number: int) -> None:
        errors = self._errors
        errors.append(proposal.error)
        if number >= 3 * _WINDOW and len(errors) >= _WINDOW:
            moved = proposal.moved
            alternates = moved @ self._last_moved < _ALTERNATING * length(moved) * length(self._last_moved)
            has_stalled = len(errors) >= 3 * _WINDOW and proposal.error > max(errors[-3 * _WINDOW : -2 * _WINDOW])
            if alternates or has_stalled:
                self.stride = max(_STRIDE_SHRINKAGE * self.stride, _LEAST_STRIDE)
                errors.clear()
        self._last_moved = proposal.moved


def _least_squares(problem: GaussianProblem, tol: float, steps: int) -> Solution | None:
    """By LSQR on the white design. Its `gap` is the scaled residual of the normal equations."""
    from scipy.sparse.linalg import LinearOperator, lsqr

    white = problem.white
    is_least_norm_white = problem.attack.is_euclidean and not np.ndim(problem.deviations)
    if white.n <= white.p and not is_least_norm_white:
        return None
    operator = LinearOperator((white.n, white.p), white.times, white.correlate, dtype=float)
    coef, status, *_ = lsqr(operator, problem.y, atol=_LSQR_SHARE * tol, btol=_LSQR_SHARE * tol, iter_lim=steps)
    residual = problem.y - white.times(coef)
    gap = float(np.abs(white.correlate(residual)).max() / (math.sqrt(white.n) * length(problem.y)))
    if status not in _LSQR_SOLVED:
        return None
    return Solution(coef / problem.deviations, residual, SQUARED.mean(residual), gap, solver=LEAST_SQUARES)
