"""A user's columns as a design for the solvers, and the way back from its coefficients to theirs.

The attack's scales are divided out of the columns, which leaves a plain norm. The columns that it cannot move go last.
None of this depends on the target.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgmt.arrays import ROUNDING, Array, Indices, Matrix, Numbers, power_of_two_near
from cgmt.training.design import DenseDesign, StoredDesign
from cgmt.training.least_squares import spans

# Features of a size within this range are far from overflow, so they need no scaled copy.
_LEAST_SAFE_SIZE = 1e-30
_LARGEST_SAFE_SIZE = 1e30
# A column that keeps less than this share of its length beside the fixed ones is a combination of them.
SPANNED = 1000 * ROUNDING


class Coefficients(NamedTuple):
    coef: Array
    intercept: float


class Layout(NamedTuple):
    """What is to become of the user's columns."""

    intercept: bool
    scales: Array | None = None  # of the attack
    has_decay: bool = False


class Rotation(NamedTuple):
    """How the fixed columns F became the design's free columns Q, less the intercept's.

    Q = F·mixing and F = Q·loadings. X has lost Q·overlap.
    """

    mixing: Array
    loadings: Array
    overlap: Array


@dataclass(frozen=True, eq=False)
class Features:
    """The design's columns are the user's in this `order`, over the `divisors`, less the `means`, over `x_scale`."""

    design: StoredDesign
    intercept: bool
    means: Array
    x_scale: float = 1.0
    order: Indices | None = None
    divisors: Numbers = 1.0
    rotation: Rotation | None = None

    @property
    def p(self) -> int:
        """The number of the user's columns."""
        return len(self.means)

    def for_user(self, solved: Array) -> Coefficients:
        """From the design's coefficients."""
        coef = solved[: len(solved) - self.intercept]
        if self.rotation:
            attacked, free = np.split(coef, [self.design.p])
            coef = np.append(attacked, self.rotation.mixing @ (free - self.rotation.overlap @ attacked))
        coef = coef / self.x_scale
        intercept = float(solved[-1] - coef @ self.means) if self.intercept else 0.0
        coef = coef / self.divisors + 0.0  # no −0.0
        return Coefficients(coef if self.order is None else coef[np.argsort(self.order)], intercept)

    def for_solver(self, given: Coefficients) -> Array:
        """The other way."""
        coef = given.coef if self.order is None else given.coef[self.order]
        coef = coef * self.divisors
        intercept = [given.intercept + coef @ self.means] * self.intercept
        coef = coef * self.x_scale
        if self.rotation:
            attacked, fixed = np.split(coef, [self.design.p])
            coef = np.append(attacked, self.rotation.loadings @ fixed + self.rotation.overlap @ attacked)
        return np.append(coef, intercept)


def arrange(X: Matrix, layout: Layout, row_weights: Array | None, room: Array | None = None) -> Features:
    """The `row_weights` have a mean of 1. A dense X may be the first columns of some `room`, which is then used up."""
    order = None
    divisors: Numbers = 1.0
    fixed = 0
    if layout.scales is not None:
        order = np.argsort(layout.scales == 0, kind="stable")
        divisors = np.where(layout.scales > 0, layout.scales, 1.0)[order]
        fixed = int(np.count_nonzero(layout.scales == 0))
    damped = fixed if layout.has_decay else 0
    free = fixed - damped + layout.intercept

    if not isinstance(X, np.ndarray):
        from cgmt.training.sparse_design import SparseDesign
        from cgmt.training.sparse_features import arranged

        matrix, means, x_scale = arranged(X, order, divisors, layout.intercept, row_weights)
        return Features(
            SparseDesign(matrix, free, damped, row_weights), layout.intercept, means, x_scale, order, divisors
        )

    if order is not None:
        room = blank_design(X, layout.intercept) if room is None else room
        X = np.divide(X[:, order], divisors, out=room[:, : len(order)])
    matrix, means = _centred(X, layout.intercept, row_weights, room)
    x_scale = safe_unit(matrix[:, : len(means)])
    if x_scale != 1:
        matrix = matrix / np.where(np.arange(matrix.shape[1]) < len(means), x_scale, 1)
    design = DenseDesign(matrix, free, damped, row_weights)
    rotation = None
    if free > layout.intercept:
        design, rotation = _with_orthogonal_free_columns(design, layout.intercept)
    return Features(design, layout.intercept, means, x_scale, order, divisors, rotation)


def blank_design(features: Array, intercept: bool) -> Array:
    """Room for the features, and the intercept's column of ones."""
    n, p = features.shape
    # Products with a tall matrix are several times quicker if it is stored by columns.
    matrix = np.empty((n, p + bool(intercept)), order="F" if features.flags.f_contiguous and n > p else "C")
    matrix[:, p:] = 1
    return matrix


def centre(values: Array, row_weights: Array | None, out: Array) -> Array:
    """Subtract the mean, and return it. Removing the first row first makes a constant column exactly zero."""
    first: Array = values[0].copy()
    np.subtract(values, first, out=out)
    rest: Array = out.mean(axis=0) if row_weights is None else row_weights @ out / len(out)
    out -= rest
    return first + rest


def unit_of(values: Array) -> float:
    return float(power_of_two_near(max(values.max(initial=0), -values.min(initial=0))))


def safe_unit(values: Array) -> float:
    """1, unless their squares might overflow or vanish."""
    unit = unit_of(values)
    return 1.0 if _LEAST_SAFE_SIZE < unit < _LARGEST_SAFE_SIZE else unit


def _centred(X: Array, intercept: bool, row_weights: Array | None, room: Array | None) -> tuple[Array, Array]:
    """The matrix, and the means that were taken from its columns."""
    p = X.shape[1]
    if not intercept:
        return X if X.flags.forc else np.ascontiguousarray(X), np.zeros(p)
    matrix = blank_design(X, intercept) if room is None else room
    return matrix, centre(X, row_weights, out=matrix[:, :p])


def _with_orthogonal_free_columns(design: DenseDesign, intercept: bool) -> tuple[DenseDesign, Rotation]:
    """What centring does for an intercept. The free coefficients make up for what X loses. It is overwritten."""
    n = design.n
    roots = np.sqrt(design.weighted(np.ones(n)) / n)[:, None]
    fixed = design.free_columns[:, : design.free - intercept]
    bases = spans(DenseDesign(fixed * roots))
    mixing = bases.rows @ (bases.transform.T @ bases.columns)
    basis = bases.columns / roots
    if intercept:  # the weakest directions have lost their centring to rounding
        centre(basis, design.row_weights, out=basis)

    X = design.X
    least_squares = SPANNED**2 * design.column_squares
    overlap = np.zeros((basis.shape[1], design.p))
    for _ in range(2):  # the second pass removes what rounding left
        more = design.weighted(basis.T) @ X / n
        X -= basis @ more
        overlap += more
    X[:, np.einsum("ij,ij->j", X, X) <= least_squares] = 0
    matrix = np.hstack([X, basis, np.ones((n, int(intercept)))])
    free = matrix.shape[1] - design.p
    return DenseDesign(matrix, free, row_weights=design.row_weights), Rotation(
        mixing, design.weighted(basis.T) @ fixed / n, overlap
    )
