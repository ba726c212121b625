"""The r and θ that minimise Σω·(L(s) + (r − z)²/2μ) + Σ(Γθ²/2 + (θ − v)²/2η), with s the shortfall of r and θ.

The residuals and the coefficients meet only through the shift t = ε‖θ‖* and the penalty λ = εΣw. Given t the rows
have their weights w, and given λ the coefficients have their norm. So only t is unknown.

The inputs may have a row for each of several radii. A number for each radius is then a column.
"""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.training.solvers.proximal.coefficient_side import CoefficientSide
from cgmt.training.solvers.proximal.row_side import RowSide

_MAX_STEPS = 60


class Coupling(NamedTuple):
    shift: Array
    penalty: Array


def couple(rows: RowSide, coefficients: CoefficientSide, eps: Array, shift: Array, tolerance: float) -> Coupling:
    """By Newton's method from a guess at t, until its relative step is within the tolerance."""
    low = np.full(shift.shape, -np.inf)
    high = np.full(shift.shape, np.inf)
    for _ in range(_MAX_STEPS):
        total, growth = rows.total_weight(shift)
        step = np.minimum(coefficients.excess(eps, shift, eps * total, eps * growth), shift)
        is_done = np.abs(step) <= tolerance * shift
        if is_done.all():
            break
        low = np.where(step < 0, shift, low)
        high = np.where(step > 0, shift, high)
        newton = shift - step
        # On a piecewise linear equation, steps that may land on the ends of the bracket can cycle.
        is_inside = (low < newton) & (newton < high)
        shift = np.where(is_inside | is_done, newton, (np.maximum(low, 0) + high) / 2)
    return Coupling(shift - step, eps * (total - growth * step))
