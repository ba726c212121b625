"""Columns that only name their rows. As features they teach nothing, or leak the order of a sorted target."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.kinds import Kind
from cgmt.tables.reading.names import keys_of

# A name that ends in one of these is an identifier's, even where it repeats, as a patient's does at each visit.
_PLAIN_ENDINGS = {"id", "uuid", "guid", "identifier", "zip", "zipcode", "postcode", "phone", "rowid", "userid"}
# These need the values to be distinct too.
_LIKELY_ENDINGS = {"no", "nr", "num", "number", "key", "code", "serial", "ref", "idx"}
_MOST_WORDS = 3  # smoking_yes_cancer_no is a count
_LIKELY_NAMES = {
    *("#", "index", "row", "rowname", "rownames", "obs", "observation", "record", "case", "subject", "patient"),
    *("sample", "participant", "respondent", "customer", "student", "pid", "seqn", "level 0", "unnamed 0"),
}
# A column of one of these names may count up by one, and still be a quantity.
_QUANTITIES = {
    *("year", "yr", "quarter", "month", "week", "day", "date", "hour", "minute", "second", "time", "period", "trend"),
    *("age", "dose", "depth", "step", "epoch", "t", "count", "size"),
}
_PLINK_IDENTIFIERS = {"FID", "IID", "PAT", "MAT"}

# Row numbers start at one of these, or above any year.
_FIRST_NUMBERS = (0, 1, 100, 101, 1000, 1001)
_LAST_YEAR = 2200
# Fewer numbers may count up by chance, and fewer words may well be levels.
_LEAST_COUNT = 6
_FEW_LEVELS = 20

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+|\d+|#")


def plink_identifiers(names: Iterable[str]) -> set[str]:
    """The family and person of each row of PLINK's files, and those of their parents."""
    found = _PLINK_IDENTIFIERS.intersection(name.removeprefix("#") for name in names)
    return {*found, "#FID"} if {"FID", "IID"} <= found else set()


def is_named_as_identifier(name: str) -> bool:
    words = _words(name)
    if words[-2:] in (("zip", "code"), ("postal", "code"), ("phone", "number")):
        return True
    return bool(words) and (words[-1] in _PLAIN_ENDINGS or words[0] == "id")


def is_identifier(column: Column, kind: Kind, rows: Indices) -> bool:
    if kind is Kind.DATE:
        return False
    is_named = is_named_as_identifier(column.name)
    if kind is Kind.CATEGORY:
        return _has_a_level_for_most_rows(column, rows)
    if not is_named and not _could_be_named_as_one(column.name):
        return False
    if kind is Kind.MIXED:
        return is_named or _has_a_level_for_most_rows(column, rows)

    values = column.values(rows)
    values = values[~np.isnan(values)]
    if not len(values) or np.any(values != np.round(values)):
        return False
    distinct = len(np.unique(values))
    # has_id is a flag.
    return (is_named and (distinct > 2 or values.max() > 1 or distinct == len(rows))) or distinct == len(values) > 2


def is_row_number(column: Column, rows: Indices) -> bool:
    """Whether it counts the rows, up or down, from where a count would start. Years do not."""
    if len(rows) < _LEAST_COUNT:
        return False
    first, last = column.numbers[int(rows[0])], column.numbers[int(rows[-1])]
    if first is None or last is None or abs(last - first) != len(rows) - 1:
        return False
    least = min(first, last)
    is_quantity = not _QUANTITIES.isdisjoint(word.removesuffix("s") for word in _words(column.name))
    if is_quantity or re.fullmatch(r"x\d*", column.name) or not (least in _FIRST_NUMBERS or least > _LAST_YEAR):
        return False
    return bool(np.all(np.diff(column.values(rows)) == np.sign(last - first)))


def could_be_index(values: Array) -> bool:
    """Whether they could be the positions of rows that have since been filtered, shuffled or stacked."""
    if not np.all(values == np.round(values)):
        return False
    is_distinct = len(np.unique(values)) == len(values)
    is_mostly_counting = 2 * np.count_nonzero(np.diff(values) == 1) >= len(values) - 1
    return bool(is_mostly_counting or (is_distinct and (len(values) >= _LEAST_COUNT or values.min() <= 1)))


def _could_be_named_as_one(name: str) -> bool:
    words = _words(name)
    return " ".join(words) in _LIKELY_NAMES or (0 < len(words) <= _MOST_WORDS and words[-1] in _LIKELY_ENDINGS)


def _has_a_level_for_most_rows(column: Column, rows: Indices) -> bool:
    plain = column.plain_values(rows)
    words = keys_of(column.vocabulary.texts.gather(column.distinct_words(rows)))
    distinct = words.n_unique() + len(np.unique(plain[~np.isnan(plain)]))
    given = int(np.count_nonzero(~column.is_missing(rows)))
    return distinct == given > 1 or distinct > max(given / 2, _FEW_LEVELS)


@lru_cache(maxsize=1)  # each rule asks in turn
def _words(name: str) -> tuple[str, ...]:
    """Of PassengerId, passenger_id or "Passenger ID" alike."""
    return tuple(word.lower() for word in _WORD.findall(name))
