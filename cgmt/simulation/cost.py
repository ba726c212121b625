"""What a trial will take, estimated from its setting alone.

The estimates of steps and of seconds choose between an implicit and a dense design, which is part of a stored trial's
key. So a change to them makes `design="auto"` miss some stored trials.
"""

import math

from cgmt.simulation.setting import Setting

# Message passing takes so many steps to get going, and must then shrink a squared error by this many powers of e.
_FIRST_STEPS = 12
_DEPTH = 34
# An interpolating objective is as small as a power of the radius, and needs so many more for each that the radius has.
_DEPTH_PER_LOG_RADIUS = 8
# Below this radius, only the dense trainer can allow for rounding.
_LEAST_IMPLICIT_RADIUS = 1e-5
# The entries of the largest matrix that is completed at the first sign of trouble.
_SMALL_MATRIX = 5e7
# The steps that are tried where message passing is not expected to converge at all.
_HOPELESS_STEPS = 100
_FLOAT_BYTES = 8.0
GIGABYTE = 1e9
# Memory is planned for this multiple of the expected steps, and for the vectors of so many more.
_STEP_MARGIN = 1.2
_WORKING_STEPS = 6

# Rough seconds on one core: of an implicit step, for each of its entries, and for each entry of the earlier steps.
_STEP_SECONDS = 1e-4
_STEP_ENTRY_SECONDS = 2.5e-8
_HISTORY_ENTRY_SECONDS = 2e-9
# And of a dense fit, for each entry of X, for each product in its Gram matrix, and for each in that one's factor.
_FIT_SECONDS = 2e-3
_ENTRY_SECONDS = 4e-8
_GRAM_SECONDS = 2.5e-11
_FACTOR_SECONDS = 5e-11
# A setting that takes message passing so many steps takes the dense trainer twice as long, up to this factor.
_HARD_STEPS = 200
_LARGEST_SLOWDOWN = 5


def most_steps(n: int, p: int) -> int:
    """By then an implicit matrix has been seen whole."""
    return min(n, p) + _FIRST_STEPS


def expected_steps(n: int, p: int, eps: float, contraction: float) -> int:
    if contraction >= 1 or 0 < eps < _LEAST_IMPLICIT_RADIUS:
        return most_steps(n, p)
    if not contraction > 0:
        return _FIRST_STEPS
    depth = _DEPTH + (_DEPTH_PER_LOG_RADIUS * max(-math.log(eps), 0) if n < p and eps else 0)
    return min(round(_FIRST_STEPS + depth / -math.log(contraction)), most_steps(n, p))


def is_implicit_faster(n: int, p: int, steps: int) -> bool:
    return steps < min(n, p) and _implicit_seconds(n, p, steps) < _dense_seconds(n, p, steps)


def patience(setting: Setting) -> int:
    """The steps after which an implicit matrix is completed for the dense trainer. A large one is given longer."""
    if setting.steps >= most_steps(setting.n, setting.p):
        return min(setting.steps, _HOPELESS_STEPS)
    return 2 * setting.steps + 30 if _is_small(setting) else 6 * setting.steps + 300


def seconds(setting: Setting) -> float:
    estimate = _implicit_seconds if setting.is_implicit else _dense_seconds
    return estimate(setting.n, setting.p, setting.steps)


def memory(setting: Setting) -> float:
    dense = dense_bytes(setting.n, setting.p)
    if not setting.is_implicit or setting.steps >= min(setting.n, setting.p):
        return dense
    return implicit_bytes(setting.n, setting.p, _STEP_MARGIN * setting.steps) + (dense if _is_small(setting) else 0)


def dense_bytes(n: int, p: int) -> float:
    """Three copies of X, four of the smaller Gram matrix, and some vectors."""
    return _FLOAT_BYTES * (3 * n * p + 4 * min(n, p) ** 2 + 100 * (n + p))


def implicit_bytes(n: int, p: int, steps: float) -> float:
    """A step adds a direction and a draw on each side."""
    return 2 * _FLOAT_BYTES * (n + p) * (steps + _WORKING_STEPS)


def steps_that_fit(n: int, p: int, budget: float) -> int:
    return max(int(budget / (2 * _FLOAT_BYTES * (n + p))) - _WORKING_STEPS, 1)


def _is_small(setting: Setting) -> bool:
    return setting.n * setting.p <= _SMALL_MATRIX


def _implicit_seconds(n: int, p: int, steps: int) -> float:
    return steps * (_STEP_SECONDS + (n + p) * (_STEP_ENTRY_SECONDS + _HISTORY_ENTRY_SECONDS * steps))


def _dense_seconds(n: int, p: int, steps: int) -> float:
    side = min(n, p)
    easy = _FIT_SECONDS + _ENTRY_SECONDS * n * p + _GRAM_SECONDS * n * p * side + _FACTOR_SECONDS * side**3
    return easy * min(1 + steps / _HARD_STEPS, _LARGEST_SLOWDOWN)
