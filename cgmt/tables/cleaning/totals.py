"""Rows that sum up others. A label alone proves nothing, since Total is also a company and "average" a grade."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from cgmt.arrays import Array, Flags, Indices
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.reading.grid import Grid

_TOTAL = r"(?:sub|grand)?[- ]?(?:totals?|totale|totaal|sums?|summe|gesamt|insgesamt|somme|suma|итого|合计|合計|Σ)"
_TOTAL_LABEL = rf"(?i)^\s*(?:{_TOTAL}(?:[\s:(].*)?|.*\s{_TOTAL}:?|all|overall)\s*$"
_STATISTIC = r"(?:mean|average|avg|median|s\.?d|std\.?(?: ?dev\w*)?|min(?:imum)?|max(?:imum)?|count|n)"
_STATISTIC_LABEL = rf"(?i)^\s*(?:\w+ )?{_STATISTIC}(?: ?\(.*\))?\W*$"
# Statistics stand in so many last rows at most.
_LAST_ROWS = 10

# A label stands in one of so many first columns of text, and is judged by so many of numbers.
_LABEL_COLUMNS = 12
_JUDGED_COLUMNS = 12
# A row with no label is looked at further only if it is the sum in one of so many first columns.
_SCREENED_COLUMNS = 3
# Fewer numbers may add up to another by chance. From so many positive ones, a single column is cause for doubt.
_LEAST_TERMS = 4
_MANY_TERMS = 10
# The cells that were summed may be shown rounded, and a mean is shown with few digits.
_SUM_TOLERANCE = 2e-3
_MEAN_TOLERANCE = 2e-2
# Every year is within that share of the mean year, so a mean must also be within so many standard deviations.
_MEAN_DEVIATIONS = 0.1

_NO_ROWS: Indices = np.arange(0)


class Summaries(NamedTuple):
    proved: Indices = _NO_ROWS
    # First or last rows that have a total's label and not its numbers, or no label and the sum in just one column.
    only_labelled: Indices = _NO_ROWS
    only_summing: Indices = _NO_ROWS


def summary_rows(grid: Grid, columns: Sequence[Column], rows: Indices, needs_label: bool) -> Summaries:
    """With `needs_label`, a row is either labelled and proved, or data."""
    if len(rows) < 3:
        return Summaries()
    texts = list(islice((column for column in grid.columns if column.dtype == pl.String), _LABEL_COLUMNS))
    is_total: Flags = np.logical_or.reduce(_labels(texts, _TOTAL_LABEL, rows))
    is_labelled = is_total | _labelled_as_statistic(texts, rows)
    if not is_labelled.any() or is_labelled.all():
        return Summaries() if needs_label else _unlabelled(columns, rows)

    is_at_the_foot = np.arange(len(rows)) > np.flatnonzero(~is_labelled)[-1]
    values = [column.values(rows) for column in _judged(columns, rows)]
    is_proved = np.zeros(len(rows), dtype=bool)
    is_proved[is_labelled] = _sum_up(values, is_labelled, is_total, is_at_the_foot)
    # Beside a mean or a total at the foot of the table, a standard deviation needs no proof of its own.
    is_proved[is_at_the_foot] |= is_proved[is_at_the_foot].any()
    if needs_label:
        return Summaries(rows[is_proved])

    if not (is_proved & is_total).any():
        # A total with no label may stand above the other statistics, or below them.
        for others in (rows[~is_at_the_foot], rows):
            if len(totals := _unlabelled(columns, others).proved):
                return Summaries(np.union1d(totals, np.setdiff1d(rows, others)))
    ends = np.array([0, len(rows) - 1])
    is_doubtful = is_total[ends] & ~is_proved[ends] & (is_total.sum() == 1)
    return Summaries(rows[is_proved], only_labelled=rows[ends[is_doubtful]])


def _labels(texts: Sequence[pl.Series], pattern: str, rows: Indices) -> Flags:
    """With a row for each of the texts."""
    if not texts:
        return np.zeros((0, len(rows)), dtype=bool)
    first = int(rows[0])
    cells = pl.concat([column.slice(first) for column in texts])
    is_label = cells.str.contains(pattern).fill_null(False).to_numpy().reshape(len(texts), -1)
    return is_label[:, rows - first]


def _labelled_as_statistic(texts: Sequence[pl.Series], rows: Indices) -> Flags:
    """A word that comes again in its column is a level."""
    is_labelled = np.zeros(len(rows), dtype=bool)
    last_rows = rows[-_LAST_ROWS:]
    is_label = _labels(texts, _STATISTIC_LABEL, last_rows)
    for position in np.flatnonzero(is_label.any(axis=1)).tolist():
        is_labelled[-_LAST_ROWS:] |= is_label[position] & texts[position].is_unique().gather(last_rows).to_numpy()
    return is_labelled


def _judged(columns: Sequence[Column], rows: Indices) -> Iterator[Column]:
    """The first few that are mostly numbers."""

    def is_numeric(column: Column) -> bool:
        if column.words is None:
            return not column.is_typed_as_date and column.numbers.null_count() < len(rows)
        return 2 * int(np.isfinite(column.values(rows)).sum()) > len(rows)

    return islice(filter(is_numeric, columns), _JUDGED_COLUMNS)


def _unlabelled(columns: Sequence[Column], rows: Indices) -> Summaries:
    """The first or the last row is a total if most of its numbers are the sums of their columns."""
    ends = rows[[0, -1]]
    sums = np.zeros(2, dtype=int)
    given = np.zeros(2, dtype=int)
    is_striking = np.zeros(2, dtype=bool)
    for count, column in enumerate(_judged(columns, rows)):
        if count >= _SCREENED_COLUMNS and given.all() and not sums.any():
            break
        shown = column.values(ends)
        given += ~np.isnan(shown)
        is_sum = _is_close(2 * shown, column.total(rows), _SUM_TOLERANCE / 2)  # it is in that sum itself
        if is_sum.any():
            values = np.nan_to_num(column.values(rows))
            terms = np.count_nonzero(values) - 1
            # In a series of dilutions, each is twice the next, and so the sum of all that follow.
            is_sum &= (terms >= _LEAST_TERMS) & ~_is_close(shown, 2 * np.sort(values)[-2], _SUM_TOLERANCE)
            sums += is_sum
            is_striking |= is_sum & (terms >= _MANY_TERMS) & (values.min() >= 0)
    # One column proves nothing, unless the row has no other number.
    is_proved = (sums >= np.clip(given, 1, 2)) & (2 * sums >= given)
    return Summaries(ends[is_proved], only_summing=ends[is_striking & ~is_proved])


def _sum_up(columns: list[Array], is_labelled: Flags, is_total: Flags, is_at_the_foot: Flags) -> Flags:
    """Which labelled rows hold the sums or centres of all the others, or the sums of some."""
    places = np.flatnonzero(is_labelled)
    is_whole_sum = np.zeros(len(places), dtype=bool)
    centres, run_sums, given = np.zeros((3, len(places)), dtype=int)
    block_sums = 0
    for values in columns:
        is_term = ~is_labelled & np.isfinite(values)
        running = np.cumsum(np.where(is_term, values, 0))
        runs = np.diff(running[places], prepend=0, append=running[-1])
        shown = values[places]
        given += np.isfinite(shown) & (shown != 0)
        is_whole_sum |= _is_close(shown, running[-1], _SUM_TOLERANCE) & (is_term.sum() > 1)
        centres += _is_centre(shown, values[is_term])
        run_sums += _is_close(shown, runs[:-1], _SUM_TOLERANCE) | _is_close(shown, runs[1:], _SUM_TOLERANCE)
        block_sums += _is_close(np.array([np.nansum(values[is_total])]), running[-1], _SUM_TOLERANCE).item()

    totals = is_total[places]
    # A row of data is near the centre in a column or two by chance.
    is_proved: Flags = (is_whole_sum & totals) | (is_at_the_foot[places] & (3 * centres > 2 * given))
    # So are a few rows of the level "All" the sums of their neighbours. Subtotals all are, and are in the minority.
    if 2 * np.count_nonzero(totals & ~is_proved) <= np.count_nonzero(~is_labelled):
        is_subtotal = totals & (2 * run_sums > given)
        if 4 * np.count_nonzero(is_subtotal | (totals & is_proved)) >= 3 * totals.sum():
            is_proved |= is_subtotal
        # As where a block of totals, one for each year, stands apart from the rows for men and for women.
        is_proved |= totals & (2 * block_sums >= len(columns) > 0)
    return is_proved


def _is_centre(shown: Array, terms: Array) -> Flags:
    """The mean or the median."""
    is_centre = np.zeros(len(shown), dtype=bool)
    with np.errstate(all="ignore"):
        for centre in (terms.mean(), np.median(terms)) if len(terms) else ():
            is_typical = np.abs(shown - centre) <= _MEAN_DEVIATIONS * terms.std()
            is_centre |= is_typical & _is_close(shown, centre, _MEAN_TOLERANCE)
    return is_centre


def _is_close(shown: Array, computed: Array | float, tolerance: float) -> Flags:
    with np.errstate(all="ignore"):
        is_close: Flags = np.abs(shown - computed) <= tolerance * np.abs(shown)
    is_close &= np.isfinite(shown) & (shown != 0)
    return is_close
