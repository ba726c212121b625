"""Correlated features, by the eigenvalues of their covariance."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, check_size, finite_array, scalar, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.model.populations import Groups, checked_variances

MAX_EIGENVALUES = 1_000_000
NAMED_SIZE = 100


@dataclass(frozen=True, eq=False, init=False)
class Spectrum:
    """Each eigenvalue has an equal share of the p directions.

    `alignment` is the share of ‖θ₀‖² along each: equal by default, and scaled to sum to 1.
    Under an ℓ∞ attack the covariance is taken to be diagonal, and θ₀ Gaussian.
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
        """Eigenvalues in proportion to 1, 2^−exponent, ..., size^−exponent, with mean 1."""
        values = np.arange(1.0, whole_number("size", size, 1, MAX_EIGENVALUES) + 1) ** -scalar("exponent", exponent)
        return cls(values / values.mean())._named(f"power:{float(exponent)!r}")

    @classmethod
    def ar1(cls, rho: float, size: int = NAMED_SIZE) -> Self:
        """The eigenvalues of the size × size matrix ρ^|i − j|, which have mean 1."""
        if not -1 < rho < 1:
            raise ArgumentError("rho", f"must be between -1 and 1, got {rho:g}")
        index = np.arange(whole_number("size", size, 1, 5000))
        values = np.linalg.eigvalsh(rho ** np.abs(index[:, None] - index))[::-1]
        return cls(values, is_diagonal=False)._named(f"ar1:{float(rho)!r}")

    def _named(self, formula: str) -> Self:
        vars(self).update(formula=f"{formula}:{len(self.eigenvalues)}")
        return self

    def groups(self) -> Groups:
        size = len(self.eigenvalues)
        return Groups(np.full(size, 1 / size), self.eigenvalues, size * self.alignment, self.is_diagonal, self.formula)
