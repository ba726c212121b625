"""Training through a linear map: the features are Sx, the attack moves x, and so the penalty is ‖Sᵀθ‖*."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, checked_data, finite_array, one_of, scalar
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.model.attacks import ATTACKS
from cgmt.training.certificate import lower_bound, objective, relative_gap
from cgmt.training.problem import Problem
from cgmt.training.solvers.interior_point.central_path import approach
from cgmt.training.solvers.interior_point.cones import L1Cone
from cgmt.training.solvers.interior_point.residual_rows import SquaredRows
from cgmt.training.threads import one_pool
from cgmt.training.thresholds import thresholds
from cgmt.training.train import DEFAULT_TOL, Fit, checked_tol, train


class _MappedCone(L1Cone):
    """The ℓ1 cone of basis·w, as the interior-point method sees it from w."""

    basis: Array

    def point(self) -> tuple[float, Array]:
        bound, self.slope = super().point()
        return bound, self.slope @ self.basis

    def hessian(self) -> tuple[Array, Array]:
        return (self.basis.T * self.curvature) @ self.basis, self.direction @ self.basis

    def aim(self, level: float, trial: tuple[Array, Array] | None) -> tuple[Array, float]:
        slope_offset, bound_offset = super().aim(level, trial)
        return slope_offset @ self.basis, bound_offset

    def step(self, coef: Array, penalty: float) -> tuple[Array, Array]:
        return super().step(self.basis @ coef, penalty)

    def rounded(self, coef: Array, trial: tuple[Array, Array]) -> Array:
        return coef


@one_pool()
def train_mapped(
    X: ArrayLike, y: ArrayLike, S: ArrayLike, eps: float, *, attack: str = "l2", tol: float = DEFAULT_TOL
) -> Fit:
    """`train` for the predictions (Sx)ᵀθ, with x a row of X (Ribeiro et al. 2023, Remark 3)."""
    design, target, basis, to_coef = _in_row_space(X, y, S, attack)
    radius, tol = scalar("eps", eps), checked_tol(tol)
    if attack == "l2":
        fit = train(design, target, radius, tol=tol)
    elif radius == 0:
        raise ArgumentError(
            "eps", "must be positive for linf training through a map; below the threshold any radius interpolates"
        )
    else:
        fit = _train_l1(design, target, basis, radius, tol)[0]
    return replace(fit, coef=to_coef @ fit.coef)


@one_pool()
def mapped_threshold(X: ArrayLike, y: ArrayLike, S: ArrayLike, *, attack: str = "l2") -> float:
    """The radius up to which `train_mapped` interpolates, or 0. For ℓ∞ it assumes that the dual is unique."""
    design, target, basis, _ = _in_row_space(X, y, S, attack)
    radius = thresholds(design, target).interpolation
    if attack == "l2" or radius == 0:
        return radius
    # An ℓ∞ ball of radius ε/√d lies inside the ℓ2 ball, so the threshold is seldom far below that.
    for share in (0.1, 1e-3):
        fit, slope = _train_l1(design, target, basis, share * radius / np.sqrt(len(basis)), DEFAULT_TOL)
        if (threshold := slope / (len(target) * np.abs(fit.dual).max())) > 1.01 * fit.eps:
            return float(threshold)
    raise ConvergenceError("no radius gave an interpolating fit through this map")


def _in_row_space(X: ArrayLike, y: ArrayLike, S: ArrayLike, attack: str) -> tuple[Array, Array, Array, Array]:
    """Write Sᵀθ = basis·w with an orthonormal basis. Returns X·basis, y, the basis, and the matrix from w to θ."""
    one_of("attack", attack, ATTACKS)
    (features, target), mapping = checked_data(X, y), finite_array("S", S, 2)
    if mapping.shape[1] != features.shape[1] or not mapping.any():
        raise ArgumentError(
            "S", f"must be nonzero, with the {features.shape[1]} columns of X, got shape {mapping.shape}"
        )
    left, values, right = np.linalg.svd(mapping, full_matrices=False)
    kept = values > 1e-13 * values[0]
    return features @ right[kept].T, target, right[kept].T, left[:, kept] / values[kept]


def _train_l1(design: Array, y: Array, basis: Array, eps: float, tol: float) -> tuple[Fit, float]:
    """The fit in w, and ‖g‖∞ for the g with basisᵀg = designᵀu, which stands for Xᵀu in the certificate."""
    if not y.any():
        return Fit(eps, "linf", np.zeros(basis.shape[1]), 0.0, 0.0, y, 0.0, 0.0), 0.0
    cones: list[Any] = []

    def make_cone(bound: float, penalty: float) -> Any:
        cones.append(_MappedCone(len(basis), bound, penalty))
        cones[-1].basis = basis
        return cones[-1]

    least = np.inf
    for _, _, guess in approach(
        Problem(design, y, "linf", False), eps, SquaredRows, False, other_cone=(2 * len(basis), make_cone)
    ):
        slope = float(np.abs(cones[0].slope + basis @ (guess.dual @ design - cones[0].slope @ basis)).max())
        bound = lower_bound(guess.dual, y, slope, eps)
        for coef in (0 * guess.coef, guess.coef):
            value = objective(y - design @ coef, eps * np.abs(basis @ coef).sum())
            if (least := min(least, relative_gap(value, bound))) <= tol:
                return Fit(eps, "linf", coef, 0.0, value, guess.dual, least, 0.0), slope
    raise ConvergenceError(f"training through the map at eps = {eps:.6g} stopped at a gap of {least:.1e}")
