"""Rows that are no data: a row of units, a repeated header, notes below the table, and totals."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from cgmt.arrays import Indices
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.totals import summary_rows
from cgmt.tables.cleaning.vocabulary import NO_WORD
from cgmt.tables.findings import Findings, numbered
from cgmt.tables.reading.grid import Grid
from cgmt.tables.reading.header import is_note
from cgmt.tables.reading.names import rows_named

# Units and descriptions may take so many rows. They are judged beside so many more, in so many columns.
_MOST_HEADING_ROWS = 3
_COMPARED_ROWS = 50
_JUDGED_COLUMNS = 50
_MOST_NOTE_ROWS = 20


def rows_named_in(option: Sequence[str], grid: Grid) -> Indices:
    """The positions in the grid of any "row 12" in `drop` or `keep`."""
    return np.flatnonzero(np.isin(grid.row_numbers, list(rows_named(option)))) if option else np.arange(0)


def rows_left_by(drop: Sequence[str], grid: Grid, findings: Findings) -> Indices:
    if dropped := rows_named(drop):
        findings.note(f"Left out {numbered(sorted(dropped))}.")
    return np.delete(np.arange(len(grid.row_numbers)), rows_named_in(drop, grid))


def data_rows(
    grid: Grid, columns: Sequence[Column], rows: Indices, kept: Indices, findings: Findings, needs_label: bool = False
) -> Indices:
    """Those of the `rows` that are data, as all that are `kept` are. `needs_label` is that of `summary_rows`."""

    def without(stray: Indices, reason: str, has_hint: bool = False) -> Indices:
        stray = stray[~np.isin(stray, kept)]
        if not len(stray):
            return rows
        restoring = f"; --keep 'row {grid.row_numbers[stray[0]]}' restores {'it' if len(stray) == 1 else 'one'}"
        findings.note(f"Left out {numbered(grid.row_numbers[stray])} as {reason}{restoring if has_hint else ''}.")
        return rows[~np.isin(rows, stray)]

    rows = without(_repeated_headers(grid, rows), "a repeat of the header")
    rows = without(_headings(columns, rows), "units, or more of the header")
    rows = without(_notes_below(grid, rows), "a note below the table")
    summaries = summary_rows(grid, columns, rows, needs_label)
    rows = without(summaries.proved, "a total or a summary", has_hint=True)

    doubts = {
        "is labelled as a total, but is not the sum of the others": summaries.only_labelled,
        "may be a total, since in one column it is the sum of the others": summaries.only_summing,
    }
    for doubt, doubtful in doubts.items():
        for position in doubtful[~np.isin(doubtful, kept)]:
            row = f"row {grid.row_numbers[position]}"
            findings.refuse(f"{row} {doubt}", {"drop": row}, {"keep": row})
            rows = rows[rows != position]
    return rows


def _repeated_headers(grid: Grid, rows: Indices) -> Indices:
    """As in files that were joined end to end."""
    named = [(name, column) for name, column in zip(grid.header, grid.columns, strict=True) if name]
    if any(column.dtype != pl.String for _, column in named):
        return np.arange(0)
    for name, column in named:
        if len(rows):
            rows = rows[(column.gather(rows).str.strip_chars() == name).fill_null(False).to_numpy()]
    return rows


def _headings(columns: Sequence[Column], rows: Indices) -> Indices:
    count = 0
    while count < min(_MOST_HEADING_ROWS, len(rows) - 1) and _is_heading(columns, rows[count:]):
        count += 1
    return rows[:count]


def _is_heading(columns: Sequence[Column], rows: Indices) -> bool:
    """Whether the first row has words, and no number, above the columns of numbers. 1 is the unit of a ratio."""
    rows = rows[: _COMPARED_ROWS + 1]
    units = 0
    for column in columns[:_JUDGED_COLUMNS]:
        values = column.values(rows)
        words = column.words_in(rows)
        is_word = words[0] != NO_WORD and np.isnan(values[0])
        is_numeric = 2 * np.isfinite(values[1:]).sum() > np.count_nonzero(~column.is_missing(rows[1:]))
        if not is_numeric:
            if is_word and words[0] in words[1:]:
                return False  # a level
        elif is_word:
            # "<0.5" is a measurement, and a word that comes again is a mark for a missing one.
            if words[0] in words[1:] or column.text_at(rows[0])[0] in "<>":
                return False
            units += 1
        elif np.isfinite(values[0]) and values[0] != 1:
            return False
        elif values[0] == 1:
            units -= 1
    return units > 0


def _notes_below(grid: Grid, rows: Indices) -> Indices:
    """The last rows, if each has only a text in the first column, which no other row has there."""
    first, *others = [column for name, column in zip(grid.header, grid.columns, strict=True) if name]
    if first.dtype != pl.String or not others:
        return np.arange(0)
    is_numeric = first.gather(rows[:1]).cast(pl.Float64, strict=False).null_count() == 0
    count = 0
    for row in rows[:0:-1][:_MOST_NOTE_ROWS].tolist():
        is_alone = all(_is_empty(column.slice(row, 1)) for column in others)
        is_text = is_note(first[row] or "") or (is_numeric and bool(re.match(r"\s*[^\W\d]{3}", first[row] or "")))
        if not is_alone or not is_text or (first == first[row]).sum() > 1:
            break
        count += 1
    return rows[len(rows) - count :]


def _is_empty(cell: pl.Series) -> bool:
    if cell.null_count():
        return True
    return bool(cell.is_nan().item()) if cell.dtype.is_float() else cell.dtype == pl.String and not cell.item().strip()
