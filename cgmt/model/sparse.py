"""A sparse signal."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.arguments import Array, check_size, scalar
from cgmt.model.errors import ArgumentError
from cgmt.model.populations import Groups, checked_variances
from cgmt.model.spectrum import MAX_EIGENVALUES


@dataclass(frozen=True, eq=False, init=False)
class Sparse:
    """A `fraction` of the coefficients is Gaussian, and the rest are zero.

    The features are independent, and each of the `variances` (by default 1) has an equal share of them.
    """

    fraction: float
    variances: Array

    def __init__(self, fraction: float, variances: ArrayLike | None = None) -> None:
        if not 1e-12 <= scalar("fraction", fraction) <= 1:
            raise ArgumentError("fraction", f"must be from 1e-12 to 1, got {fraction:g}")
        checked = checked_variances("variances", [1.0] if variances is None else variances)
        check_size("variances", len(checked), MAX_EIGENVALUES)
        vars(self).update(fraction=float(fraction), variances=checked)

    def groups(self) -> Groups:
        size = len(self.variances)
        share = np.repeat([self.fraction, 1 - self.fraction], size) / size
        kept = share > 0
        return Groups(share[kept], np.tile(self.variances, 2)[kept], np.repeat([1 / self.fraction, 0], size)[kept])
