"""Adversarial training at many radii, sharing the work."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cgmt.arrays import Array
from cgmt.checks.arguments import MAX_RADII, checked_list, whole_number
from cgmt.model.attacks import attack_named
from cgmt.output.results import DETAIL, Result
from cgmt.training.problem import Prepared, Problem, prepare
from cgmt.training.threads import one_pool
from cgmt.training.thresholds import interpolation_threshold
from cgmt.training.train import DEFAULT_TOL, checked_tol, fits

# Where y cannot be interpolated, the default radii end at this share of the zero threshold.
_LAST_SHARE = 1e-4
_DEFAULT_COUNT = 50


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


@one_pool()
def train_path(
    X: ArrayLike,
    y: ArrayLike,
    eps: ArrayLike | None = None,
    *,
    attack: str = "l2",
    intercept: bool = False,
    count: int = _DEFAULT_COUNT,
    tol: float = DEFAULT_TOL,
) -> TrainingPath:
    """Train at many radii, in much less time than one by one.

    Parameters
    ----------
    X, y : array_like
        As in `train`.
    eps : array_like, optional
        The radii, in any order. By default they are evenly spaced in the logarithm, from the zero threshold down to
        the interpolation threshold, or to 1e-4 of the start if y cannot be interpolated.
    attack, intercept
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
    prepared = prepare(X, y, attack_named(attack), intercept)
    radii = (
        _default_radii(prepared.problem, count) * prepared.units.x_scale if eps is None else checked_list("eps", eps)
    )
    return _path_at(prepared, radii, tol)


def path_reaching(prepared: Prepared, eps: float) -> TrainingPath:
    """The default path, but for its end, which lies below a positive `eps`."""
    radii = _default_radii(prepared.problem, _DEFAULT_COUNT) * prepared.units.x_scale
    if 0 < eps < radii.min():
        radii = np.geomspace(radii[0], eps / 2, len(radii))
    return _path_at(prepared, radii, DEFAULT_TOL)


def _path_at(prepared: Prepared, radii: Array, tol: float) -> TrainingPath:
    problem = prepared.problem
    count = len(radii)
    path = TrainingPath(
        eps=radii,
        attack=problem.attack.name,
        coef=np.empty((count, problem.p)),
        intercept=np.empty(count),
        objective=np.empty(count),
        dual=np.empty((count, problem.n)),
        gap=np.empty(count),
        rounding_gap=np.empty(count),
        solver=np.empty(count, dtype=object),
    )
    for fit in fits(prepared, np.unique(radii)[::-1], tol):
        rows = np.flatnonzero(radii == fit.eps)
        for name in ("coef", "intercept", "objective", "dual", "gap", "rounding_gap", "solver"):
            getattr(path, name)[rows] = getattr(fit, name)
    return path


def _default_radii(problem: Problem, count: int) -> Array:
    start = problem.zero_threshold
    if start == 0:
        return np.zeros(1)  # the coefficients are zero at every radius
    end = interpolation_threshold(problem) or _LAST_SHARE * start
    return np.geomspace(start, min(end, start), count)
