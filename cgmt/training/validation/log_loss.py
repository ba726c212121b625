"""Cross-validation of a classifier by its log-loss, and the radius that it chooses."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Flags
from cgmt.checks.arguments import whole_number
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.training.certificates.margins import separates
from cgmt.training.logistic import ClassifierFit, SeparableError, classifier_at
from cgmt.training.problem import Prepared
from cgmt.training.solvers.margin_newton import MarginNewton
from cgmt.training.threads import one_pool
from cgmt.training.train import ignore
from cgmt.training.validation import folds as folding
from cgmt.training.validation import radius_search
from cgmt.training.validation.cross_validation import CrossValidation
from cgmt.training.validation.folds import Forward, Split
from cgmt.training.validation.radius_search import Losses, PathEnd

# A wide table may be separable at all but the last hundredth below its zero threshold, so its search starts closer.
_LARGEST_ODDS_IF_WIDE = 1000.0


def survives(labels: Array, scores: Array, shift: float) -> Flags:
    """Whether a row's label, ±1, is predicted however its score moves by `shift`; a score of 0 predicts −1."""
    return np.where(labels > 0, scores > shift, (labels < 0) & (scores <= -shift))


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
        splits = self.splits(folds, groups, seed)
        if not splits:
            raise ArgumentError("y", "has too few rows or groups of each class to hold some out: name a radius")
        minimisers: list[Scored] = []
        separating = None
        for eps, losses in self.scored(self.refits(splits)):
            fit = classifier_at(self.data.prepared, eps, self.tol, self._complain_of_candidate)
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

    def fits(self, prepared: Prepared, radii: Array) -> Iterator[ClassifierFit | None]:
        # Fewer rows have a larger zero threshold, and in a wide table are separable at every radius at which the
        # whole is not. So in a search a fold trains at the same share of its own threshold.
        whole_threshold = self.data.prepared.zero_threshold
        stretch = prepared.zero_threshold / whole_threshold if self.is_search and whole_threshold else 1.0
        fit = None
        for eps in radii.tolist():
            # The first fit that separates the fold stands for all smaller radii.
            if fit is None or not fit.separable:
                fit = classifier_at(prepared, stretch * eps, self.tol, self._complain_of_candidate)
            yield fit if not self.is_search or fit.separable or fit.meets(self.tol) else None

    def losses(self, y: Array, scores: Array, shift: float, fit: ClassifierFit) -> Losses:
        loss = self.data.loss
        return Losses(
            rows=len(y),
            plain=float(loss.value(loss.shortfall(y, scores, 0)).sum()),
            attacked=float(loss.value(loss.shortfall(y, scores, shift)).sum()),
            correct=float(survives(y, scores, 0).sum()),
            correct_attacked=float(survives(y, scores, shift).sum()),
            scored_by_separation=fit.separable * len(y),
        )

    def _candidates(self) -> Array:
        """The zero threshold is left out, since folds that are separable could not tell it from the next radius."""
        prepared = self.data.prepared
        odds = radius_search.LARGEST_ODDS if prepared.problem.design.is_tall else _LARGEST_ODDS_IF_WIDE
        radii = radius_search.candidates(prepared.problem, prepared.zero_threshold, self.is_by_attack, odds)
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
        if groups is None and not isinstance(folds, Forward):
            count = whole_number("folds", folding.DEFAULT_FOLDS if folds is None else folds, 2)
            rarest = int(min(np.sum(labels > 0), np.sum(labels < 0)))
            splits = folding.stratified(labels, min(count, max(rarest, 2)), seed)
        elif isinstance(folds, str):
            raise ArgumentError("folds", f"must be a whole number, got {folds!r}")
        else:
            splits = folding.splits(folds, groups, len(labels), seed)
        return [split for split in splits if len(np.unique(labels[split.train])) == 2]


class _Unattacked:
    """Plain logistic regression, computed on demand."""

    def __init__(self, validation: ClassifierValidation) -> None:
        self._prepared = validation.data.prepared
        self._validation = validation

    @property
    def promised_risk(self) -> float:
        """By Akaike's criterion."""
        problem = self._prepared.problem
        return self._least_loss + problem.p / problem.n if self._least_loss else math.inf

    def distance(self, eps: float) -> float:
        validation = self._validation
        fit = classifier_at(self._prepared, eps, validation.tol, ignore)
        losses = validation.losses(validation.data.y, self._prepared.scores(fit.coef, fit.intercept), 0, fit)
        return losses.plain - losses.rows * self._least_loss

    @cached_property
    def _least_loss(self) -> float:
        """0 if the classes are separable."""
        problem = self._prepared.problem
        shortfall = problem.shortfall(0, MarginNewton(problem).candidate(0.0, self._validation.tol).coef)
        return 0.0 if separates(shortfall) else problem.loss.mean(shortfall)
