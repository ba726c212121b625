"""Rows that are copies of each other. One that is held out while its copy trains would flatter every small radius.

So copies become one row with a weight, and weighted rows are put in an order of their own. A table with repeated rows
and one with whole-number weights then get the same folds, and the same fit.
"""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Indices, Matrix, dense

# Fewer copies than this share of the rows leak too little to give up the methods for equal weights.
_MATERIAL_SHARE = 0.05
# Among few levels, rows are alike by chance, and new rows will be too. That is ruled out if there are so many distinct
# rows, and in a sample of them some feature takes a different value on nearly every one.
_LEAST_DISTINCT = 8
_SAMPLE = 200
_NEARLY_EVERY = 0.9


class Originals(NamedTuple):
    rows: Indices  # one of each set of copies
    weights: Array  # the total of each set
    of_row: Indices  # each row's position among them, or −1 if it has no weight


def originals(X: Matrix, y: Array, weights: Array | None) -> Originals | None:
    """None if the rows are best left as they are."""
    n = len(y)
    if weights is None and np.count_nonzero(np.diff(np.sort(y))) + 1 > (1 - _MATERIAL_SHARE) * n:
        return None
    weights = np.ones(n) if weights is None else weights
    counted = np.flatnonzero(weights)
    _, firsts, positions = np.unique(_keys(X)[counted], return_index=True, return_inverse=True)
    rows = counted[firsts]
    is_material = len(rows) <= (1 - _MATERIAL_SHARE) * len(counted) or np.ptp(weights[counted]) > 0
    if not (is_material and _are_true_copies(X, y, counted, rows, positions)):
        if len(counted) == n:
            return None
        rows = counted
        positions = np.arange(len(counted))
    of_row = np.full(n, -1)
    of_row[counted] = positions
    totals = np.bincount(positions, weights[counted] / weights.max())
    return Originals(rows, np.asarray(totals, dtype=np.float64), of_row)


def _keys(X: Matrix) -> Array:
    """A number for each row, which is the same for equal rows. A BLAS might round those differently."""
    mixture = np.random.default_rng(0).uniform(1, 2, X.shape[1]) / X.shape[1]
    keys: Array = np.einsum("ij,j->i", X, mixture) if isinstance(X, np.ndarray) else X @ mixture
    return keys


def _are_true_copies(X: Matrix, y: Array, counted: Indices, rows: Indices, positions: Indices) -> bool:
    is_copy = counted != rows[positions]
    copies = counted[is_copy]
    their_originals = rows[positions[is_copy]]
    if len(rows) < _LEAST_DISTINCT or np.any(y[copies] != y[their_originals]):
        return False
    sample = X[rows[:: len(rows) // _SAMPLE + 1]]
    size = sample.shape[0]
    mostly_filled = np.flatnonzero((sample != 0).sum(axis=0) >= _NEARLY_EVERY * size - 1)
    changes = np.count_nonzero(np.diff(np.sort(dense(sample[:, mostly_filled]), axis=0), axis=0), axis=0)
    return bool(np.any(changes + 1 >= _NEARLY_EVERY * size) and not (X[copies] != X[their_originals]).sum())
