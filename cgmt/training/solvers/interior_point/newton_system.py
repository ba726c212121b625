"""The linear system of one step. It costs one weighted Gram matrix of the smaller side, whatever the conditioning.

With the relations of `parts`, D the compliance, s the signs, C the curvature, ν the direction and m = νᵀΔθ, it is

    D·Δu + A·Δθ − s·Δt                        = right.rows
    AᵀΔu − C·Δθ − ν·(Δλ − flatness·m)         = right.columns
    Δt/ε − m + softness·Δλ                    = right.bound
    Δλ − ε(sᵀΔu + stiffness·Δt)               = right.penalty

Without Δt and the *pull* Δλ − flatness·m, the first two lines are a saddle system. Those two numbers and Δλ border it.
"""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.training.design import StoredDesign
from cgmt.training.linalg import Cholesky, gram, weighted_factor
from cgmt.training.problem import Problem
from cgmt.training.solvers.interior_point.parts import Cone, Rows

# Through the rows, a free column needs some curvature. It moves this many times as freely as any other, or as a row
# of at most this compliance, and refinement undoes that.
_FREE_COLUMN_FREEDOM = 1e3
_LARGEST_COUNTED_COMPLIANCE = 4


class RightSide(NamedTuple):
    rows: Array
    columns: Array
    bound: float
    penalty: float


class Change(NamedTuple):
    dual: Array  # Δu
    coef: Array  # Δθ
    shift: float  # Δt
    penalty: float  # Δλ


class _Pair(NamedTuple):
    dual: Array
    coef: Array


class NewtonSystem:
    """Factored at the parts' present linearisation."""

    def __init__(self, problem: Problem, eps: float, rows: Rows, cone: Cone, by_qr: bool) -> None:
        design = problem.design
        self._A = design.matrix
        self._eps = eps
        self._rows = rows
        self._cone = cone
        self._curvature = design.padded(cone.curvature) + problem.decays
        self._direction = design.padded(cone.direction)
        is_by_rows = design.n < design.width - design.free and self._curvature.ndim == 1
        self._saddle = (_ByRows if is_by_rows else _ByColumns)(design, rows.compliance, self._curvature, by_qr)

        self._per_shift = self._saddle.solve(rows.signs, np.zeros_like(self._direction))
        self._per_pull = self._saddle.solve(np.zeros_like(rows.signs), self._direction)
        m_per_shift = self._direction @ self._per_shift.coef
        m_per_pull = self._direction @ self._per_pull.coef
        weight_per_shift = rows.signs @ self._per_shift.dual + rows.stiffness
        weight_per_pull = rows.signs @ self._per_pull.dual
        # The third line times ε, the definition of the pull, and the fourth line, in Δt, the pull and Δλ.
        self._border = np.array(
            [
                [1 - eps * m_per_shift, -eps * m_per_pull, eps * cone.softness],
                [cone.flatness * m_per_shift, 1 + cone.flatness * m_per_pull, -1],
                [-eps * weight_per_shift, -eps * weight_per_pull, 1],
            ]
        )

    def solve(self, right: RightSide) -> Change:
        """With one round of refinement, which wins back the digits that the Gram matrix lost."""
        first = self._solve_once(right)
        more = self._solve_once(self._remainder(right, first))
        return Change(
            first.dual + more.dual, first.coef + more.coef, first.shift + more.shift, first.penalty + more.penalty
        )

    def _solve_once(self, right: RightSide) -> Change:
        eps = self._eps
        dual, coef = self._saddle.solve(right.rows, right.columns)
        m = self._direction @ coef
        border_right = [
            eps * (m + right.bound),
            -self._cone.flatness * m,
            right.penalty + eps * (self._rows.signs @ dual),
        ]
        shift, pull, penalty = np.linalg.solve(self._border, np.array(border_right))
        return Change(
            dual=dual + shift * self._per_shift.dual + pull * self._per_pull.dual,
            coef=coef + shift * self._per_shift.coef + pull * self._per_pull.coef,
            shift=shift,
            penalty=penalty,
        )

    def _remainder(self, right: RightSide, change: Change) -> RightSide:
        """What the four lines still lack."""
        rows = self._rows
        cone = self._cone
        dual, coef, shift, penalty = change
        m = self._direction @ coef
        bent = self._curvature * coef if self._curvature.ndim == 1 else self._curvature @ coef
        return RightSide(
            rows=right.rows - rows.compliance * dual - self._A @ coef + rows.signs * shift,
            columns=right.columns - dual @ self._A + bent + self._direction * (penalty - cone.flatness * m),
            bound=float(right.bound + m - cone.softness * penalty - shift / self._eps),
            penalty=float(right.penalty + self._eps * (rows.signs @ dual + rows.stiffness * shift) - penalty),
        )


class _ByColumns:
    """Solves  D·u + Aθ = rows,  Aᵀu − C·θ = columns  through AᵀD⁻¹A + C."""

    def __init__(self, design: StoredDesign, compliance: Array, curvature: Array, by_qr: bool) -> None:
        self._A = design.matrix
        self._compliance = compliance
        if curvature.ndim == 1:
            self._factor = weighted_factor(self._A, 1 / compliance, curvature, by_qr)
        else:
            self._factor = Cholesky(gram(self._A, 1 / compliance) + curvature)

    def solve(self, rows: Array, columns: Array) -> _Pair:
        coef = self._factor.solve((rows / self._compliance) @ self._A - columns)
        return _Pair((rows - self._A @ coef) / self._compliance, coef)


class _ByRows:
    """Solves the same through AC⁻¹Aᵀ + D."""

    def __init__(self, design: StoredDesign, compliance: Array, curvature: Array, by_qr: bool) -> None:
        self._A = design.matrix
        curved = design.width - design.free
        freest_column = (design.squares[:curved] / curvature[:curved]).max() / design.n
        freest_row = min(compliance.max(), _LARGEST_COUNTED_COMPLIANCE)
        mean_squares = design.squares[curved:] / design.n
        of_free = _FREE_COLUMN_FREEDOM * max(freest_column, freest_row) / np.where(mean_squares > 0, mean_squares, 1)
        self._freedom = np.append(1 / curvature[:curved], of_free)
        self._factor = weighted_factor(self._A.T, self._freedom, compliance, by_qr)

    def solve(self, rows: Array, columns: Array) -> _Pair:
        dual = self._factor.solve(rows + self._A @ (self._freedom * columns))
        return _Pair(dual, self._freedom * (dual @ self._A - columns))
