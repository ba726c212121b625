"""The search for a training radius: from the zero threshold down, for as long as a smaller one could be better."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from cgmt.arrays import Array, Flags
from cgmt.checks.errors import ArgumentError
from cgmt.training.problem import Problem

_STEPS_PER_DECADE = 6
# Tuning SR gains about p/n of it at most. With this many rows per column, a coarse grid loses nothing that counts.
_PLENTIFUL_ROWS = 100
_COARSE_STEPS_PER_DECADE = 2
# It also passes over the upper half of the range, where fits cost the most, and can gain only a tenth of that.
_COARSE_LARGEST_ODDS = 1.0
# A fit acts like ridge with a penalty in proportion to the odds s/(1 − s) of the radius's share s of the zero
# threshold. So the candidates are evenly spaced in the logarithm of those odds.
LARGEST_ODDS = 30.0
# Beyond the spread of the columns' units, no radius this many decades down changes a digit of a fit.
_MOST_DECADES = 16
# The risk is clearly rising once it has stayed above its least value for so many candidates: by this share of it,
# and by so many rows' worth, since few rows make a bumpy curve.
_CLEAR_RISE = 0.03
_CLEAR_RISE_IN_ROWS = 15
_RISING_STEPS = 3
# A rising risk is doubted while the fit at radius zero promises less than this share of the least so far.
_PROMISING = 0.8
# The risk is flat once a step changes it by less than this share.
_FLAT = 5e-4
# A fit has stopped changing once its sum of losses exceeds the least by at most this share of the risk:
# its predictions are then within a third of a standard error of those at radius zero.
_SETTLED = 0.1
# A risk below this share of the first is rounding error.
_NO_RISK = 1e-16
# Risks within this share of each other differ only by the solver's tolerance.
_TIE = 1e-6
# Parts that are scored side by side keep their factorisations, and so a copy of X each. Many large ones take turns.
_SIDE_BY_SIDE_PARTS = 5
_SIDE_BY_SIDE_BYTES = 1e8


class Losses(NamedTuple):
    """Sums or means over held-out rows, as they are and under attack.

    The radii compete on `plain` or `attacked`. Only a regression has `squared` errors. Only a classifier has rows that
    are `correct`, and rows `scored_by_separation`: by a fit that is no minimiser.
    """

    rows: float
    plain: float
    attacked: float
    squared: float = 0.0
    squared_attacked: float = 0.0
    correct: float = 0.0
    correct_attacked: float = 0.0
    scored_by_separation: float = 0.0


UNCERTIFIED = Losses(math.nan, math.nan, math.nan)
# Some held-out rows: for descending radii it yields the sums of their losses, each when it is asked for.
Part: TypeAlias = Callable[[Array], Iterator[Losses]]


class PathEnd(Protocol):
    """The fit at radius zero, where the path of fits ends."""

    @property
    def promised_risk(self) -> float:
        """A rough estimate of its held-out risk."""

    def distance(self, eps: float) -> float:
        """By how much the fit at this radius has a larger sum of losses on the training rows."""


def candidates(problem: Problem, zero: float, by_attack: bool, largest_odds: float = LARGEST_ODDS) -> Array:
    """Every radius that the search may try, descending from the zero threshold."""
    if zero == 0:
        return np.zeros(1)  # the coefficients are zero at every radius
    squares = problem.design.column_squares
    squares = squares[squares > 0]
    decades = _MOST_DECADES + (math.log10(squares.max()) - math.log10(squares.min())) / 2
    is_coarse = not by_attack and problem.n >= _PLENTIFUL_ROWS * max(problem.p, 10)
    steps = _COARSE_STEPS_PER_DECADE if is_coarse else _STEPS_PER_DECADE
    odds = largest_odds * 10 ** (-np.arange(decades * steps) / steps)
    if is_coarse:
        odds = odds[odds <= _COARSE_LARGEST_ODDS]
    return np.append(zero, zero * odds / (1 + odds))


def at_each(parts: Sequence[Part], radii: Array) -> Iterator[tuple[float, Losses]]:
    """The mean losses at each of the given radii."""
    for eps, sums in zip(radii.tolist(), _one_by_one(parts, radii), strict=True):
        yield eps, _means(sums)


def search(
    parts: Sequence[Part], radii: Array, by_attack: bool, end: PathEnd, matrix_bytes: int
) -> Iterator[tuple[float, Losses]]:
    """The mean losses at as many of the radii as it takes to find the least, plain or under attack."""
    risks: list[float] = []
    for eps, sums in zip(radii.tolist(), _on_demand(parts, radii, matrix_bytes), strict=True):
        if np.isnan(sums).any():
            continue  # a fit was not certified, at a radius that nobody asked for
        losses = _means(sums)
        yield eps, losses
        risks.append(losses.attacked if by_attack else losses.plain)
        if _has_ended(risks, losses.rows, eps, end):
            return


def _means(sums: Array) -> Losses:
    rows, *losses = sums.tolist()
    if not rows:
        raise ArgumentError("folds", "must hold out at least one row that has a weight, got none")
    return Losses(rows, *(loss / rows for loss in losses))


def _on_demand(parts: Sequence[Part], radii: Array, matrix_bytes: int) -> Iterator[Array]:
    """The sums over all parts at each radius, with little computed before it is asked for."""
    if len(parts) <= _SIDE_BY_SIDE_PARTS or len(parts) * matrix_bytes <= _SIDE_BY_SIDE_BYTES:
        return (np.sum(sums, axis=0) for sums in zip(*(part(radii) for part in parts), strict=True))
    stages = np.split(radii, range(2 * _STEPS_PER_DECADE, len(radii), 2 * _STEPS_PER_DECADE))
    return chain.from_iterable(_one_by_one(parts, stage) for stage in stages)


def _one_by_one(parts: Sequence[Part], radii: Array) -> Array:
    total = np.array(list(parts[0](radii)))
    for part in parts[1:]:
        total += np.array(list(part(radii)))
    return total


def _has_ended(risks: Sequence[float], rows: float, eps: float, end: PathEnd) -> bool:
    """Whether to stop, given the held-out risks down to the radius `eps`."""
    if len(risks) <= _RISING_STEPS:
        return False
    least = min(risks)
    latest = risks[-_RISING_STEPS:]
    is_rising = min(latest) > least * (1 + max(_CLEAR_RISE, _CLEAR_RISE_IN_ROWS / rows)) and latest[-1] >= latest[0]
    # A signal in the weakest directions appears only at small radii, perhaps beyond a hump.
    if is_rising and end.promised_risk >= _PROMISING * least:
        return True
    # Between columns in very different units the risk is flat too, but the fit is still far from the path's end.
    scale = max(least, _NO_RISK * risks[0])
    return abs(risks[-1] - risks[-2]) <= _FLAT * scale and end.distance(eps) <= _SETTLED * scale


def first_least(risks: Array) -> int:
    """Of radii whose risks tie, the largest."""
    return int(np.argmax(risks <= risks.min() * (1 + _TIE)))


def are_beaten(risks: Array, rows: int) -> Flags:
    """The radii that neither `first_least` nor `centre_of_the_best` can choose, whichever others are added."""
    flags: Flags = risks > risks.min() * (1 + _TIE) * math.exp(2 / rows)
    return flags


def centre_of_the_best(risks: Array, rows: int) -> int:
    """Of a search's radii that fit about equally well, the central one.

    On few rows the curve has dips that are chance, and its least point wanders. So each radius is
    weighted by the Gaussian likelihood of its held-out errors, and the weights' mean is taken.
    """
    if risks.min() == 0:
        return first_least(risks)
    weights = (risks.min() / risks) ** (rows / 2)
    centre = np.average(np.arange(len(risks)), weights=weights)
    # Between two dips the mean may fall on a hump.
    plausible = np.flatnonzero(weights >= 1 / math.e)
    return int(plausible[np.argmin(np.abs(plausible - centre))])
