"""Cross-validation of a classifier by its held-out loss, and the radius that it chooses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Flags, weighted_sum
from cgmt.checks.arguments import whole_number
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.model.losses import HingeLoss, MaxMarginLoss
from cgmt.training.certificates.margins import separates
from cgmt.training.classification import ClassifierFit, SeparableError, classifier_at
from cgmt.training.solvers.unattacked import best_scores
from cgmt.training.threads import one_pool
from cgmt.training.train import Complaint, ignore
from cgmt.training.validation import folds as folding
from cgmt.training.validation import radius_search
from cgmt.training.validation.cross_validation import CrossValidation
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import Forward, Split
from cgmt.training.validation.radius_range import radius_range
from cgmt.training.validation.radius_search import Losses, PathEnd

# A wide table may be separable at all but the last hundredth below its zero threshold, so its search starts closer.
_LARGEST_ODDS_IF_WIDE = 1000.0


def survives(labels: Array, scores: Array, shift: float) -> Flags:
    """Whether a row's label, ±1, is predicted however its score moves by `shift`; a score of 0 predicts −1."""
    return np.where(labels > 0, scores > shift, (labels < 0) & (scores <= -shift))


def classifier_of(data: Dataset, eps: float, tol: float, complain: Complaint) -> ClassifierFit:
    prepared, (radius,) = next(data.legs(np.array([eps])))
    fit = classifier_at(prepared, float(radius), tol, complain)
    return fit if data.own_radii is None else replace(fit, eps=eps, zero=radius_range(data).zero)


class Scored(NamedTuple):
    """A fit on all the rows, and the mean losses of its radius on held-out ones."""

    fit: ClassifierFit
    losses: Losses


class Choice(NamedTuple):
    best: Scored
    method: str
    candidates: list[Scored]


