"""Fit a table whose target is one of two classes."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import attack_named
from cgmt.model.losses import LOGISTIC
from cgmt.output.results import DETAIL, IF_SET
from cgmt.tables.fitting import TableModel, radii_to_score
from cgmt.tables.table import Table
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.log_loss import ClassifierValidation

_CLASSES_SHOWN = 6


@dataclass(frozen=True, repr=False, eq=False)
class TableClassifier(TableModel):
    """The result of `classify_table`.

    Attributes
    ----------
    n, p, attack, eps, eps_test, names, coef, intercept, method, candidates, zero, gap, rounding_gap, solver
        Those of a `TableFit`.
    positive : str
        The class that a score above zero predicts.
    accuracy, robust_accuracy : float
        The share of held-out rows that are classified correctly: as they are, and under the worst attack.
    separable : bool
        Whether the classes are separable at `eps`. The loss then has no minimiser, and the fit separates them.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=2)
    >>> table = cgmt.Table(data.X, data.y > 0, names=["a", "b"], target="y", notes=[], labels=["no", "yes"])
    >>> cgmt.classify_table(table, 0.1).positive
    'yes'
    """

    zero: float
    positive: str
    accuracy: float
    robust_accuracy: float
    gap: float
    rounding_gap: float | None = field(metadata=IF_SET)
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
    """Train a classifier on a table, and measure it on held-out rows. This is what `cgmt fit --classify` does.

    Parameters
    ----------
    table : Table
        From `read_table`, with a target of two values.
    eps, eps_test, attack, intercept, standardize
        As in `fit_table`. Radii compete on log-loss, under attack if `eps_test` is given.
    folds : int, default 5
        The number of stratified folds.
    seed : int, default 0
        The seed of the folds.

    Returns
    -------
    TableClassifier
        With the radius `eps`, its held-out `accuracy` and `robust_accuracy`, and `coef` and `intercept`.

    Raises
    ------
    SeparableError
        If the classes are separable at every radius that was given.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=2)
    >>> table = cgmt.Table(data.X, data.y > 0, names=["a", "b"], target="y", notes=[])
    >>> result = cgmt.classify_table(table, 0.1)
    >>> result.robust_accuracy < result.accuracy
    True
    """
    values, codes, counts = np.unique(table.y, return_inverse=True, return_counts=True)
    labels = table.labels or [f"{value:g}" for value in values]
    if len(values) != 2 or counts.min() < 2:
        found = ", ".join(f"{label!r} ({count})" for label, count in zip(labels[:_CLASSES_SHOWN], counts, strict=False))
        more = ", ..." if len(values) > _CLASSES_SHOWN else ""
        raise ArgumentError("target", f"must have two classes of 2 or more rows each, got {found}{more}")
    X, _ = table.as_read()
    data = Dataset(X, np.where(codes, 1.0, -1.0), attack_named(attack), intercept, standardize, LOGISTIC)
    validation = ClassifierValidation(data, radii_to_score(eps, data), eps_test)
    choice = validation.choose(folds, groups=None, seed=seed)
    fit, losses = choice.best
    return TableClassifier(
        n=len(codes),
        p=len(table.names),
        attack=attack,
        eps=fit.eps,
        eps_test=validation.test_radius(fit.eps),
        names=table.names,
        coef=fit.coef / data.scaling.scales,
        method=choice.method,
        candidates=choice.candidates,
        solver=fit.solver,
        intercept=fit.intercept,
        zero=fit.zero,
        positive=labels[1],
        accuracy=losses.correct,
        robust_accuracy=losses.correct_attacked,
        gap=fit.gap,
        rounding_gap=fit.rounding_gap or None,
        separable=fit.separable,
    )
