"""The scikit-learn estimator for classification."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from cgmt.checks.arguments import Array
from cgmt.checks.errors import from_extra
from cgmt.estimators.regressors import LinearModel, warn
from cgmt.training.train import checked_tol
from cgmt.training.train_classifier import SeparableError, classifier_at, survives
from cgmt.training.validation.labels import ClassifierTuner

with from_extra("data"):
    from sklearn.base import ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import validate_data


class AdversarialClassifier(ClassifierMixin, LinearModel):  # type: ignore[misc]
    """Binary logistic regression under attack; see `cgmt.train_classifier`.

    The arguments are those of `AdversarialRegressor`, and "cv" takes the radius with the least held-out log-loss.
    Fitting sets `classes_`, `coef_`, `intercept_`, `eps_`, `scale_` and `dual_gap_`. If the classes are separable
    under the attack there is no minimiser: it warns, sets `separable_`, and keeps a fit that separates them.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """In tuning, rows with the same label in `groups` are held out together."""
        features, target = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(target)
        self.classes_, codes = np.unique(target, return_inverse=True)
        if len(self.classes_) != 2:
            count = len(self.classes_)
            raise ValueError(f"Only binary classification is supported. y has {count} class{'es' * (count > 1)}.")
        data = self._dataset(features, 2.0 * codes - 1, names_radius=not self._is_tuned, is_labelled=True)
        if self._is_tuned:
            choice = ClassifierTuner(data, None, self.tol, warn).choose(None, None, groups, seed=0)
            fit, self.separable_ = choice.fit, choice.is_separable
        else:
            try:
                fit = classifier_at(*data.prepared, data.named_radius(self.eps), checked_tol(self.tol), warn)
                self.separable_ = False
            except SeparableError as error:
                fit, self.separable_ = error.fit, True
        if self.separable_:
            warn(str(SeparableError(fit)))
        self._keep(fit, data)
        self.coef_, self.intercept_ = self.coef_[None], np.array([self.intercept_])
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        return self._scores(X)

    def predict(self, X: ArrayLike) -> Any:
        is_second = self._scores(X) > 0
        return self.classes_[is_second.astype(int)]

    def predict_proba(self, X: ArrayLike) -> Array:
        probabilities: Array = expit(np.outer(self._scores(X), [-1, 1]))
        return probabilities

    def robust_accuracy(self, X: ArrayLike, y: ArrayLike, eps_test: float | None = None) -> float:
        """The share of rows that no attack of radius `eps_test`, by default that of training, can get misclassified."""
        scores, (_, target) = self._scores(X), validate_data(self, X, y, reset=False)
        signs = (target == self.classes_[1]) * 1.0 - (target == self.classes_[0])
        return float(np.mean(survives(scores, signs, self._shift(eps_test))))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
