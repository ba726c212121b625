"""The operations that let one formula run on floats, on arrays and on mpmath numbers.

A formula takes them as its first argument, `ops`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from scipy import special

from cgmt.arrays import ROUNDING, Array, Flags, Numbers, Real, Record, put, take
from cgmt.checks.errors import ConvergenceError
from cgmt.model.noise import MEAN_ABS_NORMAL

if TYPE_CHECKING:
    from mpmath import MPContext

Condition: TypeAlias = bool | Flags
Outcome = TypeVar("Outcome", bound=NamedTuple)

# A solver may leave a residual of this many roundings.
TOLERATED_ROUNDINGS = 1e5
# mpmath's erfc converts its argument to a float on the way, so it fails further out in the tail than this.
_LARGEST_ERFC_ARGUMENT = 1e100


@dataclass(frozen=True, slots=True)
class Arithmetic(Generic[Real]):
    constant: Callable[[float], Real]
    sqrt: Callable[[Real], Real]
    exp: Callable[[Real], Real]
    log: Callable[[Real], Real]
    erf: Callable[[Real], Real]
    erfc: Callable[[Real], Real]
    erfinv: Callable[[Real], Real]
    erfcinv: Callable[[Real], Real]
    # Both alternatives are computed, so each must be harmless where it is not chosen.
    where: Callable[[Condition, Real | float, Real | float], Real]
    minimum: Callable[[Real, Real | float], Real]
    maximum: Callable[[Real, Real | float], Real]
    any: Callable[[Condition], int | np.intp]
    # E|Z| for a standard normal Z, which is √(2/π).
    mean_abs_normal: float = MEAN_ABS_NORMAL
    sqrt2: float = math.sqrt(2)
    rounding: float = ROUNDING
    # Below this size a difference that cancels is replaced by its series.
    series_below: float = 1e-3
    # A floor that keeps squares of vanishing quantities from underflowing.
    tiny: float = 1e-100
    context: "MPContext | None" = None


FLOATS: Arithmetic[float] = Arithmetic(
    constant=float,
    sqrt=math.sqrt,
    exp=math.exp,
    log=math.log,
    erf=math.erf,
    erfc=math.erfc,
    erfinv=lambda value: float(special.erfinv(value)),
    erfcinv=lambda value: float(special.erfcinv(value)),
    where=lambda condition, if_true, if_false: if_true if condition else if_false,
    minimum=lambda first, second: first if first < second else second,
    maximum=lambda first, second: first if first > second else second,
    any=bool,
)
ARRAYS: Arithmetic[Array] = Arithmetic(
    constant=np.asarray,
    sqrt=np.sqrt,
    exp=np.exp,
    log=np.log,
    erf=special.erf,
    erfc=special.erfc,
    erfinv=special.erfinv,
    erfcinv=special.erfcinv,
    where=np.where,
    minimum=np.minimum,
    maximum=np.maximum,
    any=np.count_nonzero,  # quicker than `np.any` on a short array
)


def many_digits(context: "MPContext", trusted: int) -> Arithmetic[float]:
    """Arithmetic in an mpmath context. The digits beyond `trusted` absorb cancellation, in place of series."""
    return replace(
        FLOATS,
        sqrt=context.sqrt,
        exp=context.exp,
        log=context.log,
        erf=context.erf,
        erfc=lambda value: context.erfc(min(value, _LARGEST_ERFC_ARGUMENT)),
        erfinv=context.erfinv,
        erfcinv=lambda value: context.erfinv(1 - value),
        mean_abs_normal=context.sqrt(2 / context.pi),
        sqrt2=context.sqrt(2),
        rounding=context.mpf(10) ** -trusted,
        series_below=0,
        tiny=0,
        context=context,
    )


def positive_root(ops: Arithmetic[Real], a: Real | float, b: Real, c: Real | float) -> Real:
    """The root x ≥ 0 of a·x² + b·x = c, for a > 0 and c ≥ 0, in the form that does not cancel."""
    half_sum = (abs(b) + ops.sqrt(b * b + 4.0 * a * c)) / 2.0
    is_rising = b > 0.0
    return ops.where(is_rising, c, half_sum) / ops.where(is_rising, half_sum, a)


def by_case(
    ops: Arithmetic[Real],
    case: Real,
    formulas: Mapping[int, Callable[[Arithmetic[Real], Record], Outcome]],
    arguments: Record,
) -> Outcome:
    """Apply formulas[case] to each setting, and no other formula."""
    if not isinstance(case, np.ndarray):
        return formulas[int(case)](ops, arguments)
    outcome: Outcome | None = None
    for number, formula in formulas.items():
        settings = np.flatnonzero(case == number)
        if len(settings):
            values = formula(ops, take(arguments, settings))
            outcome = outcome or values._make(np.empty((len(values), len(case))))
            put(outcome, settings, values)
    assert outcome is not None
    return outcome


def check_residual(
    residual: Numbers, tolerance: float, solver: str, names: Sequence[str], setting: Sequence[Numbers]
) -> None:
    """Raise, naming the first setting at fault, unless every residual is small and none is NaN."""
    is_small = (residual <= tolerance) & (residual >= -tolerance)
    if is_small is True or np.all(is_small):
        return
    first = int(np.argmin(is_small))

    def at_fault(values: Numbers) -> float:
        return float(np.ravel(values)[first])

    where = ", ".join(f"{name}={at_fault(values):.12g}" for name, values in zip(names, setting, strict=True))
    raise ConvergenceError(f"{solver} did not converge at {where} (residual {at_fault(residual):.1e})")
