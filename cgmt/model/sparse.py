"""A sparse signal."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, check_size, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.populations import Groups, checked_variances
from cgmt.model.spectrum import MAX_EIGENVALUES, Spectrum


@dataclass(frozen=True, eq=False, init=False)
class Sparse:
    """A `fraction` of the coefficients is Gaussian, and the rest are zero.

    The features are independent, and each of the `variances` (by default 1) has an equal share of them.
    A diagonal `Spectrum` with no alignment may give the variances.
    """

    fraction: float
    variances: Array
    formula: str | None

    def __init__(self, fraction: float, variances: ArrayLike | Spectrum | None = None) -> None:
        if not 1e-12 <= scalar("fraction", fraction) <= 1:
            raise ArgumentError("fraction", f"must be from 1e-12 to 1, got {fraction:g}")
        formula = None
        if isinstance(variances, Spectrum):
            if not variances.is_diagonal or np.ptp(variances.alignment) > 0:
                raise ArgumentError("fraction", "needs a diagonal spectrum with no alignment, so not ar1")
            formula = variances.formula and f"sparse:{float(fraction)!r}:{variances.formula}"
            variances = variances.eigenvalues
        checked = checked_variances("variances", [1.0] if variances is None else variances)
        check_size("variances", len(checked), MAX_EIGENVALUES)
        vars(self).update(fraction=float(fraction), variances=checked, formula=formula)

    def groups(self) -> Groups:
        size = len(self.variances)
        share = np.repeat([self.fraction, 1 - self.fraction], size) / size
        kept = share > 0
        variance, power = np.tile(self.variances, 2), np.repeat([1 / self.fraction, 0], size)
        return Groups(share[kept], variance[kept], power[kept], formula=self.formula)
