"""Dates that are written as text, as days since 1970."""

from itertools import product

import numpy as np
import polars as pl

from cgmt.arrays import Array, Flags, Indices
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.vocabulary import Vocabulary
from cgmt.tables.findings import Findings, quoted

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|\d\d?[-/ ]{_MONTH}[-/ ](?:\d{{4}}|\d\d)|{_MONTH} \d\d?,? \d{{4}}"
)
_DATE = rf"^(?P<day>{_DAY})(?:[T ]+(?P<time>\d\d?:\d\d.*))?$"
# With a dash for every separator. The first that fits is taken, unless the day and the month could change places.
_DAY_FORMATS = ("%d-%m-%y", "%m-%d-%y", "%d-%m-%Y", "%m-%d-%Y", "%Y-%m-%d", "%d-%B-%y", "%d-%B-%Y", "%B-%d-%Y")
_TIME_FORMATS = [
    clock + zone for clock, zone in product(("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"), ("", "%#z"))
]
_MICROSECONDS_PER_DAY = 864e8
_HALF_A_CENTURY = 50 * 365


def are_dates(vocabulary: Vocabulary) -> Flags:
    return vocabulary.matching(_DATE)


def days_in(column: Column, rows: Indices, findings: Findings, is_for_order: bool = False) -> Array:
    """NaN where a cell is missing. A duration is in days too. For an order, any reading that gives it will do."""
    if column.is_typed_as_date:
        return column.values(rows)
    is_given = ~column.is_missing(rows)
    days = np.full(len(rows), np.nan)
    if not is_given.any():
        return days
    distinct, word_of_row = np.unique(column.words_in(rows)[is_given], return_inverse=True)
    parts = column.vocabulary.texts.gather(distinct).str.strip_chars().str.extract_groups(_DATE).struct.unnest()
    readings = _readings(parts["day"])
    days[is_given] = (readings[0] + _time_of_day(parts["time"]))[word_of_row]

    name = quoted(column.name)
    if (is_unread := is_given & np.isnan(days)).any():
        text = quoted(column.text_at(rows[is_unread.argmax()]))
        findings.refuse(f"column {name} has {text}, which is no date like its others", {"drop": column.name})
    elif doubt := _doubt_about(readings, parts["day"], is_for_order):
        text = quoted(column.text_at(rows[is_given.argmax()]))
        problem = f"column {name} has dates such as {text}, {doubt}: write them as 2024-01-31"
        findings.refuse(problem, {"drop": column.name})
    return np.where(is_unread, 0, days)  # so that they are not named again, as missing


def _doubt_about(readings: list[Array], texts: pl.Series, is_for_order: bool) -> str | None:
    first, last = (np.argsort(days, kind="stable") if is_for_order else days for days in (readings[0], readings[-1]))
    if not np.array_equal(first, last):
        return "with the day or the month first"
    if np.ptp(readings[0]) > _HALF_A_CENTURY and not texts.str.contains(r"\d{4}").any():
        return "with years that could be in either century"
    return None


def _readings(texts: pl.Series) -> list[Array]:
    """Under each of the formats that fit the most texts."""
    dashed = texts.str.replace_all(r"[-/., ]+", "-")
    # %Y would take 12 for a year, and %y the start of 2012.
    has_full_year = dashed.str.contains(r"\d{4}").any()
    formats = [each for each in _DAY_FORMATS if ("%Y" in each) == has_full_year]
    is_year_first = dashed.str.contains(r"^\d{4}").any()
    formats = [each for each in formats if each.startswith("%Y") == is_year_first]
    dates = [dashed.str.to_date(each, strict=False) for each in formats]
    fewest_unread = min(each.null_count() for each in dates)
    return [each.to_physical().cast(pl.Float64).to_numpy() for each in dates if each.null_count() == fewest_unread]


def _time_of_day(texts: pl.Series) -> Array:
    """In days, and in UTC if a zone is named."""
    if texts.null_count() == len(texts):
        return np.zeros(len(texts))
    stamps = "1970-01-01 " + texts.fill_null("00:00").str.replace(r" ?(Z|UTC)$", "+00:00")
    microseconds = pl.Series([None] * len(texts), dtype=pl.Int64)
    for each in _TIME_FORMATS:
        if microseconds.null_count():
            parsed = stamps.str.to_datetime(f"%Y-%m-%d {each}", time_unit="us", strict=False)
            microseconds = microseconds.fill_null(parsed.to_physical())
    return (microseconds / _MICROSECONDS_PER_DAY).to_numpy()
