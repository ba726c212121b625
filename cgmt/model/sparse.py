"""A sparse signal."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import check_size, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.populations import Groups, checked_variances
from cgmt.model.spectrum import MAX_EIGENVALUES, Spectrum

# No simulation has enough features to hold a rarer signal.
_LEAST_FRACTION = 1e-12


@dataclass(frozen=True, eq=False, init=False)
class Sparse:
    """A model in which some of the true coefficients are Gaussian and the rest are zero. The features are independent.

    Parameters
    ----------
    fraction : float
        The share of the coefficients that are not zero, from 1e-12 to 1.
    variances : array_like or Spectrum, optional
        The features' variances, each of which has an equal share of them; by default 1. A `Spectrum` must be diagonal,
        with no alignment.

    Examples
    --------
    >>> result = cgmt.predict(0.5, 2, sigma=0.3, attack="linf", model=cgmt.Sparse(0.05))
    >>> round(result.sr, 4), round(result.support, 4)
    (0.1469, 0.1986)
    """

    fraction: float
    variances: Array
    formula: str | None

    def __init__(self, fraction: float, variances: ArrayLike | Spectrum | None = None) -> None:
        if not _LEAST_FRACTION <= scalar("fraction", fraction) <= 1:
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
        """For each variance, a group with signal and one without."""
        size = len(self.variances)
        share = np.repeat([self.fraction, 1 - self.fraction], size) / size
        variance = np.tile(self.variances, 2)
        power = np.repeat([1 / self.fraction, 0], size)
        kept = share > 0
        return Groups(share[kept], variance[kept], power[kept], formula=self.formula)
