"""Rows that are copies of each other. One that is held out while its copy trains would flatter every small radius.

So copies become one row with a weight, and rows of unequal weight are put in an order of their own. A table with
repeated rows and one with whole-number weights then get the same folds, and the same fit.
"""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Indices, Matrix, dense, power_of_two_near

# Fewer copies than this share of the rows leak too little to give up the methods for equal weights. And where chance
# gives as many, as among a few levels, new rows will be alike too.
_MATERIAL_SHARE = 0.05
# That chance is judged on the fullest columns, up to so many.
_COLUMNS_JUDGED = 500
_SUM_DIGITS = 10


class Originals(NamedTuple):
    rows: Indices  # one of each set of copies
    weights: Array  # the total of each set
    of_row: Indices  # each row's position among them, or −1 if it has no weight


def originals(X: Matrix, y: Array, weights: Array | None) -> Originals | None:
    """None if the rows are best left as they are."""
    n = len(y)
    if weights is None and np.count_nonzero(np.diff(np.sort(y))) + 1 > (1 - _MATERIAL_SHARE) * n:
        return None
    weights = np.ones(n) if weights is None else weights / weights.max()
    counted = np.flatnonzero(weights)
    keys = _keys(X, y)
    source = _sources(X, y, counted, keys)
    if len(counted) == n and np.array_equal(source, counted) and np.ptp(weights) == 0:
        return None

    rows, positions = np.unique(source, return_inverse=True)
    totals = np.asarray(np.bincount(positions, weights[counted]), dtype=np.float64)
    order = np.arange(len(rows))
    if np.ptp(totals):  # by the rows' sums, on which the order of the columns has no bearing but in the last digits
        sums = X.sum(axis=1)[rows]
        order = np.lexsort([keys[rows], y[rows], (sums / power_of_two_near(np.abs(sums).max())).round(_SUM_DIGITS)])
    of_row = np.full(n, -1)
    of_row[counted] = np.argsort(order)[positions]
    return Originals(rows[order], totals[order], of_row)


def _keys(X: Matrix, y: Array) -> Array:
    """A number for each row, which is the same for equal rows. A BLAS might round those differently."""
    mixture = np.random.default_rng(0).uniform(1, 2, X.shape[1]) / (2 * X.shape[1])
    keys: Array = np.einsum("ij,j->i", X, mixture) if isinstance(X, np.ndarray) else X @ mixture
    return keys / 2 + y / 2


def _sources(X: Matrix, y: Array, counted: Indices, keys: Array) -> Indices:
    """For each counted row, the first of its copies; or itself, if copies are not to be merged."""
    _, firsts, positions = np.unique(keys[counted], return_index=True, return_inverse=True)
    if len(firsts) > (1 - _MATERIAL_SHARE) * len(counted):
        return counted
    source: Indices = counted[firsts[positions]]
    if _are_alike_by_chance(X[counted[firsts]]):
        return counted
    differs = (y[counted] != y[source]) | ((X[counted] != X[source]).sum(axis=1) > 0)
    return np.where(differs, counted, source)


def _are_alike_by_chance(distinct: Matrix) -> bool:
    """Whether a new row would often equal one of these, if each column were drawn on its own."""
    n = distinct.shape[0]
    pairs = n * (n - 1) / 2
    expected_copies = float(n)
    for column in np.argsort(-(distinct != 0).sum(axis=0), kind="stable")[: _COLUMNS_JUDGED if pairs else 0]:
        _, counts = np.unique(dense(distinct[:, [column]]), return_counts=True)
        expected_copies *= max(counts @ (counts - 1) / 2, 1) / pairs
        if expected_copies < _MATERIAL_SHARE:
            return False
    return True
