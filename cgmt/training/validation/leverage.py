"""How much each row alone decides of a fit, and so which rows the leave-one-out formula cannot speak for.

The formula assumes that no residual or coefficient changes sign, and no column its scale, when a row is taken
out. The only row of a rare category breaks that, and so does one with a mistyped cell.
"""

from weakref import WeakKeyDictionary

import numpy as np

from cgmt.arrays import Array, Flags, Indices, blocks_for_products, length, row_blocks
from cgmt.training.design import DenseDesign
from cgmt.training.least_squares import regular_factor, spans
from cgmt.training.problem import Problem

# A row's *reach* is h/(1 − h), with h its leverage: the variance of its held-out prediction over that of the noise.
_LARGE_REACH = 0.12
# Under ℓ2, among this many rows the formula's errors average out even if every reach is large, as in a wide table.
_MANY_ROWS = 300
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
EXACT_RESIDUAL = 1e-6
# With this many rows per column, the whole correction is a few percent unless the exact rows show otherwise.
_PLENTIFUL_ROWS = 100
# Below this share of the target's sum of squares, the held-out errors are those of rounding.
_NO_ERROR = 1e-20
# Without a row, a column that keeps less than this share of its sum of squares is constant.
_NO_VARIATION = 1e-14
_BLOCK_ENTRIES = 1 << 18

_known_leverages: WeakKeyDictionary[DenseDesign, Array] = WeakKeyDictionary()


def errors_cancel(problem: Problem) -> bool:
    """Whether the formula's errors on single rows average out."""
    return problem.attack.is_euclidean and problem.n >= _MANY_ROWS


def leverages(design: DenseDesign) -> Array:
    """The diagonal of the hat matrix of least squares. A search needs it at its start, and perhaps at its end."""
    if design not in _known_leverages:
        _known_leverages[design] = _leverages(design)
    return _known_leverages[design]


def _leverages(design: DenseDesign) -> Array:
    factor = regular_factor(design, by_rows=False) if design.is_tall else None
    if factor is None:
        squares: Array = length(spans(design).columns) ** 2
    else:
        blocks = blocks_for_products(design.X)
        squares = np.concatenate([length(factor.half_solve(block)) ** 2 for block in blocks])
    return squares + _free_leverages(design)


def _free_leverages(design: DenseDesign) -> Array:
    return length(design.free_columns) ** 2 / design.n


def rows_to_refit(problem: Problem, is_rescaled: bool) -> Indices:
    """`is_rescaled` says whether the columns are filled or scaled anew without the row."""
    design = problem.dense
    is_averaged = errors_cancel(problem)
    if design.is_tall:
        slack = 1 - leverages(design)
        reach = 1 / np.maximum(slack, NO_SLACK) - 1
        is_risky = (slack < NO_SLACK) | (_stands_out(reach) if is_averaged else reach > _LARGE_REACH)
    elif is_averaged:
        is_risky = _risky_in_wide_table(design)
    else:
        return np.arange(problem.n)
    # A row's share of a column is at most its leverage, so this adds rows only where large leverages pass.
    if is_rescaled and is_averaged and problem.n * _LARGE_REACH < _OUTSTANDING * problem.p:
        is_risky |= _moves_scales(design)
    return np.flatnonzero(is_risky | (problem.y**2 > _LARGE_SHARE_OF_TARGET * (problem.y @ problem.y)))


def doubtful_rows(problem: Problem, residual: Array, held_out: Array, shift: float) -> Indices:
    """Which of some held-out residuals, by the formula at one radius, rest too much on it.

    `shift` is ε‖θ‖*. The formula's error is at most about its correction to the squared residual.
    """
    correction = np.abs(held_out**2 - residual**2)
    total = float(held_out @ held_out)
    if total <= _NO_ERROR * float(problem.y @ problem.y):
        return np.arange(0)
    is_doubtful = correction > _LARGE_CORRECTION * total
    if errors_cancel(problem):
        is_doubtful &= correction > _OUTSTANDING_CORRECTION * correction.mean()
    # With a shift far above the residuals the loss is like |r|, and taking out any row changes signs. The formula
    # sends the rows that were fitted exactly far past the next change.
    if 2 * np.count_nonzero(np.abs(held_out) < shift / _LARGE_SHIFT) > len(held_out):
        is_exact = np.abs(residual) <= EXACT_RESIDUAL * shift
        has_few_rows = problem.n < max(_MANY_ROWS, _PLENTIFUL_ROWS * problem.p)
        if has_few_rows or correction[is_exact].sum() > _TOLERATED_DOUBT * total:
            return np.arange(len(residual))
    return np.flatnonzero(is_doubtful & (correction[is_doubtful].sum() > _TOLERATED_DOUBT * total))


def _stands_out(reach: Array) -> Flags:
    return reach > max(_LARGE_REACH, _OUTSTANDING * float(np.median(reach)))


def _risky_in_wide_table(design: DenseDesign) -> Flags:
    values, vectors = design.row_eigen
    if np.quantile(values, 0.25) <= _LEAST_EIGENVALUE * values.mean():
        return np.ones(design.n, dtype=bool)
    squares = vectors**2
    is_risky = np.zeros(design.n, dtype=bool)
    for share in _WIDE_PENALTIES:
        penalty = share * values.mean()
        slack = squares @ (penalty / (values + penalty)) - _free_leverages(design)
        is_risky |= _stands_out(1 / slack - 1)
    return is_risky


def _moves_scales(design: DenseDesign) -> Flags:
    """Whether a row's squared length grows much once the columns are standardised without it."""
    means = design.X.mean(axis=0)
    totals = np.zeros(design.p)
    for block in row_blocks(design.X, _BLOCK_ENTRIES):
        totals += np.square(block - means).sum(axis=0)
    totals[totals == 0] = 1
    flags = []
    for block in row_blocks(design.X, _BLOCK_ENTRIES):
        shares = np.square(block - means) / totals
        remaining = 1 - shares * (design.n / (design.n - 1))
        # A column that is constant without the row gets no coefficient, whatever its scale.
        grown = shares / np.where(remaining > _NO_VARIATION, remaining, 1)
        flags.append(grown.sum(axis=1) > _LARGE_GROWTH * shares.sum(axis=1))
    return np.concatenate(flags)
