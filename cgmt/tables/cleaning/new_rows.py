"""A new table's rows as the features of a fitted model. The schema says what each column is."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from cgmt.arrays import Flags, Indices
from cgmt.checks.errors import Remedy, TableError
from cgmt.tables.applying import NewRowOptions, NewRows
from cgmt.tables.cleaning import matrix as matrices
from cgmt.tables.cleaning import missing_codes
from cgmt.tables.cleaning.carried import carried_columns
from cgmt.tables.cleaning.columns import Column, read_columns
from cgmt.tables.cleaning.gaps import gaps_in, note_filled, refuse_gaps
from cgmt.tables.cleaning.matrix import Matrix, Source
from cgmt.tables.cleaning.new_cells import Scored, source_for
from cgmt.tables.cleaning.stray_rows import data_rows, rows_left_by, rows_named_in
from cgmt.tables.findings import Findings, findings_in, named, numbered
from cgmt.tables.reading.grid import Grid, Request, names_from_one
from cgmt.tables.reading.header import HeaderNotFoundError
from cgmt.tables.reading.names import Names, key, listed, nearest_names, rows_named
from cgmt.tables.reading.numbers import are_missing
from cgmt.tables.reading.sources import is_made_for_people, read_grid, source_name
from cgmt.tables.schema import Input, Schema

# A value is noted if it lies beyond the training rows by so many times their span.
_FAR_SPANS = 3


def read_new_rows(source: object, schema: Schema, options: NewRowOptions) -> NewRows:
    # Any other column may be an identifier, whose leading zeros have to stay.
    parsed = {key(each.name) for each in schema.inputs if not _has_mark_as_level(each)} | {key(schema.target)}
    is_headerless = schema.headerless_width is not None and options.header is None
    request = Request(
        anchors=[each.name for each in schema.inputs],
        header=False if is_headerless else options.header,
        decimal=options.decimal,
        sheet=options.sheet,
        encoding=options.encoding,
        dropped_rows=rows_named(listed(options.drop)),
        is_verbatim=lambda name: key(name) not in parsed,
        is_unused=lambda name: key(name) not in parsed,
        is_point_usual=schema.decimal == ".",
        names_without_header=lambda width: _names_by_position(schema, width),
    )
    with findings_in(source_name(source), _works_on_new_rows) as findings:
        try:
            grid = read_grid(source, request, findings)
        except HeaderNotFoundError as error:
            raise TableError(_lacking([each.name for each in schema.inputs], error.names)) from None
        return _new_rows(grid, schema, options, is_made_for_people(source), findings)


def _works_on_new_rows(remedy: Remedy) -> bool:
    """A model needs all of its columns, under the names that they had."""
    drops_column = "drop" in remedy and not rows_named(listed(remedy["drop"]))
    return not drops_column and remedy.get("header") is not False


def _names_by_position(schema: Schema, width: int) -> list[str]:
    """Without its target, a table's later columns have moved up."""
    full_width = schema.headerless_width
    if full_width is None or width == full_width:
        return names_from_one(width)
    if width != full_width - 1:
        expected = f"{full_width:,} with the target, or {full_width - 1:,} without"
        raise TableError(f"it has {width:,} columns and no header, and the model needs {expected}")
    return [name for name in names_from_one(full_width) if name != schema.target]


def _has_mark_as_level(described: Input) -> bool:
    return bool(described.levels) and bool(are_missing(pl.Series(described.levels)).any())


def _new_rows(grid: Grid, schema: Schema, options: NewRowOptions, may_have_strays: bool, findings: Findings) -> NewRows:
    names = Names(grid.header)
    keep = listed(options.keep)
    kept = names.matching("keep", keep)
    inputs = _located(schema, names, findings)
    verbatim = [position for position, each in inputs.items() if _has_mark_as_level(each)]
    columns = read_columns(grid, names, list(inputs), [*schema.na, *listed(options.na)], verbatim, findings)
    rows = rows_left_by(listed(options.drop), grid, findings)
    if may_have_strays:
        # A prediction too many does little harm, and one too few shifts all that follow.
        kept_rows = np.append(rows_named_in(keep, grid), _with_known_level(inputs, columns))
        rows = data_rows(grid, list(columns.values()), rows, kept_rows, findings, needs_label=True)
    if not len(rows):
        raise TableError("there are no rows below the header")
    row_numbers = grid.row_numbers[rows]

    scored = Scored(rows, _are_skipped(columns.values(), rows, options.missing), options.unseen)
    found = (
        source_for(inputs[position], columns[position], scored, grid.row_numbers, findings) for position in columns
    )
    sources = [source for source in found if source]
    matrix = matrices.build_matrix(sources, rows)
    _screen(sources, matrix, {names[position] for position in kept}, row_numbers, findings)
    _note_outliers(sources, matrix, findings)
    _report_gaps(sources, matrix, scored, row_numbers, options.missing, findings)

    carried = carried_columns(grid, names, schema, inputs, kept, rows)
    if not carried and np.any(np.diff(row_numbers) > 1):
        carried = {"row": row_numbers}
        findings.note("Some rows are empty or were left out, so each record has its row's number.")
    return NewRows(matrix.X, scored.is_skipped, carried, findings.notes)


