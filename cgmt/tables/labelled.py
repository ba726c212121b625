"""Fit a table whose target is one of two classes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Indices
from cgmt.checks.arguments import checked_data
from cgmt.checks.errors import ArgumentError
from cgmt.model.losses import LOGISTIC, MarginLoss, margin_loss
from cgmt.output.columns import Columns
from cgmt.tables import fit_setup
from cgmt.tables.fit_setup import Progress
from cgmt.tables.models import TableClassifier
from cgmt.tables.table import Table, TableSource
from cgmt.training.validation.folds import Split
from cgmt.training.validation.log_loss import ClassifierValidation, Scored

_CLASSES_SHOWN = 6


def classify_table(
    table: Table | TableSource,
    eps: ArrayLike | str = "cv",
    *,
    target: str | None = None,
    eps_test: float | None = None,
    attack: str = "l2",
    loss: str | MarginLoss = "logistic",
    weight_decay: float = 0.0,
    fixed: str | Sequence[str] = (),
    radius: Mapping[str, float] | None = None,
    intercept: bool = True,
    standardize: bool = True,
    folds: int = 5,
    time_order: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> TableClassifier:
    """Train a classifier on a table, and measure it on held-out rows. This is what `cgmt fit --classify` does.

    Parameters
    ----------
    table : Table, DataFrame or path
        As in `fit_table`, with a target of two values.
    eps, target, eps_test, attack
        As in `fit_table`. Radii compete on the held-out loss, under attack if `eps_test` is given.
    loss : str or MarginLoss, default "logistic"
        As in `train_classifier`. Only the logistic loss gives probabilities.
    weight_decay, fixed, radius, intercept, standardize
        As in `fit_table`.
    folds : int, default 5
        The number of folds. They are stratified, unless the rows have groups or an order.
    time_order, seed, progress
        As in `fit_table`.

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
    table = fit_setup.as_table(table, target, classes=True)
    _, y = checked_data(table.X, table.y)
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    labels = table.labels or [f"{value:.15g}" for value in values]
    if len(values) != 2 or counts.min() < 2:
        found = ", ".join(f"{label!r} ({count})" for label, count in zip(labels[:_CLASSES_SHOWN], counts, strict=False))
        more = ", ..." if len(values) > _CLASSES_SHOWN else ""
        raise ArgumentError("target", f"must have two classes of 2 or more rows each, got {found}{more}")
    radii = fit_setup.radii_of_columns(table, fixed, radius)
    signed = replace(table, y=np.where(codes, 1.0, -1.0))
    data = fit_setup.dataset(signed, attack, intercept, standardize, margin_loss(loss), weight_decay, radii)
    validation = ClassifierValidation(
        data, fit_setup.radii_to_score(eps, data), eps_test, on_fit=fit_setup.counting(progress)
    )
    scheme = fit_setup.folds_in_time(table, time_order, folds) or folds
    held_out_counts = _held_out_counts(
        validation.splits(scheme, table.groups, seed), codes, data.scoring_weights, labels
    )
    choice = validation.choose(scheme, table.groups, seed)
    fit, losses = choice.best
    return TableClassifier(
        n=len(codes),
        p=len(table.names),
        attack=data.attack.name,
        loss=data.loss.name,
        weight_decay=data.weight_decay,
        radii=radii,
        eps=fit.eps,
        eps_test=validation.test_radius(fit.eps),
        coef=fit.coef / data.scaling.scales,
        standardized=fit_setup.per_deviation(fit.coef, data),
        fills=data.scaling.fills,
        scales=data.scaling.scales,
        schema=table.described(),
        method=choice.method,
        curve=_curve(choice.candidates, "log_loss" if data.loss is LOGISTIC else "loss"),
        solver=fit.solver,
        intercept=fit.intercept,
        zero=fit.zero,
        negative=labels[0],
        positive=labels[1],
        accuracy=losses.correct,
        robust_accuracy=losses.correct_attacked,
        majority=float(held_out_counts.max() / held_out_counts.sum()),
        scored=max(round(held_out_counts.sum()), 1),
        gap=fit.gap,
        rounding_gap=fit.rounding_gap or None,
        separable=fit.separable,
    )


def _held_out_counts(splits: list[Split], codes: Indices, weights: Array | None, labels: list[str]) -> Array:
    """Of each class. An accuracy on one class alone would mean nothing."""
    counts = np.zeros(2)
    for split in splits:
        counts += np.bincount(codes[split.test], None if weights is None else weights[split.test], minlength=2)
    if not counts.all():
        lone = labels[int(np.argmin(np.bincount(codes, weights) if not splits else counts))]
        complaint = f"has too few groups or times with the class {lone!r} both to learn it and to test it"
        raise ArgumentError("target", f"{complaint}: hold the rows out in another way")
    return counts


def _curve(candidates: list[Scored], loss_name: str) -> Columns:
    return {
        "eps": np.array([each.fit.eps for each in candidates]),
        loss_name: np.array([each.losses.plain for each in candidates]),
        f"robust_{loss_name}": np.array([each.losses.attacked for each in candidates]),
        "accuracy": np.array([each.losses.correct for each in candidates]),
        "robust_accuracy": np.array([each.losses.correct_attacked for each in candidates]),
    }
