"""The levels of a column of text, or the classes of a target. Letter case and spacing do not tell two apart."""

import math
import re
import unicodedata
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Indices
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.vocabulary import NO_WORD
from cgmt.tables.reading.names import key

NO_LEVEL = -1
TRUTH_LEVELS = ("false", "true")
# With what cannot be seen: the NULs that pad a fixed width, soft hyphens, and spaces of no width.
_SPACING = re.compile("[ \0\u00ad\u200b\ufeff]")


class Levels(NamedTuple):
    """Sorted, so that the order of the rows does not matter: numbers by value, and then text."""

    names: list[str]
    of_row: Indices  # NO_LEVEL where a cell is missing
    merged: list[list[str]]  # the spellings of each level that has several


class _Spelling(NamedTuple):
    text: str
    rows: int


def level_key(text: str) -> str:
    return _SPACING.sub("", key(text)).removesuffix(".") or text


def levels_of(column: Column, rows: Indices, is_exact: bool = False) -> Levels:
    """With `is_exact`, letter case does count, as it must for genotypes such as Aa and aa."""
    spellings, spelling_of_row = _spellings(column, rows)
    keys = [each.text if is_exact else level_key(each.text) for each in spellings]
    by_key: defaultdict[str, list[_Spelling]] = defaultdict(list)
    for own_key, spelling in zip(keys, spellings, strict=True):
        by_key[own_key].append(spelling)

    ordered = sorted(by_key, key=_sort_key)
    rank = {own_key: position for position, own_key in enumerate(ordered)}
    level_of_spelling = np.array([*(rank[own_key] for own_key in keys), NO_LEVEL], dtype=np.intp)
    variants = [sorted({each.text for each in by_key[own_key]}) for own_key in ordered]
    return Levels(
        names=[_commonest(by_key[own_key]) for own_key in ordered],
        of_row=level_of_spelling[spelling_of_row],
        merged=[texts for texts in variants if len(texts) > 1],
    )


def _spellings(column: Column, rows: Indices) -> tuple[list[_Spelling], Indices]:
    """The distinct numbers and words, and the position among them of each row's, or NO_LEVEL."""
    spelling_of_row = np.full(len(rows), NO_LEVEL, dtype=np.intp)
    plain = column.plain_values(rows)
    is_number = ~np.isnan(plain)
    numbers, spelling_of_row[is_number], counts = np.unique(plain[is_number], return_inverse=True, return_counts=True)
    spellings = list(map(_Spelling, map(_number_text, numbers.tolist()), counts.tolist()))

    words = column.words_in(rows)
    is_word = words != NO_WORD
    distinct = column.distinct_words(rows)
    positions = np.searchsorted(distinct, words[is_word])
    spelling_of_row[is_word] = len(spellings) + positions
    texts = [" ".join(unicodedata.normalize("NFC", text).split()) for text in column.vocabulary.texts.gather(distinct)]
    spellings += map(_Spelling, texts, np.bincount(positions, minlength=len(distinct)).tolist())
    return spellings, spelling_of_row


def _number_text(number: float) -> str:
    return str(int(number)) if number.is_integer() else f"{number:.15g}"


def _commonest(spellings: list[_Spelling]) -> str:
    rows: defaultdict[str, int] = defaultdict(int)
    for each in spellings:
        rows[each.text] += each.rows
    return max(sorted(rows), key=rows.__getitem__)


def _sort_key(text: str) -> tuple[float, str]:
    try:
        number = float(text)
    except ValueError:
        number = math.inf
    return (math.inf if math.isnan(number) else number), text
