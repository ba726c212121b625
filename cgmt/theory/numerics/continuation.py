"""Reach roots that Newton's method misses, by moving each system's setting there from an easy one."""

from collections.abc import Callable

import numpy as np

from cgmt.arrays import Array, Record, take
from cgmt.theory.numerics.newton import newton

# On the way, a root need only be close enough to start the next from.
_ROUGH_ERROR = 1e-4
_STEPS_AT_START = 40
_STEPS_PER_STRIDE = 6
_MAX_STRIDES = 400
# As shares of the way. A system whose stride has shrunk below the least is given up.
_FIRST_STRIDE = 0.05
_LEAST_STRIDE = 1e-13


def follow(equations: Callable[[Array, Record], Array], start: Array, settings_at: Callable[[Array], Record]) -> Array:
    """Track each root as its setting moves from `settings_at(0)`, near `start`, to `settings_at(1)`."""
    progress = np.zeros(len(start))
    stride = np.full(len(start), _FIRST_STRIDE)
    point = newton(equations, start, settings_at(progress), _STEPS_AT_START, _ROUGH_ERROR).point
    trend = np.zeros_like(point)
    for _ in range(_MAX_STRIDES):
        moving = np.flatnonzero((progress < 1) & (stride > _LEAST_STRIDE))
        if not len(moving):
            break
        ahead = np.minimum(progress + stride, 1)
        distance = ahead - progress
        guess = (point + trend * distance[:, None])[moving]
        settings = take(settings_at(ahead), moving)
        found = newton(equations, guess, settings, _STEPS_PER_STRIDE, _ROUGH_ERROR, rough_steps=0)

        has_arrived = found.error <= _ROUGH_ERROR
        arrived = moving[has_arrived]
        trend[arrived] = (found.point[has_arrived] - point[arrived]) / distance[arrived, None]
        point[arrived] = found.point[has_arrived]
        progress[arrived] = ahead[arrived]
        stride[moving] = np.where(has_arrived, 2 * stride[moving], distance[moving] / 4)
    return point
