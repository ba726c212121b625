"""What the scikit-learn estimators share."""

from __future__ import annotations

import warnings

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import scalar
from cgmt.checks.errors import ArgumentError, from_extra
from cgmt.model.attacks import attack_named
from cgmt.model.losses import Loss
from cgmt.training.train import DEFAULT_TOL, Fit
from cgmt.training.validation.dataset import Dataset

with from_extra("data"):
    from sklearn.base import BaseEstimator
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils.validation import check_is_fitted, validate_data


def warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=2)


class LinearModel(BaseEstimator):  # type: ignore[misc]
    """scikit-learn wants arguments kept as they are given, so they are parsed in `fit`."""

    coef_: Array
    intercept_: float | Array

    def __init__(
        self,
        eps: float | str = "cv",
        *,
        attack: str = "l2",
        fit_intercept: bool = True,
        standardize: bool | str = "auto",
        tol: float = DEFAULT_TOL,
    ) -> None:
        self.eps = eps
        self.attack = attack
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.tol = tol

    @property
    def _is_tuned(self) -> bool:
        return isinstance(self.eps, str) and self.eps == "cv"

    def _dataset(self, X: Array, y: Array, loss: Loss, names_radius: bool) -> Dataset:
        if self.standardize not in ("auto", True, False):
            raise ArgumentError("standardize", f'must be True, False or "auto", got {self.standardize!r}')
        standardize = not names_radius if self.standardize == "auto" else bool(self.standardize)
        target = np.asarray(y, dtype=np.float64)
        return Dataset(X, target, attack_named(self.attack), self.fit_intercept, standardize, loss)

    def _keep(self, fit: Fit, data: Dataset) -> None:
        self.scale_ = data.scaling.scales
        self.coef_ = fit.coef / self.scale_
        self.intercept_ = fit.intercept
        self.eps_ = fit.eps
        self.dual_gap_ = fit.gap
        self.solver_ = fit.solver

    def _scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        scores: Array = validate_data(self, X, reset=False) @ self.coef_.ravel() + self.intercept_
        return scores

    def _shift(self, eps_test: float | None) -> float:
        """How far an attack can move a score. Only `standardize=True` changes the units of a named radius."""
        radius = self.eps_ if eps_test is None else scalar("eps_test", eps_test)
        units = 1.0 if eps_test is not None and self.standardize == "auto" else self.scale_
        return attack_named(self.attack).shift(radius, self.coef_.ravel() * units)
