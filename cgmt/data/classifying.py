"""Fit a classifier to a table, and score it on held-out rows."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.data.fitting import Coefficients, column_scales
from cgmt.data.table import Table
from cgmt.model.arguments import Array, scalar, whole_number
from cgmt.model.attacks import dual_norm
from cgmt.model.errors import ArgumentError
from cgmt.model.results import DETAIL, Result
from cgmt.training.classification import ClassifierFit, SeparableError, survives, train_classifier
from cgmt.training.guarantees import radius_or_pivotal
from cgmt.training.path import checked_radii


@dataclass(frozen=True, repr=False, eq=False)
class TableClassifier(Result, Coefficients):
    """A score above zero predicts the class `positive`. The accuracies are on held-out rows."""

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
    intercept: float
    names: list[str] = field(metadata=DETAIL)
    coef: Array = field(metadata=DETAIL)
    method: str = field(metadata=DETAIL)
    candidates: int = field(metadata=DETAIL)


def classify_table(
    table: Table,
    eps: ArrayLike | str = "pivotal",
    *,
    eps_test: float | None = None,
    attack: str = "l2",
    intercept: bool = True,
    standardize: bool = True,
    folds: int = 5,
    seed: int = 0,
) -> TableClassifier:
    """`fit_table` for a target with two values. Radii compete on accuracy, or with `eps_test` on robust accuracy."""
    values, codes, counts = np.unique(table.y, return_inverse=True, return_counts=True)
    labels = table.labels or [f"{value:g}" for value in values]
    if len(values) != 2 or counts.min() < 2:
        found = ", ".join(f"{label!r} ({count})" for label, count in zip(labels[:6], counts, strict=False))
        raise ArgumentError(
            "target", f"must have two classes of 2 or more rows each, got {found}{', ...' * (len(values) > 6)}"
        )
    scales, y = column_scales(table.X, standardize), 2.0 * codes - 1
    X, count = table.X / scales, min(whole_number("folds", folds, 2), int(counts.min()))
    settings: dict[str, Any] = {"attack": attack, "intercept": intercept}
    if isinstance(eps, str) and eps == "cv":
        eps = train_classifier(X, y, 1e300, **settings).zero * np.geomspace(0.9, 0.003, 12)
    radii = checked_radii(radius_or_pivotal(eps, X, attack, intercept) if isinstance(eps, str) else eps)
    # Dealing the rows out class by class puts both classes in every fold.
    order = np.lexsort([np.random.default_rng(whole_number("seed", seed, 0)).random(len(y)), y])
    fold = np.argsort(order) % count

    scored: list[tuple[Array, float, ClassifierFit]] = []
    for radius in np.unique(radii)[::-1].tolist():
        try:
            fit = train_classifier(X, y, radius, **settings)
        except SeparableError:
            if not scored:
                raise
            break  # so it is at every smaller radius
        test_radius = radius if eps_test is None else scalar("eps_test", eps_test)
        correct = sum(_correct(X, y, fold == index, radius, test_radius, settings) for index in range(count))
        scored.append((np.asarray(correct) / len(y), test_radius, fit))
    (accuracy, robust), test_radius, fit = max(scored, key=lambda entry: entry[0][int(eps_test is not None)])
    return TableClassifier(
        n=len(y),
        p=len(scales),
        attack=attack,
        eps=fit.eps,
        eps_test=test_radius,
        zero=fit.zero,
        positive=labels[1],
        accuracy=float(accuracy),
        robust_accuracy=float(robust),
        gap=fit.gap,
        intercept=fit.intercept,
        names=table.names,
        coef=fit.coef / scales,
        method=f"{count}-fold cross-validation",
        candidates=len(scored),
    )


def _correct(X: Array, y: Array, is_test: Any, eps: float, eps_test: float, settings: dict[str, Any]) -> Array:
    try:
        fit = train_classifier(X[~is_test], y[~is_test], eps, **settings)
    except SeparableError as error:  # fewer rows are easier to separate
        fit = error.fit
    scores, shift = X[is_test] @ fit.coef + fit.intercept, eps_test * dual_norm(fit.coef, fit.attack)
    return np.array([survives(scores, y[is_test], each).sum() for each in (0, shift)])
