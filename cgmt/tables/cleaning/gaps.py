"""Missing cells: refusing them, leaving their rows out, or filling them in."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import polars as pl

from cgmt.arrays import Flags, Indices
from cgmt.checks.errors import Remedy, TableError
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.matrix import Matrix, Source
from cgmt.tables.findings import Findings, counted, named, numbered, quoted
from cgmt.training.validation.scaling import observed_means

# The missing cells of each column that has any, by its name.
Gaps: TypeAlias = dict[str, Flags]

# A fit needs so many rows, if it is to hold one out.
_LEAST_ROWS = 2


def gaps_in(columns: Iterable[Column], rows: Indices) -> Gaps:
    return {column.name: is_missing for column in columns if (is_missing := column.is_missing(rows)).any()}


def gaps_by_column(sources: Sequence[Source], matrix: Matrix) -> Gaps:
    return {
        source.input.name: np.isnan(matrix.X[:, start])
        for source, start in zip(sources, matrix.starts.tolist(), strict=True)
        if matrix.has_gaps[start]
    }


def refuse_gaps(
    gaps: Gaps, row_numbers: Indices, findings: Findings, *more_remedies: Remedy, can_drop: bool = True
) -> None:
    name = min(gaps, key=lambda name: gaps[name].argmax())
    problem = f"column {quoted(name)} has no value in row {row_numbers[gaps[name].argmax()]}"
    count = sum(map(np.count_nonzero, gaps.values()))
    if count > 1:
        problem += f" ({count:,} cells are missing, in {named('column', list(gaps))})"
    findings.refuse(problem, {"missing": "drop-rows"} if can_drop else None, {"missing": "mean"}, *more_remedies)


def note_filled(gaps: Gaps, with_what: str, findings: Findings) -> None:
    count = sum(map(np.count_nonzero, gaps.values()))
    findings.note(f"Filled {counted(count, 'missing cell')} with {with_what}, in {named('column', list(gaps))}.")


def refuse_gaps_in_training(
    gaps: Gaps, sources: Sequence[Source], rows: Indices, row_numbers: Indices, findings: Findings
) -> None:
    if not gaps:
        return
    complete = int(np.count_nonzero(~np.any(list(gaps.values()), axis=0)))
    # NA is also North America and Namibia.
    as_level = [
        {"keep": source.column.name}
        for source in sources
        if source.input.levels
        and list(gaps) == [source.column.name]
        and source.column.cells.gather(rows[gaps[source.column.name]]).cast(pl.String).eq_missing("NA").all()
    ]
    refuse_gaps(gaps, row_numbers, findings, *as_level, can_drop=complete >= _LEAST_ROWS)


def complete_rows(columns: Sequence[Column], rows: Indices, row_numbers: Indices, findings: Findings) -> Indices:
    gaps = gaps_in(columns, rows)
    if not gaps:
        return rows
    has_gap: Flags = np.logical_or.reduce(list(gaps.values()))
    counts = {name: int(np.count_nonzero(is_missing)) for name, is_missing in gaps.items()}
    emptiest = max(counts, key=counts.__getitem__)
    if has_gap.all():
        raise TableError(f"every row has a missing cell, and column {quoted(emptiest)} the most", {"missing": "mean"})
    cause = f"; column {quoted(emptiest)} has the most, {counts[emptiest]:,}" if counts[emptiest] > 1 else ""
    findings.note(f"Left out {numbered(row_numbers[rows[has_gap]])}, for missing cells{cause}.")
    return rows[~has_gap]


def fill(matrix: Matrix, gaps: Gaps, findings: Findings) -> Flags:
    """Put its column's mean in each missing cell, and say which those are."""
    filled = np.zeros(matrix.X.shape, dtype=bool, order="F")
    for position in np.flatnonzero(matrix.has_gaps):
        values = matrix.X[:, position]
        filled[:, position] = np.isnan(values)
        values[filled[:, position]] = observed_means(values[:, None])[0]
    note_filled(gaps, "the mean", findings)
    return filled
