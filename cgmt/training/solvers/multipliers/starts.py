"""Where the method starts: on the line through the solutions at two larger radii."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.training.problem import Problem

# The better the start, the bolder the first round: from one solution, from two, and from another solver's guess.
COLD = 3.0
WARM = 7.0
CLOSE = 100.0
# A line is followed for at most this multiple of the distance between its two points.
_FARTHEST = 1.5
# Stepping stones are at most this factor apart, and at most so many.
_STONE_RATIO = 1.3
_MOST_STONES = 24


class Waypoint(NamedTuple):
    eps: float
    coef: Array
    dual: Array
    correlation: Array  # Xᵀu


class Start(NamedTuple):
    coef: Array
    dual: Array
    correlation: Array
    boldness: float


def stepping_stones(problem: Problem, known: float, eps: float) -> list[float]:
    """Radii to pass through. Under ℓ∞ a long way would bring far more columns into play than stay."""
    if not problem.attack.is_sparse or problem.design.is_tall or not 0 < eps < known:
        return []
    legs = math.ceil(math.log(known / eps) / math.log(_STONE_RATIO))
    stones: list[float] = np.geomspace(known, eps, legs + 1)[1:-1][:_MOST_STONES].tolist()
    return stones


def extrapolated(problem: Problem, known: Sequence[Waypoint], eps: float) -> Start:
    """θ and u/λ are nearly linear in log ε, and so is log λ."""
    last = known[-1]
    if len(known) < 2 or not 0 < eps < last.eps < known[-2].eps:
        return Start(last.coef, last.dual, last.correlation, COLD)
    before = known[-2]
    reach = min(math.log(last.eps / eps) / math.log(before.eps / last.eps), _FARTHEST)
    coef = last.coef + reach * (last.coef - before.coef)
    if problem.attack.is_sparse:
        attacked = coef[: problem.p]
        attacked[attacked * last.coef[: problem.p] <= 0] = 0

    penalties = [each.eps * problem.total_weight(each.dual, problem.shift(each.eps, each.coef)) for each in known[-2:]]
    growth = penalties[1] / penalties[0] if min(penalties) > 0 else 1.0
    of_last = (1 + reach) * growth**reach
    of_before = -reach * growth ** (reach + 1)
    correlation = of_last * last.correlation + of_before * before.correlation
    return Start(coef, of_last * last.dual + of_before * before.dual, correlation, WARM)
