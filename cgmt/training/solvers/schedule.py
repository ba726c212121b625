"""Which solvers are tried, and in which order. docs/training.md says what each is for."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cgmt.arrays import Array
from cgmt.model.losses import HingeLoss, MaxMarginLoss
from cgmt.training.certificates import Solution, certificate_of
from cgmt.training.problem import Problem
from cgmt.training.solvers.active_set import ActiveSet
from cgmt.training.solvers.closed_forms import Constant, Interpolator
from cgmt.training.solvers.continuation import SMALL_RADIUS, Continuation
from cgmt.training.solvers.interior_point.solver import InteriorPoint
from cgmt.training.solvers.loop import Solver, Walk
from cgmt.training.solvers.multipliers.solver import Multipliers
from cgmt.training.solvers.row_span import InRowSpan, lies_in_row_span
from cgmt.training.solvers.splitting import NEARLY_LINEAR, Splitting
from cgmt.training.solvers.working_sets import OnWorkingSets

# A basis of the rows costs an eigendecomposition. It pays from so many radii, or so many columns for each row.
_RADII_FOR_BASIS = 4
_COLUMNS_PER_ROW_FOR_BASIS = 16
# While a Gram matrix takes no more multiplications than this, the interior-point method is quick, and it is the surest.
_SMALL_GRAM = 1e7
# The method of multipliers then has so many Newton steps in which to finish a guess.
_FINISHING_STEPS = 25
# A classifier with no more columns than these, or rows, is quickest by that method too.
_FEW_COLUMNS = 64
_FEW_ROWS = 400


def solve_radii(problem: Problem, radii: Array, tol: float, lookahead: int | None = None) -> Iterator[Solution]:
    """The best solution found for each of some positive, descending radii. The caller checks its gap.

    Radii are solved in batches. A caller that may not want them all limits those with `lookahead`.
    """
    walk = Walk(certificate_of(problem, tol), solvers_for(problem, radii, lookahead), problem.zero_threshold)
    return map(walk.solve, radii.tolist())


def solvers_for(problem: Problem, radii: Array, lookahead: int | None = None) -> list[Solver]:
    """The quick ones come first, and the robust ones last."""

    def quick(each: Problem) -> list[Solver]:
        splitting = [] if _is_for_interior_point(each) else [Splitting(each, radii, lookahead)]
        return [Constant(each), *splitting, Interpolator(each)]

    if not lies_in_row_span(problem):
        return [*quick(problem), *_newton_methods(problem)]
    # At a tiny radius, the way back from the basis may lose digits that count.
    without_basis: list[Solver] = [Interpolator(problem), InteriorPoint(problem), Multipliers(problem)]
    is_path = np.count_nonzero(radii < problem.zero_threshold) >= _RADII_FOR_BASIS
    if is_path or problem.p >= _COLUMNS_PER_ROW_FOR_BASIS * problem.n:
        in_span = InRowSpan(problem, radii, lookahead, lambda small: [*quick(small), *_newton_methods(small)])
        return [Constant(problem), in_span, *without_basis]
    return [*quick(problem), InRowSpan(problem, radii, 1, _newton_methods), *without_basis]


def _newton_methods(problem: Problem) -> list[Solver]:
    # The second interior-point method is slower, and serves data with a condition number past about 1e5.
    interior: list[Solver] = [OnWorkingSets(problem, partial(InteriorPoint, by_qr=by_qr)) for by_qr in (False, True)]
    if _is_for_interior_point(problem):
        # A working set may be too few columns to separate the classes.
        needs_all = isinstance(problem.loss, MaxMarginLoss) and problem.design.is_tall
        return [InteriorPoint(problem) if needs_all else interior[0], Multipliers(problem), interior[1]]
    active_set = ActiveSet(problem)
    if _has_small_gram(problem):
        finish = active_set if problem.has_exact_finish else Multipliers(problem, most_steps=_FINISHING_STEPS)
        sure = [*interior, Multipliers(problem), active_set]
        return [finish, Continuation(problem, sure), *sure]
    # From scratch, a radius far below the zero threshold is quicker by the interior-point method.
    is_wide_linf = problem.is_dense and problem.attack.is_sparse and not problem.design.is_tall
    least_share = 0.0
    if is_wide_linf:
        least_share = NEARLY_LINEAR
    elif problem.has_exact_finish:
        least_share = SMALL_RADIUS
    near = Multipliers(problem, least_cold_radius=least_share * problem.zero_threshold)
    sure = [*interior, Multipliers(problem)] if least_share else interior
    # The active set finishes the guess of splitting, and then any that the multipliers leave.
    return [active_set, near, active_set, Continuation(problem, sure), *sure]


def _is_for_interior_point(problem: Problem) -> bool:
    """Some classifiers, on which the other methods' proximal maps would cost more than its factorisations do."""
    if not problem.has_labels or not InteriorPoint(problem).suits(eps=1.0):
        return False
    # Under max-margin, rows on the margin take nearly every degree of freedom, and splitting stalls.
    if isinstance(problem.loss, MaxMarginLoss) or _has_small_gram(problem):
        return True
    if problem.has_decay or not problem.is_dense:
        return problem.design.width <= _FEW_COLUMNS
    # It also finds out in a few steps whether the classes are separable.
    is_smooth = not isinstance(problem.loss, HingeLoss)
    return problem.design.width <= _FEW_COLUMNS or (is_smooth and (problem.attack.is_sparse or problem.n <= _FEW_ROWS))


def _has_small_gram(problem: Problem) -> bool:
    shorter, longer = sorted([problem.n, problem.design.width])
    return longer * shorter**2 <= _SMALL_GRAM
