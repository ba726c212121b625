"""Roots of rising functions, for many at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgmt.arrays import ROUNDING, Array, Flags

# A float has 64 bits, and each halving settles one.
_BISECTIONS = 64
_SIGN_BIT = np.int64(-(2**63))
_MAX_NEWTON_STEPS = 200
# Newton's method converges quadratically, so after a relative step this small the rest is rounding error.
_LAST_STEP = 1e-10
# Each step must be within this share of the last.
_LEAST_SHRINKAGE = 0.8


class Bracket(NamedTuple):
    low: Array
    high: Array


def bisect(is_past: Callable[[Array], Flags], low: Array, high: Array) -> Bracket:
    """The neighbouring floats between which `is_past` turns true. It halves their number, and not their range."""
    below = _ranks(low)
    above = _ranks(high)
    for _ in range(_BISECTIONS):
        middle = (below >> 1) + (above >> 1) + (below & above & 1)
        has_turned = is_past(_floats(middle))
        below = np.where(has_turned, below, middle)
        above = np.where(has_turned, middle, above)
    return Bracket(_floats(below), _floats(above))


def newton(value_and_slope: Callable[[Array], tuple[Array, Array]], low: Array, high: Array, start: Array) -> Array:
    """Each root, which lies between `low` and `high`. A step that is too long or too slow is a bisection."""
    point = np.clip(start, low, high)
    floor = ROUNDING * np.minimum(np.abs(high), 1)
    last_move = high - low
    for _ in range(_MAX_NEWTON_STEPS):
        value, slope = value_and_slope(point)
        step = value / slope
        low = np.where(value < 0, point, low)
        high = np.where(value > 0, point, high)
        is_done = np.minimum(np.abs(step), high - low) <= _LAST_STEP * np.abs(point) + floor
        if is_done.all():
            return np.clip(point - step, low, high)
        # Steps that do not shrink are a cycle, or are creeping down an exponential.
        is_good = is_done | (np.abs(step) <= np.minimum(_LEAST_SHRINKAGE * last_move, high - low))
        moved = point - step
        if not is_good.all():  # the ends may be many decades apart
            moved = np.where(is_good, moved, np.sinh((np.arcsinh(low) + np.arcsinh(high)) / 2))
        last_move = np.where(is_good, np.abs(step), high - low)
        point = np.clip(moved, low, high)
    return point


def _ranks(values: Array) -> np.typing.NDArray[np.int64]:
    """Whole numbers in the same order as the floats."""
    bits = np.array(values, dtype=np.float64, ndmin=1).view(np.int64)
    return np.where(bits < 0, -(bits ^ _SIGN_BIT), bits)


def _floats(ranks: np.typing.NDArray[np.int64]) -> Array:
    return np.copysign(np.abs(ranks).view(np.float64), ranks)
