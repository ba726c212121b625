"""Correlated features, by the eigenvalues of their covariance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import check_size, finite_array, scalar, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.model.populations import Groups, checked_variances

MAX_EIGENVALUES = 1_000_000
NAMED_SIZE = 100
# The eigenvalues of a larger matrix would take minutes.
_MAX_MATRIX_SIZE = 5000


@dataclass(frozen=True, eq=False, init=False)
class Spectrum:
    """A model of correlated features, by the eigenvalues of their covariance.

    Parameters
    ----------
    eigenvalues : array_like
        Each has an equal share of the p directions.
    alignment : array_like, optional
        The share of ‖θ₀‖² along each eigenvalue's directions: equal by default, and scaled to sum to 1.
    is_diagonal : bool, default True
        Whether the covariance may be taken to be diagonal, and θ₀ Gaussian, as an ℓ∞ attack needs.

    Examples
    --------
    >>> round(cgmt.predict(0.5, 0.2, model=cgmt.Spectrum([4, 1, 0.25])).sr, 4)
    3.1314
    """

    eigenvalues: Array
    alignment: Array
    is_diagonal: bool
    formula: str | None

    def __init__(self, eigenvalues: ArrayLike, alignment: ArrayLike | None = None, *, is_diagonal: bool = True) -> None:
        values = checked_variances("eigenvalues", eigenvalues)
        check_size("eigenvalues", len(values), MAX_EIGENVALUES)
        weights = np.ones(len(values)) if alignment is None else finite_array("alignment", alignment, 1)
        if len(weights) != len(values):
            raise ArgumentError("alignment", f"must have one value per eigenvalue, {len(values)}, got {len(weights)}")
        if weights.min() < 0 or not weights.any():
            raise ArgumentError("alignment", f"must be at least 0 and not all 0, got {weights.min():g}")
        weights = weights / weights.sum()
        weights.flags.writeable = False
        vars(self).update(eigenvalues=values, alignment=weights, is_diagonal=is_diagonal, formula=None)

    @classmethod
    def power(cls, exponent: float, size: int = NAMED_SIZE) -> Self:
        """Eigenvalues in proportion to 1, 2^−exponent, ..., size^−exponent, with mean 1.

        Parameters
        ----------
        exponent : float
            How fast they decay.
        size : int, default 100
            How many there are.

        Returns
        -------
        Spectrum

        Examples
        --------
        >>> cgmt.Spectrum.power(1, size=2).eigenvalues.round(3).tolist()
        [1.333, 0.667]
        """
        ranks = np.arange(1.0, whole_number("size", size, 1, MAX_EIGENVALUES) + 1)
        values = ranks ** -scalar("exponent", exponent)
        return cls(values / values.mean())._named(f"power:{float(exponent)!r}")

    @classmethod
    def ar1(cls, rho: float, size: int = NAMED_SIZE) -> Self:
        """The eigenvalues of the matrix ρ^|i − j|, which have mean 1. It is not diagonal, so ℓ∞ attacks refuse it.

        Parameters
        ----------
        rho : float
            The correlation of neighbouring features, between −1 and 1.
        size : int, default 100
            The number of rows and columns of the matrix.

        Returns
        -------
        Spectrum

        Examples
        --------
        >>> cgmt.Spectrum.ar1(0.5, size=2).eigenvalues.round(3).tolist()
        [1.5, 0.5]
        """
        if not -1 < rho < 1:
            raise ArgumentError("rho", f"must be between -1 and 1, got {rho:g}")
        index = np.arange(whole_number("size", size, 1, _MAX_MATRIX_SIZE))
        values = np.linalg.eigvalsh(rho ** np.abs(index[:, None] - index))[::-1]
        return cls(values, is_diagonal=False)._named(f"ar1:{float(rho)!r}")

    def _named(self, formula: str) -> Self:
        vars(self).update(formula=f"{formula}:{len(self.eigenvalues)}")
        return self

    def groups(self) -> Groups:
        """A group for each eigenvalue."""
        size = len(self.eigenvalues)
        return Groups(np.full(size, 1 / size), self.eigenvalues, size * self.alignment, self.is_diagonal, self.formula)
