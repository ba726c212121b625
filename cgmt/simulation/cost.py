"""What a trial will take, estimated from its setting alone. The constants are rough timings on one core."""

import math

from cgmt.simulation.setting import Setting

# The largest matrix that is completed at the first sign of trouble.
_SMALL_MATRIX = 5e7


def expected_steps(n: int, p: int, eps: float, echo: float) -> int:
    """Message passing must shrink a squared error by e³⁴, and further to resolve a small interpolating objective."""
    most = min(n, p) + 12
    if echo >= 1 or 0 < eps < 1e-5:  # at so small a radius, only the dense trainer can allow for rounding
        return most
    depth = 34 + (8 * max(-math.log(eps), 0) if n < p and eps else 0)
    return min(round(12 + depth / -math.log(echo)), most) if echo > 0 else 12


def faster_design(n: int, p: int, steps: int) -> str:
    is_faster = steps < min(n, p) and _implicit_seconds(n, p, steps) < _dense_seconds(n, p, steps)
    return "implicit" if is_faster else "gaussian"


def patience(setting: Setting) -> int:
    """The steps after which an implicit matrix is completed for the dense trainer."""
    if setting.steps >= min(setting.n, setting.p) + 12:
        return min(setting.steps, 100)
    return 2 * setting.steps + 30 if setting.n * setting.p <= _SMALL_MATRIX else 6 * setting.steps + 300


def seconds(setting: Setting) -> float:
    estimate = _implicit_seconds if setting.design == "implicit" else _dense_seconds
    return estimate(setting.n, setting.p, setting.steps)


def memory(setting: Setting) -> float:
    n, p = setting.n, setting.p
    if setting.design != "implicit" or setting.steps >= min(n, p):
        return dense_bytes(n, p)
    return implicit_bytes(n, p, 1.2 * setting.steps) + dense_bytes(n, p) * (n * p <= _SMALL_MATRIX)


def dense_bytes(n: int, p: int) -> float:
    return 8.0 * (3 * n * p + 4 * min(n, p) ** 2 + 100 * (n + p))


def implicit_bytes(n: int, p: int, steps: float) -> float:
    return 16.0 * (n + p) * (steps + 6)


def steps_that_fit(n: int, p: int, budget: float) -> int:
    return max(int(budget / (16 * (n + p))) - 6, 1)


def _implicit_seconds(n: int, p: int, steps: int) -> float:
    return steps * (1e-4 + (n + p) * (2.5e-8 + 2e-9 * steps))


def _dense_seconds(n: int, p: int, steps: int) -> float:
    side = min(n, p)
    return (2e-3 + 4e-8 * n * p + 2.5e-11 * n * p * side + 5e-11 * side**3) * min(1 + steps / 200, 5)
