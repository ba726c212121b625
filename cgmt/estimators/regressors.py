"""The scikit-learn estimators for regression."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.errors import from_extra
from cgmt.estimators.base import LinearModel, warn
from cgmt.model.losses import SQUARED
from cgmt.training.train import DEFAULT_TOL, checked_tol, fit_at
from cgmt.training.validation.folds import FoldsOption
from cgmt.training.validation.held_out import best_index, held_out
from cgmt.training.validation.squared_errors import RegressionValidation, squared_errors

with from_extra("data"):
    from sklearn.base import RegressorMixin
    from sklearn.model_selection import BaseCrossValidator, check_cv
    from sklearn.utils.validation import validate_data


class _Regressor(RegressorMixin, LinearModel):  # type: ignore[misc]
    def predict(self, X: ArrayLike) -> Array:
        """The fitted model's predictions.

        Parameters
        ----------
        X : array_like of shape (n, p)
            The features.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._scores(X)

    def adversarial_risk(self, X: ArrayLike, y: ArrayLike, eps_test: float | None = None) -> float:
        """The mean squared error under the worst attack.

        Parameters
        ----------
        X, y : array_like
            The rows to attack, and their targets.
        eps_test : float, optional
            The radius of the attack. By default it is that of training.

        Returns
        -------
        float
        """
        predicted = self.predict(X)
        _, target = validate_data(self, X, y, reset=False, y_numeric=True)
        return squared_errors(target - predicted, self._shift(eps_test)).attacked / len(target)

    def _tune(self, validation: RegressionValidation, folds: FoldsOption, groups: ArrayLike | None) -> None:
        self.held_out_ = held_out(validation, folds, groups, seed=0)
        eps = float(self.held_out_.eps[best_index(validation, self.held_out_)])
        self._keep(validation.full_fit(eps), validation.data)


class AdversarialRegressor(_Regressor):
    """Adversarially trained linear regression, as a scikit-learn estimator. It needs the extra "data".

    It minimises (1/2n)·Σ(|yᵢ − xᵢᵀθ − b| + ε‖θ‖*)², as `train` does, and warns where that would raise.

    Parameters
    ----------
    eps : float, "cv" or "pivotal", default "cv"
        The training radius; or a search for the one with the least held-out SR; or `pivotal_radius`.
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker.
    fit_intercept : bool, default True
        Whether to fit b. It is neither attacked nor penalised.
    standardize : bool or "auto", default "auto"
        With True every radius is in standard deviations of each column, and with False none is. With "auto", a radius
        that you name is in the units of X, and "cv" standardises, so that its fit does not depend on those units.
    tol : float, default 1e-8
        The largest relative duality gap that is accepted.

    Attributes
    ----------
    coef_ : ndarray of shape (p,)
        The coefficients, in the units of X.
    intercept_ : float
        The intercept.
    eps_ : float
        The training radius, in units of `scale_`.
    scale_ : ndarray of shape (p,)
        What each column was divided by.
    dual_gap_ : float
        The relative duality gap of the fit.
    solver_ : str
        The method that found it.
    held_out_ : HeldOut
        After a search, the risks of its radii.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=200, p=20)
    >>> model = cgmt.AdversarialRegressor().fit(data.X, data.y)
    >>> model.predict(data.X_test).shape, model.eps_ in model.held_out_.eps
    ((300,), True)
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train, after a search for the radius if one is asked for.

        Parameters
        ----------
        X, y : array_like
            The features and the target.
        groups : array_like of shape (n,), optional
            In a search, rows with the same label are held out together.

        Returns
        -------
        self
        """
        features, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        data = self._dataset(features, target, SQUARED, names_radius=not self._is_tuned)
        if self._is_tuned:
            self._tune(RegressionValidation(data, eps=None, eps_test=None, tol=self.tol, complain=warn), None, groups)
        else:
            self._keep(fit_at(data.prepared, data.named_radius(self.eps), checked_tol(self.tol), warn), data)
        return self


class AdversarialRegressorCV(_Regressor):
    """An `AdversarialRegressor` whose search you control. It has the same fitted attributes.

    Parameters
    ----------
    eps : array_like, optional
        The radii to choose from. By default they are those of `held_out_risks`.
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker.
    eps_test : float, optional
        Choose by held-out AR under an attack of this radius, and not by SR.
    cv : int, "loo", splitter or iterable, optional
        Leave-one-out, or folds as in scikit-learn. The default is that of `held_out_risks`.
    fit_intercept, standardize, tol
        As in `AdversarialRegressor`. With "auto" the columns are standardised, unless `eps` or `eps_test` names a
        radius in their units.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=50)
    >>> cgmt.AdversarialRegressorCV([0, 0.3, 3], cv=5).fit(data.X, data.y).eps_
    0.3
    """

    def __init__(
        self,
        eps: ArrayLike | None = None,
        *,
        attack: str = "l2",
        eps_test: float | None = None,
        cv: FoldsOption | BaseCrossValidator = None,
        fit_intercept: bool = True,
        standardize: bool | str = "auto",
        tol: float = DEFAULT_TOL,
    ) -> None:
        super().__init__(attack=attack, fit_intercept=fit_intercept, standardize=standardize, tol=tol)
        self.eps: ArrayLike | None = eps  # type: ignore[assignment]
        self.eps_test = eps_test
        self.cv = cv

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the radius, and train at it.

        Parameters
        ----------
        X, y : array_like
            The features and the target.
        groups : array_like of shape (n,), optional
            Rows with the same label are held out together.

        Returns
        -------
        self
        """
        features, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        data = self._dataset(features, target, SQUARED, names_radius=self.eps is not None or self.eps_test is not None)
        folds = self.cv
        is_count_of_grouped_folds = groups is not None and isinstance(folds, int | np.integer)
        if folds is not None and not isinstance(folds, str) and not is_count_of_grouped_folds:
            folds = list(check_cv(folds).split(features, target, groups))
        self._tune(RegressionValidation(data, self.eps, self.eps_test, self.tol, warn), folds, groups)
        return self
