"""A user's rows with all that turns them into a problem, so that any part of them can be treated just as the whole."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags
from cgmt.checks.arguments import scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import Attack
from cgmt.model.losses import SQUARED, Loss
from cgmt.training.pivotal import half_noise_threshold
from cgmt.training.problem import Prepared, prepare
from cgmt.training.validation.folds import Split
from cgmt.training.validation.scaling import Scaling


class Fold(NamedTuple):
    """The problem of some training rows, and the held-out rows under its scaling."""

    training: Prepared
    X: Array
    y: Array


def with_gaps(X: Array, filled: Flags | None) -> Array:
    """NaN in the cells that were `filled`. A mean of all the rows would leak those that are held out."""
    return X if filled is None else np.where(filled, np.nan, X)


@dataclass(frozen=True, eq=False)
class Dataset:
    """A missing cell of X is NaN. Radii and coefficients refer to the columns once they are filled and scaled."""

    X: Array
    y: Array
    attack: Attack
    intercept: bool
    standardize: bool
    loss: Loss = SQUARED

    @cached_property
    def is_rescaled(self) -> bool:
        return self.standardize or bool(np.isnan(self.X).any())

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.learn(self.X, self.standardize)

    def scaled(self) -> Array:
        return self.scaling.apply(self.X) if self.is_rescaled else self.X

    @cached_property
    def prepared(self) -> Prepared:
        return prepare(self.scaled(), self.y, self.attack, self.intercept, self.loss)

    def fold(self, split: Split) -> Fold:
        if not len(split.train):
            raise ArgumentError("folds", "must each train on at least one row, got none")
        training = replace(self, X=self.X[split.train], y=self.y[split.train])
        held_out = training.scaling.apply(self.X[split.test]) if self.is_rescaled else self.X[split.test]
        return Fold(training.prepared, held_out, self.y[split.test])

    def named_radius(self, eps: float | str) -> float:
        """A number, or "pivotal"."""
        if not isinstance(eps, str):
            return scalar("eps", eps)
        if eps != "pivotal":
            raise ArgumentError("eps", f'must be a number, "cv" or "pivotal", got {eps!r}')
        return half_noise_threshold(self.scaled(), self.attack, self.intercept)
