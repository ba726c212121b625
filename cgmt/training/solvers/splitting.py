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
from cgmt.training.solvers.anderson import History, blank_history
from cgmt.training.solvers.loop import Guess, Search
from cgmt.training.solvers.ridge_step import Ridge
from cgmt.training.solvers.splitting_step import (
    Iterates,
    RidgeStep,
    Tuning,
    accelerated_inputs,
    damped_inputs,
    disagreement,
    first_iterates,
    proximal_step,
    ridge_step,
)

# Under ℓ∞, with more columns per row than this, a working set is cheaper than products with all of X. It is so on any
# wide design for so many radii, each within this factor of the last.
_MOST_COLUMNS_PER_ROW = 4
_PATH_RADII = 15
_FINE_RATIO = 1.2
_MAX_STEPS = 250
# The curvatures are tuned in the first steps, and then stay for spells of accelerated steps, each of which combines the
# last few. Except under ℓ2, all but the very first steps are damped, since real data would make them oscillate.
_TUNING_STEPS = 8
_FULL_STEPS = 2
_DAMPED_STRIDE = 0.75
_SPELL = 24
_DEPTH = 6
# On a very tall design few are needed, and each takes the memory of two columns.
_LEAST_DEPTH = 2
_COLUMNS_PER_DEPTH = 8
_LONG_VECTOR = 100_000
# A radius has stalled unless its error falls by this factor in a window of so many steps.
_LEAST_FALL = 2
_WINDOW = 16

# Below this share of the zero threshold, a wide ℓ∞ problem is all but a linear programme.
NEARLY_LINEAR = 1e-2
# A batch of so many entries fits in the cache.
_BATCH_ENTRIES = 1 << 18
# A radius takes about so many vectors. That keeps a larger batch within the memory of X.
_VECTORS_PER_RADIUS = 24

# With a side of at most this, and sides that sum to less than that, a Newton step is as cheap as a few of these.
_SMALL_SIDE = 100
_SMALL_SUM_OF_SIDES = 5000
# It is exact too, so it then takes over at this error.
_SMALL_HANDOVER = 1e-4
# An ℓ∞ fit that needs more than so many steps, alone or in a batch, is quicker by the active set, once it knows its
# signs at this error.
_LONE_STEPS = 20
_BATCH_STEPS = 48
_SPARSE_HANDOVER = 1e-3

# The gap is about proportional to the error, so it is first checked at an error of this many tolerances.
_FIRST_CHECK = 10
# After a miss it is checked when the error has fallen in proportion, or at the latest by this factor.
_LARGEST_FALL_UNCHECKED = 0.01
# Classes that are separable leave nothing to converge to, so a classifier is also checked after every so many steps.
_SEPARATION_CHECK = 4


class _Outcome(NamedTuple):
    """A radius ends with a candidate that is proved, or with a guess."""

    candidate: Candidate | None = None
    guess: Guess | None = None


class _Progress(NamedTuple):
    """A row for each radius that is still going."""

    least_errors: Array  # so far. It is a ring, with a column for each step of the window
    check_below: Array  # the error at which the certificate is next consulted


