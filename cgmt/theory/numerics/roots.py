"""A safeguarded secant method for floats, arrays and mpmath numbers.

scipy's root finders each take only one of the three and need a bracket, and the vectorised one
spends more time on its own state than on these cheap residuals.
"""

import math

import numpy as np

from cgmt.checks.arguments import Real
from cgmt.theory.numerics.arithmetic import ARRAYS, Arithmetic, Function

_MAX_STEPS = 400
_PATIENCE = 30


def increasing_root(ops: Arithmetic, residual: Function, start: Real, *arguments: Real) -> Real:
    """Where residual(ops, x, *arguments) rises through zero. The caller checks the final residual.

    x should be a logarithm and the residual a log ratio, so that both have a natural scale of 1.
    """
    where, minimum, maximum = ops.where, ops.minimum, ops.maximum
    tolerance = 50 * ops.rounding
    x, low, high = start, start - math.inf, start + math.inf
    step: Real = 1.0
    previous: Real = 0.0
    if ops is ARRAYS:
        roots, pending = np.empty_like(start), np.arange(len(start))
    for count in range(_MAX_STEPS):
        value = residual(ops, x, *arguments)
        slope = maximum((value - previous) / step, ops.rounding) if count else 1.0
        below = value < 0
        low, high = where(below, x, low), where(below, high, x)
        reach = 2.0 + count
        secant = minimum(maximum(-value / slope, -reach), reach)
        target = x + secant
        bisect = (target < low) | (target > high)
        if count > _PATIENCE and count % 2:
            bisect = bisect | (high - low < math.inf)
        # Once the residual falls fast, the error after a step is about the product of the last two steps.
        size = abs(value)
        error = abs(secant) * where(size < abs(previous) / 8, minimum(abs(step), 1.0), 1.0)
        if ops.any(bisect):
            target = where(bisect, (low + high) / 2, target)
            error = where(bisect, high - low, error)
        # Next to a phase boundary the residual is flat, and reaches rounding noise first.
        at_noise = size <= ops.rounding * max(1, count - _PATIENCE)
        target = where(at_noise, x, target)
        x, step, previous = target, target - x, value
        going = (error > tolerance) & (step != 0)
        if ops is ARRAYS and not going.all():
            roots[pending] = x
            keep = np.flatnonzero(going)
            pending, x, step, previous, low, high = (state[keep] for state in (pending, x, step, previous, low, high))
            arguments = tuple(argument[keep] for argument in arguments)
        if not ops.any(going):
            break
    if ops is not ARRAYS:
        return x
    roots[pending] = x
    return roots
