"""Follow the ℓ∞ solution exactly from the zero threshold down, one change of sign at a time.

A solution also minimises ‖r‖²/2 + t‖r‖₁ + λ‖θ‖₁, for the shift t = ε‖θ‖₁ and the penalty λ = ε(‖r‖₁ + nt), and that
minimiser is piecewise linear in (t, λ). On each piece the unknowns, or *members*, are the nonzero coefficients and the
duals of the rows fitted exactly. With A the design, they solve a system with the matrix [[AᵀA, −Aᵀ], [−A, 0]],
restricted to them. A member's number is its column, or its row plus the number of columns.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.training.certificates import Candidate
from cgmt.training.problem import Problem
from cgmt.training.solvers.loop import Guess, Search
from cgmt.training.solvers.packed_inverse import PackedInverse

# Along the path each row changes sign a few times, which is too slow with more rows than twice the columns and these.
_SPARE_ROWS = 1000
# A walk with more changes than these, for each row and in addition, is going round in circles.
_CHANGES_PER_ROW = 40
_SPARE_CHANGES = 200
# A radius is aimed at anew after each leg that was cut short, or on which a sign changed.
_MAX_LEGS = 40
# One leg takes away at most this share of t or λ, and at most doubles λ.
_LARGEST_FALL = 0.9
# A dual that gains on its limit more slowly than this share of the limit's own speed belongs to a repeated row or
# column, which only shadows a member.
_SHADOW = 1e-9


class Homotopy:
    name = "homotopy"

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def suits(self, eps: float) -> bool:
        problem = self._problem
        return problem.loss.is_quadratic and problem.attack.is_sparse and problem.n <= 2 * problem.p + _SPARE_ROWS

    def candidates(self, search: Search) -> Iterator[Candidate]:
        if guess := self._walk.advance(search.eps):
            search.guess = guess
            yield Candidate(search.eps, guess.coef, guess.dual)

    @cached_property
    def _walk(self) -> "_Walk":
        return _Walk(self._problem)


class _Change(NamedTuple):
    shift: float
    penalty: float


class _Motion(NamedTuple):
    """Values, or duals, and their change over a whole leg."""

    now: Array
    change: Array


class _Walk:
    def __init__(self, problem: Problem) -> None:
        """At the zero threshold, where the first column enters."""
        self._problem = problem
        self._A = problem.design.matrix
        n, self._width = self._A.shape
        self._inverse = PackedInverse(capacity=2 * min(n, self._width) + 2, count=self._width + n)
        self._is_dependent = np.zeros(self._width + n, dtype=bool)
        self._changes_left = _CHANGES_PER_ROW * n + _SPARE_CHANGES

        self._shift = 0.0
        self._penalty = float(problem.zero_threshold * np.abs(problem.y).sum())
        self._coef = np.zeros(self._width)
        self._dual = problem.y.copy()
        self._column_signs = np.zeros(self._width)
        self._row_signs = np.where(problem.y < 0, -1.0, 1.0)
        self._signed_row_sum = self._row_signs @ self._A

        if problem.design.intercept:
            self._add_column(problem.p, sign=0.0)
        correlation = problem.design.correlate(problem.y)
        first = int(np.argmax(np.abs(correlation)))
        self._add_column(first, np.sign(correlation[first]))

    def advance(self, eps: float) -> Guess | None:
        """The solution at the next, smaller radius, or None once the walk has lost its way."""
        for _ in range(_MAX_LEGS):
            self._refine()
            if self._changes_left <= 0:
                break
            wanted = self._aim(eps)
            leg = self._limited(wanted)
            has_changed_signs = self._walk_leg(leg)
            if leg == wanted and not has_changed_signs:
                self._refine()
                return Guess(self._coef.copy(), self._dual.copy(), self._row_signs.copy())
        self._changes_left = 0
        return None

    def _solve(self, by_column: Array, by_row: Array | float = 0.0) -> tuple[Array, Array]:
        """The changes of the coefficients and of the exact rows' duals, for the two parts of a right side."""
        right = np.zeros(len(self._is_dependent) + 1)
        right[: self._width] = by_column
        right[self._width : -1] = by_row
        solution = self._inverse.solve(right)
        return solution[: self._width], solution[self._width : -1]

    def _refine(self) -> None:
        """Remove the error that the updates have gathered."""
        residual = self._problem.residual(self._coef)
        self._dual = np.where(self._row_signs == 0, self._dual, self._shift * self._row_signs) + residual
        step, push = self._solve(self._dual @ self._A - self._penalty * self._column_signs, -residual)
        moved = self._A @ step
        self._coef += step
        self._dual += push - moved
        self._residual = residual - moved
        self._correlation = self._dual @ self._A

    def _aim(self, eps: float) -> _Change:
        """The change that would reach t = ε‖θ‖₁ and λ = ε(‖r‖₁ + nt), if the present piece went on for ever."""
        n = self._problem.n
        coef_per_shift, _ = self._solve(self._signed_row_sum)
        coef_per_penalty, _ = self._solve(-self._column_signs)
        coef_slopes = np.array([coef_per_shift, coef_per_penalty])
        norm_slopes = coef_slopes @ self._column_signs
        sum_slopes = [n, 0] - coef_slopes @ self._signed_row_sum

        now = np.array([self._shift, self._penalty])
        wanted = eps * np.array([self._column_signs @ self._coef, self._row_signs @ self._residual + n * self._shift])
        return _Change(*np.linalg.solve(np.eye(2) - eps * np.array([norm_slopes, sum_slopes]), wanted - now))

    def _limited(self, change: _Change) -> _Change:
        return _Change(
            shift=max(change.shift, -_LARGEST_FALL * self._shift),
            penalty=min(max(change.penalty, -_LARGEST_FALL * self._penalty), self._penalty),
        )

    def _walk_leg(self, change: _Change) -> bool:
        """Move (t, λ) along a line, and say whether any sign changed on the way."""
        remaining = 1.0
        has_changed_signs = False
        while self._changes_left > 0:
            coef_change, push = self._solve(change.shift * self._signed_row_sum - change.penalty * self._column_signs)
            coef = _Motion(self._coef, coef_change)
            residual = _Motion(self._residual, -(self._A @ coef_change))
            dual = _Motion(self._dual, residual.change + change.shift * self._row_signs + push)
            correlation = _Motion(self._correlation, dual.change @ self._A)

            column_times = _time_to_switch(self._column_signs, coef, correlation, self._penalty, change.penalty)
            column_times[self._problem.p :] = np.inf  # the intercept stays
            row_times = _time_to_switch(self._row_signs, residual, dual, self._shift, change.shift)
            times = np.where(self._is_dependent, np.inf, np.append(column_times, row_times))
            member = int(np.argmin(times))

            stride = min(times[member], remaining)
            for values, their_change in (coef, residual, dual, correlation):
                values += stride * their_change
            self._shift += stride * change.shift
            self._penalty += stride * change.penalty
            if not times[member] < remaining:
                return has_changed_signs
            self._switch(member)
            remaining -= stride
            has_changed_signs = True
            self._changes_left -= 1
        return True

    def _switch(self, member: int) -> None:
        """A column enters or leaves the fit, or a row becomes exact or ceases to be."""
        row = member - self._width
        is_column = row < 0
        if is_column and self._column_signs[member] == 0:
            self._add_column(member, np.sign(self._correlation[member]))
        elif is_column:
            self._remove(member)
            self._coef[member] = self._column_signs[member] = 0
        elif self._row_signs[row] == 0:
            self._remove(member)
            self._set_row_sign(row, np.sign(self._dual[row]))
        elif self._add(member, -self._A[row], np.zeros(self._problem.n)):
            self._set_row_sign(row, 0.0)

    def _add(self, member: int, by_column: Array, by_row: Array) -> bool:
        has_joined = self._inverse.add(member, np.concatenate([by_column, by_row, [0]]))
        self._is_dependent[member] = not has_joined
        return has_joined

    def _add_column(self, column: int, sign: float) -> None:
        values = np.ascontiguousarray(self._A[:, column])
        if self._add(column, values @ self._A, -values):
            self._column_signs[column] = sign

    def _remove(self, member: int) -> None:
        self._inverse.remove(member)
        self._is_dependent[:] = False  # any of them may have depended on it

    def _set_row_sign(self, row: int, sign: float) -> None:
        self._signed_row_sum += (sign - self._row_signs[row]) * self._A[row]
        self._row_signs[row] = sign


def _time_to_switch(signs: Array, values: _Motion, duals: _Motion, limit: float, limit_change: float) -> Array:
    """The share of a leg after which each nonzero value reaches zero, or the dual of each zero value reaches ±limit."""
    least_speed = _SHADOW * abs(limit_change)
    speed_up = duals.change - limit_change
    speed_down = -duals.change - limit_change
    to_upper = np.where(speed_up > least_speed, (limit - duals.now) / speed_up, np.inf)
    to_lower = np.where(speed_down > least_speed, (limit + duals.now) / speed_down, np.inf)
    to_zero = np.where(signs * values.change < 0, -values.now / values.change, np.inf)
    times: Array = np.maximum(np.where(signs == 0, np.minimum(to_upper, to_lower), to_zero), 0)
    return times
