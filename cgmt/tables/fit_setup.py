"""What fitting a table takes, for a regression and a classifier alike."""

from collections.abc import Callable
from itertools import count
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.errors import ArgumentError, TableError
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


def per_deviation(coef: Array, data: Dataset) -> Array:
    """Coefficients of the scaled columns, for a standard deviation of each."""
    if data.standardize:
        return coef
    problem, units = data.prepared
    # The design's columns are centred only if there is an intercept.
    variances = np.maximum(problem.design.column_squares / problem.n - problem.design.X.mean(axis=0) ** 2, 0)
    deviations: Array = units.x_scale * np.sqrt(variances)
    return coef * deviations
