"""From a grid to a `Table`, step by step. A step that finds a fault records it, and leaves the rest to go on."""

from collections.abc import Mapping, Sequence

import numpy as np

from cgmt.arrays import Indices
from cgmt.checks.errors import TableError
from cgmt.tables.cleaning import matrix as matrices
from cgmt.tables.cleaning import missing_codes
from cgmt.tables.cleaning.columns import Column, read_columns
from cgmt.tables.cleaning.features import choose_features, sources_of
from cgmt.tables.cleaning.gaps import complete_rows, fill, gaps_by_column, gaps_in, refuse_gaps_in_training
from cgmt.tables.cleaning.identifiers import evident_identifiers
from cgmt.tables.cleaning.matrix import Matrix, Source
from cgmt.tables.cleaning.missing_codes import Suspect
from cgmt.tables.cleaning.roles import Choices, Roles, assign_roles
from cgmt.tables.cleaning.stray_rows import data_rows, rows_left_by, rows_named_in
from cgmt.tables.cleaning.target import read_groups, read_target, read_weights, rows_with_weight
from cgmt.tables.cleaning.times import read_times
from cgmt.tables.findings import Findings, quoted
from cgmt.tables.reading.grid import Grid
from cgmt.tables.reading.names import Names
from cgmt.tables.schema import Input, Schema
from cgmt.tables.table import Table


def assemble(grid: Grid, choices: Choices, has_header: bool, findings: Findings) -> Table:
    """The table is of no use if `findings` has gained a fault."""
    names = Names(grid.header)
    roles = assign_roles(grid, names, choices, findings)
    evident = evident_identifiers(grid, names, roles.undecided)
    columns = read_columns(grid, names, roles.used_besides(evident), choices.na, roles.kept, findings)
    rows = rows_left_by(choices.drop, grid, findings)
    rows = data_rows(grid, list(columns.values()), rows, rows_named_in(choices.keep, grid), findings)
    _check_required(roles, names, columns, rows)
    if roles.weights is not None:
        rows = rows_with_weight(columns[roles.weights], rows, grid.row_numbers, findings)

    features = choose_features(grid, names, columns, roles, evident, rows, findings)
    required = [columns[position] for position in roles.required]
    if choices.missing != "refuse":
        unfillable = [columns[position] for position in features.kinds] if choices.missing == "drop-rows" else []
        rows = complete_rows(required + unfillable, rows, grid.row_numbers, findings)
    row_numbers = grid.row_numbers if len(rows) == len(grid.row_numbers) else grid.row_numbers[rows]

    target = read_target(columns[roles.target], rows, grid.row_numbers, choices.classes, findings)
    weights = None if roles.weights is None else read_weights(columns[roles.weights], rows, grid.row_numbers, findings)
    sources = sources_of(features, columns, roles, rows, findings)
    if not sources and not findings.faults:
        restoring = [{"keep": names[position]} for position in features.identifiers[:1]]
        raise TableError("no column is left as a feature", *restoring)
    matrix = matrices.build_matrix(sources, rows)

    suspects = [*target.suspects, *_screen(sources, matrix, row_numbers, findings)]
    missing_codes.refuse_codes([each for each in suspects if roles.kept.isdisjoint(names.find(each.name))], findings)
    gaps = gaps_by_column(sources, matrix)
    if choices.missing == "refuse":
        # The target has been read already, so it need not be looked at again unless it lacks a number.
        unchecked = required if np.isnan(target.y).any() else required[1:]
        refuse_gaps_in_training(gaps | gaps_in(unchecked, rows), sources, rows, row_numbers, findings)

    shown = {*features.identifiers, *roles.dropped_by_name, *roles.required} - {
        roles.target,
        roles.weights,
        *features.kinds,
    }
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
        filled=fill(matrix, gaps, findings) if gaps and not findings.faults else None,
        groups=None if roles.groups is None else read_groups(columns[roles.groups], rows),
        times=None if roles.time is None else read_times(columns[roles.time], rows, grid.row_numbers, findings),
        schema=schema,
        weights=weights,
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


def _inputs(sources: Sequence[Source], matrix: Matrix) -> tuple[Input, ...]:
    extents = zip(matrix.low[matrix.starts].tolist(), matrix.high[matrix.starts].tolist(), strict=True)
    return tuple(
        source.input._replace(extent=extent) if source.input.kind == "number" else source.input
        for source, extent in zip(sources, extents, strict=True)
    )
