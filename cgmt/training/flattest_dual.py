"""The interpolation threshold's linear programme, for an interpolator whose dual α is not unique.

It finds the least ‖α‖∞ for which Xᵀα keeps its value on the fixed columns, and is within ±1 on the others. The
variables are a multiple s, which is maximised, and ρ = sα in the unit box.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.linalg

from cgmt.arrays import Array, Flags, length
from cgmt.checks.errors import ConvergenceError
from cgmt.training.design import DenseDesign

_MAX_ROUNDS = 200
# The programme's solver meets its constraints to about a tenth of this.
_VIOLATION = 1e-6
# Unit columns are dependent below this singular value.
_LEAST_SINGULAR_VALUE = 1e-12
# A row is loose if more than this share of it lies outside their span.
_LEAST_LOOSENESS = 1e-10
# A direction of their span lies within the loose rows if it keeps this share of its length there.
_WHOLE = 1 - 1e-6
# Stands in for zero in a divisor.
_TINY = 1e-30


class _Pinned(NamedTuple):
    """Which rows' α can move, and a row for each direction among them in which it cannot."""

    is_loose: Flags
    directions: Array


def least_peak(design: DenseDesign, alpha: Array, is_fixed: Flags) -> float:
    """`alpha` is any one that meets the conditions."""
    from scipy.optimize import linprog

    peak = np.abs(alpha).max()
    start = alpha / peak
    is_loose, directions = _pinned(design, is_fixed)
    size = int(is_loose.sum())
    equalities = np.column_stack([directions, -directions @ start[is_loose]]) * math.sqrt(design.n)
    largest_multiple = 1 / max(np.abs(start[~is_loose]).max(initial=0), _TINY)

    # Few of the other columns bind, so they join only once they are violated.
    inequalities = np.empty((0, size + 1))
    for _ in range(_MAX_ROUNDS):
        found = linprog(
            np.append(np.zeros(size), -1),
            A_ub=inequalities,
            b_ub=np.zeros(len(inequalities)),
            A_eq=equalities,
            b_eq=np.zeros(len(equalities)),
            bounds=[(-1, 1)] * size + [(0, largest_multiple)],
            method="highs-ipm",
            options={"presolve": False},
        )
        if not found.success or found.x[-1] <= 0:
            break
        multiple = found.x[-1]
        flattened = start.copy()
        flattened[is_loose] = found.x[:size] / multiple
        correlation = design.correlate(flattened) * peak
        excess = np.where(is_fixed, 0, np.abs(correlation) - 1)
        violated = np.argsort(-excess)[: min(int(np.sum(excess > _VIOLATION)), design.n)]
        if not len(violated):
            return float(peak / multiple)
        columns = design.X[:, violated] * np.sign(correlation[violated]) * peak
        new_rows = np.column_stack([columns[is_loose].T, start[~is_loose] @ columns[~is_loose] - 1])
        inequalities = np.vstack([inequalities, new_rows])
    raise ConvergenceError(f"the linear programme for the interpolation threshold failed: {found.message}")


def _pinned(design: DenseDesign, is_fixed: Flags) -> _Pinned:
    """A row outside every dependency has its α fixed. Few repeated rows then leave a small programme."""
    columns = np.column_stack([design.X[:, is_fixed], design.free_columns])
    lengths = length(columns.T)
    columns /= np.where(lengths > 0, lengths, 1)
    span = scipy.linalg.orth(columns, rcond=_LEAST_SINGULAR_VALUE)
    is_loose = 1 - length(span) ** 2 > _LEAST_LOOSENESS
    if is_loose.all():
        return _Pinned(is_loose, span.T)
    if not is_loose.any():
        return _Pinned(is_loose, np.empty((0, 0)))
    return _Pinned(is_loose, scipy.linalg.orth(span[is_loose], rcond=_WHOLE).T)
