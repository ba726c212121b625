"""A user's data, checked, centred and scaled, with the factorisations that all radii share."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cgmt.checks.arguments import Array, checked_data, one_of
from cgmt.model.attacks import ATTACKS, attack_norm
from cgmt.training.linalg import eigen, gram, orthonormalise

# With eigenvalues above this share of the largest, XXᵀ gives the span of the rows to 13 digits.
_WELL_CONDITIONED = 1e-6


@dataclass(frozen=True, eq=False)
class Problem:
    """With an intercept, `design` ends in a column of ones and its other columns are centred."""

    design: Array
    y: Array
    attack: str
    intercept: bool

    @cached_property
    def n(self) -> int:
        return len(self.y)

    @cached_property
    def p(self) -> int:
        return int(self.design.shape[1]) - self.intercept

    @cached_property
    def X(self) -> Array:
        """The columns that the attacker can move."""
        return self.design[:, : self.p]

    @cached_property
    def is_tall(self) -> bool:
        return self.n > self.p

    @cached_property
    def column_squares(self) -> Array:
        squares: Array = np.einsum("ij,ij->j", self.X, self.X)
        return squares

    @cached_property
    def column_gram(self) -> Array:
        return gram(self.design)

    @cached_property
    def column_eigen(self) -> tuple[Array, Array]:
        return eigen(self.column_gram[: self.p, : self.p])

    @cached_property
    def row_gram(self) -> Array:
        return gram(self.X.T)

    @cached_property
    def row_eigen(self) -> tuple[Array, Array]:
        return eigen(self.row_gram)

    @cached_property
    def zero_threshold(self) -> float:
        """The least radius at which the coefficients are zero (Ribeiro et al. 2023, Proposition 3)."""
        total = np.abs(self.y).sum()
        return float(attack_norm(self.y @ self.X, self.attack) / total) if total else 0.0

    @cached_property
    def compressed(self) -> tuple["Problem", Array]:
        """A wide ℓ2 problem in an orthonormal basis of its rows, where the solution lies, and that basis."""
        values, vectors = self.row_eigen
        spanning = slice(int(self.intercept), None)  # centred rows sum to zero
        if self.n > 1 and values[spanning].min() > _WELL_CONDITIONED * values.max():
            # Products, unlike SciPy's QR, use every core. A second pass restores the orthogonality that rounding took.
            rough = self.X.T @ (vectors[:, spanning] / np.sqrt(values[spanning]))
            basis = rough @ np.linalg.inv(np.linalg.cholesky(gram(rough))).T
            rows = self.X @ basis
        else:
            basis, triangle = orthonormalise(self.X.T, self.column_squares)
            rows = triangle.T
        design = np.hstack([rows, self.design[:, self.p :]])
        return Problem(design, self.y, self.attack, self.intercept), basis

    def with_intercept(self, columns: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.append(columns, self.p) if self.intercept else columns

    def restricted(self, columns: NDArray[np.intp]) -> "Problem":
        """The same problem with all other coefficients held at zero."""
        if len(columns) == self.p:
            return self
        design = self.design.take(self.with_intercept(columns), axis=1)
        return Problem(design, self.y, self.attack, self.intercept)


@dataclass(frozen=True)
class Units:
    """How a `Problem` relates to the user's data: X = x_scale·X' + x_mean, and likewise for y."""

    x_scale: float
    y_scale: float
    x_mean: Array = field(repr=False)
    y_mean: float

    def coefficients(self, solution: Array) -> tuple[Array, Array]:
        """The user's coefficients and intercept, from a solution or a row of them."""
        p = len(self.x_mean)
        coef = solution[..., :p] * (self.y_scale / self.x_scale) + 0.0
        return coef, self.y_mean + self.y_scale * solution[..., p:].sum(axis=-1) - coef @ self.x_mean


def prepare(X: ArrayLike, y: ArrayLike, attack: str, intercept: bool) -> tuple[Problem, Units]:
    one_of("attack", attack, ATTACKS)
    features, target = checked_data(X, y)
    (n, p), intercept = features.shape, bool(intercept)
    x_mean, y_mean = np.zeros(p), 0.0
    if intercept:
        design = np.ones((n, p + 1))
        x_mean = _centre(features, design[:, :p])
        y_mean = float(_centre(target, target := np.empty(n)))
    else:
        design = features if features.flags.forc else np.ascontiguousarray(features)
    x_scale, y_scale = _power_of_two(design[:, :p]), _power_of_two(target)
    if 1e-30 < x_scale < 1e30:
        x_scale = 1.0  # far from overflow, so spare the copy
    else:
        design = design / np.append(np.full(p, x_scale), np.ones(int(intercept)))
    return Problem(design, target / y_scale, attack, intercept), Units(x_scale, y_scale, x_mean, y_mean)


def _centre(values: Array, out: Array) -> Array:
    """Subtract the mean, and return it. Removing the first row first makes a constant column exactly zero."""
    np.subtract(values, values[0], out=out)
    rest = out.mean(axis=0)
    out -= rest
    mean: Array = values[0] + rest
    return mean


def _power_of_two(values: Array) -> float:
    """A scale near the largest value. Dividing by it rounds nothing."""
    return math.ldexp(0.5, math.frexp(max(values.max(), -values.min()))[1])
