"""A user's rows with all that turns them into a problem, so that any part of them can be treated just as the whole."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cgmt.checks.arguments import Array, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.training.extensions.bounds import pivotal_radius
from cgmt.training.problem import Problem, Units, prepare
from cgmt.training.train_classifier import prepare_labelled
from cgmt.training.validation.folds import Rows
from cgmt.training.validation.scaling import Scaling


@dataclass(frozen=True, eq=False)
class Dataset:
    """A missing cell of X is NaN. Radii and coefficients refer to the columns once they are filled and scaled.

    If it `is_labelled`, y holds the classes −1 and 1.
    """

    X: Array
    y: Array
    attack: str
    intercept: bool
    standardize: bool
    is_labelled: bool = False

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.X).any())

    @property
    def is_rescaled(self) -> bool:
        return self.standardize or self.has_gaps

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.learn(self.X, self.standardize)

    def scaled(self) -> Array:
        return self.scaling.apply(self.X) if self.is_rescaled else self.X

    @cached_property
    def prepared(self) -> tuple[Problem, Units]:
        return (prepare_labelled if self.is_labelled else prepare)(self.scaled(), self.y, self.attack, self.intercept)

    def divided(self, train: Rows, test: Rows) -> tuple[tuple[Problem, Units], Array, Array]:
        """The problem of the training rows, and the X and y of the test rows under its scaling."""
        if not len(train):
            raise ArgumentError("folds", "must each train on at least one row, got none")
        training = replace(self, X=self.X[train], y=self.y[train])
        rows = training.scaling.apply(self.X[test]) if self.is_rescaled else self.X[test]
        return training.prepared, rows, self.y[test]

    def named_radius(self, eps: float | str) -> float:
        """A number, or "pivotal"."""
        if not isinstance(eps, str):
            return scalar("eps", eps)
        if eps != "pivotal":
            raise ArgumentError("eps", f'must be a number, "cv" or "pivotal", got {eps!r}')
        return pivotal_radius(self.scaled(), attack=self.attack, intercept=self.intercept)
