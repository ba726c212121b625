"""How much each row alone decides of a fit, and so which rows the leave-one-out formula cannot speak for.

The formula assumes that no residual or coefficient changes sign, and no column its scale, when a row is taken
out. The only row of a rare category breaks that, and so does one with a mistyped cell.
"""

import numpy as np
from numpy.typing import NDArray

from cgmt.checks.arguments import Array
from cgmt.model.attacks import length
from cgmt.training.least_squares import regular_factor, row_space
from cgmt.training.problem import Problem
from cgmt.training.validation.folds import Rows

# A row's *reach* is h/(1 − h), with h its leverage: the variance of its held-out prediction over that of the noise.
_LARGE_REACH = 0.12
# Under ℓ2, among this many rows the formula's errors average out even if every reach is large, as in a wide table.
MANY_ROWS = 300
# There a row is refitted if its reach is so many times the median, or its length grows so much when rescaled.
_OUTSTANDING = 4
_LARGE_GROWTH = 1.25
# A row with this share of the target's sum of squares moves the fit, whatever its leverage.
_LARGE_SHARE_OF_TARGET = 0.2
# What rounding leaves of 1 − h for a row that no other spans.
NO_SLACK = 1e-10
# The ridge penalties at which the reach in a wide table is judged, as shares of the mean eigenvalue.
_WIDE_PENALTIES = (1.0, 0.01)
# Below this share of the mean, the eigenvalues of XXᵀ are lost in the formula's own regularisation.
_LEAST_EIGENVALUE = 1e-9
# Rows with a correction above this share of the sum of squares (or where errors cancel, also so many times the mean)
# are refitted, if between them they hold more than the tolerated share.
_LARGE_CORRECTION = 0.003
_OUTSTANDING_CORRECTION = 12
_TOLERATED_DOUBT = 0.04
# A shift of this many times the median held-out residual makes the loss act like |r|.
_LARGE_SHIFT = 3
# A residual below this share of the shift is zero.
_EXACT = 1e-6
# With this many rows per column, the whole correction is a few percent unless the exact rows show otherwise.
_PLENTIFUL_ROWS = 100
# Below this share of the target's sum of squares, the held-out errors are those of rounding.
_NO_ERROR = 1e-20
_BLOCK_ENTRIES = 1 << 18


def leverages(problem: Problem) -> Array:
    """The diagonal of the hat matrix of least squares."""
    factor = regular_factor(problem, by_rows=False) if problem.is_tall else None
    if factor is None:
        squares: Array = length(row_space(problem).scores) ** 2
    else:
        squares = np.concatenate([length(factor.half_solve(block)) ** 2 for block in _blocks(problem.X)])
    return squares + problem.intercept / problem.n


def rows_to_refit(problem: Problem, is_rescaled: bool) -> Rows:
    """`is_rescaled` says whether the columns are filled or scaled anew without the row."""
    errors_cancel = _errors_cancel(problem)
    if problem.is_tall:
        slack = 1 - leverages(problem)
        reach = 1 / np.maximum(slack, NO_SLACK) - 1
        is_risky = (slack < NO_SLACK) | (_stands_out(reach) if errors_cancel else reach > _LARGE_REACH)
    elif errors_cancel:
        is_risky = _risky_in_wide_table(problem)
    else:
        return np.arange(problem.n)
    # A row's share of a column is at most its leverage, so this adds rows only where large leverages pass.
    if is_rescaled and errors_cancel and problem.n * _LARGE_REACH < _OUTSTANDING * problem.p:
        is_risky |= _moves_scales(problem)
    return np.flatnonzero(is_risky | (problem.y**2 > _LARGE_SHARE_OF_TARGET * (problem.y @ problem.y)))


def doubtful_rows(problem: Problem, residual: Array, held_out: Array, shift: float) -> Rows:
    """Which of some held-out residuals, by the formula at one radius, rest too much on it.

    `shift` is ε‖θ‖*. The formula's error is at most about its correction to the squared residual.
    """
    correction = np.abs(held_out**2 - residual**2)
    total = float(held_out @ held_out)
    if total <= _NO_ERROR * float(problem.y @ problem.y):
        return np.arange(0)
    is_doubtful = correction > _LARGE_CORRECTION * total
    if _errors_cancel(problem):
        is_doubtful &= correction > _OUTSTANDING_CORRECTION * correction.mean()
    # With a shift far above the residuals the loss is like |r|, and taking out any row changes signs. The formula
    # sends the rows that were fitted exactly far past the next change.
    if shift > _LARGE_SHIFT * np.median(np.abs(held_out)):
        is_exact = np.abs(residual) <= _EXACT * shift
        has_few_rows = problem.n < max(MANY_ROWS, _PLENTIFUL_ROWS * problem.p)
        if has_few_rows or correction[is_exact].sum() > _TOLERATED_DOUBT * total:
            return np.arange(len(residual))
    return np.flatnonzero(is_doubtful & (correction[is_doubtful].sum() > _TOLERATED_DOUBT * total))


def _stands_out(reach: Array) -> NDArray[np.bool_]:
    return reach > max(_LARGE_REACH, _OUTSTANDING * float(np.median(reach)))


def _risky_in_wide_table(problem: Problem) -> NDArray[np.bool_]:
    values, vectors = problem.row_eigen
    if np.quantile(values, 0.25) <= _LEAST_EIGENVALUE * values.mean():
        return np.ones(problem.n, dtype=bool)
    is_risky, squares = np.zeros(problem.n, dtype=bool), vectors**2
    for share in _WIDE_PENALTIES:
        penalty = share * values.mean()
        slack = squares @ (penalty / (values + penalty)) - problem.intercept / problem.n
        is_risky |= _stands_out(1 / slack - 1)
    return is_risky


def _moves_scales(problem: Problem) -> NDArray[np.bool_]:
    """Whether a row's squared length grows much once the columns are standardised without it."""
    centred = problem.X - problem.X.mean(axis=0)
    shares = np.square(centred, out=centred)
    shares /= np.maximum(shares.sum(axis=0), 1e-300)
    flags = []
    for block in _blocks(shares):
        remaining = 1 - block * (problem.n / (problem.n - 1))
        # A column that is constant without the row gets no coefficient, whatever its scale.
        grown = block / np.where(remaining > 1e-14, remaining, 1)
        flags.append(grown.sum(axis=1) > _LARGE_GROWTH * block.sum(axis=1))
    return np.concatenate(flags)


def _blocks(matrix: Array) -> list[Array]:
    return np.array_split(matrix, min(matrix.size // _BLOCK_ENTRIES + 1, len(matrix)))


def _errors_cancel(problem: Problem) -> bool:
    return problem.attack == "l2" and problem.n >= MANY_ROWS
