"""A new table's column as one of a model's inputs: of the same kind, in the same unit, and with the same levels."""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Flags, Indices
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.dates import days_in
from cgmt.tables.cleaning.kinds import check_numbers, is_currency, unit_of
from cgmt.tables.cleaning.levels import NO_LEVEL, TRUTH_LEVELS, level_key, levels_of
from cgmt.tables.cleaning.matrix import Source
from cgmt.tables.findings import Findings, named, numbered, quoted, shortened
from cgmt.tables.schema import Input

_PERCENT = "%"


class Scored(NamedTuple):
    """The rows that get a record."""

    rows: Indices
    is_skipped: Flags  # for a missing cell
    unseen: str  # the rule for a level that the model does not know


def source_for(
    described: Input, column: Column, scored: Scored, row_numbers: Indices, findings: Findings
) -> Source | None:
    """None if the column has been refused."""
    rows = scored.rows
    if described.kind == "category":
        return Source(described, column, levels=_levels(described, column, scored, row_numbers, findings))
    first = rows[(~column.is_missing(rows)).argmax()] if described.kind == "date" or column.is_typed_as_date else 0
    is_date = column.is_typed_as_date or (described.kind == "date" and np.isnan(column.plain_values(rows)).all())
    if is_date != (described.kind == "date"):
        cell = f"{quoted(column.text_at(first))} in row {row_numbers[first]}"
        findings.refuse(f"column {quoted(column.name)} has {cell}, but the model takes a {described.kind} there")
        return None
    if is_date:
        return Source(described, column, days=days_in(column, rows, findings))
    if not check_numbers(column, rows, row_numbers, findings):
        return None
    _check_unit(described, column, rows, findings)
    return Source(described, column)


def _check_unit(described: Input, column: Column, rows: Indices, findings: Findings) -> None:
    unit = "" if column.words is None else unit_of(column, rows)
    if unit == described.unit:
        return
    name = quoted(column.name)
    size = float(np.abs(np.nan_to_num(column.values(rows))).max())
    fitted_size = float(np.abs(described.extent or 0).max())
    if unit and described.unit:
        findings.refuse(f"column {name} is in {unit}, but the model takes it in {described.unit}: convert it")
    # A spreadsheet holds 12% as 0.12, and writes it to a text file as 12%.
    elif described.unit == _PERCENT and _could_be_share(size, of=fitted_size):
        findings.refuse(f"column {name} may hold shares of 1, but the model takes percentages: write them as 12%")
    elif unit == _PERCENT and _could_be_share(fitted_size, of=size):
        findings.refuse(f"column {name} is in %, but the model may take shares of 1: write them as plain numbers")
    elif unit and unit != _PERCENT and not is_currency(unit):
        findings.refuse(f"column {name} is in {unit}, but the model's had no unit: write them as those were written")


def _could_be_share(size: float, of: float) -> bool:
    """Whether one column's largest value suggests shares of 1, beside that of a column of percentages."""
    return 0 < size <= max(1, of / 10)


def _levels(described: Input, column: Column, scored: Scored, row_numbers: Indices, findings: Findings) -> Indices:
    """Each row's level among the model's. An unseen one is NO_LEVEL, as a missing one is."""
    exact = {level: position for position, level in enumerate(described.levels)}
    loose = {level_key(level): position for position, level in enumerate(described.levels)}
    if len(loose) < len(exact):  # the fit told them apart by letter case
        loose = {}
    if described.levels == TRUTH_LEVELS:
        loose |= {"0": 0, "1": 1}

    own = levels_of(column, scored.rows, is_exact=True)
    positions = np.array([*(exact.get(name, loose.get(level_key(name), NO_LEVEL)) for name in own.names), NO_LEVEL])
    levels: Indices = positions[own.of_row]
    is_unseen = (levels == NO_LEVEL) & (own.of_row != NO_LEVEL) & ~scored.is_skipped
    if not is_unseen.any():
        return levels
    new = [own.names[level] for level in np.unique(own.of_row[is_unseen])]
    unseen_rows = row_numbers[scored.rows[is_unseen]]
    found = f"the {named('unseen level', new)} in {numbered(unseen_rows)}"
    if scored.unseen == "refuse":
        known = shortened(list(map(quoted, described.levels)))
        findings.refuse(f"column {quoted(column.name)} has {found}, and the model knows {known}", {"unseen": "mean"})
    else:
        findings.note(f"Took the training rows' mix of levels for {found}, in column {quoted(column.name)}.")
    return levels
