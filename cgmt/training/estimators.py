"""scikit-learn estimators for regression."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.arguments import Array, scalar
from cgmt.model.attacks import dual_norm
from cgmt.model.errors import from_extra
from cgmt.model.threads import one_pool
from cgmt.training.certificate import objective
from cgmt.training.guarantees import radius_or_pivotal
from cgmt.training.problem import prepare
from cgmt.training.train import DEFAULT_TOL, Fit, checked_tol, fits
from cgmt.training.validation import best_index, held_out_risks

with from_extra("data"):
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.model_selection import check_cv
    from sklearn.utils.validation import check_is_fitted, validate_data


def warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=2)


class LinearModel(BaseEstimator):  # type: ignore[misc]
    eps: Any
    eps_: float
    coef_: Array
    intercept_: Any

    def __init__(
        self, eps: float | str = "pivotal", *, attack: str = "l2", fit_intercept: bool = True, tol: float = DEFAULT_TOL
    ) -> None:
        self.eps = eps
        self.attack = attack
        self.fit_intercept = fit_intercept
        self.tol = tol

    def _scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        scores: Array = validate_data(self, X, reset=False) @ self.coef_.ravel() + self.intercept_
        return scores

    def _shift(self, eps_test: float | None) -> float:
        """How far an attack can move a score."""
        radius = self.eps_ if eps_test is None else scalar("eps_test", eps_test)
        return float(radius * dual_norm(self.coef_.ravel(), self.attack))


class _Regressor(RegressorMixin, LinearModel):  # type: ignore[misc]
    def predict(self, X: ArrayLike) -> Array:
        return self._scores(X)

    def adversarial_risk(self, X: ArrayLike, y: ArrayLike, eps_test: float | None = None) -> float:
        """The mean squared error under the worst attack of radius `eps_test`, by default `eps_`."""
        predicted = self.predict(X)
        _, target = validate_data(self, X, y, reset=False, y_numeric=True)
        return 2 * objective(target - predicted, self._shift(eps_test))

    @one_pool()
    def _train(self, X: Array, y: Array, eps: float, known: Fit | None = None) -> Self:
        fit = known or next(
            fits(*prepare(X, y, self.attack, self.fit_intercept), np.array([eps]), checked_tol(self.tol), warn)
        )
        self.eps_, self.coef_, self.intercept_, self.dual_gap_ = eps, fit.coef, fit.intercept, fit.gap
        return self


class AdversarialRegressor(_Regressor):
    """Minimise (1/2n)·Σ(|yᵢ − xᵢᵀθ − b| + eps·‖θ‖*)²; see `cgmt.train`.

    `eps` is a radius in the units of X, or "pivotal" for one that needs no noise level.
    Fitting sets `coef_`, `intercept_`, `eps_` and `dual_gap_`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        return self._train(features, target, radius_or_pivotal(self.eps, features, self.attack, self.fit_intercept))


class AdversarialRegressorCV(_Regressor):
    """Choose the radius by held-out SR, or by held-out AR if `eps_test` is given.

    `eps` lists the candidates, and `cv` is "loo" or as in scikit-learn; `cgmt.held_out_risks` has the defaults
    of both. Fitting sets `coef_`, `intercept_`, `eps_`, `dual_gap_`, and `held_out_` for all candidates.
    """

    def __init__(
        self,
        eps: ArrayLike | None = None,
        *,
        attack: str = "l2",
        eps_test: float | None = None,
        cv: Any = None,
        fit_intercept: bool = True,
        tol: float = DEFAULT_TOL,
    ) -> None:
        super().__init__(attack=attack, fit_intercept=fit_intercept, tol=tol)
        self.eps = eps
        self.eps_test = eps_test
        self.cv = cv

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        features, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        self.held_out_ = held_out_risks(
            features,
            target,
            self.eps,
            eps_test=self.eps_test,
            attack=self.attack,
            intercept=self.fit_intercept,
            folds=self.cv
            if self.cv is None or isinstance(self.cv, str)
            else check_cv(self.cv).split(features, target, groups),
            tol=self.tol,
            complain=warn,
        )
        eps = float(self.held_out_.eps[best_index(self.held_out_, by_attack=self.eps_test is not None)])
        return self._train(features, target, eps, self.held_out_.fits.get(eps))
