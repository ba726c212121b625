"""Minimise many smooth curves at once, by grids that close in. Each round is one vectorised prediction."""

from collections.abc import Callable

import numpy as np

from cgmt.model.arguments import Array

_POINTS = 21
_ROUNDS = 4


def minimise(curve: Callable[[Array], Array], grid: Array) -> Array:
    """The least point of each curve near its least grid value. Points run along the last axis, ascending."""
    for _ in range(_ROUNDS):
        index = np.argmin(curve(grid), axis=-1, keepdims=True)
        low, high = (np.take_along_axis(grid, np.clip(index + side, 0, grid.shape[-1] - 1), -1) for side in (-1, 1))
        grid = low + (high - low) * np.linspace(0, 1, _POINTS)
    # A parabola through the last three points gains the digits that another round would lose to rounding.
    values = curve(grid)
    index = np.argmin(values, axis=-1, keepdims=True)
    inner = np.clip(index, 1, _POINTS - 2)
    left, middle, right = (np.take_along_axis(values, inner + side, -1) for side in (-1, 0, 1))
    with np.errstate(all="ignore"):
        offset = np.where(index == inner, np.nan_to_num((left - right) / (2 * (left + right - 2 * middle))), 0)
    best: Array = np.take_along_axis(grid, index, -1) + np.clip(offset, -1, 1) * (grid[..., 1:2] - grid[..., :1])
    return best[..., 0]


def shares_of_range() -> Array:
    """A first grid on [0, 1], dense towards 0, where the best strength lies when data are plentiful."""
    return np.concatenate([[0], np.geomspace(1e-6, 0.02, 15), np.linspace(0.04, 1, 25)])
