"""Which solvers are tried, and in which order. docs/training.md says what each is for."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cgmt.arrays import Array
from cgmt.training.certificates import Solution, certificate_of
from cgmt.training.problem import Problem
from cgmt.training.solvers.active_set import ActiveSet
from cgmt.training.solvers.closed_forms import Constant, Interpolator
from cgmt.training.solvers.continuation import Continuation
from cgmt.training.solvers.homotopy import Homotopy
from cgmt.training.solvers.interior_point.solver import InteriorPoint
from cgmt.training.solvers.loop import Neighbour, Search, Solver, best_solution
from cgmt.training.solvers.reduction import OnFewerColumns
from cgmt.training.solvers.splitting import Splitting

# One walk along the homotopy beats a Newton method at each radius from so many radii on, unless the table is so tall.
_PATH_RADII = 15
_PATH_ROWS_PER_COLUMN = 4


def solve_radii(problem: Problem, radii: Array, tol: float, lookahead: int | None = None) -> Iterator[Solution]:
    """The best solution found for each of some positive, descending radii. The caller checks its gap.

    Radii are solved in batches. A caller that may not want them all limits those with `lookahead`.
    """
    certificate = certificate_of(problem, tol)
    solvers = regression_solvers(problem, radii, lookahead)
    neighbour = None
    for eps in radii.tolist():
        solution = best_solution(Search(certificate, eps, neighbour), solvers)
        if eps < problem.zero_threshold:
            neighbour = Neighbour(eps, solution)
        yield solution


def regression_solvers(problem: Problem, radii: Array, lookahead: int | None = None) -> list[Solver]:
    """The quick ones come first, and the robust ones last."""
    is_path = np.count_nonzero(radii < problem.zero_threshold) >= _PATH_RADII
    follows_path = is_path and problem.n <= _PATH_ROWS_PER_COLUMN * problem.p
    # Repeated rows among nearly dependent columns can defeat both interior-point methods, and not the homotopy.
    # The active set comes last to finish the homotopy's guess, if the walk has lost digits.
    fallbacks = [*interior_point_solvers(problem), Homotopy(problem), ActiveSet(problem)]
    return [
        Constant(problem),
        Splitting(problem, radii, lookahead),
        *([Homotopy(problem)] if follows_path else []),
        Interpolator(problem),
        ActiveSet(problem),
        Continuation(problem, fallbacks),
        *fallbacks,
    ]


def interior_point_solvers(problem: Problem) -> list[Solver]:
    """They take any loss. The second is slower, and serves data with a condition number past about 1e5."""
    return [OnFewerColumns(problem, partial(InteriorPoint, by_qr=by_qr)) for by_qr in (False, True)]
