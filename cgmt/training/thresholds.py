"""The two radii between which adversarial training changes the fit (Ribeiro et al. 2023)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.attacks import attack_named
from cgmt.output.results import Result
from cgmt.training.flattest_dual import least_peak
from cgmt.training.least_squares import least_squares, preimage
from cgmt.training.linalg import Cholesky, gram
from cgmt.training.problem import Problem, prepare
from cgmt.training.rounding import interpolates
from cgmt.training.solvers.unattacked import basis_pursuit
from cgmt.training.threads import one_pool

# A column that adds less than this share of the largest to the fit has a coefficient of zero.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True, repr=False, eq=False)
class Thresholds(Result):
    """The result of `thresholds`.

    Attributes
    ----------
    interpolation : float
        Up to this radius the fit is the minimum-norm interpolator. It is 0 if y cannot be interpolated.
    zero : float
        From this radius on the coefficients are zero.

    Examples
    --------
    >>> cgmt.thresholds([[1], [1]], [1, 3]).rows()
    [{'interpolation': 0.0, 'zero': 1.0}]
    """

    interpolation: float
    zero: float


@one_pool()
def thresholds(X: ArrayLike, y: ArrayLike, *, attack: str = "l2", intercept: bool = False) -> Thresholds:
    """The range of radii over which the fit changes (Ribeiro et al. 2023, Theorem 1 and Proposition 3).

    Parameters
    ----------
    X, y, attack, intercept
        As in `train`.

    Returns
    -------
    Thresholds
        With `interpolation` and `zero`.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=60, p=200)
    >>> limits = cgmt.thresholds(data.X, data.y)
    >>> fit = cgmt.train(data.X, data.y, 0.99 * limits.interpolation)
    >>> np.allclose(data.X @ fit.coef, data.y)
    True
    """
    prepared = prepare(X, y, attack_named(attack), intercept)
    return Thresholds(interpolation_threshold(prepared.problem) * prepared.units.x_scale, prepared.zero_threshold)


def interpolation_threshold(problem: Problem) -> float:
    """1/(n‖α‖∞), for the α of least ‖α‖∞ whose Xᵀα is a subgradient of the norm at the interpolator."""
    design = problem.design
    coef, rank = least_squares(design, problem.y)
    if not coef.any() or not interpolates(problem, design.padded(coef)):
        return 0.0

    # Where the norm is smooth, the subgradient has only one value.
    is_fixed = np.ones(design.p, dtype=bool)
    if problem.attack.is_sparse:
        coef, subgradient = basis_pursuit(design, coef)
        contribution = np.abs(coef) * design.column_lengths
        is_used = contribution > _NEGLIGIBLE * contribution.max()
        used_columns_span_all = is_used.sum() >= rank and Cholesky(gram(design.X[:, is_used])).rank == rank
        is_fixed = is_used | used_columns_span_all
    else:
        subgradient = problem.attack.worst_direction(coef)

    alpha = preimage(design, subgradient)
    is_unique = is_fixed.all() and rank >= design.n - design.intercept
    peak = float(np.abs(alpha).max()) if is_unique else least_peak(design, alpha, is_fixed)
    return 1 / (design.n * peak)
