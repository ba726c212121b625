"""Evaluate a formula in mpmath, with more and more guard digits until the rounded result stops moving."""

import decimal
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from cgmt.checks.errors import ConvergenceError
from cgmt.theory.numerics.arithmetic import Arithmetic, many_digits

# It maps the inputs of one setting to its outputs.
PointFormula: TypeAlias = Callable[[Arithmetic[float], Sequence[float]], Sequence[float]]
Exact: TypeAlias = Decimal | Fraction

_LEAST_GUARD_DIGITS = 20
_MAX_DOUBLINGS = 5
# So many decimal digits tell any two floats apart.
_FLOAT_DIGITS = 17


def to_digits(formula: PointFormula, point: Sequence[Exact], digits: int) -> list[Decimal]:
    """The formula's outputs, each rounded to `digits` significant digits."""
    guard = _LEAST_GUARD_DIGITS + max(map(_digits_at_risk, point))
    previous: list[Decimal] = []
    for doublings in range(_MAX_DOUBLINGS):
        current = _rounded(formula, point, digits, guard * 2**doublings)
        if list(map(str, current)) == list(map(str, previous)):  # as text, NaN equals itself
            return current
        previous = current
    raise ConvergenceError(f"{digits} digits did not settle at {', '.join(map(str, point))}")


def in_more_digits(formula: PointFormula, point: Sequence[float]) -> list[float]:
    """Floats for a point at which floating-point arithmetic would overflow or cancel."""
    exact = to_digits(formula, [Decimal(repr(float(value))) for value in point], _FLOAT_DIGITS)
    for value in exact:
        if value.is_finite() and math.isinf(value):
            raise ValueError(f"a result of {value:.3g} is too large for a float: change units or ask for digits")
    return [float(value) for value in exact]


def _digits_at_risk(value: Exact) -> int:
    """Cancellation grows with an input's magnitude and, next to a boundary, with its length."""
    decades = abs(value.adjusted()) if isinstance(value, Decimal) else 0
    return len(str(value)) + 2 * decades


def _rounded(formula: PointFormula, point: Sequence[Exact], digits: int, guard: int) -> list[Decimal]:
    import mpmath

    context = mpmath.MPContext()  # a private one leaves the caller's mpmath precision alone
    context.dps = digits + 2 * guard
    inputs = [context.inf if value == math.inf else context.mpf(str(value)) for value in point]
    outputs = formula(many_digits(context, digits + guard), inputs)
    # Rounding first to half the guard digits makes an exact tie, such as 0.25 to one digit, stable.
    texts = [context.nstr(context.mpf(value), digits + guard // 2) for value in outputs]
    return list(map(decimal.Context(prec=digits).create_decimal, texts))
