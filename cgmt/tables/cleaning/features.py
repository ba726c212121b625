"""Which columns of a table become features, and of what kind."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from cgmt.arrays import Indices
from cgmt.checks.errors import Remedy
from cgmt.tables.cleaning import identifiers
from cgmt.tables.cleaning.column_names import plink_identifiers
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.dates import days_in
from cgmt.tables.cleaning.kinds import Kind, check_numbers, kind_of, unit_of
from cgmt.tables.cleaning.levels import TRUTH_LEVELS, Levels, level_key, levels_of
from cgmt.tables.cleaning.matrix import Source
from cgmt.tables.cleaning.roles import Roles
from cgmt.tables.findings import Findings, named, quoted, shortened
from cgmt.tables.reading.grid import Grid
from cgmt.tables.reading.names import Names
from cgmt.tables.schema import Input

# Each level is a dense column, so more than these are taken only if the user asks.
MOST_LEVELS = 1000


class Features(NamedTuple):
    """By position in the grid."""

    kinds: dict[int, Kind]
    identifiers: list[int]


def choose_features(
    grid: Grid,
    names: Names,
    columns: Mapping[int, Column],
    roles: Roles,
    known_identifiers: Iterable[int],
    rows: Indices,
    findings: Findings,
) -> Features:
    """A candidate that is in neither list has no cells, or has been refused."""
    features = Features({}, list(known_identifiers))
    plink = plink_identifiers(grid.header)
    row_numbers = []
    for position in filter(columns.__contains__, roles.candidates):
        column = columns[position]
        if _is_blank(column, rows):
            if grid.header[position]:  # spreadsheets leave unnamed ones around a table
                findings.refuse(f"column {quoted(column.name)} has no value in any row", {"drop": column.name})
            continue
        kind = Kind.CATEGORY if position in roles.categorical else kind_of(column, rows)
        if position in roles.kept or position in roles.categorical:
            features.kinds[position] = kind
        elif position in grid.row_labels or column.name in plink or identifiers.is_identifier(column, kind, rows):
            features.identifiers.append(position)
        elif not grid.header[position]:
            _judge_unnamed(position, column, kind, rows, features, findings)
        else:
            features.kinds[position] = kind
            is_count = kind is Kind.NUMBER and identifiers.is_row_number(column, rows)
            if is_count and position > 0 and identifiers.is_trend(column, columns[roles.target], rows):
                findings.note(
                    f"Column {quoted(column.name)} counts the rows, and is used since it predicts the target."
                )
            elif is_count:
                row_numbers.append(position)

    # Where a count is the only column, it is what the user wants to fit to.
    if len(row_numbers) < len(features.kinds):
        for position in row_numbers:
            del features.kinds[position]
        features.identifiers.extend(row_numbers)
    features.identifiers.sort()
    if features.identifiers:
        left_out = named("column", [names[position] for position in features.identifiers])
        reason = (
            "an identifier; --keep restores it"
            if len(features.identifiers) == 1
            else "identifiers; --keep restores one"
        )
        findings.note(f"Left out {left_out} as {reason}.")

    for position, kind in list(features.kinds.items()):
        if not _is_usable(columns[position], kind, position in roles.kept, grid.row_numbers, rows, findings):
            del features.kinds[position]
    return features


def _is_blank(column: Column, rows: Indices) -> bool:
    first = column.numbers[int(rows[0])]
    has_first = first is not None and first == first and not column.na_numbers
    return not has_first and bool(column.is_missing(rows).all())


def _judge_unnamed(
    position: int, column: Column, kind: Kind, rows: Indices, features: Features, findings: Findings
) -> None:
    """pandas and R write the rows' labels so: in the first column, as text, or as numbers that count the rows."""
    is_label = position == 0 and (kind is not Kind.NUMBER or identifiers.could_be_index(column.values(rows)))
    if is_label or (kind is Kind.NUMBER and identifiers.is_row_number(column, rows)):
        features.identifiers.append(position)
    else:
        findings.refuse(f"{column.name} has values but no name", {"keep": column.name}, {"drop": column.name})


