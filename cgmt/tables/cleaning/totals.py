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
_STATISTIC_LABEL = r"(?i)^\s*(?:mean|average|avg|median|s\.?d|std\.?(?: ?dev\w*)?|min(?:imum)?|max(?:imum)?|count)\W*$"
# Statistics stand in so many last rows at most.
_LAST_ROWS = 10

_JUDGED_COLUMNS = 12
# A row with no label is looked at further only if it is the sum in one of so many first columns.
_SCREENED_COLUMNS = 3
# Fewer numbers may add up to another by chance.
_LEAST_TERMS = 4
# The cells that were summed may be shown rounded, and a mean is shown with few digits.
_SUM_TOLERANCE = 2e-3
_MEAN_TOLERANCE = 2e-2


class Summaries(NamedTuple):
    proved: Indices
    doubtful: Indices  # a last row that is labelled as a total, and is none


def summary_rows(grid: Grid, columns: Sequence[Column], rows: Indices) -> Summaries:
    if len(rows) < 3:
        return Summaries(np.arange(0), np.arange(0))
    texts = [column for column in grid.columns if column.dtype == pl.String]
    is_total = _labelled(texts, _TOTAL_LABEL, rows)
    is_labelled = is_total.copy()
    is_labelled[-_LAST_ROWS:] |= _labelled(texts, _STATISTIC_LABEL, rows[-_LAST_ROWS:])
    if not is_labelled.any() or is_labelled.all():
        return Summaries(_unlabelled_totals(columns, rows), np.arange(0))

    is_proved = np.zeros(len(rows), dtype=bool)
    is_proved[is_labelled] = _sum_up([column.values(rows) for column in _judged(columns, rows)], is_labelled, is_total)
    # Beside a mean or a total at the foot of the table, a median needs no proof of its own.
    foot = slice(int(np.flatnonzero(~is_labelled)[-1]) + 1, None)
    is_proved[foot] |= is_proved[foot].any()
    if not is_proved.any() and len(unlabelled := _unlabelled_totals(columns, rows)):
        return Summaries(unlabelled, np.arange(0))
    is_doubtful = is_total[-1] and is_total.sum() == 1 and not is_proved[-1]
    return Summaries(rows[is_proved], rows[-1:] if is_doubtful else np.arange(0))


def _labelled(texts: Sequence[pl.Series], pattern: str, rows: Indices) -> Flags:
    if not texts:
        return np.zeros(len(rows), dtype=bool)
    first = int(rows[0])
    cells = pl.concat([column.slice(first) for column in texts])
    is_label = cells.str.contains(pattern).fill_null(False).to_numpy().reshape(len(texts), -1)
    is_labelled: Flags = np.logical_or.reduce(is_label)[rows - first]
    return is_labelled


def _judged(columns: Sequence[Column], rows: Indices) -> Iterator[Column]:
    """The first few that are mostly numbers."""

    def is_numeric(column: Column) -> bool:
        if column.words is None:
            return not column.is_typed_as_date and column.numbers.null_count() < len(rows)
        return 2 * int(np.isfinite(column.values(rows)).sum()) > len(rows)

    return islice(filter(is_numeric, columns), _JUDGED_COLUMNS)


def _unlabelled_totals(columns: Sequence[Column], rows: Indices) -> Indices:
    """The first or the last row, if most of its numbers are the sums of their columns."""
    ends = rows[[0, -1]]
    is_sum: list[Flags] = []
    is_given: list[Flags] = []
    for column in _judged(columns, rows):
        if len(is_sum) >= _SCREENED_COLUMNS and np.any(is_given, axis=0).all() and not np.any(is_sum):
            break
        shown = column.values(ends)
        is_close = _is_close(2 * shown, column.total(rows), _SUM_TOLERANCE / 2)  # it is in that sum itself
        has_enough_terms = is_close.any() and np.count_nonzero(np.nan_to_num(column.values(rows))) > _LEAST_TERMS
        is_sum.append(is_close & has_enough_terms)
        is_given.append(~np.isnan(shown))
    if not is_sum:
        return np.arange(0)
    sums = np.sum(is_sum, axis=0)
    given = np.sum(is_given, axis=0)
    # One column proves nothing, unless the row has no other number.
    totals: Indices = ends[(sums >= np.clip(given, 1, 2)) & (2 * sums >= given)]
    return totals


def _sum_up(columns: list[Array], is_labelled: Flags, is_total: Flags) -> Flags:
    """Which labelled rows hold the sums or means of all the others, or the sums of the run above or below."""
    places = np.flatnonzero(is_labelled)
    whole_sums = np.zeros(len(places), dtype=int)
    matches = np.zeros(len(places), dtype=int)
    given = np.zeros(len(places), dtype=int)
    for values in columns:
        is_term = ~is_labelled & np.isfinite(values)
        running = np.cumsum(np.where(is_term, values, 0))
        runs = np.diff(running[places], prepend=0, append=running[-1])
        shown = values[places]
        is_whole_sum = _is_close(shown, running[-1], _SUM_TOLERANCE) & is_total[places]
        is_mean = _is_close(shown, running[-1] / max(is_term.sum(), 1), _MEAN_TOLERANCE)
        is_run_sum = _is_close(shown, runs[:-1], _SUM_TOLERANCE) | _is_close(shown, runs[1:], _SUM_TOLERANCE)
        is_at_the_foot = places > np.flatnonzero(~is_labelled)[-1]
        whole_sums += is_whole_sum & (is_term.sum() > 1)
        matches += is_whole_sum | (is_mean & is_at_the_foot) | (is_run_sum & is_total[places])
        given += np.isfinite(shown) & (shown != 0)
    return (whole_sums > 0) | (2 * matches > given)


def _is_close(shown: Array, computed: Array | float, tolerance: float) -> Flags:
    with np.errstate(all="ignore"):
        is_close: Flags = np.abs(shown - computed) <= tolerance * np.abs(shown)
    is_close &= np.isfinite(shown) & (shown != 0)
    return is_close
