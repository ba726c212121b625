"""The linear system of a Newton step, and three ways to solve it.

With D the compliance, s the signs, F the freedom and ν the direction of a `Linearisation`, it is

    D·Δu + A·Δθ − s·Δt = −g,      Δθ = F·(AᵀΔu − ν·pull),
    Δt = ε·νᵀΔθ,                  pull = ε(sᵀΔu + stiffness·Δt) − flatness·νᵀΔθ.

The first line is solved for each of the three right sides 1, Δt and the pull. The second then gives their multiples.
Only the *support* takes part: the columns that have some freedom.
"""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.training.design import DenseDesign, StoredDesign
from cgmt.training.linalg import LARGEST_SPARSE_FACTOR, PlainCholesky, add_to_diagonal, gram
from cgmt.training.solvers.multipliers.subproblem import Direction, Linearisation
from cgmt.training.solvers.multipliers.updates import RowFactor, UpdatedGram

# From so many columns in the support for each row, the rows' factor is the cheaper, since it lasts for many steps.
_BY_ROWS_FROM = 0.5
# Conjugate gradients stop at this share of the first residual, or after so many steps.
_CG_SHARE = 0.1
_MAX_CG_STEPS = 2000
# On a sparse design they are tried first if the factor would be larger than this.
_SMALL_SPARSE_FACTOR = 150
# A factorisation's cost is its side cubed over this, where theirs is the entries, and so many passes over the rows.
_FACTOR_SPEED = 30
_PASSES = 10


class WorkingSet(NamedTuple):
    design: StoredDesign
    columns: Indices  # their positions in the whole design


class NewtonSteps:
    """It keeps what the steps of all rounds and radii share."""

    def __init__(self, whole: StoredDesign) -> None:
        self._whole = whole
        self._rows = RowFactor(whole)
        self._columns: tuple[StoredDesign, UpdatedGram] | None = None

    def direction(self, working: WorkingSet, eps: float, system: Linearisation, gradient: Array) -> Direction:
        design = working.design
        in_support = int(np.count_nonzero(system.freedom))
        is_dense = isinstance(design, DenseDesign)
        side = min(in_support, design.n)
        if not is_dense and side > LARGEST_SPARSE_FACTOR:
            return _by_gradients(design, eps, system, gradient, _MAX_CG_STEPS)[0]
        if not is_dense and side > _SMALL_SPARSE_FACTOR:
            # As many steps as take the time of a factorisation.
            affordable = side**3 / _FACTOR_SPEED / (design.matrix.size + _PASSES * design.n)
            found, has_converged = _by_gradients(design, eps, system, gradient, int(affordable))
            if has_converged:
                return found
        if in_support > (_BY_ROWS_FROM if is_dense and not self._whole.is_tall else 1) * design.n:
            return self._by_rows(working, eps, system, gradient)
        return self._by_columns(design, eps, system, gradient)

    def _by_rows(self, working: WorkingSet, eps: float, system: Linearisation, gradient: Array) -> Direction:
        """Through D + AFAᵀ."""
        design = working.design
        freedom = np.zeros(self._whole.width)
        freedom[working.columns] = system.freedom
        pulled = system.freedom * system.direction
        self._rows.move_to(system.compliance, freedom)
        halves, solved = self._rows.solve_halfway(np.array([-gradient, system.signs, design.times(pulled)]))
        along_direction = solved @ halves[2] - [0, 0, pulled @ system.direction]
        multiples = _multiples(eps, system, along_direction, solved @ halves[1])
        dual = self._rows.finish(multiples @ solved)
        return Direction(dual, design.correlate_all(dual), shift=float(multiples[1]))

    def _by_columns(self, design: StoredDesign, eps: float, system: Linearisation, gradient: Array) -> Direction:
        """Through AᵀD⁻¹A + F⁻¹ on the support."""
        support = np.flatnonzero(system.freedom)
        freedom = system.freedom[support]
        direction = system.direction[support]
        rows = np.array([-gradient, system.signs, np.zeros(design.n)])
        right = np.vstack([design.correlate_all(rows[:2] / system.compliance)[:, support], -direction])
        matrix = add_to_diagonal(self._column_gram(design, 1 / system.compliance, support), 1 / freedom)
        solved = PlainCholesky(matrix).solve(right)
        along_signs = rows @ (system.signs / system.compliance) - solved @ right[1]
        multiples = _multiples(eps, system, solved @ direction, along_signs)

        coef = np.zeros(design.width)
        coef[support] = multiples @ solved
        dual = (multiples @ rows - design.times(coef)) / system.compliance
        # On the support the equations give AᵀΔu with far less error than a product, which long steps would magnify.
        correlation = design.correlate_all(dual)
        correlation[support] = coef[support] / freedom + direction * multiples[2]
        return Direction(dual, correlation, shift=float(multiples[1]))

    def _column_gram(self, design: StoredDesign, weights: Array, support: Indices) -> Array:
        if not isinstance(design, DenseDesign):
            return gram(design.columns(support), weights)
        if self._columns is None or self._columns[0] is not design:
            self._columns = design, UpdatedGram(design.matrix, design.weighted(np.ones(design.n)), design.column_gram)
        return self._columns[1].at(weights).take(support, axis=0).take(support, axis=1)


def _multiples(eps: float, system: Linearisation, along_direction: Array, along_signs: Array) -> Array:
    """1, Δt and the pull, from the νᵀΔθ and sᵀΔu that each of the three right sides gives."""
    shift = eps * along_direction
    pull = eps * along_signs + (eps * eps * system.stiffness - system.flatness) * along_direction
    matrix = np.array([[1 - shift[1], -shift[2]], [-pull[1], 1 - pull[2]]])
    return np.append(1, np.linalg.solve(matrix, [shift[0], pull[0]]))


def _by_gradients(
    design: StoredDesign, eps: float, system: Linearisation, gradient: Array, most_steps: int
) -> tuple[Direction, bool]:
    """Conjugate gradients in Δu, and whether they converged. Even if not, the direction descends."""
    support = np.flatnonzero(system.freedom)
    A = design.columns(support)
    assert not isinstance(A, np.ndarray)
    transposed = A.T
    freedom = system.freedom[support]
    on_support = system._replace(freedom=freedom, direction=system.direction[support])

    def product(dual: Array) -> Array:
        of_rows, coef = on_support.changes(eps, dual, transposed @ dual)
        of_rows += A @ coef
        return of_rows

    inverse_diagonal = 1 / (system.compliance + A.power(2) @ freedom)
    dual = np.zeros(design.n)
    remainder = -gradient
    way = inverse_diagonal * remainder
    size = float(remainder @ way)
    goal = _CG_SHARE**2 * size
    for _ in range(most_steps):
        if not size > goal:
            break
        image = product(way)
        stride = size / float(way @ image)
        dual += stride * way
        remainder -= stride * image
        scaled = inverse_diagonal * remainder
        last_size = size
        size = float(remainder @ scaled)
        way = scaled + (size / last_size) * way
    return Direction(dual, design.correlate_all(dual)), size <= goal
