"""Many small systems of equations at once: Newton's method, and continuation where that fails.

The unknowns are logarithms, with a column for each system, so errors are relative.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from cgmt.checks.arguments import Array

# residual(x, *setting) has the shape of x.
Residual: TypeAlias = Callable[..., Array]

_LONGEST_STEP = 2.0
_CONVERGED = 1e-11


def newton(
    residual: Residual,
    start: Array,
    setting: Sequence[Array],
    steps: int,
    goal: float = _CONVERGED,
    rough_steps: int = 10,
) -> tuple[Array, Array]:
    """The best point found for each system, and an estimate of its error.

    The first `rough_steps` use forward differences. A system that lasts longer is ill-conditioned, and gets
    central ones.
    """
    size, count = start.shape
    roots, errors = start.copy(), np.full(count, np.inf)
    x, pending, identity = start, np.arange(count), np.eye(size)
    last_size, last_step = np.full(count, np.inf), np.zeros_like(start)
    for number in range(steps):
        is_rough = number < rough_steps
        offsets = 1e-7 * identity if is_rough else 1e-5 * np.vstack([identity, -identity])
        points = x[:, None] + np.vstack([np.zeros(size), offsets]).T[:, :, None]
        values = residual(points.reshape(size, -1), *(np.tile(each, len(offsets) + 1) for each in setting))
        values = values.reshape(points.shape)
        here, ahead = values[:, 0], values[:, 1 : size + 1]
        jacobian = (ahead - here[:, None]) / 1e-7 if is_rough else (ahead - values[:, size + 1 :]) / 2e-5
        residual_size = np.abs(here).max(axis=0)
        overshot = ~np.isfinite(values.sum(axis=(0, 1))) | (residual_size > np.maximum(1.2 * last_size, 1e-2))

        matrix = np.where(overshot, 0, jacobian).transpose(2, 0, 1) + 1e-14 * np.pi * identity
        step = np.linalg.solve(matrix, np.where(overshot, 0, -here).T[:, :, None])[:, :, 0].T
        length = np.abs(step).max(axis=0)
        step *= _LONGEST_STEP / np.maximum(length, _LONGEST_STEP)
        error = np.where(overshot, np.inf, np.maximum(length, residual_size))
        last_step = np.where(overshot, last_step / 2, step)
        x, last_size = x + np.where(overshot, -last_step, step), np.where(overshot, last_size, residual_size)

        improved = error < errors[pending]
        roots[:, pending[improved]], errors[pending[improved]] = x[:, improved], error[improved]
        going = error > goal
        if not going.any():
            break
        if not going.all():
            x, last_step, pending, last_size = x[:, going], last_step[:, going], pending[going], last_size[going]
            setting = [each[going] for each in setting]
    return roots, errors


def follow(residual: Residual, start: Array, setting_at: Callable[[Array], Sequence[Array]]) -> Array:
    """Track each root as its setting moves from `setting_at(0)`, near `start`, to `setting_at(1)`."""
    count = start.shape[1]
    share, stride, trend = np.zeros(count), np.full(count, 0.05), np.zeros_like(start)
    x = newton(residual, start, setting_at(share), 40, 1e-4)[0]
    for _ in range(400):
        moving = np.flatnonzero((share < 1) & (stride > 1e-13))
        if not len(moving):
            break
        ahead = np.minimum(share + stride, 1)
        guess = (x + trend * (ahead - share))[:, moving]
        found, errors = newton(residual, guess, [each[moving] for each in setting_at(ahead)], 6, 1e-4, rough_steps=0)
        good = moving[errors <= 1e-4]
        trend[:, good] = (found[:, errors <= 1e-4] - x[:, good]) / (ahead - share)[good]
        x[:, good], share[good] = found[:, errors <= 1e-4], ahead[good]
        stride[moving] = np.where(errors <= 1e-4, 2 * stride[moving], (ahead - share)[moving] / 4)
    return x
