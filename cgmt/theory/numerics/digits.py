"""Evaluate a formula in mpmath, with more and more guard digits until the rounded result stops moving."""

import decimal
import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

import mpmath

from cgmt.checks.errors import ConvergenceError
from cgmt.theory.numerics.arithmetic import Formula, many_digits


def to_digits(formula: Formula, point: Sequence[Decimal | Fraction], digits: int) -> list[Decimal]:
    """The formula's outputs, each rounded to `digits` significant digits."""
    # Cancellation grows with the inputs' magnitudes and, next to a boundary, with their length.
    guard = 20 + max(len(str(x)) + (2 * abs(x.adjusted()) if isinstance(x, Decimal) else 0) for x in point)
    previous: list[Decimal] = []
    for doublings in range(5):
        current = _rounded(formula, point, digits, guard << doublings)
        if list(map(str, current)) == list(map(str, previous)):
            return current
        previous = current
    raise ConvergenceError(f"{digits} digits did not settle at {', '.join(map(str, point))}")


def in_more_digits(formula: Formula, point: Sequence[float]) -> list[float]:
    """Floats for a point at which floating-point arithmetic would overflow or cancel."""
    exact = to_digits(formula, [Decimal(repr(float(value))) for value in point], 17)
    for value in exact:
        if value.is_finite() and math.isinf(value):
            raise ValueError(f"a result of {value:.3g} is too large for a float: change units or ask for digits")
    return [float(value) for value in exact]


def _rounded(formula: Formula, point: Sequence[Decimal | Fraction], digits: int, guard: int) -> list[Decimal]:
    context = mpmath.MPContext()  # a private one leaves the caller's mpmath precision alone
    context.dps = digits + 2 * guard
    inputs = [context.inf if x == math.inf else context.mpf(str(x)) for x in point]
    rounding = decimal.Context(prec=digits)
    # Rounding first to half the guard digits makes an exact tie, such as 0.25 to one digit, stable.
    texts = [
        context.nstr(context.mpf(value), digits + guard // 2)
        for value in formula(many_digits(context, digits + guard), *inputs)
    ]
    return [rounding.create_decimal(text) for text in texts]
