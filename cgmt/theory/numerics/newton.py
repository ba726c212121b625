"""Newton's method for many small systems of equations at once.

A point has a row for each system and a column for each unknown. The unknowns are logarithms, so errors are relative.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Indices, Record, put, take

_CONVERGED = 1e-11
# No step changes an unknown by more than a factor of e².
_LONGEST_STEP = 2.0
# These differences balance truncation against rounding: about its square root, and its cube root.
_FORWARD_DIFFERENCE = 1e-7
_CENTRAL_DIFFERENCE = 1e-5
# A step has overshot if the residual has grown by this factor, unless it is still below the harmless size.
_GROWTH = 1.2
_HARMLESS_RESIDUAL = 1e-2
# Added to the diagonal, so that no system is singular. No difference quotient cancels an irrational number exactly.
_REGULARISATION = 1e-14 * np.pi


class Roots(NamedTuple):
    """The best point found for each system, and an estimate of its error."""

    point: Array
    error: Array


class _Iterates(NamedTuple):
    """The systems that are still going. Each came to its `point` by `step`, from a residual of `last_size`."""

    system: Indices
    point: Array
    step: Array
    last_size: Array


class _Linearisation(NamedTuple):
    residual: Array
    jacobian: Array
    is_finite: Flags


def newton(
    equations: Callable[[Array, Record], Array],
    start: Array,
    settings: Record,
    steps: int,
    goal: float = _CONVERGED,
    rough_steps: int = 10,
) -> Roots:
    """Where equations(point, settings), which has the shape of the point, is zero.

    The first `rough_steps` use forward differences. A system that lasts longer is ill-conditioned, and gets
    central ones.
    """
    count = len(start)
    best = Roots(start.copy(), error=np.full(count, np.inf))
    iterates = _Iterates(np.arange(count), start, step=np.zeros_like(start), last_size=np.full(count, np.inf))
    for number in range(steps):
        linearisation = _linearise(equations, iterates.point, settings, is_central=number >= rough_steps)
        iterates, error = _advance(iterates, linearisation)

        better = np.flatnonzero(error < best.error[iterates.system])
        put(best, iterates.system[better], Roots(iterates.point[better], error[better]))
        is_going = error > goal
        if not is_going.any():
            break
        if not is_going.all():
            going = np.flatnonzero(is_going)
            iterates = take(iterates, going)
            settings = take(settings, going)
    return best


def sensitivity(equations: Callable[[Array, Record], Array], point: Array, settings: Record) -> Array:
    """How far each unknown (a row) moves for a unit error in each equation (a column), for each system."""
    jacobian = np.nan_to_num(_linearise(equations, point, settings, is_central=True).jacobian)
    sizes: Array = np.abs(np.linalg.inv(jacobian + _REGULARISATION * np.eye(point.shape[1])))
    return sizes


def _linearise(
    equations: Callable[[Array, Record], Array], point: Array, settings: Record, is_central: bool
) -> _Linearisation:
    """One call of the equations serves the point itself and all its displaced copies."""
    count, size = point.shape
    difference = _CENTRAL_DIFFERENCE if is_central else _FORWARD_DIFFERENCE
    offsets = difference * _stencil(size, is_central)
    copies = (point + offsets[:, None]).reshape(-1, size)
    repeated = settings._make(np.concatenate([field] * len(offsets)) for field in settings)
    values = equations(copies, repeated).reshape(len(offsets), count, size)

    here = values[0]
    ahead = values[1 : size + 1]
    behind = values[size + 1 :]
    slopes = (ahead - behind) / (2 * difference) if is_central else (ahead - here) / difference
    return _Linearisation(here, jacobian=slopes.transpose(1, 2, 0), is_finite=np.isfinite(values.sum(axis=(0, 2))))


@cache
def _stencil(size: int, is_central: bool) -> Array:
    """A row for no move, one for a unit move of each unknown, and if central one for each move back."""
    moves = [np.zeros(size), np.eye(size)]
    return np.vstack([*moves, -np.eye(size)] if is_central else moves)


def _advance(iterates: _Iterates, linearisation: _Linearisation) -> tuple[_Iterates, Array]:
    """Take a Newton step, or after an overshoot go back by half of the last one. Also estimate the errors."""
    residual, jacobian, is_finite = linearisation
    size = np.abs(residual).max(axis=1)
    has_overshot = ~is_finite | (size > np.maximum(_GROWTH * iterates.last_size, _HARMLESS_RESIDUAL))
    overshot = has_overshot[:, None]

    matrix = np.where(overshot[:, None], 0, jacobian) + _REGULARISATION * np.eye(residual.shape[1])
    right = np.where(overshot, 0, -residual)
    full_step = np.linalg.solve(matrix, right[:, :, None])[:, :, 0]
    full_length = np.abs(full_step).max(axis=1)
    limited_step = full_step * (_LONGEST_STEP / np.maximum(full_length, _LONGEST_STEP))[:, None]

    step = np.where(overshot, iterates.step / 2, limited_step)
    point = iterates.point + np.where(overshot, -step, step)
    last_size = np.where(has_overshot, iterates.last_size, size)
    error = np.where(has_overshot, np.inf, np.maximum(full_length, size))
    return _Iterates(iterates.system, point, step, last_size), error
