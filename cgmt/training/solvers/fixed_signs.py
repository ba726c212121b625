"""Newton's method for the squared loss, once the signs of the residuals and of the coefficients are known.

Let s be the residuals' signs, 0 on the rows Z that are fitted exactly, and A the columns in use. With t = ε‖θ‖* and
ν the gradient of that norm, the optimality conditions are smooth:

    u/ω = r + t·s off Z,    r = 0 on Z,    Aᵀu = λν,    λ = ε(sᵀΩr + nt),

with ω the rows' weights, and Ω their diagonal matrix. For ℓ1 they are linear.
"""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, length
from cgmt.training.linalg import Cholesky, add_to_diagonal, gram
from cgmt.training.problem import Problem

# The steps that share one factorisation.
_STEPS = 3


class Signs(NamedTuple):
    """0 marks a row that is fitted exactly, or a column that is not in use."""

    rows: Array
    columns: Array


class _Point(NamedTuple):
    """What follows from the coefficients."""

    direction: Array  # ν, and 0 for the free columns
    residual: Array  # r
    shift: float  # t
    penalty: float  # λ


def solve_for_signs(problem: Problem, eps: float, signs: Signs, coef: Array, dual: Array) -> tuple[Array, Array]:
    """The coefficients and the dual that meet the conditions, from some that are near them."""
    conditions = _Conditions(problem, eps, signs)
    in_use = coef[conditions.columns]
    point = conditions.point(in_use)
    system = _ConstrainedSystem(conditions.hessian(point, in_use), conditions.exact_rows)
    A = conditions.design.matrix
    exact = conditions.exact
    design = problem.design
    force = design.per_weight(dual)
    exact_weights = 1.0 if design.row_weights is None else design.row_weights[exact]

    for number in range(_STEPS):
        if number:
            point = conditions.point(in_use)
        # The dual is refined as a variable of its own: recomputing it from r would lose its small digits.
        # First it is made r + t·s on the rows off Z. Those of Z count in the Hessian, so they take up their r too.
        force = force + np.where(signs.rows == 0, point.residual, point.residual + point.shift * signs.rows - force)
        step, push = system.solve(design.weighted(force) @ A - point.penalty * point.direction, point.residual[exact])
        # The push is the change in the multipliers of Z. Then u follows the changes that the step makes to t and r.
        force[exact] += push / exact_weights
        force += eps * (point.direction @ step) * signs.rows - A @ step
        in_use = in_use + step

    coef = np.zeros_like(coef)
    coef[conditions.columns] = in_use
    return coef, design.weighted(force)


class _Conditions:
    def __init__(self, problem: Problem, eps: float, signs: Signs) -> None:
        self._problem = problem
        self._eps = eps
        self._weighted_signs = problem.design.weighted(signs.rows)
        support = np.flatnonzero(signs.columns)
        self._column_signs = signs.columns[support]
        self.columns = problem.design.with_unattacked(support)
        self.design = problem.dense.restricted(support)
        self.exact = np.flatnonzero(signs.rows == 0)
        self.exact_rows = self.design.matrix[self.exact] if len(self.exact) < problem.n else self.design.matrix

    def point(self, coef: Array) -> _Point:
        problem = self._problem
        attacked = coef[: self.design.p]
        gradient = self._column_signs if problem.attack.is_sparse else problem.attack.worst_direction(attacked)
        direction = self.design.padded(gradient)
        residual = problem.y - self.design.times(coef)
        shift = self._eps * float(direction @ coef)
        penalty = self._eps * float(self._weighted_signs @ residual + problem.n * shift)
        return _Point(direction, residual, shift, penalty)

    def hessian(self, point: _Point, coef: Array) -> Array:
        """Of Σωᵢ(sᵢrᵢ + t)²/2, which is AᵀΩA − ε(AᵀΩs·νᵀ + ν·sᵀΩA) + nε²ννᵀ, plus λ times that of the norm.

        The rows of Z may stay in AᵀΩA, since their residuals are constrained anyway.
        """
        whole = self._problem.dense
        eps = self._eps
        A = self.design.matrix
        hessian = (
            gram(A, whole.row_weights) if whole.is_wide else whole.column_gram[self.columns[:, None], self.columns]
        )
        along_direction = whole.n * eps**2
        if self._problem.attack.is_euclidean:
            # The norm's Hessian is (I − ννᵀ)/‖θ‖. Wrong signs must not make its weight negative.
            size = self.design.p
            ridge = max(point.penalty, whole.n * eps * point.shift) / float(length(coef[:size]))
            add_to_diagonal(hessian[:size, :size], ridge)
            along_direction -= ridge
        # The rest is ν·wᵀ + w·νᵀ, which one product gives.
        pair = np.array([point.direction, along_direction / 2 * point.direction - eps * (self._weighted_signs @ A)])
        hessian += pair.T @ pair[::-1]
        return hessian


class _ConstrainedSystem:
    """H·step = right + Eᵀ·push and E·step = wanted, by the Schur complement E·H⁻¹·Eᵀ."""

    def __init__(self, hessian: Array, exact_rows: Array) -> None:
        self._exact_rows = exact_rows
        self._factor = Cholesky(hessian)
        self._coupling = self._factor.half_solve(exact_rows)
        # With more constraints than unknowns, the shortest push is found through the smaller Gram matrix.
        self._is_overdetermined = len(exact_rows) > self._factor.rank
        tall = self._coupling if self._is_overdetermined else self._coupling.T
        self._schur = Cholesky(gram(tall)) if len(exact_rows) else None

    def solve(self, right: Array, wanted: Array) -> tuple[Array, Array]:
        """The step and the push."""
        if self._schur is None:
            return self._factor.solve(right), np.zeros(0)
        excess = wanted - self._coupling @ self._factor.half_solve(right)
        if self._is_overdetermined:
            push = self._coupling @ self._schur.solve(self._schur.solve(excess @ self._coupling))
        else:
            push = self._schur.solve(excess)
        return self._factor.solve(right + push @ self._exact_rows), push
