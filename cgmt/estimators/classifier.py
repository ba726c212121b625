"""The scikit-learn estimator for classification."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from cgmt.arrays import Array
from cgmt.checks.errors import from_extra
from cgmt.estimators.base import LinearModel, warn
from cgmt.model.losses import LOGISTIC
from cgmt.training.logistic import SeparableError, classifier_at
from cgmt.training.train import checked_tol
from cgmt.training.validation.log_loss import ClassifierValidation, survives

with from_extra("data"):
    from sklearn.base import ClassifierMixin
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import validate_data


class AdversarialClassifier(ClassifierMixin, LinearModel):  # type: ignore[misc]
    """Adversarially trained logistic regression of two classes, as a scikit-learn estimator. It needs the extra "data".

    It minimises what `train_classifier` does. If the classes are separable under the attack there is no minimiser: it
    then warns, and keeps a fit that separates them.

    Parameters
    ----------
    eps, attack, fit_intercept, standardize, tol
        As in `AdversarialRegressor`. A search takes the radius with the least held-out log-loss.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. A positive score predicts the second.
    coef_, intercept_ : ndarray of shape (1, p) and (1,)
        The coefficients and the intercept, in the units of X.
    eps_, scale_, dual_gap_, solver_
        As in `AdversarialRegressor`.
    separable_ : bool
        Whether the classes are separable under the attack.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=200, p=5)
    >>> model = cgmt.AdversarialClassifier(0.1).fit(data.X, np.where(data.y > 0, "yes", "no"))
    >>> model.classes_.tolist(), model.predict_proba(data.X_test).shape
    (['no', 'yes'], (300, 2))
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train, after a search for the radius if one is asked for.

        Parameters
        ----------
        X, y : array_like
            The features and the labels.
        groups : array_like of shape (n,), optional
            In a search, rows with the same label are held out together.

        Returns
        -------
        self
        """
        features, target = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(target)
        self.classes_, codes = np.unique(target, return_inverse=True)
        if len(self.classes_) != 2:
            count = len(self.classes_)
            raise ValueError(f"Only binary classification is supported. y has {count} class{'es' * (count > 1)}.")
        data = self._dataset(features, np.where(codes, 1.0, -1.0), LOGISTIC, names_radius=not self._is_tuned)
        if self._is_tuned:
            validation = ClassifierValidation(data, eps=None, eps_test=None, tol=self.tol, complain=warn)
            fit = validation.choose(folds=None, groups=groups, seed=0).best.fit
        else:
            fit = classifier_at(data.prepared, data.named_radius(self.eps), checked_tol(self.tol), warn)
        self.separable_ = fit.separable
        if fit.separable:
            warn(str(SeparableError(fit)))
        self._keep(fit, data)
        self.coef_ = self.coef_[None]
        self.intercept_ = np.array([fit.intercept])
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """The log of the odds of the second class.

        Parameters
        ----------
        X : array_like of shape (n, p)
            The features.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._scores(X)

    def predict(self, X: ArrayLike) -> NDArray[np.generic[object]]:
        """The more likely class.

        Parameters
        ----------
        X : array_like of shape (n, p)
            The features.

        Returns
        -------
        ndarray of shape (n,)
        """
        is_second = self._scores(X) > 0
        labels: NDArray[np.generic[object]] = self.classes_[is_second.astype(int)]
        return labels

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each class, in the order of `classes_`.

        Parameters
        ----------
        X : array_like of shape (n, p)
            The features.

        Returns
        -------
        ndarray of shape (n, 2)
        """
        probabilities: Array = expit(np.outer(self._scores(X), [-1, 1]))
        return probabilities

    def robust_accuracy(self, X: ArrayLike, y: ArrayLike, eps_test: float | None = None) -> float:
        """The share of rows that no attack can get misclassified.

        Parameters
        ----------
        X, y : array_like
            The rows to attack, and their labels.
        eps_test : float, optional
            The radius of the attack. By default it is that of training.

        Returns
        -------
        float
        """
        scores = self._scores(X)
        _, target = validate_data(self, X, y, reset=False)
        signs = (target == self.classes_[1]) * 1.0 - (target == self.classes_[0])  # 0 for an unknown label
        return float(np.mean(survives(signs, scores, self._shift(eps_test))))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
