"""A user's rows with all that turns them into a problem, so that any part of them can be treated just as the whole."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Indices
from cgmt.checks.arguments import scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import Attack
from cgmt.model.losses import SQUARED, Loss
from cgmt.training.pivotal import half_noise_threshold
from cgmt.training.problem import Prepared, blank_design, prepare, prepare_into
from cgmt.training.validation.folds import Split
from cgmt.training.validation.scaling import Scaling


class Fold(NamedTuple):
    """The problem of some training rows, and the held-out rows under its scaling."""

    training: Prepared
    X: Array
    y: Array


@dataclass(frozen=True, eq=False)
class Dataset:
    """A missing cell of X is NaN. Radii and coefficients refer to the columns once they are filled and scaled."""

    X: Array
    y: Array
    attack: Attack
    intercept: bool
    standardize: bool
    loss: Loss = SQUARED
    # Missing cells that hold their column's mean, in place of NaN. That spares the whole table a copy.
    filled: Flags | None = None

    @cached_property
    def is_rescaled(self) -> bool:
        if self.standardize or self.filled is not None:
            return True
        return self.scaling.has_gaps or len(self.scaling.nearly_constant) > 0

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.learn(self.X, self.standardize)

    @cached_property
    def prepared(self) -> Prepared:
        if not self.is_rescaled:
            return prepare(self.X, self.y, self.attack, self.intercept, self.loss)
        matrix = blank_design(self.X, self.intercept)
        features = self.scaling.apply_for_training(self.X, out=matrix[:, : self.X.shape[1]])
        return prepare_into(matrix, features, self.y, self.attack, self.loss)

    def fold(self, split: Split) -> Fold:
        if not len(split.train):
            raise ArgumentError("folds", "must each train on at least one row, got none")
        training = replace(self, X=self._rows(split.train), y=self.y[split.train], filled=None)
        held_out = training.scaling.apply(self._rows(split.test)) if self.is_rescaled else self.X[split.test]
        return Fold(training.prepared, held_out, self.y[split.test])

    def _rows(self, rows: Indices) -> Array:
        """A copy that is stored as X is, with NaN in its missing cells."""
        X = self.X.T.take(rows, axis=1).T if self.X.flags.f_contiguous else self.X[rows]
        if self.filled is not None:
            X[self.filled[rows]] = np.nan
        return X

    def named_radius(self, eps: float | str) -> float:
        """A number, or "pivotal"."""
        if not isinstance(eps, str):
            return scalar("eps", eps)
        if eps != "pivotal":
            raise ArgumentError("eps", f'must be a number, "cv" or "pivotal", got {eps!r}')
        problem, units = self.prepared
        return half_noise_threshold(problem.design.X, self.attack, self.intercept) * units.x_scale
