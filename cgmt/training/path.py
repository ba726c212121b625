"""Adversarial training at many radii, sharing the work."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cgmt.arrays import Array
from cgmt.checks.arguments import MAX_RADII, checked_list, whole_number
from cgmt.checks.grids import broadcast_arrays
from cgmt.model.attacks import any_attack_named
from cgmt.model.losses import RegressionLoss, regression_loss
from cgmt.output.results import DETAIL, IF_SET, Result
from cgmt.training.preparation import Prepared, prepare
from cgmt.training.threads import one_pool
from cgmt.training.thresholds import interpolation_threshold
from cgmt.training.train import DEFAULT_TOL, Fit, checked_tol, fits

# Where y cannot be interpolated, the default radii end at this share of the zero threshold.
_LAST_SHARE = 1e-4
# For a wide sparse X, where that is not known, they end at this share.
_LAST_SHARE_IF_UNKNOWN = 1e-2
DEFAULT_COUNT = 50


@dataclass(frozen=True, repr=False, eq=False)
class TrainingPath(Result):
    """The result of `train_path`.

    Attributes
    ----------
    attack : str
        The attack in training.
    eps, intercept, objective, gap, rounding_gap, solver : ndarray of shape (count,)
        Those of a `Fit`, for each radius.
    coef, dual : ndarray of shape (count, p) and (count, n)
        The same, with a row for each radius.
    weight_decay : ndarray of shape (count,) or None
        That of each fit, if any has some.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=40, p=5)
    >>> cgmt.train_path(data.X, data.y, [0, 0.1, 10]).solver.tolist()
    ['least squares', 'active set', 'constant']
    """

    eps: Array
    attack: str
    coef: Array = field(metadata=DETAIL)
    intercept: Array
    objective: Array
    dual: Array = field(metadata=DETAIL)
    gap: Array
    rounding_gap: Array
    solver: NDArray[np.object_]
    weight_decay: Array | None = field(default=None, metadata=IF_SET)


@one_pool()
def train_path(
    X: ArrayLike,
    y: ArrayLike,
    eps: ArrayLike | None = None,
    *,
    attack: str = "l2",
    intercept: bool = False,
    loss: str | RegressionLoss = "squared",
    weight_decay: ArrayLike = 0.0,
    sample_weight: ArrayLike | None = None,
    attack_scales: ArrayLike | None = None,
    count: int = DEFAULT_COUNT,
    tol: float = DEFAULT_TOL,
) -> TrainingPath:
    """Train at many radii, in much less time than one by one.

    Parameters
    ----------
    X, y : array_like
        As in `train`.
    eps : array_like, optional
        The radii, in any order. By default they are evenly spaced in the logarithm, from the zero threshold down to
        the interpolation threshold, or to 1e-4 of the start if y cannot be interpolated. For a wide sparse X they
        end at 0.01 of it.
    attack, intercept, loss
        As in `train`.
    weight_decay : float or array_like, default 0
        As in `train`. A list gives one for each radius, or several for one radius.
    sample_weight, attack_scales
        As in `train`.
    count : int, default 50
        The number of default radii.
    tol : float, default 1e-8
        As in `train`.

    Returns
    -------
    TrainingPath
        With `eps`, `coef`, `intercept`, `gap` and the other fields of a `Fit`, for each radius in the order given.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=40, p=5)
    >>> path = cgmt.train_path(data.X, data.y, attack="linf", count=4)
    >>> (path.coef != 0).sum(axis=1).tolist()
    [0, 5, 5, 5]
    """
    tol = checked_tol(tol)
    count = whole_number("count", count, 1, MAX_RADII)
    named_attack = any_attack_named(attack)
    named_loss = regression_loss(loss)
    decays = checked_list("weight_decay", weight_decay)

    @lru_cache(maxsize=1)
    def prepared(decay: float) -> Prepared:
        return prepare(
            X,
            y,
            named_attack,
            intercept,
            named_loss,
            weight_decay=decay,
            sample_weight=sample_weight,
            attack_scales=attack_scales,
        )

    if eps is None:
        first = prepared(float(decays.min()))
        end = interpolation_threshold(first)
        if end is None and first.problem.design.is_wide:
            end = _LAST_SHARE_IF_UNKNOWN * first.zero_threshold
        radii = default_radii(first.zero_threshold, end or 0.0, count)
    else:
        radii = checked_list("eps", eps)
    radii, decays = broadcast_arrays(eps=radii, weight_decay=decays)
    found = {
        (fit.eps, decay): fit
        for decay in np.unique(decays).tolist()
        for fit in fits(prepared(decay), np.unique(radii[decays == decay])[::-1], tol)
    }
    path = as_path(found[setting] for setting in zip(radii.tolist(), decays.tolist(), strict=True))
    return replace(path, weight_decay=decays.copy()) if decays.any() else path


def as_path(each: Iterable[Fit]) -> TrainingPath:
    found = list(each)
    fields = {
        name: np.array([getattr(fit, name) for fit in found])
        for name in ("eps", "coef", "intercept", "objective", "dual", "gap", "rounding_gap")
    }
    return TrainingPath(**fields, attack=found[0].attack, solver=np.array([fit.solver for fit in found], dtype=object))


def default_radii(zero: float, interpolation: float, count: int) -> Array:
    if zero == 0:
        return np.zeros(1)  # the coefficients are zero at every radius
    return np.geomspace(zero, min(interpolation or _LAST_SHARE * zero, zero), count)
