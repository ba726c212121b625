"""The operations that let one formula run on floats, on arrays and on mpmath numbers."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from scipy import special

from cgmt.checks.arguments import Real
from cgmt.checks.errors import ConvergenceError
from cgmt.model.risks import MEAN_ABS_NORMAL

Function: TypeAlias = Callable[..., Real]
# formula(ops, *arguments) returns a tuple of values, elementwise.
Formula: TypeAlias = Callable[..., Sequence[Real]]


@dataclass(frozen=True, slots=True)
class Arithmetic:
    sqrt: Function
    exp: Function
    log: Function
    erf: Function
    erfc: Function
    erfinv: Function
    erfcinv: Function
    where: Function
    minimum: Function
    maximum: Function
    any: Function
    c: Real = MEAN_ABS_NORMAL
    sqrt2: Real = 2**0.5
    rounding: Real = sys.float_info.epsilon
    # Below this size a difference that cancels is replaced by its series.
    series_below: float = 1e-3
    # A floor that keeps squares of vanishing quantities from underflowing.
    tiny: float = 1e-100


FLOATS = Arithmetic(
    math.sqrt,
    math.exp,
    math.log,
    math.erf,
    math.erfc,
    lambda value: float(special.erfinv(value)),
    lambda value: float(special.erfcinv(value)),
    where=lambda condition, if_true, if_false: if_true if condition else if_false,
    minimum=lambda first, second: first if first < second else second,
    maximum=lambda first, second: first if first > second else second,
    any=bool,
)
ARRAYS = Arithmetic(
    np.sqrt,
    np.exp,
    np.log,
    special.erf,
    special.erfc,
    special.erfinv,
    special.erfcinv,
    np.where,
    np.minimum,
    np.maximum,
    np.any,
)


def many_digits(context: Any, trusted: int) -> Arithmetic:
    """Arithmetic in an mpmath context. The digits beyond `trusted` absorb cancellation, in place of series."""
    return replace(
        FLOATS,
        sqrt=context.sqrt,
        exp=context.exp,
        log=context.log,
        erf=context.erf,
        # mpmath's erfc converts its argument to a float on the way, so it fails far out in the tail.
        erfc=lambda value: context.erfc(min(value, 1e100)),
        erfinv=context.erfinv,
        erfcinv=lambda value: context.erfinv(1 - value),
        c=context.sqrt(2 / context.pi),
        sqrt2=context.sqrt(2),
        rounding=context.mpf(10) ** -trusted,
        series_below=0,
        tiny=0,
    )


def by_case(ops: Arithmetic, case: Real, formulas: Sequence[Formula], *arguments: Real) -> Sequence[Real]:
    """Apply formulas[case] to each point, and no other formula."""
    if ops is not ARRAYS:
        return formulas[case](ops, *arguments)
    outputs: list[Real] = []
    for number, formula in enumerate(formulas):
        points = np.flatnonzero(case == number)
        if len(points):
            values = formula(ops, *(argument[points] for argument in arguments))
            outputs = outputs or [np.empty(len(case)) for _ in values]
            for output, value in zip(outputs, values, strict=True):
                output[points] = value
    return outputs


def check_residual(ops: Arithmetic, residual: Real, tolerance: Real, solver: str, **setting: Real) -> None:
    """Raise, naming the first setting at fault, unless every residual is small and none is NaN."""
    failed = (abs(residual) > tolerance) | (residual != residual)
    if ops.any(failed):
        first = int(np.argmax(failed))
        where = ", ".join(f"{name}={float(np.ravel(value)[first]):.12g}" for name, value in setting.items())
        raise ConvergenceError(
            f"{solver} did not converge at {where} (residual {float(np.ravel(residual)[first]):.1e})"
        )
