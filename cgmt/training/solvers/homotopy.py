"""Follow the ℓ∞ solution exactly from the zero threshold down, one change of sign at a time.

A solution also minimises ‖r‖²/2 + t‖r‖₁ + λ‖θ‖₁, for t = ε‖θ‖₁ and λ = ε(‖r‖₁ + nt), and that
minimiser is piecewise linear in (t, λ). On each piece the unknowns are the nonzero coefficients
and the duals of the rows fitted exactly, and they solve a system with the matrix
[[AᵀA, −Aᵀ], [−A, 0]], restricted to those members. Its inverse is kept up to date as they change.
"""

import numpy as np
from scipy.linalg import blas

from cgmt.checks.arguments import Array
from cgmt.training.problem import Problem
from cgmt.training.solvers.active_set import Guess


class _Inverse:
    """The inverse of a symmetric matrix whose members come and go, in packed storage."""

    def __init__(self, capacity: int, nobody: int) -> None:
        self._packed = np.zeros(capacity * (capacity + 1) // 2)
        self._capacity, self._nobody = capacity, nobody
        self._members = np.full(1, nobody)

    def solve(self, right: Array) -> Array:
        """Both vectors have an entry for every possible member, and a last one for vacant slots."""
        solution = np.zeros_like(right)
        solution[self._members] = blas.dspmv(len(self._members), 1.0, self._packed, right[self._members])
        return solution

    def add(self, member: int, column: Array) -> bool:
        """Whether the member could join: it cannot if it depends on the others."""
        border = self.solve(column)
        pivot = column[member] - border @ column
        vacant = np.flatnonzero(self._members == self._nobody)
        # A column's pivot is a share of its squared length, and a row's is a leverage, at most 1.
        if not abs(pivot) > 1e-11 * (column[member] or 1) or len(self._members) == self._capacity:
            return False
        if not len(vacant):
            self._members = np.append(self._members, member)
        else:
            self._members[vacant[0]] = member
        border[member] = -1
        blas.dspr(len(self._members), 1 / pivot, border[self._members], self._packed, overwrite_ap=1)
        return True

    def remove(self, member: int) -> None:
        slots, slot = np.arange(len(self._members)), int(np.argmax(self._members == member))
        last = np.maximum(slots, slot)
        entries = last * (last + 1) // 2 + np.minimum(slots, slot)
        column = self._packed[entries]
        blas.dspr(len(slots), -1 / column[slot], column, self._packed, overwrite_ap=1)
        self._packed[entries], self._members[slot] = 0, self._nobody


class Homotopy:
    def __init__(self, problem: Problem) -> None:
        self._problem, self._A = problem, problem.design
        n, self._width = self._A.shape
        self._inverse = _Inverse(2 * min(n, self._width) + 2, self._width + n)
        self._coef, self._coef_signs = np.zeros((2, self._width))
        self._signs = np.where(problem.y < 0, -1.0, 1.0)
        self._pull, self._dual = self._signs @ self._A, problem.y.copy()
        self._levels = np.array([0, problem.zero_threshold * np.abs(problem.y).sum()])  # t and λ
        self._events_left = 40 * n + 200
        self._dependent = np.zeros(self._width + n, dtype=bool)
        if problem.intercept:
            self._add_column(problem.p, 0.0)
        correlation = problem.y @ problem.X
        first = int(np.argmax(np.abs(correlation)))
        self._add_column(first, np.sign(correlation[first]))

    def advance(self, eps: float) -> Guess | None:
        """The solution at the next, smaller radius, or None once the walk has lost its way."""
        for _ in range(40):
            self._refine()
            if self._events_left <= 0:
                break
            if not self._walk(self._aim(eps)):
                self._refine()
                return Guess(self._coef.copy(), self._dual.copy(), self._signs.copy())
        self._events_left = 0
        return None

    def _solve(self, columns: Array, rows: Array | float) -> tuple[Array, Array]:
        right = np.zeros(len(self._dependent) + 1)
        right[: self._width], right[self._width : -1] = columns, rows
        solution = self._inverse.solve(right)
        return solution[: self._width], solution[self._width : -1]

    def _refine(self) -> None:
        """Remove the error that the updates have gathered."""
        shift, penalty = self._levels
        residual = self._problem.y - self._A @ self._coef
        self._dual = np.where(self._signs == 0, self._dual, shift * self._signs) + residual
        step, push = self._solve(self._dual @ self._A - penalty * self._coef_signs, -residual)
        moved = self._A @ step
        self._coef += step
        self._dual += push - moved
        self._residual, self._correlation = residual - moved, self._dual @ self._A

    def _aim(self, eps: float) -> Array:
        """The change in (t, λ) that would reach this radius if the present piece went on for ever."""
        slopes = np.array([self._solve(self._pull, 0.0)[0], self._solve(-self._coef_signs, 0.0)[0]])
        shift, penalty = self._levels
        jacobian = np.eye(2) - eps * np.array([slopes @ self._coef_signs, [self._problem.n, 0] - slopes @ self._pull])
        wanted = eps * np.array([self._coef_signs @ self._coef, self._signs @ self._residual + self._problem.n * shift])
        change = np.linalg.solve(jacobian, wanted - self._levels)
        return np.clip(change, -0.9 * self._levels, [np.inf, penalty])

    def _walk(self, change: Array) -> bool:
        """Move (t, λ) along a line, and say whether any sign changed on the way."""
        left, had_events = 1.0, False
        while self._events_left > 0:
            d_coef, push = self._solve(change[0] * self._pull - change[1] * self._coef_signs, 0.0)
            d_residual = -(self._A @ d_coef)
            d_dual = d_residual + change[0] * self._signs + push
            d_correlation = d_dual @ self._A
            columns = _time_to_switch(
                self._coef_signs, self._coef, d_coef, self._correlation, d_correlation, self._levels[1], change[1]
            )
            columns[self._problem.p :] = np.inf
            rows = _time_to_switch(
                self._signs, self._residual, d_residual, self._dual, d_dual, self._levels[0], change[0]
            )
            times = np.where(self._dependent, np.inf, np.append(columns, rows))
            member = int(np.argmin(times))
            stride = min(times[member], left)
            self._coef += stride * d_coef
            self._residual += stride * d_residual
            self._dual += stride * d_dual
            self._correlation += stride * d_correlation
            self._levels += stride * change
            if not times[member] < left:
                return had_events
            self._switch(member)
            left, had_events, self._events_left = left - stride, True, self._events_left - 1
        return True

    def _switch(self, member: int) -> None:
        row = member - self._width
        if row < 0 and self._coef_signs[member] == 0:
            self._add_column(member, np.sign(self._correlation[member]))
        elif row >= 0 and self._signs[row] != 0:
            if self._add(member, -self._A[row], np.zeros(self._problem.n)):
                self._set_sign(row, 0.0)
        else:
            self._inverse.remove(member)
            self._dependent[:] = False
            if row < 0:
                self._coef[member] = self._coef_signs[member] = 0
            else:
                self._set_sign(row, np.sign(self._dual[row]))

    def _add(self, member: int, columns: Array, rows: Array) -> bool:
        self._dependent[member] = not self._inverse.add(member, np.concatenate([columns, rows, [0]]))
        return not self._dependent[member]

    def _add_column(self, column: int, sign: float) -> None:
        values = np.ascontiguousarray(self._A[:, column])
        if self._add(column, values @ self._A, -values):
            self._coef_signs[column] = sign

    def _set_sign(self, row: int, sign: float) -> None:
        self._pull += (sign - self._signs[row]) * self._A[row]
        self._signs[row] = sign


@np.errstate(divide="ignore", invalid="ignore")
def _time_to_switch(
    signs: Array, values: Array, d_values: Array, duals: Array, d_duals: Array, level: float, d_level: float
) -> Array:
    """When each nonzero value reaches zero, or the dual of each zero value reaches ±level."""
    # Rates at rounding level belong to repeated rows and columns, which only shadow a member.
    up, down, least = d_duals - d_level, -d_duals - d_level, 1e-9 * abs(d_level)
    entering = np.minimum(
        np.where(up > least, (level - duals) / up, np.inf), np.where(down > least, (level + duals) / down, np.inf)
    )
    leaving = np.where(signs * d_values < 0, -values / d_values, np.inf)
    times: Array = np.maximum(np.where(signs == 0, entering, leaving), 0)
    return times