def _with_known_level(inputs: Mapping[int, Input], columns: Mapping[int, Column]) -> Indices:
    """The rows that are data for that reason, even if the level is "All" or "average"."""
    flags = [
        column.cells.cast(pl.String).is_in(inputs[position].levels).fill_null(False).to_numpy()
        for position, column in columns.items()
        if inputs[position].levels
    ]
    return np.flatnonzero(np.any(flags, axis=0))


def _located(schema: Schema, names: Names, findings: Findings) -> dict[int, Input]:
    """The position of each input that the table has, in the model's order."""
    known = {schema.target, *schema.identifiers, *(each.name for each in schema.inputs)}
    inputs = {}
    lacking = []
    for each in schema.inputs:
        # Where the fitted table had both y and Y, one does not stand in for the other.
        found = [
            position
            for position in names.find(each.name)
            if names[position] == each.name or names[position] not in known
        ]
        if len(found) > 1:
            findings.refuse(f"columns {found[0] + 1} and {found[1] + 1} are both named {each.name!r}: rename one")
        elif found:
            inputs[found[0]] = each
        else:
            lacking.append(each.name)
    if lacking:
        unused = [name for position, name in enumerate(names) if position not in inputs and name not in known]
        findings.refuse(_lacking(lacking, unused))
    return inputs


def _lacking(wanted: Sequence[str], unused: Sequence[str]) -> str:
    them = "it" if len(wanted) == 1 else "them"
    problem = f"it lacks the model's {named('column', wanted)}: add {them}, or fit again with --drop"
    return f"{problem}, or rename one of {nearest_names(wanted[0], unused)}" if any(unused) else problem


def _screen(
    sources: Sequence[Source], matrix: Matrix, kept: set[str], row_numbers: Indices, findings: Findings
) -> None:
    suspects: list[missing_codes.Suspect] = []
    for source, values in matrices.odd_columns(sources, matrix):
        matrices.refuse_infinite(source.column.name, values, row_numbers, findings)
        if source.input.extent and source.column.name not in kept:
            others = missing_codes.Others(*source.input.extent)
            suspects += missing_codes.suspects(source.column.name, values, row_numbers, others)
    missing_codes.refuse_codes(suspects, findings)


def _note_outliers(sources: Sequence[Source], matrix: Matrix, findings: Findings) -> None:
    """As where a column is in other units than it was."""
    far = []
    for source, start in zip(sources, matrix.starts.tolist(), strict=True):
        if source.input.extent:
            low, high = source.input.extent
            margin = _FAR_SPANS * (high - low)
            if margin and (matrix.low[start] < low - margin or matrix.high[start] > high + margin):
                far.append(source.input.name)
    if far:
        findings.note(f"Some values are far outside the range of the training rows, in {named('column', far)}.")


def _are_skipped(columns: Iterable[Column], rows: Indices, missing: str | None) -> Flags:
    is_skipped = np.zeros(len(rows), dtype=bool)
    if missing == "drop-rows":
        for column in columns:
            is_skipped |= column.is_missing(rows)
    return is_skipped


def _report_gaps(
    sources: Sequence[Source],
    matrix: Matrix,
    scored: Scored,
    row_numbers: Indices,
    missing: str | None,
    findings: Findings,
) -> None:
    # An unseen level leaves a gap in the matrix too, and has a rule of its own.
    suspects = [
        source.column for source, has_gaps in zip(sources, matrix.has_gaps[matrix.starts], strict=True) if has_gaps
    ]
    gaps = gaps_in(suspects, scored.rows)
    if not gaps:
        return
    if missing == "refuse":
        refuse_gaps(gaps, row_numbers, findings)
    elif missing == "mean":
        note_filled(gaps, "the training rows' mean", findings)
    else:
        skipped = numbered(row_numbers[scored.is_skipped])
        findings.note(f"No prediction for {skipped}, for missing cells; --missing mean fills them.")
