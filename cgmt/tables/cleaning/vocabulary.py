"""The cells of a table that are not plain numbers. Each distinct one is a *word*, and is parsed once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cgmt.arrays import Array, Flags, Indices
from cgmt.tables.reading.names import keys_of
from cgmt.tables.reading.numbers import are_missing, parse_numbers

NO_WORD = 0
_TRUTHS = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """An entry for each word. The first stands for a cell that has none."""

    texts: pl.Series
    values: Array  # NaN for a word that is no number
    units: NDArray[np.object_]  # the currency sign or unit beside a number, or ""
    is_missing: Flags
    is_truth: Flags
    decimal: str
    _matches: dict[str, Flags] = field(default_factory=dict, repr=False)

    # A call of polars for each column would cost a wide table seconds, so these are for all words at once.

    def matching(self, pattern: str) -> Flags:
        if pattern not in self._matches:
            self._matches[pattern] = self.texts.str.strip_chars().str.contains(pattern).to_numpy()
        return self._matches[pattern]

    @cached_property
    def first_spellings(self) -> Indices:
        """For each word, the first that differs from it only in letter case or spacing."""
        keys = keys_of(self.texts).to_frame("key").with_row_index()
        return keys.select(pl.col("index").first().over("key")).to_series().to_numpy().astype(np.intp)


def gather_words(columns: Sequence[pl.Series], decimal: str) -> tuple[Vocabulary, list[Indices]]:
    """The vocabulary of some columns of text, and the word in each of their cells."""
    if not columns:
        return _empty(decimal), []
    cells = pl.concat([pl.Series([""]), *columns]).fill_null("")
    texts = cells.unique(maintain_order=True)
    words = cells.cast(pl.Enum(texts)).to_physical().to_numpy()[1:].astype(np.intp)
    return _parsed(texts, decimal), np.split(words, len(columns))


def _empty(decimal: str) -> Vocabulary:
    """Parsing even one word takes milliseconds, for the patterns that it compiles."""
    units = np.array([""], dtype=object)
    return Vocabulary(pl.Series([""]), np.array([np.nan]), units, np.array([True]), np.array([False]), decimal)


def _parsed(texts: pl.Series, decimal: str) -> Vocabulary:
    numbers = parse_numbers(texts, decimal)
    truths = texts.str.strip_chars().str.to_lowercase().replace_strict(_TRUTHS, default=None, return_dtype=pl.Float64)
    return Vocabulary(
        texts=texts,
        values=numbers["value"].fill_null(truths).to_numpy(),
        units=numbers["unit"].to_numpy(),
        is_missing=are_missing(texts),
        is_truth=truths.is_not_null().to_numpy(),
        decimal=decimal,
    )
