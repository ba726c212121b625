"""Whether a simulation agrees with the theory, and what it would take to tell."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Indices

_STANDARD_ERRORS = 4
# Agreement is claimed only by a run that could have caught a relative error of this size.
_DETECTED_ERROR = 0.1
# Advice aims lower, so that following it does decide.
_ADVISED_ERROR = 0.085
_SOLVER_ACCURACY = 1e-6
# Trials whose standard error is below this share of their mean differ only by the solver's doing.
_NO_SPREAD = 1e-9
# One trial has no standard error to plan from, so the advice is the default.
_USUAL_TRIALS = 20
# In exact recovery the bias has no known rate. A finite fit leaves the phase boundary behind as p grows.
_GROWTH_AT_A_BOUNDARY = 10


class Quantity(NamedTuple):
    """The theory's value, and the trials' mean and standard error, which may be NaN.

    `unit` is √(σ² + V²), and the quantity has its `power`: 2 for a risk, and 1 for the norm.
    """

    expected: Array
    mean: Array
    error: Array
    unit: Array
    power: int

    @property
    def negligible(self) -> Array:
        """The size below which a value is zero, for all that the solver can tell."""
        return (_SOLVER_ACCURACY * self.unit) ** self.power

    @property
    def is_constant(self) -> Flags:
        """Whether all trials give the same value, to the solver's accuracy."""
        vanishes = np.maximum(self.mean, self.expected) <= _SOLVER_ACCURACY**2 * self.unit**self.power
        return (self.error <= _NO_SPREAD * self.mean) | vanishes

    @property
    def z(self) -> Array:
        with np.errstate(all="ignore"):
            score = (self.mean - self.expected) / self.error
        return np.where(np.isfinite(self.expected) & ~self.is_constant, score, np.nan)


class Verdict(NamedTuple):
    """Where it is not decided, either `p` or `trials` would decide it; NaN if none would, or none is needed."""

    agrees: Flags
    is_decided: Flags
    p: Array
    trials: Array


class _Allowance(NamedTuple):
    """Whether a mean is within it, and its two parts as shares of the theory's value."""

    is_met: Flags
    chance: Array
    bias: Array


@np.errstate(all="ignore")  # an infinite theory or a missing mean makes NaNs, which fail every comparison
def verdict(quantities: Sequence[Quantity], n: Indices, p: Indices, trials: int, gain: Array) -> Verdict:
    """`gain` is how much the fit magnifies a small disturbance, and may be infinite."""
    if trials == 1:
        undecided = np.zeros(np.shape(p), dtype=bool)
        return Verdict(undecided, undecided, np.full(np.shape(p), np.nan), np.full(np.shape(p), _USUAL_TRIALS))
    # Least squares has a relative bias of 1/(n − p − 1); the gain extends that to any setting.
    effective_size = np.minimum(n, p) / gain
    allowances = [_allowance(quantity, 3 / np.maximum(effective_size, 1)) for quantity in quantities]
    is_met = np.all([each.is_met for each in allowances], axis=0)
    chance = np.max([each.chance for each in allowances], axis=0)
    bias = np.max([each.bias for each in allowances], axis=0)
    is_sharp = chance + bias <= _DETECTED_ERROR
    is_decided = is_sharp | ~is_met

    # Chance falls like 1/√(p·trials), and the bias like 1/p.
    chance = chance * (1 + 1 / math.sqrt(trials - 1))  # a standard error is itself an estimate
    more_trials = np.where(bias < _ADVISED_ERROR, (chance / (_ADVISED_ERROR - bias)) ** 2, np.nan)
    uncapped_bias = bias / np.minimum(effective_size, 1)
    root = (chance + np.sqrt(chance**2 + 4 * _ADVISED_ERROR * uncapped_bias)) / (2 * _ADVISED_ERROR)
    more_features = np.where(gain < np.inf, root**2, _GROWTH_AT_A_BOUNDARY)
    return Verdict(
        agrees=is_met & is_sharp,
        is_decided=is_decided,
        p=np.where(is_decided, np.nan, _rounded_up(more_features * p.astype(np.float64))),
        trials=np.where(is_decided, np.nan, _rounded_up(trials * more_trials)),
    )


def _allowance(quantity: Quantity, relative_bias: Array) -> _Allowance:
    expected = quantity.expected
    is_zero = expected <= quantity.negligible
    inaccuracy = _SOLVER_ACCURACY * quantity.unit**quantity.power
    # With little noise a risk is small beside its unit, and must not hide in that.
    inaccuracy = np.where(is_zero, inaccuracy, np.minimum(inaccuracy, _DETECTED_ERROR / 100 * expected))
    distance = np.abs(quantity.mean - expected) - inaccuracy
    chance = _STANDARD_ERRORS * quantity.error
    is_met = np.isfinite(expected) & (distance <= chance + relative_bias * expected)
    # Zero has no relative error, and trials that all hit the theory's value need no allowance.
    is_exempt = is_zero | (quantity.is_constant & (distance <= 0))
    return _Allowance(is_met, np.where(is_exempt, 0, chance / expected), np.where(is_exempt, 0, relative_bias))


def _rounded_up(count: Array) -> Array:
    """To two significant digits."""
    step = 10 ** np.maximum(np.floor(np.log10(count)) - 1, 0)
    rounded: Array = np.ceil(count / step) * step
    return rounded