def _is_small(problem: Problem) -> bool:
    return min(problem.n, problem.p) <= _SMALL_SIDE and problem.n + problem.p < _SMALL_SUM_OF_SIDES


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
        if not problem.is_dense or problem.design.damped or not 0 < eps < problem.zero_threshold:
            return False
        if not problem.attack.is_sparse or problem.design.is_tall:
            return True
        has_few_columns = problem.p <= _MOST_COLUMNS_PER_ROW * problem.n
        return has_few_columns and not self._is_fine_path and eps >= NEARLY_LINEAR * problem.zero_threshold

    def candidates(self, search: Search) -> Iterator[Candidate]:
        if search.eps not in self._outcomes:
            batch = self._radii[self._radii <= search.eps][: self._batch_size]
            self._outcomes = self._run(batch, search.certificate)
        outcome = self._outcomes.pop(search.eps)
        search.guess = outcome.guess or search.guess
        if outcome.candidate:
            yield outcome.candidate

    @cached_property
    def _is_fine_path(self) -> bool:
        radii = self._all_radii
        return len(radii) >= _PATH_RADII and bool(np.median(radii[:-1] / radii[1:]) < _FINE_RATIO)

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

    @property
    def _depth(self) -> int:
        if self._problem.n < _LONG_VECTOR:
            return _DEPTH
        return min(max(self._problem.p // _COLUMNS_PER_DEPTH, _LEAST_DEPTH), _DEPTH)

    def _run(self, radii: Array, certificate: Certificate) -> dict[float, _Outcome]:
        problem = self._problem
        outcomes: dict[float, _Outcome] = {}
        iterates, tuning = first_iterates(problem, self._ridge, radii)
        history = blank_history(len(radii), self._depth, problem.n + problem.p)
        progress = _Progress(
            least_errors=np.full((len(radii), _WINDOW), np.inf),
            check_below=np.full(len(radii), _FIRST_CHECK * certificate.tol),
        )
        is_alone = len(radii) == 1
        for number in range(_MAX_STEPS):
            linear = ridge_step(problem, self._ridge, iterates, tuning)
            new, new_tuning = self._proximal_step(iterates, linear, tuning, history, number)
            error = disagreement(linear, iterates, new, tuning)
            iterates = new
            tuning = new_tuning

            must_end = self._has_stalled(progress, error, number)
            must_end |= error < self._handover(iterates, number, is_alone)
            if problem.may_separate and number % _SEPARATION_CHECK == _SEPARATION_CHECK - 1:
                progress.check_below[:] = np.inf
            is_going = self._settle(outcomes, certificate, iterates, linear, error, progress, must_end)
            if not is_going.any():
                break
            if not is_going.all():
                iterates = take(iterates, is_going)
                tuning = take(tuning, is_going)
                history = take(history, is_going)
                progress = take(progress, is_going)
        return outcomes

    def _proximal_step(
        self, iterates: Iterates, linear: RidgeStep, tuning: Tuning, history: History, number: int
    ) -> tuple[Iterates, Tuning]:
        """The curvatures are tuned after each damped step, and after each spell of accelerated ones."""
        if number < _TUNING_STEPS:
            is_full = number < _FULL_STEPS or self._problem.attack.is_euclidean
            inputs = damped_inputs(iterates, linear, tuning, stride=1.0 if is_full else _DAMPED_STRIDE)
            retunes = True
        else:
            in_spell = (number - _TUNING_STEPS) % _SPELL
            inputs = accelerated_inputs(self._problem, iterates, linear, tuning, history, in_spell)
            retunes = in_spell == _SPELL - 1
        return proximal_step(self._problem, self._ridge, iterates, inputs, tuning, retunes)

    def _has_stalled(self, progress: _Progress, error: Array, number: int) -> Flags:
        """It also records the errors."""
        ring = progress.least_errors
        least = np.minimum(ring[:, (number - 1) % _WINDOW], error)
        has_stalled: Flags = ~(least < ring[:, number % _WINDOW] / _LEAST_FALL)
        ring[:, number % _WINDOW] = least
        return has_stalled

    def _handover(self, iterates: Iterates, number: int, is_alone: bool) -> float:
        """The error below which Newton's method is the better way on."""
        problem = self._problem
        if number == _MAX_STEPS - 1:
            return np.inf
        if is_alone and problem.is_plain and problem.attack.is_euclidean and not iterates.residual.any():
            return np.inf  # to least squares
        has_run_long = number >= (_LONE_STEPS if is_alone else _BATCH_STEPS)
        if has_run_long and problem.has_exact_finish and problem.attack.is_sparse:
            return _SPARSE_HANDOVER
        return _SMALL_HANDOVER if _is_small(problem) else 0.0

    def _settle(
        self,
        outcomes: dict[float, _Outcome],
        certificate: Certificate,
        iterates: Iterates,
        linear: RidgeStep,
        error: Array,
        progress: _Progress,
        must_end: Flags,
    ) -> Flags:
        """Check the radii that are due, add the outcomes of those that end, and say which go on."""
        is_going = ~must_end
        (due,) = (must_end | (error < progress.check_below)).nonzero()
        if not len(due):
            return is_going
        for row, candidate in zip(due, self._candidates_at(iterates, linear, due), strict=True):
            solution = certificate.check(candidate)
            # A gap that only rounding excuses is left to Newton's method, which may prove more.
            if solution.gap <= certificate.tol:
                outcomes[candidate.eps] = _Outcome(candidate=candidate)
                is_going[row] = False
            elif must_end[row]:
                dual = self._problem.design.weighted(iterates.force[row])
                guess = Guess(candidate.coef, dual, np.sign(iterates.residual[row]))
                outcomes[candidate.eps] = _Outcome(guess=guess)
            else:
                # If all that is left of the gap is rounding, no further check can help before the end.
                fall = max(certificate.tol / solution.net_gap, _LARGEST_FALL_UNCHECKED) if solution.net_gap else 0.0
                progress.check_below[row] = error[row] * fall
        return is_going

    def _candidates_at(self, iterates: Iterates, linear: RidgeStep, rows: Indices) -> Iterator[Candidate]:
        """The proximal step has the exact zeros, and the ridge step a dual that is consistent with the data."""
        design = self._problem.design
        coef = np.hstack([iterates.coef[rows], linear.free_coef[rows]])
        dual = design.weighted(linear.force[rows])
        products = map(Products, design.times(coef), design.correlate(dual))
        return map(Candidate, iterates.eps[rows, 0].tolist(), coef, dual, products)
