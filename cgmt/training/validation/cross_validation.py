"""Cross-validation, for any loss: refit without some rows, and score the fits on them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import checked_list, scalar
from cgmt.model.reach import Exposure
from cgmt.training.train import DEFAULT_TOL, Complaint, Fit, checked_tol, ignore, refuse
from cgmt.training.validation import radius_search
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import Split
from cgmt.training.validation.radius_range import RadiusRange, radius_range
from cgmt.training.validation.radius_search import UNCERTIFIED, Losses, Part, PathEnd

AnyFit = TypeVar("AnyFit", bound=Fit)


class CrossValidation(ABC, Generic[AnyFit]):
    """Scores the radii `eps` on held-out rows of one data set. With none given, it searches for the best.

    Radii compete on the loss under an attack of radius `eps_test`, or without attack if none is given.
    `on_fit` is called after each fit that is scored.
    """

    def __init__(
        self,
        data: Dataset,
        eps: ArrayLike | None,
        eps_test: float | None,
        tol: float = DEFAULT_TOL,
        complain: Complaint = refuse,
        on_fit: Callable[[], None] = lambda: None,
    ) -> None:
        self.data = data
        self.on_fit = on_fit
        self._eps_test = None if eps_test is None else scalar("eps_test", eps_test)
        self.tol = checked_tol(tol)
        self._given_radii = None if eps is None else np.unique(checked_list("eps", eps))[::-1]
        self.is_search = eps is None
        self.is_by_attack = eps_test is not None
        self._complain = complain
        # Nobody asked for a search's radii, so it passes over a fit that is not certified.
        self._complain_of_candidate = ignore if self.is_search else complain

    @abstractmethod
    def fits(self, data: Dataset, radii: Array) -> Iterator[AnyFit | None]:
        """A fit for each of some descending radii, each when it is asked for. None is one to pass over."""

    @abstractmethod
    def losses(self, y: Array, scores: Array, shift: float, weights: Array | None, fit: AnyFit) -> Losses:
        """Their sums over some rows, on which an attack moves the scores by `shift`."""

    @abstractmethod
    def _candidates(self) -> Array:
        """Every radius that a search may try."""

    @abstractmethod
    def _path_end(self) -> PathEnd: ...

    def _record(self, eps: float, split: Split, scores: Array, exposure: Exposure) -> None:
        """It is shown the scores of each split's held-out rows."""

    @cached_property
    def range(self) -> RadiusRange:
        return radius_range(self.data)

    def test_radius(self, eps: float) -> float:
        return eps if self._eps_test is None else self._eps_test

    def test_shift(self, eps: float, coef: Array) -> float:
        """How far the attack at test time moves the scores of a fit at the radius `eps`."""
        return self.data.reach.shift(self.test_radius(eps), coef)

    def refits(self, splits: Sequence[Split]) -> list[Part]:
        """A part for each split. It prepares its rows only once it is started."""
        return [partial(self._by_refit, splits, index) for index in range(len(splits))]

    def scored(self, parts: Sequence[Part]) -> Iterator[tuple[float, Losses]]:
        """The mean losses over the parts, at each radius in descending order."""
        if self._given_radii is not None:
            return radius_search.at_each(parts, self._given_radii)
        X = self.data.X
        return radius_search.search(
            parts, self._candidates(), self.is_by_attack, self._path_end(), X.size * X.dtype.itemsize
        )

    def _by_refit(self, splits: Sequence[Split], index: int, radii: Array) -> Iterator[Losses]:
        split = splits[index]
        fold = self.data.fold(split)
        reach = fold.training.reach
        for eps, fit in zip(radii.tolist(), self.fits(fold.training, radii), strict=True):
            self.on_fit()
            if fit is None:
                yield UNCERTIFIED
                continue
            scores = fold.X @ fit.coef + fit.intercept
            exposure = reach.exposure(fit.coef)
            self._record(eps, split, scores, exposure)
            yield self.losses(fold.y, scores, float(reach.shift_of(self.test_radius(eps), exposure)), fold.weights, fit)
