"""The ordinary estimators on finite data, each with a duality gap. Penalties are literal, as radii are."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, checked_data, one_of
from cgmt.checks.errors import ArgumentError, from_extra
from cgmt.model.attacks import BASELINES, length
from cgmt.output.results import DETAIL, Result
from cgmt.training.certificate import relative_gap
from cgmt.training.path import checked_radii
from cgmt.training.threads import one_pool
from cgmt.training.train import Complaint, refuse, train

TOLERANCE = 1e-6


@dataclass(frozen=True, repr=False, eq=False)
class BaselinePath(Result):
    """A row of `coef` for each penalty."""

    estimator: str
    penalty: Array
    coef: Array = field(metadata=DETAIL)
    gap: Array


@one_pool()
def train_baseline(
    estimator: str, X: ArrayLike, y: ArrayLike, penalty: ArrayLike = 0.0, *, complain: Complaint = refuse
) -> BaselinePath:
    """With L = ‖y − Xθ‖²/2n, minimise L + λ‖θ‖₂²/2 ("ridge"), L + λ‖θ‖₁ ("lasso") or √(2L) + λ‖θ‖₁ ("sqrt-lasso").

    "min-l2" and "min-l1", like any of these at λ = 0, give least squares of minimum norm.
    """
    attack = BASELINES[one_of("estimator", estimator, BASELINES)][1]
    (features, target), penalties = checked_data(X, y), checked_radii(penalty, "penalty")
    if estimator.startswith("min-") and penalties.any():
        raise ArgumentError("penalty", f"must be 0 for {estimator}, which has none, got {penalties.max():g}")
    coef, gap = np.empty((len(penalties), features.shape[1])), np.empty(len(penalties))
    if not penalties.all():
        fit = train(features, target, 0, attack=attack)
        coef[penalties == 0], gap[penalties == 0] = fit.coef, fit.gap
    if (chosen := np.flatnonzero(penalties)).size:
        solver = _ridge if estimator == "ridge" else _lasso
        for index, solved in zip(chosen, solver(features, target, penalties[chosen], estimator), strict=True):
            coef[index], gap[index] = solved
    if not gap.max() <= TOLERANCE:
        complain(f"{estimator} at penalty {penalties[np.argmax(gap)]:.6g} stopped at a gap of {gap.max():.1e}")
    return BaselinePath(estimator, penalties, coef, gap)


def _ridge(X: Array, y: Array, penalties: Array, estimator: str) -> Iterator[tuple[Array, float]]:
    with from_extra("data"):
        from sklearn.linear_model import ridge_regression

    n = len(y)
    targets = np.tile(y[:, None], len(penalties))
    solver = "svd" if len(penalties) > 3 else "cholesky"
    for penalty, coef in zip(
        penalties, np.atleast_2d(ridge_regression(X, targets, n * penalties, solver=solver)), strict=True
    ):
        residual = y - X @ coef
        value, slope = residual @ residual / n + penalty * coef @ coef, residual @ X / n - penalty * coef
        yield coef, float(slope @ slope / (penalty * value)) if value else 0.0


def _lasso(X: Array, y: Array, penalties: Array, estimator: str) -> Iterator[tuple[Array, float]]:
    """Both lie on the Lasso path: the square-root Lasso where the Lasso's penalty is λ·√(2L)."""
    from scipy.optimize import brentq

    with from_extra("data"):
        from sklearn.linear_model import lars_path

    n, is_root = len(y), estimator == "sqrt-lasso"
    # LARS stops at an absolute penalty of 1e-7, so it gets a large y.
    scale = 1e6 / (np.abs(y @ X).max() / n or 1)
    least = 0 if is_root else penalties.min() * scale
    with warnings.catch_warnings(action="ignore"):  # of dependent columns; the gap is the judge
        knots, _, path = lars_path(X, y * scale, method="lasso", alpha_min=least, max_iter=20 * min(X.shape) + 100)
    knots, path = knots / scale, path.T / scale
    residuals = y - path @ X.T

    def at(values: Array, position: float) -> Array:
        index = min(int(position), len(values) - 1)
        ahead: Array = values[index] + (position - index) * (values[min(index + 1, len(values) - 1)] - values[index])
        return ahead

    # On the last piece of an interpolating path the residual keeps its direction, but ends as rounding error.
    last = end = len(knots) - 1.0
    if is_root and (exact := np.flatnonzero(length(residuals) < 1e-9 * length(y))).size:
        end = float(exact[0])
        last = max(end - 0.5, 0)
    for penalty in penalties:

        def excess(position: float, penalty: float = penalty) -> float:
            return float(
                at(knots, position) - penalty * (length(at(residuals, position)) / math.sqrt(n) if is_root else 1)
            )

        if excess(0) <= 0 or excess(last) >= 0:
            position = 0.0 if excess(0) <= 0 else end
        else:
            position = brentq(excess, 0, last, xtol=1e-14)
        coef = at(path, position)
        yield coef, _l1_gap(X, y, coef, at(residuals, min(position, last)), penalty, is_root)


def _l1_gap(X: Array, y: Array, coef: Array, direction: Array, penalty: float, is_root: bool) -> float:
    n, residual, correlation = len(y), y - X @ coef, np.abs(direction @ X).max()
    size = penalty * np.abs(coef).sum()
    if not direction.any():
        return 0.0 if size == 0 else math.inf
    if is_root:
        dual = direction / max(math.sqrt(n) * length(direction), correlation / penalty)
        return relative_gap(length(residual) / math.sqrt(n) + size, float(dual @ y))
    dual = direction / max(n, correlation / penalty)
    return relative_gap(residual @ residual / (2 * n) + size, float(dual @ y - n * dual @ dual / 2))
