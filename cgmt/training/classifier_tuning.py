"""Choose a classifier's radius by its log-loss on held-out rows."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.arguments import Array, scalar, whole_number
from cgmt.model.attacks import dual_norm
from cgmt.model.errors import ArgumentError, ConvergenceError
from cgmt.model.threads import one_pool
from cgmt.training import folds as folding
from cgmt.training import radius_search
from cgmt.training.classification import ClassifierFit, SeparableError, classifier_at, survives, zero_radius
from cgmt.training.dataset import Dataset
from cgmt.training.folds import Split
from cgmt.training.logistic import margins, mean_loss, plain_logistic
from cgmt.training.path import checked_radii
from cgmt.training.radius_search import UNCERTIFIED, Losses
from cgmt.training.train import Complaint, checked_tol, ignore, refuse

# Wide data may be separable at all but the last hundredth below the zero threshold, so a search starts here.
_FIRST_SHARE = 0.999


class Choice(NamedTuple):
    """The best of so many `candidates`, fitted on all the rows, and its mean losses on held-out ones."""

    fit: ClassifierFit
    losses: Losses
    eps_test: float
    candidates: int
    method: str


class ClassifierTuner:
    """Scores radii on held-out rows of one labelled data set, and trains on all its rows."""

    def __init__(self, data: Dataset, eps_test: float | None, tol: float, complain: Complaint = refuse) -> None:
        self._data = data
        self._eps_test = None if eps_test is None else scalar("eps_test", eps_test)
        self._tol = checked_tol(tol)
        self._complain = complain

    @one_pool()
    def choose(self, eps: ArrayLike | None, folds: int | None, groups: ArrayLike | None, seed: int) -> Choice:
        """Among the given radii, or those of a search. It raises `SeparableError` if none has a minimiser."""
        splits = self._splits(folds, groups, seed)
        parts = [partial(self._by_refit, split, eps is None) for split in splits]
        by_attack = self._eps_test is not None
        if eps is None:
            zero = zero_radius(*self._data.prepared)
            radii = np.minimum(radius_search.candidates(self._data.prepared[0], zero, by_attack), _FIRST_SHARE * zero)
            scoring = radius_search.search(parts, radii, by_attack, self, self._data.X.nbytes)
        else:
            scoring = radius_search.at_each(parts, np.unique(checked_radii(eps))[::-1])

        scored: list[tuple[ClassifierFit, Losses]] = []
        for radius, losses in scoring:
            try:
                fit = classifier_at(*self._data.prepared, radius, self._tol, ignore if eps is None else self._complain)
            except SeparableError:
                if not scored:
                    raise
                break  # so it is at every smaller radius
            if eps is not None or fit.meets(self._tol):
                scored.append((fit, losses))
        if not scored:
            raise ConvergenceError("no radius of the search gave a certified fit")
        risks = np.array([losses.attacked if by_attack else losses.plain for _, losses in scored])
        fit, losses = scored[radius_search.first_least(risks)]
        return Choice(fit, losses, self._test_radius(fit.eps), len(scored), folding.describe(splits, groups))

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
        fit, is_separable = None, False
        for eps in radii.tolist():
            # Fewer rows are easier to separate. The first fit that does so stands for all smaller radii.
            if fit is None or not is_separable:
                try:
                    fit = classifier_at(problem, units, eps, self._tol, ignore if is_search else self._complain)
                except SeparableError as error:
                    fit, is_separable = error.fit, True
            if is_search and not is_separable and not fit.meets(self._tol):
                yield UNCERTIFIED
                continue
            shift = self._test_radius(eps) * dual_norm(fit.coef, fit.attack)
            yield _losses(rows @ fit.coef + fit.intercept, labels, shift)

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
