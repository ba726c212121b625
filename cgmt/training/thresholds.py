"""The two radii between which adversarial training changes the fit (Ribeiro et al. 2023)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.attacks import any_attack_named
from cgmt.model.losses import SQUARED, RegressionLoss, regression_loss
from cgmt.output.results import Result
from cgmt.training.features import Layout, arrange
from cgmt.training.flattest_dual import least_peak
from cgmt.training.least_squares import least_squares, preimage
from cgmt.training.linalg import Cholesky, gram
from cgmt.training.preparation import Prepared, prepare, prepare_target
from cgmt.training.problem import Problem
from cgmt.training.rounding import interpolates
from cgmt.training.solvers.unattacked import basis_pursuit
from cgmt.training.threads import one_pool

# A column that adds less than this share of the largest to the fit has a coefficient of zero.
_NEGLIGIBLE = 1e-9
# A loss with no slope at this shortfall is flat near zero, and asks for no row to be fitted exactly.
_TINY_SHORTFALL = 1e-12


@dataclass(frozen=True, repr=False, eq=False)
class Thresholds(Result):
    """The result of `thresholds`.

    Attributes
    ----------
    interpolation : float or None
        Up to this radius the fit is the minimum-norm interpolator. It is 0 if y cannot be interpolated, and None for
        a sparse X, where finding it would take a dense factorisation.
    zero : float
        From this radius on, the features that the attack can move have no coefficient.

    Examples
    --------
    >>> cgmt.thresholds([[1], [1]], [1, 3]).rows()
    [{'interpolation': 0.0, 'zero': 1.0}]
    """

    interpolation: float | None
    zero: float


@one_pool()
def thresholds(
    X: ArrayLike,
    y: ArrayLike,
    *,
    attack: str = "l2",
    intercept: bool = False,
    loss: str | RegressionLoss = "squared",
    sample_weight: ArrayLike | None = None,
    attack_scales: ArrayLike | None = None,
) -> Thresholds:
    """The range of radii over which the fit changes (Ribeiro et al. 2023, Theorem 1 and Proposition 3).

    Parameters
    ----------
    X, y, attack, intercept, loss, sample_weight, attack_scales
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
    named = any_attack_named(attack)
    prepared = prepare(
        X, y, named, intercept, regression_loss(loss), sample_weight=sample_weight, attack_scales=attack_scales
    )
    return Thresholds(interpolation_threshold(prepared), prepared.zero_threshold)


def interpolation_threshold(prepared: Prepared) -> float | None:
    """In the user's units. It is the same for every loss that rises from the start."""
    problem, units = prepared
    if problem.has_decay or not problem.p or not problem.loss.slope(np.array([_TINY_SHORTFALL]))[0]:
        return 0.0
    if not problem.is_dense:
        return None
    if problem.loss.is_quadratic and problem.design.row_weights is None:
        return _of_plain_rows(problem) * units.x_scale
    # A row's dual is at most ω times the largest, so it counts as one that is ω times as long and has no weight.
    design = problem.dense
    lengths = design.weighted(np.ones(design.n))
    layout = Layout(intercept=False, scales=design.padded(np.ones(design.p)))
    plain = prepare_target(
        arrange(design.matrix * lengths[:, None], layout, None), problem.y * lengths, problem.attack, SQUARED, 0.0
    )
    return _of_plain_rows(plain.problem) * plain.units.x_scale * units.x_scale


def _of_plain_rows(problem: Problem) -> float:
    """1/(n‖α‖∞), for the α of least ‖α‖∞ whose Xᵀα is a subgradient of the norm at the interpolator."""
    design = problem.dense
    coef, rank = least_squares(design, problem.y)
    if not coef.any() or not interpolates(problem, design.padded(coef)):
        return 0.0

    # Where the norm is smooth, the subgradient has only one value.
    is_fixed = np.ones(design.p, dtype=bool)
    if problem.attack.is_euclidean:
        subgradient = problem.attack.worst_direction(coef)
    else:
        coef, subgradient = basis_pursuit(design, coef, problem.attack)
    if problem.attack.is_sparse:
        contribution = np.abs(coef) * design.column_lengths
        is_used = contribution > _NEGLIGIBLE * contribution.max()
        used_columns_span_all = is_used.sum() >= rank and Cholesky(gram(design.X[:, is_used])).rank == rank
        is_fixed = is_used | used_columns_span_all

    alpha = preimage(design, subgradient)
    is_unique = is_fixed.all() and rank >= design.n - design.free
    peak = float(np.abs(alpha).max()) if is_unique else least_peak(design, alpha, is_fixed)
    return 1 / (design.n * peak)
