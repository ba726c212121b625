"""Columns that only name their rows. As features they teach nothing, or leak the order of a sorted target."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from cgmt.arrays import Array, Indices, sorted_distinct
from cgmt.tables.cleaning.column_names import (
    could_be_named_as_one,
    ends_as_identifier,
    is_named_as_counter,
    is_named_as_identifier,
    is_named_as_quantity,
    is_numbering,
)
from cgmt.tables.cleaning.columns import Column, read_columns
from cgmt.tables.cleaning.kinds import Kind, kind_of
from cgmt.tables.findings import Findings
from cgmt.tables.reading.grid import Grid
from cgmt.tables.reading.names import Names

# Row numbers start at one of these, or above any year.
_FIRST_NUMBERS = (0, 1, 2, 3, 100, 101, 1000, 1001)
_LAST_YEAR = 2200
# Of more than a few, at most this share has since been taken out.
_FEW_ROWS = 20
_MOST_SKIPPED = 0.2
# Fewer numbers may count up by chance, and fewer words may well be levels.
_LEAST_COUNT = 6
_FEW_LEVELS = 20
# Text that is named as an identifier is a category all the same, up to so many levels.
_FEW_NAMED_LEVELS = 6
# Smaller numbers that happen to differ may be counts.
_LEAST_CODE = 10_000
# Text that differs in so many rows has too many levels to be a feature, whatever follows.
_EVIDENT_ROWS = 2000
# A target is sorted if at most this share of its steps go the other way, as they do between groups.
_MOST_REVERSALS = 0.2
# A correlation of so many standard errors is no chance.
_CLEAR_TREND = 4


def is_identifier(column: Column, kind: Kind, rows: Indices) -> bool:
    if kind is Kind.DATE:
        return False
    is_named = is_named_as_identifier(column.name)
    is_likely = could_be_named_as_one(column.name)
    if kind is not Kind.CATEGORY and not (is_named or is_likely or is_numbering(column.name)):
        return False
    if kind is not Kind.NUMBER:
        given = int(np.count_nonzero(~column.is_missing(rows)))
        levels = _level_count(column, rows)
        # has_id is a flag, and id_type and party_id are categories.
        is_plainly_one = (
            is_named if kind is Kind.MIXED else ends_as_identifier(column.name) and levels > _FEW_NAMED_LEVELS
        )
        return is_plainly_one or levels == given > 1 or levels > max(given / 2, _FEW_LEVELS)

    values = column.values(rows)
    values = values[~np.isnan(values)]
    if not len(values) or np.any(values != np.round(values)):
        return False
    distinct = len(np.unique(values))
    if is_named:
        return bool(distinct > 2 or values.max() > 1 or distinct == len(rows))
    return distinct == len(values) > 2 and (is_likely or _are_like_codes(values))


def evident_identifiers(grid: Grid, names: Names, positions: Iterable[int]) -> set[int]:
    """The columns of text that are all different in the first rows of a long table. The rest need not be parsed."""
    if len(grid.row_numbers) < 2 * _EVIDENT_ROWS:
        return set()
    texts = [position for position in positions if grid.columns[position].dtype == pl.String]
    if not texts:
        return set()
    first_rows = np.arange(_EVIDENT_ROWS)
    start = replace(
        grid, columns=[column.head(_EVIDENT_ROWS) for column in grid.columns], row_numbers=grid.row_numbers[first_rows]
    )
    columns = read_columns(start, names, texts, na=(), verbatim=(), findings=Findings())
    return {
        position
        for position, column in columns.items()
        if kind_of(column, first_rows) is Kind.CATEGORY and _level_count(column, first_rows) == _EVIDENT_ROWS
    }


def is_row_number(column: Column, rows: Indices) -> bool:
    """Whether it counts the rows, up or down, from where a count would start. Years do not."""
    if len(rows) < _LEAST_COUNT:
        return False
    first, last = column.numbers[int(rows[0])], column.numbers[int(rows[-1])]
    least_share = 1 - _MOST_SKIPPED if len(rows) > _FEW_ROWS else 1
    if first is None or last is None or not least_share <= len(rows) / (abs(last - first) + 1) <= 1:
        return False
    least = min(first, last)
    if is_named_as_quantity(column.name) or not (least in _FIRST_NUMBERS or least > _LAST_YEAR):
        return False
    steps = np.diff(column.values(rows)) * np.sign(last - first)
    return bool(np.all((steps >= 1) & (steps == np.round(steps))))


def is_trend(count: Column, target: Column, rows: Indices) -> bool:
    """Whether a count, not named as one, predicts a target that is not sorted, as a rising dose would."""
    y = target.values(rows)
    is_given = np.isfinite(y)
    steps = np.diff(y[is_given])
    is_sorted = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) <= _MOST_REVERSALS * len(steps)
    if is_sorted or is_named_as_counter(count.name):
        return False
    with np.errstate(all="ignore"):
        correlation = np.corrcoef(count.values(rows)[is_given], y[is_given])[0, 1]
    return bool(abs(correlation) * np.sqrt(is_given.sum()) > _CLEAR_TREND)


def could_be_index(values: Array) -> bool:
    """Whether they could be the positions of rows that have since been filtered, shuffled or stacked."""
    if not np.all(values == np.round(values)):
        return False
    is_distinct = len(np.unique(values)) == len(values)
    is_mostly_counting = 2 * np.count_nonzero(np.diff(values) == 1) >= len(values) - 1
    return bool(is_mostly_counting or (is_distinct and (len(values) >= _LEAST_COUNT or values.min() <= 1)))


def _are_like_codes(values: Array) -> bool:
    """Long and all about as long, or nearly every number of a range."""
    is_dense = len(values) >= max((1 - _MOST_SKIPPED) * (np.ptp(values) + 1), _FEW_ROWS)
    return bool(is_dense or (values.min() >= _LEAST_CODE and np.quantile(values, 0.9) < 10 * np.quantile(values, 0.1)))


def _level_count(column: Column, rows: Indices) -> int:
    plain = column.plain_values(rows)
    words = sorted_distinct(column.vocabulary.first_spellings[column.distinct_words(rows)])
    return len(words) + len(np.unique(plain[~np.isnan(plain)]))
