"""Mehrotra's predictor-corrector iteration, for any two `parts`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.training.problem import Problem
from cgmt.training.solvers.interior_point.newton_system import Change, NewtonSystem, RightSide
from cgmt.training.solvers.interior_point.parts import Cone, RowPoint, Rows, Step
from cgmt.training.solvers.loop import Guess

_MAX_STEPS = 100
# Complementarity below this share of the loss is rounding error.
_EXHAUSTED = 1e-16
# No step aims at less than this share of the present complementarity.
_BOLDEST_AIM = 1e-4
# A step goes this share of the way to the boundary. One that is shorter than the least makes no progress.
_TO_BOUNDARY = 0.99
_LEAST_STRIDE = 1e-8


class Iterate(NamedTuple):
    estimated_gap: float
    coef: Array  # as they are
    guess: Guess  # at the optimum, with its exact zeros
    cone_slope: Array


class _Linearisation(NamedTuple):
    rows: RowPoint
    complementarity: float
    system: NewtonSystem
    missing_correlation: Array  # g + Γθ − Aᵀu
    missing_penalty: float  # εΣw − λ


class _Direction(NamedTuple):
    change: Change
    rows: Step
    cone: Step
    reach: float


class CentralPath:
    """It never aims below a relative gap of `least_gap`."""

    def __init__(self, problem: Problem, eps: float, rows: Rows, cone: Cone, by_qr: bool, least_gap: float) -> None:
        self._problem = problem
        design = self._design = problem.design
        self._eps = eps
        self._rows = rows
        self._cone = cone
        self._by_qr = by_qr
        self._least_gap = least_gap
        cone.start(bound=rows.start_shift / eps, penalty=eps * rows.point().total_weight)
        # θ is carried on its own. As the difference of the ℓ1 cone's parts, a small entry would lose its digits.
        self._coef = design.padded(np.zeros(design.p))

    def iterates(self) -> Iterator[Iterate]:
        """For as long as the method makes progress."""
        for _ in range(_MAX_STEPS):
            here = self._linearise()
            if here is None:
                return
            trial = self._direction(here, product=0.0, trial=None)
            yield self._iterate(here, trial)
            direction = self._corrected(here, trial)
            stride = min(1.0, _TO_BOUNDARY * direction.reach)
            if not stride > _LEAST_STRIDE:
                return
            self._advance(direction, stride)

    def _linearise(self) -> _Linearisation | None:
        """None if the method has broken down, or can go no further."""
        rows = self._rows
        cone = self._cone
        rows.linearise(self._design.times(self._coef), self._eps * cone.bound())
        cone.linearise()
        point = rows.point()
        point = point._replace(total_loss=point.total_loss + self._problem.n * self._problem.decay_term(self._coef))
        complementarity = rows.complementarity() + cone.complementarity()
        is_finite = np.isfinite(complementarity + cone.softness + rows.compliance.sum())
        if not is_finite or complementarity < _EXHAUSTED * point.total_loss:
            return None
        wanted_correlation = self._design.padded(cone.slope()) + self._problem.decays * self._coef
        return _Linearisation(
            rows=point,
            complementarity=complementarity,
            system=NewtonSystem(self._problem, self._eps, rows, cone, self._by_qr),
            missing_correlation=wanted_correlation - self._design.correlate_all(point.dual),
            missing_penalty=self._eps * point.total_weight - cone.penalty,
        )

    def _direction(self, here: _Linearisation, product: float, trial: _Direction | None) -> _Direction:
        """Newton's step towards the point of the path at which every pair has this product."""
        row_offsets = self._rows.aim(product, trial.rows if trial else None)
        cone_offsets = self._cone.aim(product, trial.cone if trial else None)
        right = RightSide(
            rows=row_offsets.vector,
            columns=here.missing_correlation + self._design.padded(cone_offsets.vector),
            bound=cone_offsets.scalar,
            penalty=here.missing_penalty + self._eps * row_offsets.scalar,
        )
        change = here.system.solve(right)
        row_step = self._rows.step(change.dual, change.shift)
        cone_step = self._cone.step(change.coef[: self._design.p], change.penalty)
        return _Direction(
            change, row_step, cone_step, reach=min(self._rows.reach(row_step), self._cone.reach(cone_step))
        )

    def _corrected(self, here: _Linearisation, trial: _Direction) -> _Direction:
        """The further the trial step, which aims at the optimum, could go, the bolder the aim."""
        aim = max((1 - min(trial.reach, 1)) ** 3, _BOLDEST_AIM) * here.complementarity
        floor = self._least_gap * here.rows.total_loss
        if self._by_qr and not self._rows.degree:
            # A smooth loss leaves errors in the optimality conditions that a bold aim can outrun. The retry waits.
            floor = max(floor, min(self._unsettled(here), 2 * here.complementarity))
        product = max(aim, floor) / (self._rows.degree + self._cone.degree)
        # Held at the floor, the step is nothing like the trial, whose second-order term is then no guide.
        return self._direction(here, product, None if aim < floor else trial)

    def _unsettled(self, here: _Linearisation) -> float:
        """How much of the objective those errors could account for."""
        p = self._design.p
        return float(
            abs(self._cone.bound() * here.missing_penalty) + abs(self._coef[:p] @ here.missing_correlation[:p])
        )

    def _iterate(self, here: _Linearisation, trial: _Direction) -> Iterate:
        p = self._design.p
        snapped = np.append(self._cone.snapped(self._coef[:p], trial.cone), self._coef[p:])
        guess = Guess(snapped, here.rows.dual, self._rows.residual_signs(trial.rows))
        estimated_gap = here.complementarity / here.rows.total_loss if here.rows.total_loss else np.inf
        return Iterate(estimated_gap, self._coef, guess, self._cone.own_slope())

    def _advance(self, direction: _Direction, stride: float) -> None:
        self._rows.advance(direction.rows, stride)
        self._cone.advance(direction.cone, stride)
        self._cone.penalty += stride * direction.change.penalty
        self._coef = self._coef + stride * direction.change.coef
