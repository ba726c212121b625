"""Training through a linear map: the features are Sx, the attack moves x, and so the penalty is ‖Sᵀθ‖*.

Write Sᵀθ = basis·w, with an orthonormal basis of the rows of S. In w, an ℓ2 attack gives an ordinary problem, and an
ℓ∞ attack gives one whose norm is ‖basis·w‖₁.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import checked_data, finite_array, scalar
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.model.attacks import LINF, attack_named
from cgmt.model.losses import SQUARED
from cgmt.training.certificates import Candidate, Certificate, Solution
from cgmt.training.certificates.base import relative_gap
from cgmt.training.certificates.regression import lower_bound
from cgmt.training.design import DenseDesign
from cgmt.training.features import Features
from cgmt.training.preparation import Prepared, Units
from cgmt.training.problem import Problem
from cgmt.training.solvers.interior_point.l1_cone import L1Cone
from cgmt.training.solvers.interior_point.parts import Offsets, Step
from cgmt.training.solvers.interior_point.solver import InteriorPoint
from cgmt.training.solvers.loop import Search, best_solution
from cgmt.training.threads import one_pool
from cgmt.training.thresholds import thresholds
from cgmt.training.train import DEFAULT_TOL, Fit, checked_tol, refuse, reported, train

# A singular value of S below this share of the largest is rounding error.
_LEAST_SINGULAR_VALUE = 1e-13
# An ℓ∞ ball of radius ε/√d lies inside the ℓ2 ball of radius ε, so these shares of that radius should interpolate.
_INTERPOLATING_SHARES = (0.1, 1e-3)
# A fit that does not interpolate shows its own radius as the threshold. This much more shows that it does.
_CLEARLY_ABOVE = 1.01


class _Mapped(NamedTuple):
    X: Array  # the features of w
    y: Array
    basis: Array
    to_coef: Array  # the matrix from w to θ


@one_pool()
def train_mapped(
    X: ArrayLike, y: ArrayLike, S: ArrayLike, eps: float, *, attack: str = "l2", tol: float = DEFAULT_TOL
) -> Fit:
    """Train on the features Sx while the attack moves the inputs x (Ribeiro et al. 2023, Remark 3).

    Parameters
    ----------
    X : array_like of shape (n, d)
        The inputs.
    y : array_like of shape (n,)
        The target.
    S : array_like of shape (p, d)
        The map from inputs to features.
    eps, attack, tol
        As in `train`. For ℓ∞ the radius must be positive.

    Returns
    -------
    Fit
        With a `coef` for each of the p features, and no intercept.

    Examples
    --------
    >>> data = cgmt.generate("projection", n=20, p=10)
    >>> cgmt.train_mapped(data.X, data.y, data.S, 0.01, attack="linf").coef.shape
    (10,)
    """
    is_euclidean = attack_named(attack).is_euclidean
    mapped = _in_row_basis(X, y, S)
    radius = scalar("eps", eps)
    tol = checked_tol(tol)
    if not is_euclidean and radius == 0:
        raise ArgumentError(
            "eps", "must be positive for linf training through a map; below the threshold any radius interpolates"
        )
    fit = train(mapped.X, mapped.y, radius, tol=tol) if is_euclidean else _train_l1(mapped, radius, tol)
    return replace(fit, coef=mapped.to_coef @ fit.coef)


@one_pool()
def mapped_threshold(X: ArrayLike, y: ArrayLike, S: ArrayLike, *, attack: str = "l2") -> float:
    """The radius up to which `train_mapped` interpolates. For ℓ∞ it assumes that the dual is unique.

    Parameters
    ----------
    X, y, S, attack
        As in `train_mapped`.

    Returns
    -------
    float
        The radius, or 0 if y cannot be interpolated.

    Examples
    --------
    >>> data = cgmt.generate("projection", n=20, p=60)
    >>> round(cgmt.mapped_threshold(data.X, data.y, data.S), 2)
    0.38
    """
    is_euclidean = attack_named(attack).is_euclidean
    mapped = _in_row_basis(X, y, S)
    euclidean_threshold = thresholds(mapped.X, mapped.y).interpolation or 0.0
    if is_euclidean or euclidean_threshold == 0:
        return euclidean_threshold
    for share in _INTERPOLATING_SHARES:
        eps = share * euclidean_threshold / np.sqrt(len(mapped.basis))
        fit = _train_l1(mapped, eps, DEFAULT_TOL)
        # An exact row has |u| ≤ t. The dual grows like ε² and the shift t like ε, until the largest |u| catches up.
        threshold = eps * LINF.shift(eps, mapped.basis @ fit.coef) / np.abs(fit.dual).max()
        if threshold > _CLEARLY_ABOVE * eps:
            return float(threshold)
    raise ConvergenceError("no radius gave an interpolating fit through this map")


def _in_row_basis(X: ArrayLike, y: ArrayLike, S: ArrayLike) -> _Mapped:
    inputs, target = checked_data(X, y)
    mapping = finite_array("S", S, 2)
    if mapping.shape[1] != inputs.shape[1] or not mapping.any():
        raise ArgumentError("S", f"must be nonzero, with the {inputs.shape[1]} columns of X, got shape {mapping.shape}")
    left, values, right = np.linalg.svd(mapping, full_matrices=False)
    kept = values > _LEAST_SINGULAR_VALUE * values[0]
    basis = right[kept].T
    return _Mapped(inputs @ basis, target, basis, to_coef=left[:, kept] / values[kept])


def _train_l1(mapped: _Mapped, eps: float, tol: float) -> Fit:
    """The fit in w."""
    problem = Problem(DenseDesign(mapped.X), mapped.y, LINF)
    solver = InteriorPoint(problem, cone=partial(_MappedCone, mapped.basis))
    solution = best_solution(Search(_MappedCertificate(mapped, tol), eps), [solver])
    as_given = Units(Features(problem.design, intercept=False, means=np.zeros(problem.p)))
    return reported(Prepared(problem, as_given), eps, solution, tol, refuse)


class _MappedCertificate(Certificate):
    """Any g with basisᵀg = Xᵀu stands for Xᵀu in the bound. The cone's own slope is nearly the best one."""

    def __init__(self, mapped: _Mapped, tol: float) -> None:
        super().__init__(tol)
        self._mapped = mapped

    def _prove(self, candidate: Candidate) -> Solution:
        X, y, basis, _ = self._mapped
        estimate = np.zeros(len(basis)) if candidate.cone_slope is None else candidate.cone_slope
        slope = estimate + basis @ (candidate.dual @ X - estimate @ basis)
        bound = lower_bound(SQUARED, y, candidate.eps, candidate.dual, float(LINF.norm(slope)))
        shift = LINF.shift(candidate.eps, basis @ candidate.coef)
        value = SQUARED.mean(SQUARED.shortfall(y, X @ candidate.coef, shift))
        return Solution(candidate.coef, candidate.dual, value, relative_gap(value, bound))


class _MappedCone(L1Cone):
    """The ℓ1 cone of basis·w, as the interior-point method sees it from w."""

    def __init__(self, basis: Array, n: int, p: int) -> None:
        super().__init__(n, len(basis))
        self._basis = basis

    def slope(self) -> Array:
        return self.own_slope() @ self._basis

    def linearise(self) -> None:
        super().linearise()
        self.curvature = (self._basis.T * self.curvature) @ self._basis
        self.direction = self.direction @ self._basis

    def aim(self, product: float, trial: Step | None) -> Offsets:
        offsets = super().aim(product, trial)
        return offsets._replace(vector=offsets.vector @ self._basis)

    def step(self, coef_change: Array, penalty_change: float) -> Step:
        return super().step(self._basis @ coef_change, penalty_change)

    def snapped(self, coef: Array, trial: Step) -> Array:
        """The zeros are those of basis·w, so w itself has none unless it all vanishes."""
        return coef if self._survives(trial).any() else np.zeros_like(coef)
