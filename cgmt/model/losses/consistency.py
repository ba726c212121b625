"""A check of a user's loss. The duality gap rests on its functions, so one that contradicts another proves nothing."""

import numpy as np

from cgmt.arrays import ROUNDING, Array, Flags
from cgmt.checks.errors import ArgumentError
from cgmt.model.losses.base import Loss, MarginLoss

# The loss is tested at these shortfalls, and at these multiples of each kink.
_PROBES = np.geomspace(1e-3, 30, 400)
_TOLERANCE = 1e-9
# A value may be the small difference of terms of this size, as in √(1 + s²) − 1.
_VALUE_ROUNDING = 100 * ROUNDING


def check_consistency(loss: Loss) -> None:
    sizes = np.concatenate([_PROBES, *(abs(kink) * _PROBES for kink in loss.kinks)])
    shortfall = np.unique(np.append(sizes, -sizes if isinstance(loss, MarginLoss) else []))
    with np.errstate(all="ignore"):
        value = loss.value(shortfall)
        slope = loss.slope(shortfall)
        if np.shape(value) != shortfall.shape or np.shape(slope) != shortfall.shape:
            raise ArgumentError("loss", "must give a value and a slope for each element of an array")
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
        # Young's inequality, L(s) + L*(w) ≥ sw, is an equality at w = L′(s).
        is_tight = np.abs(value + loss.conjugate(slope) - shortfall * slope) <= noise
        _require(
            is_tight & (slope <= loss.largest_slope), shortfall, "have a conjugate and a largest slope that fit it"
        )
    if not slope.any():
        raise ArgumentError("loss", "must rise somewhere, got a slope of 0 throughout")


def _require(holds: Flags, shortfall: Array, rule: str) -> None:
    if not holds.all():
        raise ArgumentError("loss", f"must {rule}, but not so at a shortfall of {shortfall[~holds][0]:.3g}")
