"""Minimise many smooth curves at once, by grids that close in. Each round is one vectorised prediction."""

from collections.abc import Callable

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.checks.errors import ConvergenceError

_POINTS = 21
# Each round narrows the bracket tenfold. A minimum far below its first grid's step needs the later ones.
_LEAST_ROUNDS = 4
_MOST_ROUNDS = 12
# Once a curve varies by less than this share over its bracket, a parabola finds the minimum.
_FLAT = 1e-9
# A first grid on [0, 1], dense towards 0, where the best strength lies when data are plentiful.
SHARES_OF_RANGE = np.concatenate([[0], np.geomspace(1e-6, 0.02, 15), np.linspace(0.04, 1, 25)])


def minimise(curve: Callable[[Array], Array], grid: Array) -> Array:
    """The least point of each curve near its least grid value. Points run along the last axis, ascending.

    A curve is NaN where it could not be computed. That matters only if the minimum may lie there.
    """
    start = grid[..., :1]
    values = curve(grid)
    for number in range(1, _MOST_ROUNDS + 1):
        low, _, high = _around(grid, _least(values))
        grid = low + (high - low) * np.linspace(0, 1, _POINTS)
        values = curve(grid)
        if number >= _LEAST_ROUNDS and _is_settled(grid, values, start):
            break

    index = _least(values)
    best = np.take_along_axis(grid, index, -1)
    left, middle, right = _around(values, index)
    is_doubtful = np.isnan(left + right) & (best != start)
    if is_doubtful.any():
        raise ConvergenceError(
            f"the best setting lies near {best[is_doubtful][0]:.3g}, where the equations do not converge"
        )
    # A parabola through the last three points gains the digits that another round would lose to rounding.
    with np.errstate(all="ignore"):
        offset = np.nan_to_num((left - right) / (2 * (left + right - 2 * middle)))
    is_inside = (index > 0) & (index < _POINTS - 1)
    spacing = grid[..., 1:2] - grid[..., :1]
    refined: Array = best + np.where(is_inside, np.clip(offset, -1, 1), 0) * spacing
    return refined[..., 0]


def _least(values: Array) -> Indices:
    index: Indices = np.argmin(np.where(np.isnan(values), np.inf, values), axis=-1, keepdims=True)
    return index


def _around(values: Array, index: Indices) -> list[Array]:
    """The entries before, at and after each index. At an end, the entry stands for its missing neighbour."""
    last = values.shape[-1] - 1
    return [np.take_along_axis(values, np.clip(index + side, 0, last), -1) for side in (-1, 0, 1)]


def _is_settled(grid: Array, values: Array, start: Array) -> bool:
    index = _least(values)
    least = np.take_along_axis(values, index, -1)
    with np.errstate(invalid="ignore"):
        is_flat = ~(values - least > _FLAT * np.abs(least)).any(axis=-1)
    is_narrow = grid[..., -1] - grid[..., 0] <= _FLAT * np.abs(grid[..., 0])
    # At the start of the range nothing beats a risk of zero, and nothing more can be learnt beside a gap.
    is_at_start = (index[..., 0] == 0) & (grid[..., 0] == start[..., 0])
    is_final = is_at_start & ((least[..., 0] == 0) | np.isnan(values[..., 1]))
    return bool(np.all(is_flat | is_narrow | is_final))