class ClassifierValidation(CrossValidation[ClassifierFit]):
    @one_pool()
    def choose(self, folds: int | Forward | None, groups: ArrayLike | None, seed: int) -> Choice:
        """It raises `SeparableError` if radii were given, and none has a minimiser."""
        if isinstance(self.data.loss, MaxMarginLoss) and self.is_search:
            raise ArgumentError("eps", "must be named for max-margin, whose loss cannot rank radii; or use the hinge")
        splits = self.splits(folds, groups, seed)
        if not splits:
            raise ArgumentError("y", "has too few rows or groups of each class to hold some out: name a radius")
        minimisers: list[Scored] = []
        separating = None
        for eps, losses in self.scored(self.refits(splits)):
            fit = classifier_of(self.data, eps, self.tol, self._complain_of_candidate)
            if fit.separable:
                if not self.is_search and not minimisers:
                    raise SeparableError(fit)
                separating = Scored(fit, losses) if self.is_search else None
                break  # so it is at every smaller radius
            if not self.is_search or fit.meets(self.tol):
                minimisers.append(Scored(fit, losses))
        candidates = minimisers if separating is None else [*minimisers, separating]
        method = folding.describe(splits, groups, is_forward=isinstance(folds, Forward))
        return Choice(self._best(minimisers, separating), method, candidates)

    def fits(self, data: Dataset, radii: Array) -> Iterator[ClassifierFit | None]:
        # Fewer rows have a larger zero threshold, and in a wide table are separable at every radius at which the
        # whole is not. So in a search a fold trains at the same share of its own threshold.
        stretch = radius_range(data).largest / self.range.largest if self.is_search and self.range.largest else 1.0
        fit = None
        for eps in radii.tolist():
            # The first fit that separates the fold stands for all smaller radii.
            if fit is None or not fit.separable:
                fit = classifier_of(data, stretch * eps, self.tol, self._complain_of_candidate)
            yield fit if not self.is_search or fit.separable or fit.meets(self.tol) else None

    def losses(self, y: Array, scores: Array, shift: float, weights: Array | None, fit: ClassifierFit) -> Losses:
        # New rows need not have the margins that max-margin demands.
        loss = HingeLoss() if isinstance(self.data.loss, MaxMarginLoss) else self.data.loss
        rows = weighted_sum(np.ones(len(y)), weights)
        return Losses(
            rows=rows,
            plain=weighted_sum(loss.value(loss.shortfall(y, scores, 0)), weights),
            attacked=weighted_sum(loss.value(loss.shortfall(y, scores, shift)), weights),
            correct=weighted_sum(survives(y, scores, 0), weights),
            correct_attacked=weighted_sum(survives(y, scores, shift), weights),
            scored_by_separation=fit.separable * rows,
        )

    def _candidates(self) -> Array:
        """The zero threshold is left out, since folds that are separable could not tell it from the next radius."""
        prepared = self.data.prepared
        odds = radius_search.LARGEST_ODDS if prepared.problem.design.is_tall else _LARGEST_ODDS_IF_WIDE
        radii = radius_search.candidates(prepared.problem, self.range.largest, self.is_by_attack, odds)
        return radii[1:] if len(radii) > 1 else radii

    def _path_end(self) -> PathEnd:
        return _Unattacked(self)

    def _best(self, minimisers: list[Scored], separating: Scored | None) -> Scored:
        """A fit that is no minimiser wins only by being right on more rows too, as it can be on a wide table."""

        def risk(scored: Scored) -> float:
            return scored.losses.attacked if self.is_by_attack else scored.losses.plain

        def accuracy(scored: Scored) -> float:
            return scored.losses.correct_attacked if self.is_by_attack else scored.losses.correct

        if not minimisers:
            if separating is None:
                raise ConvergenceError("no radius of the search gave a certified fit")
            return separating
        # Next to separation a minimiser is huge, and the folds' separating fits of a fair length would flatter it.
        trusted = [each for each in minimisers if not each.losses.scored_by_separation] or minimisers
        best = trusted[radius_search.first_least(np.array([risk(each) for each in trusted]))]
        if separating and risk(separating) < risk(best) and accuracy(separating) > accuracy(best):
            return separating
        return best

    def splits(self, folds: int | Forward | None, groups: ArrayLike | None, seed: int) -> list[Split]:
        """Those that train on both classes."""
        labels = self.data.y
        splits: Sequence[Split]
        if isinstance(folds, str):
            raise ArgumentError("folds", f"must be a whole number for a classifier, got {folds!r}")
        if groups is None and not isinstance(folds, Forward):
            count = whole_number("folds", folding.DEFAULT_FOLDS if folds is None else folds, 2)
            distinct = self.data.distinct.y
            rarest = int(min(np.sum(distinct > 0), np.sum(distinct < 0)))
            splits = folding.stratified(distinct, min(count, max(rarest, 2)), seed).spread(self.data.distinct_of_row)
        else:
            splits = folding.splits(folds, groups, len(labels), seed, weights=self.data.weights)
        counted = labels if self.data.weights is None else labels * (self.data.weights > 0)
        return [split for split in splits if np.ptp(counted[split.train]) == 2]


class _Unattacked:
    """The classifier at radius zero, computed on demand."""

    def __init__(self, validation: ClassifierValidation) -> None:
        self._prepared = validation.data.prepared
        self._validation = validation

    @property
    def promised_risk(self) -> float:
        """By Akaike's criterion."""
        problem = self._prepared.problem
        return self._least_loss + self._prepared.units.features.p / problem.n if self._least_loss else math.inf

    def distance(self, eps: float) -> float:
        return self._prepared.problem.n * (self._loss_at(eps) - self._least_loss)

    def _loss_at(self, eps: float) -> float:
        fit = classifier_of(self._validation.data, eps, self._validation.tol, ignore)
        return self._prepared.problem.mean_loss(self._prepared.shortfall(fit.coef, fit.intercept))

    @cached_property
    def _least_loss(self) -> float:
        """0 if the classes are separable."""
        problem = self._prepared.problem
        if problem.has_decay or self._validation.data.own_radii is not None:
            return self._loss_at(0.0)
        shortfall = problem.loss.shortfall(problem.y, best_scores(problem, self._validation.tol), 0)
        return 0.0 if separates(shortfall) else problem.mean_loss(shortfall)
