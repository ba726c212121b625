"""A safeguarded secant method for floats, arrays and mpmath numbers.

scipy's root finders each take only one of the three and need a bracket, and the vectorised one
spends more time on its own state than on these cheap residuals.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np

from cgmt.arrays import Array, Indices, Numbers, Real, Record, take
from cgmt.theory.numerics.arithmetic import ARRAYS, Arithmetic, Condition

_MAX_STEPS = 400
# After so many steps every other one bisects, and a residual of more and more roundings counts as zero.
_PATIENCE = 30
# A root is found once its estimated error is this many roundings.
_ROUNDINGS = 50.0
# The first step is at most this long, and each later one may be longer by 1.
_FIRST_REACH = 2.0
# A residual that falls by this factor in a step shows that the fast convergence has begun.
_FAST_FALL = 8.0


class _HasResidual(Protocol):
    @property
    def residual(self) -> Numbers: ...


State = TypeVar("State", bound=_HasResidual)


@dataclass(slots=True)
class _Secant(Generic[Real]):
    """The root lies between `low` and `high`. The last `step` led to `x`, from a point with `last_value`."""

    x: Real
    low: Real
    high: Real
    step: Real
    last_value: Real

    def advance(self, ops: Arithmetic[Real], value: Real, count: int) -> Condition:
        """Take step number `count`, given the residual at x, and say whether another is needed."""
        where = ops.where
        x = self.x
        is_below = value < 0.0
        low = self.low = where(is_below, x, self.low)
        high = self.high = where(is_below, self.high, x)

        slope = ops.maximum((value - self.last_value) / self.step, ops.rounding) if count else 1.0
        reach = _FIRST_REACH + count
        secant = ops.minimum(ops.maximum(-value / slope, -reach), reach)
        target = x + secant
        # In the fast stage, the error after a step is about the product of the last two steps.
        size = abs(value)
        is_fast = size < abs(self.last_value) / _FAST_FALL
        error = abs(secant) * where(is_fast, ops.minimum(abs(self.step), 1.0), 1.0)

        must_bisect = (target < low) | (target > high)
        if count > _PATIENCE and count % 2:
            must_bisect = must_bisect | (high - low < math.inf)
        if ops.any(must_bisect):
            target = where(must_bisect, (low + high) / 2.0, target)
            error = where(must_bisect, high - low, error)

        # Next to a phase boundary the residual is flat, and reaches rounding noise first.
        noise = ops.rounding * (count - _PATIENCE) if count > _PATIENCE else ops.rounding
        tolerance = _ROUNDINGS * ops.rounding
        has_arrived = (size <= noise) | (abs(target - x) <= tolerance)
        self.x = where(has_arrived, x, target)
        self.step = self.x - x
        self.last_value = value
        is_going: Condition = (error > tolerance) & (self.step != 0.0)
        return is_going


def increasing_root(
    ops: Arithmetic[Real], state_at: Callable[[Arithmetic[Real], Real, Record], State], start: Real, constants: Record
) -> State:
    """The state_at(ops, x, constants) whose `residual` rises through zero. The caller checks that it is small.

    x should be a logarithm and the residual a log ratio, so that both have a natural scale of 1.
    """
    zero = 0.0 * start
    secant = _Secant(start, zero - math.inf, zero + math.inf, zero, zero)
    if isinstance(start, np.ndarray):
        return state_at(ops, _roots_of_arrays(state_at, secant, constants), constants)
    for count in range(_MAX_STEPS):
        state = state_at(ops, secant.x, constants)
        if not secant.advance(ops, state.residual, count):  # type: ignore[arg-type]
            break
    return state_at(ops, secant.x, constants) if secant.step else state


def _roots_of_arrays(
    state_at: Callable[[Arithmetic[Array], Array, Record], State], secant: _Secant[Array], constants: Record
) -> Array:
    """The same loop, in which the settings that have finished drop out."""
    roots = np.empty_like(secant.x)
    pending = np.arange(len(roots))
    for count in range(_MAX_STEPS):
        is_going = secant.advance(ARRAYS, np.asarray(state_at(ARRAYS, secant.x, constants).residual), count)
        if not np.any(is_going):
            break
        if not np.all(is_going):
            roots[pending] = secant.x
            going = np.flatnonzero(is_going)
            pending = pending[going]
            secant = _part_of(secant, going)
            constants = take(constants, going)
    roots[pending] = secant.x
    return roots


def _part_of(secant: _Secant[Array], kept: Indices) -> _Secant[Array]:
    return _Secant(secant.x[kept], secant.low[kept], secant.high[kept], secant.step[kept], secant.last_value[kept])
