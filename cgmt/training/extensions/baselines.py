"""The ordinary estimators on finite data, each with a duality gap."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, length
from cgmt.checks.arguments import checked_data, checked_list
from cgmt.checks.errors import from_extra
from cgmt.model.estimator import Baseline, baseline_named
from cgmt.output.results import DETAIL, Result
from cgmt.training.certificates.base import relative_gap
from cgmt.training.preparation import prepare
from cgmt.training.threads import one_pool
from cgmt.training.train import DEFAULT_TOL, Complaint, fit_at, refuse

TOLERANCE = 1e-6
# One singular value decomposition serves all penalties, and costs about so many Cholesky factorisations.
_FACTORISATIONS_PER_SVD = 3
# LARS stops at an absolute penalty of 1e-7, so y is scaled to start it at this one.
_FIRST_KNOT = 1e6
# A path rarely has more knots than a few for each row or column.
_KNOTS_PER_SIDE = 20
_SPARE_KNOTS = 100
# A residual below this share of y is rounding error.
_EXACT_FIT = 1e-9
_POSITION_TOLERANCE = 1e-14


@dataclass(frozen=True, repr=False, eq=False)
class BaselinePath(Result):
    """The result of `train_baseline`.

    Attributes
    ----------
    estimator : str
        The estimator's name.
    penalty : ndarray of shape (count,)
        The penalties, in the order given.
    coef : ndarray of shape (count, p)
        A row of coefficients for each.
    gap : ndarray of shape (count,)
        The relative duality gap of each.

    Examples
    --------
    >>> cgmt.train_baseline("min-l2", [[1, 1]], [2]).coef.round(6).tolist()
    [[1.0, 1.0]]
    """

    estimator: str
    penalty: Array
    coef: Array = field(metadata=DETAIL)
    gap: Array


class _Solved(NamedTuple):
    coef: Array
    gap: float


def train_baseline(
    estimator: str, X: ArrayLike, y: ArrayLike, penalty: ArrayLike = 0.0, *, complain: Complaint = refuse
) -> BaselinePath:
    """Train an ordinary estimator at one or more penalties. It needs the extra "data".

    Parameters
    ----------
    estimator : {"ridge", "lasso", "sqrt-lasso", "min-l2", "min-l1"}
        With L = ‖y − Xθ‖²/2n, the first three minimise L + λ‖θ‖₂²/2, L + λ‖θ‖₁ and √(2L) + λ‖θ‖₁. The last two, like
        any of these at λ = 0, give least squares of minimum norm.
    X, y : array_like
        As in `train`. There is no intercept.
    penalty : array_like, default 0
        The weights λ, taken literally.
    complain : callable, optional
        It is called with a message if a gap is above 1e-6. By default that raises `ConvergenceError`.

    Returns
    -------
    BaselinePath
        With a row of `coef` and a `gap` for each `penalty`.

    Examples
    --------
    >>> cgmt.train_baseline("lasso", [[1, 0], [0, 1]], [3, 1], [0.25, 1]).coef.round(6).tolist()
    [[2.5, 0.5], [1.0, 0.0]]
    """
    baseline = baseline_named(estimator)
    features, target = checked_data(X, y)
    return baseline_path(baseline, features, target, checked_list("penalty", penalty), complain)


@one_pool()
def baseline_path(baseline: Baseline, X: Array, y: Array, penalties: Array, complain: Complaint) -> BaselinePath:
    baseline.check_penalty(penalties)
    coef = np.empty((len(penalties), X.shape[1]))
    gap = np.empty(len(penalties))
    if not penalties.all():
        fit = fit_at(prepare(X, y, baseline.attack, intercept=False), 0.0, DEFAULT_TOL)
        coef[penalties == 0] = fit.coef
        gap[penalties == 0] = fit.gap
    positive = np.flatnonzero(penalties)
    if len(positive):
        solver = _ridge if baseline.attack.is_euclidean else partial(_lasso, is_root=baseline.is_root)
        for index, solved in zip(positive, solver(X, y, penalties[positive]), strict=True):
            coef[index] = solved.coef
            gap[index] = solved.gap
    if not gap.max() <= TOLERANCE:
        complain(f"{baseline.name} at penalty {penalties[np.argmax(gap)]:.6g} stopped at a gap of {gap.max():.1e}")
    return BaselinePath(baseline.name, penalties, coef, gap)


def _ridge(X: Array, y: Array, penalties: Array) -> Iterator[_Solved]:
    with from_extra("data"):
        from sklearn.linear_model import ridge_regression

    n = len(y)
    targets = np.tile(y[:, None], len(penalties))
    solver = "svd" if len(penalties) > _FACTORISATIONS_PER_SVD else "cholesky"
    path = np.atleast_2d(ridge_regression(X, targets, n * penalties, solver=solver))
    for penalty, coef in zip(penalties, path, strict=True):
        residual = y - X @ coef
        twice_objective = residual @ residual / n + penalty * coef @ coef
        gradient = penalty * coef - residual @ X / n
        # The objective is λ-strongly convex, so it is within ‖gradient‖²/2λ of its least.
        yield _Solved(coef, float(gradient @ gradient / (penalty * twice_objective)) if twice_objective else 0.0)


class _LassoPath:
    """The exact path, which is linear between its knots. A *position* counts knots, and may fall between two."""

    def __init__(self, X: Array, y: Array, least_penalty: float) -> None:
        with from_extra("data"):
            from sklearn.linear_model import lars_path

        scale = _FIRST_KNOT / (np.abs(y @ X).max() / len(y) or 1)
        most_knots = _KNOTS_PER_SIDE * min(X.shape) + _SPARE_KNOTS
        with warnings.catch_warnings(action="ignore"):  # of dependent columns; the gap is the judge
            knots, _, coef = lars_path(
                X, y * scale, method="lasso", alpha_min=least_penalty * scale, max_iter=most_knots
            )
        self.penalties: Array = knots / scale
        self.coef: Array = coef.T / scale
        self.residuals: Array = y - self.coef @ X.T


def _at(values: Array, position: float) -> Array:
    last = len(values) - 1
    before = min(int(position), last)
    between: Array = values[before] + (position - before) * (values[min(before + 1, last)] - values[before])
    return between


def _lasso(X: Array, y: Array, penalties: Array, is_root: bool) -> Iterator[_Solved]:
    """Both lie on the Lasso's path: the square-root Lasso where the Lasso's penalty is λ·√(2L)."""
    from scipy.optimize import brentq

    path = _LassoPath(X, y, least_penalty=0 if is_root else penalties.min())
    # On the last piece of an interpolating path the residual keeps its direction, but ends as rounding error.
    end = last_sound = len(path.penalties) - 1.0
    exact_knots = np.flatnonzero(length(path.residuals) < _EXACT_FIT * length(y))
    if is_root and len(exact_knots):
        end = float(exact_knots[0])
        last_sound = max(end - 0.5, 0)

    def excess(position: float, penalty: float) -> float:
        unit = length(_at(path.residuals, position)) / math.sqrt(len(y)) if is_root else 1
        return float(_at(path.penalties, position) - penalty * unit)

    for penalty in penalties:
        if excess(0, penalty) <= 0:
            position = 0.0
        elif excess(last_sound, penalty) >= 0:
            position = end
        else:
            position = brentq(excess, 0, last_sound, args=(penalty,), xtol=_POSITION_TOLERANCE)
        coef = _at(path.coef, position)
        yield _Solved(coef, _l1_gap(X, y, coef, _at(path.residuals, min(position, last_sound)), penalty, is_root))


def _l1_gap(X: Array, y: Array, coef: Array, direction: Array, penalty: float, is_root: bool) -> float:
    """The dual is the residual's `direction`, scaled until it is feasible."""
    n = len(y)
    penalty_term = penalty * np.abs(coef).sum()
    if not direction.any():
        return 0.0 if penalty_term == 0 else math.inf
    residual = y - X @ coef
    least_divisor = np.abs(direction @ X).max() / penalty
    if is_root:
        dual = direction / max(math.sqrt(n) * float(length(direction)), least_divisor)
        return relative_gap(length(residual) / math.sqrt(n) + penalty_term, float(dual @ y))
    dual = direction / max(n, least_divisor)
    return relative_gap(residual @ residual / (2 * n) + penalty_term, float(dual @ y - n * dual @ dual / 2))
