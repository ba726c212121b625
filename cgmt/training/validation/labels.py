"""Choose a classifier's radius by its log-loss on held-out rows."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, scalar, whole_number
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.model.attacks import dual_norm
from cgmt.training.path import checked_radii
from cgmt.training.solvers.logistic_newton import margins, mean_loss, plain_logistic
from cgmt.training.threads import one_pool
from cgmt.training.train import Complaint, checked_tol, ignore, refuse
from cgmt.training.train_classifier import ClassifierFit, SeparableError, classifier_at, survives, zero_radius
from cgmt.training.validation import folds as folding
from cgmt.training.validation import radius_search
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import Split
from cgmt.training.validation.radius_search import UNCERTIFIED, Losses

# A wide table may be separable at all but the last hundredth below its zero threshold, so its search starts closer.
_LARGEST_ODDS_IF_WIDE = 1000.0


class Choice(NamedTuple):
    """The best of so many `candidates`, fitted on all the rows, and its mean losses on held-out ones."""

    fit: ClassifierFit
    losses: Losses
    eps_test: float
    method: str
    is_separable: bool = False
    candidates: int = 1


class ClassifierTuner:
    """Scores radii on held-out rows of one labelled data set, and trains on all its rows."""

    def __init__(self, data: Dataset, eps_test: float | None, tol: float, complain: Complaint = refuse) -> None:
        self._data = data
        self._eps_test = None if eps_test is None else scalar("eps_test", eps_test)
        self._tol = checked_tol(tol)
        self._complain = complain

    @one_pool()
    def choose(self, eps: ArrayLike | None, folds: int | None, groups: ArrayLike | None, seed: int) -> Choice:
        """Among the given radii, or those of a search.

        It raises `SeparableError` if no given radius has a minimiser.
        """
        splits = self._splits(folds, groups, seed)
        parts = [partial(self._by_refit, split, eps is None) for split in splits]
        by_attack = self._eps_test is not None
        method = folding.describe(splits, groups)
        if eps is None:
            scoring = radius_search.search(parts, self._candidates(), by_attack, self, self._data.X.nbytes)
        else:
            scoring = radius_search.at_each(parts, np.unique(checked_radii(eps))[::-1])

        scored: list[Choice] = []
        separating = None
        for radius, losses in scoring:
            found = partial(Choice, losses=losses, eps_test=self._test_radius(radius), method=method)
            try:
                fit = classifier_at(*self._data.prepared, radius, self._tol, ignore if eps is None else self._complain)
            except SeparableError as error:
                if eps is not None and not scored:
                    raise
                separating = found(error.fit, is_separable=True) if eps is None else None
                break  # so it is at every smaller radius
            if eps is not None or fit.meets(self._tol):
                scored.append(found(fit))
        return self._best(scored, separating)

    def _best(self, scored: list[Choice], separating: Choice | None) -> Choice:
        """A fit that is no minimiser wins only by being right on more rows too, as it can be on a wide table."""

        def risk(choice: Choice) -> float:
            return choice.losses.plain if self._eps_test is None else choice.losses.attacked

        def accuracy(choice: Choice) -> float:
            return choice.losses.correct if self._eps_test is None else choice.losses.correct_attacked

        # Next to separation a minimiser is huge, and the folds' separating fits of a fair length would flatter it.
        trusted = [each for each in scored if not each.losses.scored_by_separation] or scored
        best = trusted[radius_search.first_least(np.array([risk(each) for each in trusted]))] if scored else separating
        if best is None:
            raise ConvergenceError("no radius of the search gave a certified fit")
        if separating and risk(separating) < risk(best) and accuracy(separating) > accuracy(best):
            best = separating
        return best._replace(candidates=len(scored) + (separating is not None))

    @cached_property
    def promised_risk(self) -> float:
        """That of logistic regression, by Akaike's criterion."""
        problem = self._data.prepared[0]
        return self._least_loss + problem.p / problem.n if self._least_loss else math.inf

    def distance(self, eps: float) -> float:
        fit = classifier_at(*self._data.prepared, eps, self._tol, ignore)  # `choose` has seen that there is one
        losses = _losses(self._data.scaled() @ fit.coef + fit.intercept, self._data.y, 0)
        return losses.plain - losses.rows * self._least_loss

    @cached_property
    def _least_loss(self) -> float:
        """0 if the classes are separable."""
        problem = self._data.prepared[0]
        coef = plain_logistic(problem, self._tol)[0]
        return 0.0 if margins(problem, 0, coef).min() > 0 else mean_loss(problem, 0, coef)

    def _candidates(self) -> Array:
        """The zero threshold is left out, since folds that are separable could not tell it from the next radius."""
        problem, units = self._data.prepared
        odds = radius_search.LARGEST_ODDS if problem.is_tall else _LARGEST_ODDS_IF_WIDE
        radii = radius_search.candidates(problem, zero_radius(problem, units), self._eps_test is not None, odds)
        return radii[1:] if len(radii) > 1 else radii

    def _splits(self, folds: int | None, groups: ArrayLike | None, seed: int) -> Sequence[Split]:
        labels = self._data.y
        count = whole_number("folds", folding.DEFAULT_FOLDS if folds is None else folds, 2)
        splits: Sequence[Split]
        if groups is None:
            rarest = int(min(np.sum(labels > 0), np.sum(labels < 0)))
            splits = folding.stratified(labels, min(count, max(rarest, 2)), seed)
        else:
            splits = folding.splits(count, groups, len(labels), seed)
        # A fold that takes all of one class leaves nothing to learn from.
        usable = [(train, test) for train, test in splits if len(np.unique(labels[train])) == 2]
        if not usable:
            raise ArgumentError("y", "has too few rows or groups of each class to hold some out: name a radius")
        return usable

    def _by_refit(self, split: Split, is_search: bool, radii: Array) -> Iterator[Losses]:
        (problem, units), rows, labels = self._data.divided(*split)
        # Fewer rows have a larger zero threshold, and in a wide table are separable at every radius at which the
        # whole is not. So in a search a fold trains at the same share of its own threshold.
        zero = zero_radius(*self._data.prepared)
        stretch = zero_radius(problem, units) / zero if is_search and zero else 1.0
        complain = ignore if is_search else self._complain
        fit, is_separable = None, False
        for eps in radii.tolist():
            # The first fit that separates the fold stands for all smaller radii.
            if fit is None or not is_separable:
                try:
                    fit = classifier_at(problem, units, stretch * eps, self._tol, complain)
                except SeparableError as error:
                    fit, is_separable = error.fit, True
            if is_search and not is_separable and not fit.meets(self._tol):
                yield UNCERTIFIED
                continue
            shift = self._test_radius(eps) * dual_norm(fit.coef, fit.attack)
            losses = _losses(rows @ fit.coef + fit.intercept, labels, shift)
            yield losses._replace(scored_by_separation=is_separable * losses.rows)

    def _test_radius(self, eps: float) -> float:
        return eps if self._eps_test is None else self._eps_test


def _losses(scores: Array, labels: Array, shift: float) -> Losses:
    return Losses(
        rows=len(labels),
        plain=float(np.logaddexp(0, -labels * scores).sum()),
        attacked=float(np.logaddexp(0, shift - labels * scores).sum()),
        correct=float(survives(scores, labels, 0).sum()),
        correct_attacked=float(survives(scores, labels, shift).sum()),
    )
