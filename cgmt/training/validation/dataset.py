"""A user's rows with all that turns them into a problem, so that any part of them can be treated just as the whole."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cgmt.arrays import Array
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

    @cached_property
    def is_rescaled(self) -> bool:
        return self.standardize or self.scaling.has_gaps

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.learn(self.X, self.standardize)

    @cached_property
    def prepared(self) -> Prepared:
        if not self.is_rescaled:
            return prepare(self.X, self.y, self.attack, self.intercept, self.loss)
        matrix = blank_design(self.X, self.intercept)
        features = self.scaling.apply(self.X, out=matrix[:, : self.X.shape[1]])
        return prepare_into(matrix, features, self.y, self.attack, self.loss)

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
        problem, units = self.prepared
        return half_noise_threshold(problem.design.X, self.attack, self.intercept) * units.x_scale
