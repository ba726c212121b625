"""A user's rows with all that turns them into a problem, so that any part of them can be treated just as the whole."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Indices, Matrix
from cgmt.checks.arguments import scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import Attack
from cgmt.model.losses import SQUARED, Loss
from cgmt.model.reach import Reach
from cgmt.training.features import Features, Layout, arrange, blank_design
from cgmt.training.pivotal import half_noise_threshold
from cgmt.training.preparation import Prepared, decay_under, prepare_target, relative_weights
from cgmt.training.validation.copies import Originals, originals
from cgmt.training.validation.folds import Split
from cgmt.training.validation.scaling import Scaling

# Several targets share the designs of the whole and of so many folds.
_MOST_SHARED = 11
# A radius below this share of another changes no digit of a fit, and dividing by it might overflow.
_NEGLIGIBLE_RADIUS = 1e-100


class Fold(NamedTuple):
    """Some training rows, and the held-out rows under their scaling."""

    training: Dataset
    X: Matrix
    y: Array
    weights: Array | None


class Leg(NamedTuple):
    """A problem, and the radii at which it is to be solved."""

    prepared: Prepared
    radii: Array


@dataclass(frozen=True, eq=False)
class Dataset:
    """A missing cell of X is NaN. Radii and coefficients refer to the columns once they are filled and scaled."""

    X: Matrix
    y: Array
    attack: Attack
    intercept: bool
    standardize: bool
    loss: Loss = SQUARED
    # Missing cells that hold their column's mean, in place of NaN. That spares the whole table a copy.
    filled: Flags | None = None
    weight_decay: float = 0.0
    weights: Array | None = None
    attack_scales: Array | None = None
    # Those of a `Reach`, but in the units of X before any scaling.
    own_radii: Array | None = None
    merges_copies: bool = True
    # Data sets that differ only in y may have one dictionary here. It keeps their designs, by the rows in each.
    shared: dict[bytes, Features] | None = field(default=None, repr=False)
    rows_key: bytes = b""

    @cached_property
    def _originals(self) -> Originals | None:
        return originals(self.X, self.y, self.weights) if self.merges_copies else None

    @property
    def distinct(self) -> Dataset:
        """The same data with no copies, and no rows of weight zero. It is what is trained on."""
        return self if self._originals is None else self._merged

    @cached_property
    def _merged(self) -> Dataset:
        assert self._originals is not None
        return replace(self._part(self._originals.rows), weights=self._originals.weights, merges_copies=False)

    @property
    def distinct_of_row(self) -> Indices | None:
        """Each row's position in `distinct`, or −1 if it has no weight. None if those are the same rows."""
        return None if self._originals is None else self._originals.of_row

    @cached_property
    def scoring_weights(self) -> Array | None:
        """They sum to the number of distinct rows, which is what the rows are worth as evidence."""
        if self._originals is None:
            return relative_weights(self.weights)
        weights = np.ones(len(self.y)) if self.weights is None else self.weights / self.weights.max()
        return weights * (len(self.distinct.y) / float(weights.sum()))

    @cached_property
    def is_rescaled(self) -> bool:
        if self.standardize or self.filled is not None:
            return True
        return self.scaling.has_gaps or len(self.scaling.nearly_constant) > 0

    @cached_property
    def scaling(self) -> Scaling:
        if self.distinct is not self:
            return self.distinct.scaling
        return Scaling.learn(self.X, self.standardize, relative_weights(self.weights))

    @cached_property
    def reach(self) -> Reach:
        own_radii = None if self.own_radii is None else self.own_radii / self.scaling.scales
        return Reach(self.attack, self.attack_scales, own_radii)

    @cached_property
    def prepared(self) -> Prepared:
        """The problem at every radius. With `own_radii` there is none, and this is the one without them."""
        if self.distinct is not self:
            return self.distinct.prepared
        features = None if self.shared is None else self.shared.get(self.rows_key)
        features = features or self._features(self.attack_scales)
        if self.shared is not None and len(self.shared) < _MOST_SHARED:
            self.shared[self.rows_key] = features
        return self._with_target(features)

    def legs(self, radii: Array) -> Iterator[Leg]:
        """What is to be solved for some descending radii. Only with `own_radii` is each a problem of its own."""
        if self.own_radii is None:
            yield Leg(self.prepared, radii)
            return
        for eps in radii.tolist():
            yield Leg(self._at_unit_radius(self.reach.radii(eps, self.X.shape[1])), np.ones(1))

    def fold(self, split: Split) -> Fold:
        weights = self.scoring_weights
        if not len(split.train):
            raise ArgumentError("folds", "must each train on at least one row, got none")
        if weights is not None and not weights[split.train].any():
            raise ArgumentError("sample_weight", "must leave each fold a row to train on, got only zeros in one")
        training = self._part(split.train)
        held_out = self._part(split.test).X
        if self.is_rescaled:
            held_out = training.scaling.apply(held_out)
        return Fold(training, held_out, self.y[split.test], None if weights is None else weights[split.test])

    def named_radius(self, eps: float | str) -> float:
        """A number, or "pivotal"."""
        if not isinstance(eps, str):
            return scalar("eps", eps)
        if eps != "pivotal":
            raise ArgumentError("eps", f'must be a number, "cv" or "pivotal", got {eps!r}')
        problem, units = self.prepared
        return half_noise_threshold(problem.design, self.attack) * units.x_scale

    def _part(self, rows: Indices) -> Dataset:
        """With a copy of those rows that is stored as X is, and has NaN in its missing cells."""
        is_by_columns = isinstance(self.X, np.ndarray) and self.X.flags.f_contiguous
        X = self.X.T.take(rows, axis=1).T if is_by_columns else self.X[rows]
        if self.filled is not None:
            X[self.filled[rows]] = np.nan
        weights = None if self.weights is None else self.weights[rows]
        key = b"" if self.shared is None else self.rows_key + b"/" + rows.tobytes()
        return replace(self, X=X, y=self.y[rows], weights=weights, filled=None, rows_key=key)

    def _features(self, scales: Array | None) -> Features:
        layout = Layout(self.intercept, scales, has_decay=decay_under(self.loss, self.weight_decay) > 0)
        weights = relative_weights(self.weights)
        if not self.is_rescaled:
            return arrange(self.X, layout, weights)
        if not isinstance(self.X, np.ndarray):
            return arrange(self.scaling.apply(self.X), layout, weights)
        room = blank_design(self.X, self.intercept)
        return arrange(self.scaling.apply_for_training(self.X, out=room[:, : self.X.shape[1]]), layout, weights, room)

    def _with_target(self, features: Features) -> Prepared:
        return prepare_target(features, self.y, self.attack, self.loss, decay_under(self.loss, self.weight_decay))

    def _at_unit_radius(self, radii: Array) -> Prepared:
        scales = np.where(radii < _NEGLIGIBLE_RADIUS * max(radii.max(), 1), 0, radii)
        return self.distinct._with_target(self.distinct._features(scales))
