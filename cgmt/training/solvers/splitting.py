"""The fast solver: run `splitting_step` for a batch of radii, and decide when each has converged or stalled.

On large problems it converges in a few dozen steps. It has no guarantee, so a radius that stops making progress is
left as a guess for the Newton methods to finish.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Indices, take
from cgmt.training.certificates import Candidate, Certificate, Products
from cgmt.training.problem import Problem
from cgmt.training.solvers.continuation import SMALL_RADIUS
from cgmt.training.solvers.loop import Guess, Search
from cgmt.training.solvers.ridge_step import Ridge
from cgmt.training.solvers.splitting_step import Iterates, Step, first_iterates, take_step

# Under ℓ∞, with more columns per row than this, a working set is cheaper than products with all of X.
_MOST_COLUMNS_PER_ROW = 4
# A batch of so many entries fits in the cache.
_BATCH_ENTRIES = 1 << 18
# A radius takes about so many vectors. That keeps a larger batch within the memory of X.
_VECTORS_PER_RADIUS = 12
_MAX_STEPS = 250

# Progress is slow unless the error falls by a factor of `_LEAST_FALL` in a window of so many steps.
_WINDOW = 8
_LEAST_FALL = 1.5
# Real data, unlike Gaussian, make full steps oscillate, so after the first few the stride is this.
_DAMPED_STRIDE = 0.75
# Slow progress shortens the stride by this factor.
_STRIDE_SHRINKAGE = 0.6
# Slow progress at a stride below this is a stall. So a radius stalls in its second slow spell.
_LEAST_STRIDE = 0.5

# With a side of at most this, and sides that sum to less than that, a Newton step is as cheap as a few of these.
_SMALL_SIDE = 100
_SMALL_SUM_OF_SIDES = 5000
# It is exact too, so it then takes over at this error.
_SMALL_HANDOVER = 1e-4
# A lone ℓ∞ fit that needs more than so many steps is quicker by Newton's method,
_LONE_STEPS = 3 * _WINDOW
# once it knows its signs, at this error.
_LONE_HANDOVER = 1e-3

# The gap is about proportional to the error, so it is first checked at an error of this many tolerances.
_FIRST_CHECK = 10
# After a miss it is checked when the error has fallen in proportion, or at the latest by this factor.
_LARGEST_FALL_UNCHECKED = 0.01


class _Outcome(NamedTuple):
    """A radius ends with a candidate that is proved, or with a guess."""

    candidate: Candidate | None = None
    guess: Guess | None = None


class _Progress(NamedTuple):
    """A row for each radius that is still going."""

    stride: Array
    recent_errors: Array  # a ring, with a column for each step of the window
    check_below: Array  # the error at which the certificate is next consulted


class Splitting:
    """It solves the radius that it is asked for together with the next smaller `radii`, up to `lookahead` in all."""

    name = "splitting"

    def __init__(self, problem: Problem, radii: Array, lookahead: int | None = None) -> None:
        self._problem = problem
        self._all_radii = radii
        self._lookahead = lookahead
        self._outcomes: dict[float, _Outcome] = {}

    def suits(self, eps: float) -> bool:
        problem = self._problem
        if not problem.has_fast_paths or eps >= problem.zero_threshold:
            return False
        if problem.attack.is_euclidean or problem.design.is_tall:
            return True
        return problem.p <= _MOST_COLUMNS_PER_ROW * problem.n and eps >= SMALL_RADIUS * problem.zero_threshold

    def candidates(self, search: Search) -> Iterator[Candidate]:
        if search.eps not in self._outcomes:
            batch = self._radii[self._radii <= search.eps][: self._batch_size]
            self._outcomes = self._run(batch, search.certificate)
        outcome = self._outcomes.pop(search.eps)
        search.guess = outcome.guess or search.guess
        if outcome.candidate:
            yield outcome.candidate

    @cached_property
    def _radii(self) -> Array:
        return np.array(list(filter(self.suits, self._all_radii.tolist())))

    @cached_property
    def _ridge(self) -> Ridge:
        return Ridge(self._problem, len(self._radii))

    @property
    def _batch_size(self) -> int:
        """One that fits in the cache is best. Failing that, radii still share each pass over X."""
        if not self._ridge.takes_batches:
            return 1
        n = self._problem.n
        p = self._problem.p
        size = max(_BATCH_ENTRIES // (n + p), min(n, p) // _VECTORS_PER_RADIUS, 1)
        return min(size, self._lookahead or size)

    def _run(self, radii: Array, certificate: Certificate) -> dict[float, _Outcome]:
        outcomes: dict[float, _Outcome] = {}
        iterates = first_iterates(self._problem, self._ridge, radii)
        progress = _Progress(
            stride=np.ones(len(radii)),
            recent_errors=np.full((len(radii), _WINDOW), np.inf),
            check_below=np.full(len(radii), _FIRST_CHECK * certificate.tol),
        )
        for number in range(_MAX_STEPS):
            iterates, step = take_step(self._problem, self._ridge, iterates, progress.stride[:, None])
            has_stalled = self._track(progress, step, number)
            must_end = has_stalled | (step.error < self._handover(number, is_alone=len(radii) == 1))
            is_going = self._settle(outcomes, certificate, iterates, step, progress, must_end)
            if not is_going.any():
                break
            if not is_going.all():
                iterates = take(iterates, is_going)
                progress = take(progress, is_going)
        return outcomes

    def _track(self, progress: _Progress, step: Step, number: int) -> Flags:
        """Record the errors, adapt the strides, and say which radii have stalled."""
        stride, recent_errors, _ = progress
        is_slow = ~(step.error < recent_errors[:, number % _WINDOW] / _LEAST_FALL)
        has_broken_down = step.fits_every_row | ~np.isfinite(step.error)
        has_stalled: Flags = has_broken_down | (is_slow & (stride < _LEAST_STRIDE))

        recent_errors[:, number % _WINDOW] = step.error
        full_steps = _WINDOW if self._problem.attack.is_euclidean else 1
        if number == full_steps:
            np.minimum(stride, _DAMPED_STRIDE, out=stride)
        if is_slow.any():
            stride[is_slow] *= _STRIDE_SHRINKAGE
            recent_errors[is_slow] = np.inf  # the shorter stride gets a fresh window
        return has_stalled

    def _handover(self, number: int, is_alone: bool) -> float:
        """The error below which Newton's method is the better way on."""
        problem = self._problem
        if number == _MAX_STEPS - 1:
            return np.inf
        if is_alone and problem.attack.is_sparse and number >= _LONE_STEPS:
            return _LONE_HANDOVER
        is_small = min(problem.n, problem.p) <= _SMALL_SIDE and problem.n + problem.p < _SMALL_SUM_OF_SIDES
        return _SMALL_HANDOVER if is_small else 0.0

    def _settle(
        self,
        outcomes: dict[float, _Outcome],
        certificate: Certificate,
        iterates: Iterates,
        step: Step,
        progress: _Progress,
        must_end: Flags,
    ) -> Flags:
        """Check the radii that are due, add the outcomes of those that end, and say which go on."""
        is_going = ~must_end
        (due,) = (must_end | (step.error < progress.check_below)).nonzero()
        if not len(due):
            return is_going
        for row, candidate in zip(due, self._candidates_at(iterates, step, due), strict=True):
            solution = certificate.check(candidate)
            # A gap that only rounding excuses is left to Newton's method, which may prove more.
            if solution.gap <= certificate.tol:
                outcomes[candidate.eps] = _Outcome(candidate=candidate)
                is_going[row] = False
            elif must_end[row]:
                guess = Guess(candidate.coef, iterates.dual[row], np.sign(iterates.residual[row]))
                outcomes[candidate.eps] = _Outcome(guess=guess)
            else:
                # If all that is left of the gap is rounding, no further check can help before the end.
                fall = max(certificate.tol / solution.net_gap, _LARGEST_FALL_UNCHECKED) if solution.net_gap else 0.0
                progress.check_below[row] = step.error[row] * fall
        return is_going

    def _candidates_at(self, iterates: Iterates, step: Step, rows: Indices) -> Iterator[Candidate]:
        """The proximal step has the exact zeros, and the ridge step a dual that is consistent with the data."""
        design = self._problem.design
        coef = np.hstack([iterates.coef[rows], step.offset[rows]]) if design.intercept else iterates.coef[rows]
        dual = step.ridge_dual[rows]
        products = map(Products, design.times(coef), design.correlate(dual))
        return map(Candidate, iterates.eps[rows, 0].tolist(), coef, dual, products)
