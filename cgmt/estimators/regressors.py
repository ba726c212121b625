"""The scikit-learn estimators for regression."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, dense
from cgmt.checks.arguments import checked_weights, real_array
from cgmt.checks.errors import ArgumentError, from_extra
from cgmt.estimators.base import SPARSE_FORMATS, AttackScales, LinearModel, warn
from cgmt.model.losses import RegressionLoss, regression_loss
from cgmt.training.features import Features
from cgmt.training.train import DEFAULT_TOL, checked_tol
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import FoldsOption
from cgmt.training.validation.held_out import best_index, held_out
from cgmt.training.validation.squared_errors import RegressionValidation, fit_of

with from_extra("data"):
    from sklearn.base import RegressorMixin
    from sklearn.model_selection import BaseCrossValidator, check_cv
    from sklearn.utils import Tags
    from sklearn.utils.validation import validate_data


class _Regressor(RegressorMixin, LinearModel):  # type: ignore[misc]
    loss: str | RegressionLoss

    def predict(self, X: ArrayLike) -> Array:
        """The fitted model's predictions.

        Parameters
        ----------
        X : array_like of shape (n, p)
            The features.

        Returns
        -------
        ndarray of shape (n,), or (n, targets)
        """
        return self._scores(X)

    def adversarial_risk(
        self, X: ArrayLike, y: ArrayLike, eps_test: float | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The mean squared error under the worst attack. Several targets are each attacked alone, and averaged.

        Parameters
        ----------
        X, y : array_like
            The rows to attack, and their targets.
        eps_test : float, optional
            The radius of the attack. By default it is that of training.
        sample_weight : array_like of shape (n,), optional
            A whole number counts as that many copies of its row.

        Returns
        -------
        float
        """
        predicted = self.predict(X)
        _, target = validate_data(self, X, y, reset=False, accept_sparse=True, y_numeric=True, multi_output=True)
        if target.size != predicted.size:
            raise ArgumentError("y", f"must have the shape of the predictions, {predicted.shape}, got {target.shape}")
        attacked = np.abs(target.reshape(predicted.shape) - predicted) + self._shift(eps_test)
        return float(np.average(attacked**2, axis=0, weights=checked_weights(sample_weight, len(target))).mean())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _datasets(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, names_radius: bool
    ) -> list[Dataset]:
        """One for each target. They share their designs, and so every factorisation."""
        features, targets = validate_data(
            self, X, y, accept_sparse=SPARSE_FORMATS, dtype=np.float64, y_numeric=True, multi_output=True
        )
        first, *others = np.array(real_array("y", dense(targets)).reshape(features.shape[0], -1).T, order="C")
        data = self._dataset(features, first, regression_loss(self.loss), sample_weight, names_radius)
        shared: dict[bytes, Features] = {}
        return [replace(data, y=target, shared=shared) for target in (first, *others)] if others else [data]

    def _tune(
        self,
        datasets: Sequence[Dataset],
        eps: ArrayLike | None,
        eps_test: float | None,
        folds: FoldsOption,
        groups: ArrayLike | None,
    ) -> None:
        """Each target gets a radius of its own."""
        all_risks = []
        fits = []
        for data in datasets:
            validation = RegressionValidation(data, eps, eps_test, self.tol, warn)
            risks = held_out(validation, folds, groups, seed=0)
            all_risks.append(risks)
            fits.append(validation.full_fit(float(risks.eps[best_index(validation, risks)])))
        self.held_out_ = all_risks if len(datasets) > 1 else all_risks[0]
        self._keep(fits, datasets[0])


class AdversarialRegressor(_Regressor):
    """Adversarially trained linear regression, as a scikit-learn estimator. It needs the extra "data".

    It minimises what `train` does, and warns where that would raise. X may be sparse. With several targets each has a
    fit and a radius of its own, they share the factorisations, and the attributes but `scale_` gain a first axis.

    Parameters
    ----------
    eps : float, "cv" or "pivotal", default "cv"
        The training radius; or a search for the one with the least held-out SR; or `pivotal_radius`.
    attack, loss, weight_decay
        As in `train`. The decay is that of the standardised coefficients, if the columns are standardised.
    attack_scales : array_like of shape (p,) or mapping, optional
        As in `train`. A mapping names some columns of a DataFrame, and leaves the others a scale of 1.
    fit_intercept : bool, default True
        Whether to fit b. It is neither attacked nor penalised.
    standardize : bool or "auto", default "auto"
        With True every radius is in standard deviations of each column, and with False none is. With "auto", a radius
        that you name is in the units of X, and "cv" standardises, so that its fit does not depend on those units.
        `attack_scales` other than 0 and 1 name units too.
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

    def __init__(
        self,
        eps: float | str = "cv",
        *,
        attack: str = "l2",
        loss: str | RegressionLoss = "squared",
        weight_decay: float = 0.0,
        attack_scales: AttackScales = None,
        fit_intercept: bool = True,
        standardize: bool | str = "auto",
        tol: float = DEFAULT_TOL,
    ) -> None:
        self.eps = eps
        self.attack = attack
        self.loss = loss
        self.weight_decay = weight_decay
        self.attack_scales = attack_scales
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.tol = tol

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train, after a search for the radius if one is asked for.

        Parameters
        ----------
        X, y : array_like
            The features and the target.
        groups : array_like of shape (n,), optional
            In a search, rows with the same label are held out together.
        sample_weight : array_like of shape (n,), optional
            A whole number counts as that many copies of its row.

        Returns
        -------
        self
        """
        is_tuned = isinstance(self.eps, str) and self.eps == "cv"
        datasets = self._datasets(X, y, sample_weight, names_radius=not is_tuned)
        if is_tuned:
            self._tune(datasets, eps=None, eps_test=None, folds=None, groups=groups)
        else:
            eps = datasets[0].named_radius(self.eps)
            self._keep([fit_of(data, eps, checked_tol(self.tol), warn) for data in datasets], datasets[0])
        return self


class AdversarialRegressorCV(_Regressor):
    """An `AdversarialRegressor` whose search you control. It has the same fitted attributes.

    Parameters
    ----------
    eps : array_like, optional
        The radii to choose from. By default they are those of `held_out_risks`.
    attack, loss, weight_decay, attack_scales
        As in `AdversarialRegressor`.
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
        loss: str | RegressionLoss = "squared",
        weight_decay: float = 0.0,
        attack_scales: AttackScales = None,
        eps_test: float | None = None,
        cv: FoldsOption | BaseCrossValidator = None,
        fit_intercept: bool = True,
        standardize: bool | str = "auto",
        tol: float = DEFAULT_TOL,
    ) -> None:
        self.eps = eps
        self.attack = attack
        self.loss = loss
        self.weight_decay = weight_decay
        self.attack_scales = attack_scales
        self.eps_test = eps_test
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.tol = tol

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Choose the radius, and train at it.

        Parameters
        ----------
        X, y : array_like
            The features and the target.
        groups : array_like of shape (n,), optional
            Rows with the same label are held out together.
        sample_weight : array_like of shape (n,), optional
            A whole number counts as that many copies of its row.

        Returns
        -------
        self
        """
        datasets = self._datasets(X, y, sample_weight, names_radius=self.eps is not None or self.eps_test is not None)
        folds = self.cv
        is_count_of_grouped_folds = groups is not None and isinstance(folds, int | np.integer)
        if folds is not None and not isinstance(folds, str) and not is_count_of_grouped_folds:
            folds = list(check_cv(folds).split(datasets[0].X, datasets[0].y, groups))
        self._tune(datasets, self.eps, self.eps_test, folds, groups)
        return self
