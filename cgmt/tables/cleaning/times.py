"""A column that orders the rows in time: dates, periods or numbers."""

import numpy as np
import polars as pl

from cgmt.arrays import Array, Indices
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.dates import days_in
from cgmt.tables.cleaning.kinds import Kind, kind_of
from cgmt.tables.findings import Findings, quoted

# Such as 2024-01, 2024Q1 and 2024 W7; and 01/2024, 1.2024 and Q1 2024.
_YEAR_FIRST = r"^(?P<year>\d{4})[-/. ]?[QqMmWw]?(?P<part>\d\d?)$"
_YEAR_LAST = r"^[QqMmWw]?(?P<part>\d\d?)[-/. ](?P<year>(?:19|20)\d\d)$"


def read_times(column: Column, rows: Indices, row_numbers: Indices, findings: Findings) -> Array:
    """Numbers in the order of time."""
    kind = kind_of(column, rows)
    if kind is Kind.DATE:
        return days_in(column, rows, findings, is_for_order=True)
    if column.cells.dtype == pl.String or column.is_typed_as_category:
        texts = (
            column.cells.gather(rows).cast(pl.String).str.strip_chars().set(pl.Series(column.is_missing(rows)), None)
        )
        months = ("1 " + texts.str.replace("-", " ")).str.to_date("%d %B %Y", strict=False)  # Jan 2024
        if months.null_count() == texts.null_count() and texts.str.contains(r"\d{4}$").all():
            return months.to_physical().cast(pl.Float64).to_numpy()
        # 2024.25 is a number, but 2024.10 beside 2024.9 is October.
        has_months = texts.str.ends_with(".10").any() and texts.str.contains(r"\.\d$").any()
        for pattern in (_YEAR_LAST,) if kind is Kind.NUMBER and not has_months else (_YEAR_LAST, _YEAR_FIRST):
            if texts.str.contains(pattern).all():
                periods = texts.str.extract_groups(pattern).struct.unnest().cast(pl.Float64)
                return (periods["year"] * 100 + periods["part"]).to_numpy()

    values = column.values(rows)
    if (is_odd := np.isnan(values) & ~column.is_missing(rows)).any():
        row = rows[is_odd.argmax()]
        cell = f"{quoted(column.text_at(row))} in row {row_numbers[row]}"
        findings.refuse(f"column {quoted(column.name)} has {cell}, but times must be dates or numbers")
    return values
