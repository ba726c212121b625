"""What a solver claims, and what a certificate proves of it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

from cgmt.arrays import Array


class Products(NamedTuple):
    scores: Array  # Xθ + b
    correlation: Array  # Xᵀu


@dataclass(frozen=True, eq=False)
class Candidate:
    """Coefficients for the radius `eps`, and a dual vector u that is to prove them optimal.

    Both are in the units of the `Problem`, and the coefficients end with the intercept if it has one. At the optimum
    u is L′(shortfall) times the sign of the residual, or times the label. On a row that is fitted exactly it is the
    multiplier of that constraint, which a solver must find too.

    The arrays must not change once the candidate is made. `products` and `is_balanced` are taken on trust.
    """

    eps: float
    coef: Array
    dual: Array
    # They are the certificate's main cost, so a solver that has them passes them on.
    products: Products | None = None
    # Whether Xᵀu = 0 by construction, in a better basis than the columns of X could confirm it in.
    is_balanced: bool = False
    # For `extensions/mapped.py`: an interior-point iterate's own estimate of Xᵀu, in the coordinates of the norm.
    cone_slope: Array | None = None


class Solution(NamedTuple):
    """A candidate whose `objective` is proved to exceed the least by at most the share `gap` of itself.

    `rounding` is the part of the gap that floating point explains.
    """

    coef: Array
    dual: Array
    objective: float
    gap: float
    rounding: float = 0.0
    solver: str = ""

    @property
    def net_gap(self) -> float:
        """What a solver could still remove."""
        return self.gap - self.rounding

    def meets(self, tol: float) -> bool:
        return self.net_gap <= tol

    def excused(self, tol: float) -> float:
        """The `rounding_gap` that a result shows: none, unless it is needed to explain a gap above `tol`."""
        return self.rounding if self.gap > tol else 0.0

    def rank(self, tol: float) -> tuple[bool, float, float]:
        """Least for the best of several: one that is accepted, and then the one of which most is proved."""
        return not self.meets(tol), self.gap, self.net_gap


class Certificate(ABC):
    """Judges the candidates for one problem.

    It remembers each verdict, so a solver that consults it to decide when to stop costs the loop nothing.
    """

    def __init__(self, tol: float) -> None:
        self.tol = tol
        self._verdicts: WeakKeyDictionary[Candidate, Solution] = WeakKeyDictionary()

    def check(self, candidate: Candidate) -> Solution:
        solution = self._verdicts.get(candidate)
        if solution is None:
            solution = self._verdicts[candidate] = self._prove(candidate)
        return solution

    def better(self, first: Candidate | None, second: Candidate) -> Candidate:
        if first is not None and self.check(first).rank(self.tol) < self.check(second).rank(self.tol):
            return first
        return second

    @abstractmethod
    def _prove(self, candidate: Candidate) -> Solution: ...


def relative_gap(value: float, bound: float) -> float:
    if not math.isfinite(value + bound):
        return math.inf
    return max(1 - bound / value, 0.0) if value > 0 else 0.0
