"""scikit-learn estimators for regression."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, scalar
from cgmt.checks.errors import ArgumentError, from_extra
from cgmt.model.attacks import dual_norm
from cgmt.training.certificate import objective
from cgmt.training.train import DEFAULT_TOL, Fit
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.regression import RegressionTuner

with from_extra("data"):
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.model_selection import check_cv
    from sklearn.utils.validation import check_is_fitted, validate_data


def warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=2)


class LinearModel(BaseEstimator):  # type: ignore[misc]
    eps: Any
    intercept_: Any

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

    def _dataset(self, X: Array, y: Array, names_radius: bool, is_labelled: bool = False) -> Dataset:
        if self.standardize not in ("auto", True, False):
            raise ArgumentError("standardize", f'must be True, False or "auto", got {self.standardize!r}')
        standardize = not names_radius if self.standardize == "auto" else bool(self.standardize)
        return Dataset(X, np.asarray(y, dtype=np.float64), self.attack, self.fit_intercept, standardize, is_labelled)

    def _keep(self, fit: Fit, data: Dataset) -> None:
        self.scale_ = data.scaling.scales
        self.coef_ = fit.coef / self.scale_
        self.intercept_ = fit.intercept
        self.eps_ = fit.eps
        self.dual_gap_ = fit.gap

    def _scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        scores: Array = validate_data(self, X, reset=False) @ self.coef_.ravel() + self.intercept_
        return scores

    def _shift(self, eps_test: float | None) -> float:
        """How far an attack can move a score. Only `standardize=True` changes the units of a named radius."""
        radius = self.eps_ if eps_test is None else scalar("eps_test", eps_test)
        units = 1.0 if eps_test is not None and self.standardize == "auto" else self.scale_
        return float(radius * dual_norm(self.coef_.ravel() * units, self.attack))


class _Regressor(RegressorMixin, LinearModel):  # type: ignore[misc]
    def predict(self, X: ArrayLike) -> Array:
        return self._scores(X)

    def adversarial_risk(self, X: ArrayLike, y: ArrayLike, eps_test: float | None = None) -> float:
        """The mean squared error under the worst attack of radius `eps_test`, by default the one of training."""
        predicted = self.predict(X)
        _, target = validate_data(self, X, y, reset=False, y_numeric=True)
        return 2 * objective(target - predicted, self._shift(eps_test))

    def _tune(
        self, data: Dataset, radii: ArrayLike | None, eps_test: float | None, folds: Any, groups: ArrayLike | None
    ) -> None:
        tuner = RegressionTuner(data, eps_test, self.tol, warn)
        self.held_out_ = tuner.held_out(radii, folds, groups, seed=0)
        self._keep(tuner.fit(float(self.held_out_.eps[tuner.best(self.held_out_, is_search=radii is None)])), data)


class AdversarialRegressor(_Regressor):
    """Minimise (1/2n)·Σ(|yᵢ − xᵢᵀθ − b| + eps·‖θ‖*)²; see `cgmt.train`.

    `eps` is a radius, "cv" to search for one by held-out SR, or "pivotal" for one that needs
    no noise level. With `standardize="auto"`, a radius that you name is in the units of X, and "cv"
    works on standardised columns, so that the fit does not depend on their units. With True every
    radius is in standard deviations, and with False none is.

    Fitting sets `coef_` and `intercept_` in the units of X, `eps_` in units of `scale_` for each column,
    `dual_gap_`, and for "cv" `held_out_`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """In tuning, rows with the same label in `groups` are held out together."""
        features, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        data = self._dataset(features, target, names_radius=not self._is_tuned)
        if self._is_tuned:
            self._tune(data, None, None, None, groups)
        else:
            self._keep(RegressionTuner(data, None, self.tol, warn).fit(data.named_radius(self.eps)), data)
        return self


class AdversarialRegressorCV(_Regressor):
    """Choose the radius by held-out SR, or by held-out AR if `eps_test` is given.

    `eps` lists the candidates, and `cv` is "loo" or as in scikit-learn; `cgmt.held_out_risks` has the defaults
    of both. `standardize` and the fitted attributes are those of `AdversarialRegressor`: by default the
    columns are standardised unless `eps` or `eps_test` names a radius in their units.
    """

    def __init__(
        self,
        eps: ArrayLike | None = None,
        *,
        attack: str = "l2",
        eps_test: float | None = None,
        cv: Any = None,
        fit_intercept: bool = True,
        standardize: bool | str = "auto",
        tol: float = DEFAULT_TOL,
    ) -> None:
        super().__init__(attack=attack, fit_intercept=fit_intercept, standardize=standardize, tol=tol)
        self.eps = eps
        self.eps_test = eps_test
        self.cv = cv

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with the same label in `groups` are held out together."""
        features, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        data = self._dataset(features, target, names_radius=self.eps is not None or self.eps_test is not None)
        folds = self.cv
        is_count_of_grouped_folds = groups is not None and isinstance(folds, int | np.integer)
        if folds is not None and not isinstance(folds, str) and not is_count_of_grouped_folds:
            folds = list(check_cv(folds).split(features, target, groups))
        self._tune(data, self.eps, self.eps_test, folds, groups)
        return self
