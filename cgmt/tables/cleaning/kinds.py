"""Whether a column holds numbers, dates or text. One that holds both numbers and text is not guessed at."""

from enum import Enum
from functools import lru_cache

import numpy as np
import polars as pl

from cgmt.arrays import Array, Indices
from cgmt.checks.errors import Remedy
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.dates import are_dates
from cgmt.tables.cleaning.vocabulary import NO_WORD
from cgmt.tables.findings import MOST_IN_REMEDY, Findings, dropping_rows, one_or_list, quoted
from cgmt.tables.reading.numbers import CURRENCY, parse_numbers

# So few words that start like numbers, such as 1st and 2nd or <5 and 65+, are levels.
_FEW_WORDS = 10
_LIKE_A_NUMBER = r"^\s*(?:[^\p{L}\d]*|(?i:approx|about|ca|c)[.\s]+)\d[\d.,'’\s]*\D{0,12}$"
# Where these recur they are levels. Where they do not, they are measurements, and no identifiers.
_AMOUNTS = (
    r"\p{L}{1,3}\.?\s*\d[\d.,]*[.,]\d+",  # R 10.38
    r"[-+]?[\d.,]+\s*(?:±|\+/-|\().*",  # 10.4 ± 0.2
    r"\d+(?::\d\d)+(?:\.\d+)?",  # 06:24
    r"[\d.,]+(?: [a-z]+\d|[a-z]+ \d+[a-z]*)",  # 859 m2, 2h 57m
)
_LIKE_AN_AMOUNT = rf"{_LIKE_A_NUMBER}|^\s*(?:{'|'.join(_AMOUNTS)})\s*$"


class Kind(Enum):
    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    MIXED = "mixed"


def kind_of(column: Column, rows: Indices) -> Kind:
    if column.is_typed_as_date:
        return Kind.DATE
    if column.is_typed_as_category:
        return Kind.CATEGORY
    words = column.distinct_words(rows)
    if not len(words):
        return Kind.NUMBER

    vocabulary = column.vocabulary
    plain = column.plain_values(rows)
    plain = plain[~np.isnan(plain)]
    if vocabulary.is_truth[words].all() and not len(plain):
        return Kind.CATEGORY
    if not np.isnan(vocabulary.values[words]).any() and (unit := unit_of(column, rows)) is not None:
        # A few settings that recur, such as 40W and 60W or classes 5A and 6A, are levels.
        are_settings = unit.isalpha() and not is_currency(unit) and len(words) <= min(_FEW_WORDS, len(rows) / 2)
        return Kind.CATEGORY if are_settings and not len(plain) else Kind.NUMBER

    if 2 * are_dates(vocabulary)[words].sum() > len(words) + len(plain):
        return Kind.DATE
    return Kind.MIXED if _is_mostly_numbers(column, rows, plain, words) else Kind.CATEGORY


def _is_mostly_numbers(column: Column, rows: Indices, plain: Array, words: Indices) -> bool:
    """By its cells, or by its distinct values: most cells of a measurement may be "below the limit"."""
    vocabulary = column.vocabulary
    is_number = ~np.isnan(vocabulary.values[words]) & ~vocabulary.is_truth[words]
    pattern = _LIKE_AN_AMOUNT if 2 * len(words) > len(rows) else _LIKE_A_NUMBER
    numeric_words = int((vocabulary.matching(pattern)[words] | is_number).sum())
    has_amounts = is_number.any() and vocabulary.matching(r"\p{Sc}|%|\d[.,]\d")[words[is_number]].any()
    if not len(plain) and not has_amounts and numeric_words <= _FEW_WORDS:
        return False
    distinct_plain = len(np.unique(plain))
    is_most_values = 2 * (distinct_plain + numeric_words) >= distinct_plain + len(words)
    return is_most_values or len(plain) >= int(np.count_nonzero(column.words_in(rows)))


def unit_of(column: Column, rows: Indices) -> str | None:
    """The currency sign or unit that a column's numbers share, "" for none, and None if they differ.

    Only a currency sign may be left off some cells. Beside 12%, a bare 0.12 could be either.
    """
    words = column.distinct_words(rows)
    words = words[~np.isnan(column.vocabulary.values[words])]
    units = set(column.vocabulary.units[words])
    if not units - {""}:
        return ""
    if len(units - {""}) > 1:
        return None
    (unit,) = units - {""}
    has_bare_numbers = "" in units or bool(np.nan_to_num(column.plain_values(rows)).any())
    return str(unit) if is_currency(unit) or not has_bare_numbers else None


@lru_cache
def is_currency(unit: str) -> bool:
    return bool(pl.Series([unit]).str.contains(f"^(?:{CURRENCY})$").item())


def check_numbers(
    column: Column, rows: Indices, row_numbers: Indices, findings: Findings, *more_remedies: Remedy
) -> bool:
    """Whether every cell is a number in one unit, or is missing. If not, the first that is not is refused."""
    if column.words is None:
        return True
    words = column.words[rows]
    is_odd = (words != NO_WORD) & np.isnan(column.vocabulary.values[words])
    if is_odd.any():
        _refuse_words(column, rows[is_odd], row_numbers, findings, more_remedies)
        return False
    if unit_of(column, rows) is None:
        _refuse_units(column, rows[~column.is_missing(rows)], row_numbers, findings, more_remedies)
        return False
    return True


def _refuse_words(
    column: Column, odd_rows: Indices, row_numbers: Indices, findings: Findings, more_remedies: tuple[Remedy, ...]
) -> None:
    text = column.text_at(odd_rows[0])
    problem = f"column {quoted(column.name)} has {quoted(text)} in row {row_numbers[odd_rows[0]]}"
    decimal = column.vocabulary.decimal
    if parse_numbers(pl.Series([text]), "," if decimal == "." else ".")["value"].item() is not None:
        problem += f", but the decimal mark is {decimal!r}: write it so"
    else:
        problem += ", which is not a number"
    if len(odd_rows) > 1:
        problem += f" ({len(odd_rows):,} such cells in all)"

    marks = [text.strip() for text in column.vocabulary.texts.gather(column.distinct_words(odd_rows))]
    has_numbers = not np.isnan(column.values(np.arange(len(column.cells)))).all()
    as_missing: Remedy = {"na": one_or_list(marks), "missing": "drop-rows"}
    remedies = [as_missing] if has_numbers and len(marks) <= MOST_IN_REMEDY else []
    # Beside 0, 1 and 2, the word 3+ is more likely a level than a missing cell.
    has_few_values = column.cells.n_unique() <= _FEW_WORDS
    findings.refuse(problem, *([*more_remedies, *remedies] if has_few_values else [*remedies, *more_remedies]))


def _refuse_units(
    column: Column, rows: Indices, row_numbers: Indices, findings: Findings, more_remedies: tuple[Remedy, ...]
) -> None:
    units = column.vocabulary.units[column.words_in(rows)]
    distinct, counts = np.unique(units, return_counts=True)
    is_usual = units == distinct[counts.argmax()]
    usual, other = (
        f"{quoted(column.text_at(row))} in row {row_numbers[row]}" for row in (rows[is_usual][0], rows[~is_usual][0])
    )
    problem = f"column {quoted(column.name)} has {usual}, but {other}: write them in one unit"
    findings.refuse(problem, dropping_rows(row_numbers[rows[~is_usual]]), *more_remedies)
