"""The scikit-learn estimator for classification."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from cgmt.arrays import Array
from cgmt.checks.arguments import checked_weights
from cgmt.checks.errors import ArgumentError, from_extra
from cgmt.estimators.base import SPARSE_FORMATS, AttackScales, LinearModel, warn
from cgmt.model.losses import LOGISTIC, MarginLoss, margin_loss
from cgmt.training.classification import SeparableError, classifier_at
from cgmt.training.train import DEFAULT_TOL, checked_tol
from cgmt.training.validation.log_loss import ClassifierValidation, survives

with from_extra("data"):
    from sklearn.base import ClassifierMixin
    from sklearn.utils import Tags
    from sklearn.utils.metaestimators import available_if
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import validate_data


class AdversarialClassifier(ClassifierMixin, LinearModel):  # type: ignore[misc]
    """An adversarially trained classifier of two classes, as a scikit-learn estimator. It needs the extra "data".

    It minimises what `train_classifier` does. Without decay, classes that are separable under the attack leave no
    minimiser: it then warns, and keeps a fit that separates them.

    Parameters
    ----------
    eps, attack, weight_decay, attack_scales, fit_intercept, standardize, tol
        As in `AdversarialRegressor`. A search takes the radius with the least held-out loss.
    loss : str or MarginLoss, default "logistic"
        As in `train_classifier`. Only the logistic loss has `predict_proba`.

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

    def __init__(
        self,
        eps: float | str = "cv",
        *,
        attack: str = "l2",
        loss: str | MarginLoss = "logistic",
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
            The features and the labels.
        groups : array_like of shape (n,), optional
            In a search, rows with the same label are held out together.
        sample_weight : array_like of shape (n,), optional
            A whole number counts as that many copies of its row.

        Returns
        -------
        self
        """
        features, target = validate_data(self, X, y, accept_sparse=SPARSE_FORMATS, dtype=np.float64)
        check_classification_targets(target)
        self.classes_, codes = np.unique(target, return_inverse=True)
        if len(self.classes_) != 2:
            count = len(self.classes_)
            raise ValueError(f"Only binary classification is supported. y has {count} class{'es' * (count > 1)}.")
        is_tuned = isinstance(self.eps, str) and self.eps == "cv"
        labels = np.where(codes, 1.0, -1.0)
        data = self._dataset(features, labels, margin_loss(self.loss), sample_weight, names_radius=not is_tuned)
        if np.ptp(data.distinct.y) == 0:
            raise ArgumentError("sample_weight", "must leave both classes some weight, got 1 class")
        if is_tuned:
            validation = ClassifierValidation(data, eps=None, eps_test=None, tol=self.tol, complain=warn)
            fit = validation.choose(folds=None, groups=groups, seed=0).best.fit
        else:
            fit = classifier_at(data.prepared, data.named_radius(self.eps), checked_tol(self.tol), warn)
        self.separable_ = fit.separable
        if fit.separable:
            warn(str(SeparableError(fit)))
        self._keep([fit], data)
        self.coef_ = self.coef_[None]
        self.intercept_ = np.array([fit.intercept])
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """The score. Under the logistic loss it is the log of the odds of the second class.

        Parameters
        ----------
        X : array_like of shape (n, p)
            The features.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self._scores(X).ravel()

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
        is_second = self.decision_function(X) > 0
        labels: NDArray[np.generic[object]] = self.classes_[is_second.astype(int)]
        return labels

    @available_if(lambda model: model.loss == LOGISTIC.name)  # type: ignore[untyped-decorator]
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

    def robust_accuracy(
        self, X: ArrayLike, y: ArrayLike, eps_test: float | None = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """The share of rows that no attack can get misclassified.

        Parameters
        ----------
        X, y : array_like
            The rows to attack, and their labels.
        eps_test : float, optional
            The radius of the attack. By default it is that of training.
        sample_weight : array_like of shape (n,), optional
            A whole number counts as that many copies of its row.

        Returns
        -------
        float
        """
        scores = self.decision_function(X)
        _, target = validate_data(self, X, y, reset=False, accept_sparse=True)
        signs = (target == self.classes_[1]) * 1.0 - (target == self.classes_[0])  # 0 for an unknown label
        is_robust = survives(signs, scores, self._shift(eps_test).item())
        return float(np.average(is_robust, weights=checked_weights(sample_weight, len(target))))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
