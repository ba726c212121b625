"""A check of a user's loss. The duality gap rests on its functions, so one that contradicts another proves nothing."""

import numpy as np

from cgmt.arrays import ROUNDING, Array, Flags
from cgmt.checks.errors import ArgumentError
from cgmt.model.losses.base import Loss, MarginLoss
from cgmt.model.roots import bisect

# The loss is tested at these shortfalls, and at these multiples of each kink.
_PROBES = np.geomspace(1e-4, 1e8, 1200)
# The relative error that is allowed in an identity, and in the slope from one float to the next.
_TOLERANCE = 1e-9
_LARGEST_JUMP = 1e-6
# A value may be the small difference of terms of this size, as in √(1 + s²) − 1.
_VALUE_ROUNDING = 100 * ROUNDING


def check_consistency(loss: Loss) -> None:
    sizes = np.concatenate([_PROBES, *(abs(kink) * _PROBES for kink in loss.kinks)])
    shortfall = np.unique(np.append(sizes, -sizes if isinstance(loss, MarginLoss) else []))
    with np.errstate(all="ignore"):
        value, slope = _value_and_slope(loss, shortfall)
        is_usable = np.isfinite(value + slope)
        _require(is_usable[np.abs(shortfall) <= 1], shortfall[np.abs(shortfall) <= 1], "be finite")
        shortfall, value, slope = shortfall[is_usable], value[is_usable], slope[is_usable]
        noise = _TOLERANCE * (np.abs(value) + np.abs(shortfall * slope)) + _VALUE_ROUNDING * min(value.max(), 1)

        _require((value >= -noise) & (slope >= 0), shortfall, "be at least 0 and rise with the shortfall")
        # A convex function rises by no less than its slope at the start says, and no more than that at the end.
        rise = np.diff(value)
        run = np.diff(shortfall)
        is_between = (slope[:-1] * run - noise[1:] <= rise) & (rise <= slope[1:] * run + noise[1:])
        _require(is_between, shortfall[1:], "be convex, with a slope that is the derivative of its value")
        _require(_is_continuous(loss, shortfall, slope), shortfall[1:], "have a continuous slope")
        # Young's inequality, L(s) + L*(w) ≥ sw, is an equality at w = L′(s).
        is_tight = np.abs(value + loss.conjugate(slope) - shortfall * slope) <= noise
        _require(
            is_tight & (slope <= loss.largest_slope), shortfall, "have a conjugate and a largest slope that fit it"
        )
    if not slope.any():
        raise ArgumentError("loss", "must rise somewhere, got a slope of 0 throughout")


def _value_and_slope(loss: Loss, shortfall: Array) -> tuple[Array, Array]:
    rule = "must give a value and a slope for each element of an array"
    try:
        value = loss.value(shortfall)
        slope = loss.slope(shortfall)
    except (TypeError, ValueError) as error:
        raise ArgumentError("loss", f"{rule}: {error}") from error
    if np.shape(value) != shortfall.shape or np.shape(slope) != shortfall.shape:
        raise ArgumentError("loss", rule)
    return value, slope


def _is_continuous(loss: Loss, shortfall: Array, slope: Array) -> Flags:
    """Between each two shortfalls, the slope passes the middle of its rise without a jump."""
    middle = slope[:-1] / 2 + slope[1:] / 2
    before, after = bisect(lambda point: loss.slope(point) > middle, shortfall[:-1], shortfall[1:])
    return loss.slope(after) - loss.slope(before) <= _LARGEST_JUMP * (slope[1:] + min(slope.max(), 1))


def _require(holds: Flags, shortfall: Array, rule: str) -> None:
    if not holds.all():
        raise ArgumentError("loss", f"must {rule}, but not so at a shortfall of {shortfall[~holds][0]:.3g}")
