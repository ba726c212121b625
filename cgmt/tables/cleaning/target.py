"""The columns that are no features: the target, and those that put the rows in groups and weigh them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from cgmt.arrays import Array, Indices
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.kinds import Kind, check_numbers, kind_of, unit_of
from cgmt.tables.cleaning.levels import NO_LEVEL, levels_of
from cgmt.tables.cleaning.matrix import refuse_infinite
from cgmt.tables.cleaning.missing_codes import Suspect, could_be_code, suspects
from cgmt.tables.findings import Findings, numbered, quoted
from cgmt.tables.reading.names import keys_of


class Target(NamedTuple):
    y: Array
    labels: list[str] | None
    suspects: list[Suspect]


def read_target(column: Column, rows: Indices, row_numbers: Indices, has_classes: bool, findings: Findings) -> Target:
    if has_classes:
        levels = levels_of(column, rows)
        is_typed_truth = column.cells.dtype == pl.Boolean
        labels = [name.title() for name in levels.names] if is_typed_truth else levels.names
        return Target(np.where(levels.of_row == NO_LEVEL, np.nan, levels.of_row), labels, [])

    kind = kind_of(column, rows)
    if kind is Kind.DATE:
        text = quoted(column.text_at(rows[(~column.is_missing(rows)).argmax()]))
        findings.refuse(f"the target {quoted(column.name)} has dates or durations, such as {text}: make them numbers")
        return Target(np.zeros(len(rows)), None, [])
    has_two_levels = kind is not Kind.NUMBER and len(levels_of(column, rows).names) == 2
    classifying = [{"classes": True}] if has_two_levels else []
    is_numeric = check_numbers(column, rows, row_numbers, findings, *classifying)
    if is_numeric and column.words is not None and (unit := unit_of(column, rows)):
        findings.note(f"Read the target in {unit}.")

    y = np.array(column.values(rows))
    extremes = np.array([np.fmin.reduce(y), np.fmax.reduce(y)])
    if np.isinf(extremes).any():
        refuse_infinite(column.name, y, row_numbers[rows], findings)
    return Target(y, None, list(suspects(column.name, y, row_numbers[rows])) if could_be_code(extremes).any() else [])


def rows_with_weight(column: Column, rows: Indices, row_numbers: Indices, findings: Findings) -> Indices:
    """A row of weight 0 is as if it were not there, so its levels and extremes are not the model's either."""
    is_weightless = column.values(rows) == 0
    if is_weightless.all() or not is_weightless.any():
        return rows
    findings.note(f"Left out {numbered(row_numbers[rows[is_weightless]])}, for a weight of 0.")
    kept: Indices = rows[~is_weightless]
    return kept


def read_weights(column: Column, rows: Indices, row_numbers: Indices, findings: Findings) -> Array:
    if not check_numbers(column, rows, row_numbers, findings):
        return np.ones(len(rows))
    weights = np.array(column.values(rows))
    if (is_odd := (weights < 0) | np.isinf(weights)).any():
        row = rows[is_odd.argmax()]
        cell = f"{quoted(column.text_at(row))} in row {row_numbers[row]}"
        findings.refuse(f"column {quoted(column.name)} has {cell}, but weights must be finite and at least 0")
    elif not weights.any():
        findings.refuse(f"column {quoted(column.name)} has no weight above 0")
    return weights


def read_groups(column: Column, rows: Indices) -> Indices:
    """From the cells themselves, since as numbers two long identifiers could be equal."""
    cells = column.cells.gather(rows)
    if cells.dtype == pl.String:
        cells = keys_of(cells)
    return cells.to_physical().rank("dense").fill_null(0).to_numpy().astype(np.intp)
