"""What the scikit-learn estimators share."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Matrix, Numbers
from cgmt.checks.arguments import checked_matrix, checked_scales, checked_weights, is_sparse, scalar
from cgmt.checks.errors import ArgumentError, from_extra
from cgmt.model.attacks import any_attack_named
from cgmt.model.losses import Loss
from cgmt.training.train import Fit
from cgmt.training.validation.dataset import Dataset

with from_extra("data"):
    from sklearn.base import BaseEstimator
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import Tags
    from sklearn.utils.validation import check_is_fitted, validate_data

# One for each feature, or for some of a DataFrame's by name.
AttackScales: TypeAlias = ArrayLike | Mapping[str, float] | None
SPARSE_FORMATS = ("csc", "csr")


def warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=2)


class LinearModel(BaseEstimator):  # type: ignore[misc]
    """scikit-learn wants arguments kept as they are given, so they are parsed in `fit`."""

    # Groups that a caller's splitter keeps whole must stay whole in a search for the radius too.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    attack: str
    fit_intercept: bool
    standardize: bool | str
    weight_decay: float
    attack_scales: AttackScales
    tol: float

    coef_: Array
    intercept_: Numbers

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _dataset(self, X: Matrix, y: Array, loss: Loss, sample_weight: ArrayLike | None, names_radius: bool) -> Dataset:
        if self.standardize not in ("auto", True, False):
            raise ArgumentError("standardize", f'must be True, False or "auto", got {self.standardize!r}')
        scales = self._scales
        # Ones and zeros only say which features can be moved. Any other scales are in the units of X.
        names_units = names_radius or (scales is not None and not np.isin(scales, (0, 1)).all())
        return Dataset(
            checked_matrix(X) if is_sparse(X) else X,
            np.asarray(y, dtype=np.float64),
            any_attack_named(self.attack),
            self.fit_intercept,
            standardize=not names_units if self.standardize == "auto" else bool(self.standardize),
            loss=loss,
            weight_decay=scalar("weight_decay", self.weight_decay),
            weights=checked_weights(sample_weight, len(y)),
            attack_scales=scales,
        )

    @property
    def _scales(self) -> Array | None:
        scales = self.attack_scales
        if scales is None or not hasattr(scales, "items"):  # a Series is read by its labels too
            return checked_scales(scales, self.n_features_in_)
        by_name = dict(scales.items())
        names = list(getattr(self, "feature_names_in_", range(self.n_features_in_)))
        if unknown := by_name.keys() - set(names):
            kind = "a DataFrame" if hasattr(self, "feature_names_in_") else "which in an array are positions"
            raise ArgumentError("attack_scales", f"must name columns of X, {kind}, got {min(unknown, key=str)!r}")
        return checked_scales([by_name.get(name, 1) for name in names], len(names))

    def _keep(self, fits: Sequence[Fit], data: Dataset) -> None:
        """With several targets, each attribute but `scale_` has an entry for each."""

        def of_each(name: str) -> Array:
            values = [getattr(fit, name) for fit in fits]
            kept: Array = values[0] if len(fits) == 1 else np.array(values)
            return kept

        self.scale_ = data.scaling.scales
        self.coef_ = of_each("coef") / self.scale_
        self.intercept_ = of_each("intercept")
        self.eps_ = of_each("eps")
        self.dual_gap_ = of_each("gap")
        self.solver_ = of_each("solver")

    def _scores(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, accept_sparse=SPARSE_FORMATS)
        scores: Array = features @ self.coef_.T + self.intercept_
        return scores

    def _shift(self, eps_test: float | None) -> Array:
        """How far an attack can move each score. Only `standardize=True` changes the units of a named radius."""
        radius = self.eps_ if eps_test is None else scalar("eps_test", eps_test)
        units = 1.0 if eps_test is not None and self.standardize == "auto" else self.scale_
        scales = self._scales
        return radius * any_attack_named(self.attack).dual_norm(self.coef_ * units * (1 if scales is None else scales))
