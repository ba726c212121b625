"""Fit a classifier to a table, and score it on held-out rows."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array
from cgmt.checks.errors import ArgumentError
from cgmt.output.results import DETAIL, IF_SET, Result
from cgmt.tables.fitting import Coefficients, radii_to_score
from cgmt.tables.table import Table
from cgmt.training.train import DEFAULT_TOL
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.labels import ClassifierTuner


@dataclass(frozen=True, repr=False, eq=False)
class TableClassifier(Result, Coefficients):
    """A score above zero predicts the class `positive`. The accuracies are on held-out rows.

    If the classes are `separable` at `eps`, the loss has no minimiser, and the fit is one that separates them.
    """

    figures: ClassVar[int] = 6

    n: int
    p: int
    attack: str
    eps: float
    eps_test: float
    zero: float
    positive: str
    accuracy: float
    robust_accuracy: float
    gap: float
    rounding_gap: float | None = field(metadata=IF_SET)
    intercept: float
    names: list[str] = field(metadata=DETAIL)
    coef: Array = field(metadata=DETAIL)
    method: str = field(metadata=DETAIL)
    candidates: int = field(metadata=DETAIL)
    separable: bool = field(metadata=DETAIL)


def classify_table(
    table: Table,
    eps: ArrayLike | str = "cv",
    *,
    eps_test: float | None = None,
    attack: str = "l2",
    intercept: bool = True,
    standardize: bool = True,
    folds: int = 5,
    seed: int = 0,
) -> TableClassifier:
    """`fit_table` for a target with two values. Radii compete on log-loss, under attack if `eps_test` is given."""
    values, codes, counts = np.unique(table.y, return_inverse=True, return_counts=True)
    labels = table.labels or [f"{value:g}" for value in values]
    if len(values) != 2 or counts.min() < 2:
        found = ", ".join(f"{label!r} ({count})" for label, count in zip(labels[:6], counts, strict=False))
        raise ArgumentError(
            "target", f"must have two classes of 2 or more rows each, got {found}{', ...' * (len(values) > 6)}"
        )
    data = Dataset(table.as_read()[0], 2.0 * codes - 1, attack, intercept, standardize, is_labelled=True)
    choice = ClassifierTuner(data, eps_test, DEFAULT_TOL).choose(radii_to_score(eps, data), folds, None, seed)
    fit = choice.fit
    return TableClassifier(
        n=len(codes),
        p=len(table.names),
        attack=attack,
        eps=fit.eps,
        eps_test=choice.eps_test,
        zero=fit.zero,
        positive=labels[1],
        accuracy=choice.losses.correct,
        robust_accuracy=choice.losses.correct_attacked,
        gap=fit.gap,
        rounding_gap=fit.rounding_gap or None,
        intercept=fit.intercept,
        names=table.names,
        coef=fit.coef / data.scaling.scales,
        method=choice.method,
        candidates=choice.candidates,
        separable=choice.is_separable,
    )
