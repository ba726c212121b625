"""Turn the method's rounds into candidates: from a good start, and for ℓ∞ on a working set of columns."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.training.certificates import Candidate, Products, certificate_of
from cgmt.training.certificates.margins import separates
from cgmt.training.problem import Problem
from cgmt.training.solvers.loop import Guess, Search
from cgmt.training.solvers.multipliers.newton_step import NewtonSteps, WorkingSet
from cgmt.training.solvers.multipliers.rounds import Round, rounds
from cgmt.training.solvers.multipliers.starts import CLOSE, WARM, Start, Waypoint, extrapolated, stepping_stones
from cgmt.training.solvers.multipliers.subproblem import Point
from cgmt.training.solvers.working_sets import most_promising

# A working set has this many times the columns in use, and these. One that proves too small grows by this factor.
_SPARE_SHARE = 1.3
_SPARE_COLUMNS = 100
_SET_GROWTH = 1.1
_MAX_WORKING_SETS = 30
# The columns outside it are first looked at when its own gap is this, if so many are in use that steps are dear.
_FIRST_LOOK = 1e-3
_MANY_IN_USE = 200
# A stepping stone needs no more than this gap.
_ROUGH_GAP = 0.1
# It gives up after so many rounds that bring no better gap.
_PATIENCE = 25
# Up to so many entries, a fit goes on past its tolerance, for so many rounds, so that its coefficients are exact too.
_SMALL_DESIGN = 20_000
_POLISHING_ROUNDS = 2


class _Found(NamedTuple):
    waypoint: Waypoint
    scores: Array
    residual: Array


class Multipliers:
    """With `most_steps` it only tries to finish what is near, in so many Newton steps.

    Below the `least_cold_radius`, it needs the solution at a larger one.
    """

    name = "multipliers"

    def __init__(self, problem: Problem, most_steps: float = math.inf, least_cold_radius: float = 0.0) -> None:
        self._problem = problem
        self._most_steps = most_steps
        self._least_cold_radius = least_cold_radius
        self._known: list[Waypoint] = []

    def suits(self, eps: float) -> bool:
        return True

    def candidates(self, search: Search) -> Iterator[Candidate]:
        needs_guess = self._most_steps < math.inf and search.guess is None
        if not search.neighbours and (needs_guess or search.eps < self._least_cold_radius):
            return
        for start in self._starts(search):
            found = self._solve(search.eps, start, search.certificate.tol)
            if found is not None:
                _, coef, dual, correlation = found.waypoint
                self._known = [*self._known[-1:], found.waypoint]
                search.guess = Guess(coef, dual, np.sign(found.residual))
                yield Candidate(search.eps, coef, dual, Products(found.scores, correlation))

    @cached_property
    def _newton(self) -> NewtonSteps:
        return NewtonSteps(self._problem.design)

    def _starts(self, search: Search) -> Iterator[Start]:
        problem = self._problem
        guess = search.guess
        if guess is not None and np.isfinite(guess.coef.sum() + guess.dual.sum()):
            # On other losses, splitting stalls further from the solution.
            boldness = CLOSE if problem.loss.is_quadratic else WARM
            yield Start(guess.coef, guess.dual, problem.design.correlate(guess.dual), boldness)
            if self._most_steps < math.inf or problem.attack.is_euclidean or problem.attack.is_sparse:
                return  # the interior-point method is the better second try
        solved = [(problem.zero_threshold, *problem.constant_fit)]
        solved += [(each.eps, each.solution.coef, each.solution.dual) for each in search.neighbours]
        known = [self._waypoint(*each) for each in solved[-2:]]
        for eps in stepping_stones(problem, known[-1].eps, search.eps):
            if stone := self._solve(eps, extrapolated(problem, known, eps), _ROUGH_GAP):
                known.append(stone.waypoint)
        yield extrapolated(problem, known, search.eps)

    def _waypoint(self, eps: float, coef: Array, dual: Array) -> Waypoint:
        """One that it found itself needs no product."""
        own = [each for each in self._known if each.coef is coef]
        return own[0] if own else Waypoint(eps, coef, dual, self._problem.design.correlate(dual))

    def _solve(self, eps: float, start: Start, tol: float) -> _Found | None:
        """On one working set after another, until no column outside would enter."""
        problem = self._problem
        design = problem.design
        found = None
        size = 0.0
        for _ in range(_MAX_WORKING_SETS):
            size = max(_SET_GROWTH * size, _SPARE_SHARE * np.count_nonzero(start.coef[: design.p]) + _SPARE_COLUMNS)
            columns = most_promising(problem, start.coef, start.correlation, int(size))
            small = problem.restricted(columns)
            working = WorkingSet(small.design, design.with_unattacked(columns))
            for point, scores, _, boldness, _ in self._milestones(small, working, eps, start, tol):
                coef = np.zeros(design.width)
                coef[working.columns] = point.coef
                correlation = design.correlate(point.dual)
                found = _Found(Waypoint(eps, coef, point.dual, correlation), scores, point.residual)
                if self._separates(point, scores):
                    return found
                outside = np.abs(correlation)
                outside[columns] = 0
                if outside.max() > eps * problem.total_weight(point.dual, point.shift):
                    start = Start(coef, point.dual, correlation, min(boldness, CLOSE))
                    break
            else:
                break
        return found

    def _separates(self, point: Point, scores: Array) -> bool:
        """Then there is no minimiser to look for."""
        problem = self._problem
        if not problem.may_separate:
            return False
        return separates(problem.loss.shortfall(problem.y, scores, point.shift))

    def _milestones(self, small: Problem, working: WorkingSet, eps: float, start: Start, tol: float) -> Iterator[Round]:
        """Perhaps a rough solution on the working set, and then the best."""
        design = small.design
        certificate = certificate_of(small, tol)
        coef = start.coef[working.columns]
        centre = Point(start.dual, design.correlate_all(start.dual), small.residual(coef), coef, small.shift(eps, coef))
        wants_look = small.p < self._problem.p and tol < _FIRST_LOOK and np.count_nonzero(coef) > _MANY_IN_USE
        progress = _Progress(tol, polishes=design.matrix.size <= _SMALL_DESIGN and tol < _FIRST_LOOK)
        for found in rounds(small, working, self._newton, eps, tol, centre, start.boldness):
            if found is None:
                if progress.is_solved or self._most_steps < math.inf:
                    break  # neither polishing nor a quick finish is worth a struggle
                continue
            point = found.point
            products = Products(found.scores, design.correlate(point.dual))
            gap = certificate.check(Candidate(eps, point.coef, point.dual, products)).net_gap
            progress.add(found, gap)
            if progress.has_ended or progress.steps > self._most_steps:
                break
            if wants_look and gap < _FIRST_LOOK:
                wants_look = False
                yield found
        if progress.best is not None:
            yield progress.best


class _Progress:
    """The best round so far, and whether another is worth its time."""

    def __init__(self, tol: float, polishes: bool) -> None:
        self._tol = tol
        self._polishing_left = _POLISHING_ROUNDS if polishes else 0
        self._idle = 0
        self._gap = math.inf
        self.best: Round | None = None
        self.steps = 0
        self.has_ended = False

    @property
    def is_solved(self) -> bool:
        return self._gap <= self._tol

    def add(self, found: Round, gap: float) -> None:
        self.steps += found.steps
        # A classifier has no gap to go by until its dual is feasible.
        self._idle = 0 if gap < self._gap or self._gap >= 1 else self._idle + 1
        if self.is_solved:
            self._polishing_left = 0 if found.is_exhausted or found.steps > 1 else self._polishing_left - 1
        if self.best is None or gap <= max(self._gap, self._tol):
            self.best = found
            self._gap = gap
        self.has_ended = not self._polishing_left if self.is_solved else self._idle >= _PATIENCE