def _is_usable(
    column: Column, kind: Kind, is_kept: bool, row_numbers: Indices, rows: Indices, findings: Findings
) -> bool:
    drop: Remedy = {"drop": column.name}
    if kind is Kind.MIXED:
        return check_numbers(column, rows, row_numbers, findings, {"categorical": column.name}, drop)
    if kind is Kind.DATE and not is_kept:
        row = rows[(~column.is_missing(rows)).argmax()]
        problem = (
            f"column {quoted(column.name)} has {quoted(column.text_at(row))} in row {row_numbers[row]}, "
            "and a date or a duration is a feature, in days, only if it is kept"
        )
        as_days = [] if _faults_as_days(column, rows) else [{"time": column.name}, {"keep": column.name}]
        findings.refuse(problem, drop, *as_days)
        return False
    return True


def _faults_as_days(column: Column, rows: Indices) -> bool:
    trial = Findings()
    days_in(column, rows, trial)
    return bool(trial.faults)


def sources_of(
    features: Features, columns: Mapping[int, Column], roles: Roles, rows: Indices, findings: Findings
) -> list[Source]:
    """For the rows that are finally used, since a level may be in none of them."""
    sources = []
    merged: dict[str, list[str]] = {}
    constant = []
    for position, kind in features.kinds.items():
        column = columns[position]
        if kind is Kind.DATE:
            sources.append(Source(Input(column.name, "date"), column, days=days_in(column, rows, findings)))
        elif kind is Kind.NUMBER:
            unit = "" if column.words is None else unit_of(column, rows) or ""
            sources.append(Source(Input(column.name, unit=unit), column))
        else:
            levels = levels_of(column, rows, is_exact=position in roles.kept)
            is_asked_for = position in roles.kept or position in roles.categorical
            if len(levels.names) == 1 and not levels.merged and not column.is_missing(rows).any():
                constant.append(column.name)
            elif _are_usable(column, levels, is_asked_for, findings):
                sources.append(Source(_category(column.name, levels), column, levels=levels.of_row))
                if levels.merged and sources[-1].input.levels != TRUTH_LEVELS:
                    merged[column.name] = levels.merged[0]

    if constant:
        findings.note(f"Left out {named('column', constant)}, with the same text in every row.")
    _note_inputs([source.input for source in sources], merged, findings)
    return sources


def _are_usable(column: Column, levels: Levels, is_asked_for: bool, findings: Findings) -> bool:
    name = quoted(column.name)
    if len(levels.names) == 1 and levels.merged:
        spellings = shortened(list(map(quoted, levels.merged[0])))
        problem = f"column {name} has only {spellings}, which differ in nothing but letter case or spacing"
        findings.refuse(problem, {"keep": column.name}, {"drop": column.name})
        return False
    if len(levels.names) <= 1:
        problem = f"column {name} has only {shortened(list(map(quoted, levels.names)))} and empty cells: fill them in"
        findings.refuse(problem, {"drop": column.name})
        return False
    if len(levels.names) > MOST_LEVELS and not is_asked_for:
        problem = f"column {name} has {len(levels.names):,} levels, and each would be a feature"
        findings.refuse(problem, {"drop": column.name}, {"groups": column.name}, {"categorical": column.name})
        return False
    return True


def _category(name: str, levels: Levels) -> Input:
    """Programs spell true and false in their own ways."""
    is_truth = tuple(map(level_key, levels.names)) == TRUTH_LEVELS
    return Input(name, "category", TRUTH_LEVELS if is_truth else tuple(levels.names))


def _note_inputs(inputs: list[Input], merged: dict[str, list[str]], findings: Findings) -> None:
    if units := [f"{quoted(each.name)} in {each.unit}" for each in inputs if each.unit]:
        findings.note(f"Read {shortened(units)}.")
    if categories := [f"{quoted(each.name)} against {quoted(each.levels[0])}" for each in inputs if each.levels]:
        findings.note(f"Indicators compare the levels of {shortened(categories)}.")
    if merged:
        example = " and ".join(map(quoted, next(iter(merged.values()))[:2]))
        columns = named("column", list(merged))
        findings.note(f"Took spellings such as {example} as one level, in {columns}; --keep tells them apart.")
