"""What fitting a table takes, for a regression and a classifier alike."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import checked_data, checked_weights, scalar
from cgmt.checks.errors import ArgumentError, TableError
from cgmt.model.attacks import any_attack_named
from cgmt.model.losses import Loss
from cgmt.tables.table import Table, TableSource
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import Forward

# It is told how many fits are done. A search cannot know their total, so that is None.
Progress: TypeAlias = Callable[[int, None], None]


def as_table(table: Table | TableSource, target: str | None, classes: bool) -> Table:
    if isinstance(table, Table):
        if target not in (None, table.target):
            raise ArgumentError("target", f"must be the table's own, {table.target!r}, got {target!r}")
        return table
    if target is None:
        raise ArgumentError("target", 'must name a column, as in target="price", unless the table is from read_table')
    from cgmt.tables.read import read_table  # a table that is made by hand needs no polars

    try:
        return read_table(table, target, classes=classes)
    except TableError as error:
        error.add_note("Give such options to cgmt.read_table, and fit the table that it returns.")
        if {"classes": True} in error.remedies:
            error.add_note("cgmt.classify_table fits a target of two classes.")
        raise


def radii_to_score(eps: ArrayLike | str, data: Dataset) -> ArrayLike | None:
    """None stands for a search."""
    if not isinstance(eps, str):
        return eps
    return None if eps == "cv" else data.named_radius(eps)


def folds_in_time(table: Table, time_order: bool, folds: int | str | None) -> Forward | None:
    """None if the rows have no order."""
    if table.times is None and not time_order:
        return None
    if table.groups is not None:
        option = "time_order" if table.times is None else "time"
        raise ArgumentError(f"groups and {option}", "are two ways to hold rows out: give one")
    return Forward(np.arange(len(table.y), dtype=float) if table.times is None else table.times, folds)


def counting(progress: Progress | None) -> Callable[[], None]:
    done = count(1)
    return lambda: progress(next(done), None) if progress else None


def radii_of_columns(table: Table, fixed: str | Sequence[str], radius: Mapping[str, float] | None) -> Array:
    """For each feature, in its own units: 0 if it is fixed, and NaN if it has the radius that is tuned."""
    if radius is None and not np.size(fixed):
        return np.full(len(table.names), np.nan)
    from cgmt.tables.column_radii import column_radii  # it needs polars too

    return column_radii(table.described(), fixed, {} if radius is None else radius)


def dataset(
    table: Table, attack: str, intercept: bool, standardize: bool, loss: Loss, weight_decay: float, radii: Array
) -> Dataset:
    X, y = checked_data(table.X, table.y)
    return Dataset(
        X,
        y,
        any_attack_named(attack),
        intercept,
        standardize,
        loss,
        filled=table.filled,
        weight_decay=scalar("weight_decay", weight_decay),
        weights=checked_weights(table.weights, len(y)),
        attack_scales=np.where(radii == 0, 0.0, 1.0) if np.any(radii == 0) else None,
        own_radii=np.where(radii > 0, radii, np.nan) if np.any(radii > 0) else None,
    )


def per_deviation(coef: Array, data: Dataset) -> Array:
    """Coefficients of the scaled columns, for a standard deviation of each."""
    return coef if data.standardize else coef * data.scaling.deviations
