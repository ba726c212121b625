"""From a grid to a `Table`, step by step. A step that finds a fault records it, and leaves the rest to go on."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from cgmt.arrays import Flags, Indices
from cgmt.checks.errors import TableError
from cgmt.tables.cleaning import matrix as matrices
from cgmt.tables.cleaning import missing_codes
from cgmt.tables.cleaning.columns import Column, read_columns
from cgmt.tables.cleaning.features import choose_features, sources_of
from cgmt.tables.cleaning.identifiers import evident_identifiers
from cgmt.tables.cleaning.matrix import Matrix, Source
from cgmt.tables.cleaning.missing_codes import Suspect
from cgmt.tables.cleaning.roles import Choices, Roles, assign_roles
from cgmt.tables.cleaning.stray_rows import data_rows, rows_left_by, rows_named_in
from cgmt.tables.cleaning.target import read_groups, read_target
from cgmt.tables.cleaning.times import read_times
from cgmt.tables.findings import Findings, numbered, quoted
from cgmt.tables.reading.grid import Grid
from cgmt.tables.reading.names import Names
from cgmt.tables.schema import Input, Schema
from cgmt.tables.table import Table
from cgmt.training.validation.scaling import observed_means

# A fit needs so many rows, if it is to hold one out.
_LEAST_ROWS = 2


def assemble(grid: Grid, choices: Choices, has_header: bool, findings: Findings) -> Table:
    """The table is of no use if `findings` has gained a fault."""
    names = Names(grid.header)
    roles = assign_roles(grid, names, choices, findings)
    unasked = set(roles.candidates) - roles.kept - roles.categorical
    evident = evident_identifiers(grid, names, sorted(unasked))
    positions = [
        position for position in dict.fromkeys([*roles.required, *roles.candidates]) if position not in evident
    ]
    columns = read_columns(grid, names, positions, choices.na, roles.kept, findings)
    rows = rows_left_by(choices.drop, grid, findings)
    rows = data_rows(grid, list(columns.values()), rows, rows_named_in(choices.keep, grid), findings)
    _check_required(roles, names, columns, rows)

    features = choose_features(grid, columns, roles, evident, rows, findings)
    required = [columns[position] for position in roles.required]
    if choices.missing != "refuse":
        unfillable = [columns[position] for position in features.kinds] if choices.missing == "drop-rows" else []
        rows = _complete_rows(required + unfillable, rows, grid.row_numbers, findings)
    row_numbers = grid.row_numbers if len(rows) == len(grid.row_numbers) else grid.row_numbers[rows]

    target = read_target(columns[roles.target], rows, grid.row_numbers, choices.classes, findings)
    sources = sources_of(features, columns, roles, rows, findings)
    if not sources and not findings.faults:
        restoring = [{"keep": names[position]} for position in features.identifiers[:1]]
        raise TableError("no column is left as a feature", *restoring)
    matrix = matrices.build_matrix(sources, rows)

    kept_names = {names[position] for position in roles.kept}
    suspects = [*target.suspects, *_screen(sources, matrix, row_numbers, findings)]
    missing_codes.refuse_codes([suspect for suspect in suspects if suspect.name not in kept_names], findings)
    gaps = matrices.gaps_by_column(sources, matrix)
    if choices.missing == "refuse":
        # The target has been read already, so it need not be looked at again unless it lacks a number.
        unchecked = required if np.isnan(target.y).any() else required[1:]
        _refuse_gaps(_with_gaps_of(unchecked, gaps, rows), sources, rows, row_numbers, findings)

    shown = {*features.identifiers, *roles.dropped_by_name, *roles.required} - {roles.target, *features.kinds}
    schema = Schema(
        target=names[roles.target],
        inputs=_inputs(sources, matrix),
        identifiers=tuple(names[position] for position in sorted(shown)),
        missing=choices.missing,
        na=tuple(choices.na),
        decimal=columns[roles.target].vocabulary.decimal,
        headerless_width=None if has_header else sum(map(bool, grid.header)),
    )
    return Table(
        X=matrix.X,
        y=target.y,
        names=list(schema.feature_names),
        target=schema.target,
        notes=findings.notes,
        labels=target.labels,
        filled=_fill(matrix, gaps, findings) if gaps and not findings.faults else None,
        groups=None if roles.groups is None else read_groups(columns[roles.groups], rows),
        times=None if roles.time is None else read_times(columns[roles.time], rows, grid.row_numbers, findings),
        schema=schema,
    )


def _check_required(roles: Roles, names: Names, columns: Mapping[int, Column], rows: Indices) -> None:
    if not len(rows):
        raise TableError("there are no rows below the header")
    for position in roles.required:
        is_usable = position in columns and not (
            columns[position].is_missing(rows[:1]).all() and columns[position].is_missing(rows).all()
        )
        if not is_usable:
            raise TableError(f"column {quoted(names[position])} has no value that can be used")


def _complete_rows(columns: Sequence[Column], rows: Indices, row_numbers: Indices, findings: Findings) -> Indices:
    has_gap = np.zeros(len(rows), dtype=bool)
    counts = {}
    for column in columns:
        is_missing = column.is_missing(rows)
        has_gap |= is_missing
        counts[column.name] = int(np.count_nonzero(is_missing))
    emptiest = max(counts, key=counts.__getitem__)
    if has_gap.all():
        raise TableError(f"every row has a missing cell, and column {quoted(emptiest)} the most", {"missing": "mean"})
    if not has_gap.any():
        return rows
    cause = f"; column {quoted(emptiest)} has the most, {counts[emptiest]:,}" if counts[emptiest] > 1 else ""
    findings.note(f"Left out {numbered(row_numbers[rows[has_gap]])}, for missing cells{cause}.")
    return rows[~has_gap]


def _screen(sources: Sequence[Source], matrix: Matrix, row_numbers: Indices, findings: Findings) -> list[Suspect]:
    """Refuse what is no number, and give what may be a code for a missing one."""
    for index in np.flatnonzero(np.isnan(matrix.low[matrix.starts])).tolist():
        name = sources[index].input.name
        findings.refuse(f"column {quoted(name)} has no value in the rows that have a target", {"drop": name})
    suspects: list[Suspect] = []
    for source, values in matrices.odd_columns(sources, matrix):
        name = source.input.name
        matrices.refuse_infinite(name, values, row_numbers, findings, {"drop": name})
        suspects += missing_codes.suspects(name, values, row_numbers)
    return suspects


def _with_gaps_of(columns: Sequence[Column], gaps: dict[str, Flags], rows: Indices) -> dict[str, Flags]:
    return gaps | {column.name: is_missing for column in columns if (is_missing := column.is_missing(rows)).any()}


def _refuse_gaps(
    gaps: dict[str, Flags], sources: Sequence[Source], rows: Indices, row_numbers: Indices, findings: Findings
) -> None:
    if not gaps:
        return
    complete_rows = int(np.count_nonzero(~np.any(list(gaps.values()), axis=0)))
    # NA is also North America and Namibia.
    as_level = [
        {"keep": source.column.name}
        for source in sources
        if source.input.levels
        and list(gaps) == [source.column.name]
        and source.column.cells.gather(rows[gaps[source.column.name]]).cast(pl.String).eq_missing("NA").all()
    ]
    matrices.refuse_gaps(gaps, row_numbers, findings, *as_level, can_drop=complete_rows >= _LEAST_ROWS)


def _fill(matrix: Matrix, gaps: dict[str, Flags], findings: Findings) -> Flags:
    """Put its column's mean in each missing cell, and say which those are."""
    filled = np.zeros(matrix.X.shape, dtype=bool, order="F")
    for position in np.flatnonzero(matrix.has_gaps):
        values = matrix.X[:, position]
        filled[:, position] = np.isnan(values)
        values[filled[:, position]] = observed_means(values[:, None])[0]
    matrices.note_filled(gaps, "the mean", findings)
    return filled


def _inputs(sources: Sequence[Source], matrix: Matrix) -> tuple[Input, ...]:
    extents = zip(matrix.low[matrix.starts].tolist(), matrix.high[matrix.starts].tolist(), strict=True)
    return tuple(
        source.input._replace(extent=extent) if source.input.kind == "number" else source.input
        for source, extent in zip(sources, extents, strict=True)
    )
