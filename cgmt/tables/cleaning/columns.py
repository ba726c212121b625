"""A grid's columns as numbers and words, under one decimal mark and the user's own marks for a missing cell."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cgmt.arrays import Array, Flags, Indices, sorted_distinct
from cgmt.tables.cleaning.vocabulary import NO_WORD, Vocabulary, gather_words
from cgmt.tables.findings import Findings, quoted
from cgmt.tables.reading.grid import Grid
from cgmt.tables.reading.names import Names, key, name_of
from cgmt.tables.reading.numbers import marks_in, parse_numbers, plain_numbers

# The decimal mark is sought in so many rows, and only then in the rest.
_FIRST_ROWS = 100
_PER_DAY = {"ms": 864e5, "us": 864e8, "ns": 864e11}


@dataclass(frozen=True, eq=False)
class Column:
    """Methods take `rows`: ascending positions in the grid, and give an entry for each."""

    name: str
    cells: pl.Series  # as the source has them
    numbers: pl.Series  # null or NaN where a cell is missing, or is a word
    words: Indices | None  # None if no cell is a word
    vocabulary: Vocabulary
    na_numbers: Sequence[float] = ()

    @property
    def is_typed_as_date(self) -> bool:
        """Its `numbers` are then days."""
        return self.cells.dtype.is_temporal()

    @property
    def is_typed_as_category(self) -> bool:
        return isinstance(self.cells.dtype, pl.Categorical | pl.Enum)

    def plain_values(self, rows: Indices) -> Array:
        """NaN for each word, too."""
        numbers = self.numbers if len(rows) == len(self.numbers) else self.numbers.gather(rows)
        values = numbers.to_numpy()
        return np.where(np.isin(values, self.na_numbers), np.nan, values) if self.na_numbers else values

    def values(self, rows: Indices) -> Array:
        """NaN where a cell is missing, or is no number."""
        plain = self.plain_values(rows)
        if self.words is None:
            return plain
        return np.where(np.isnan(plain), self.vocabulary.values[self.words[rows]], plain)

    def total(self, rows: Indices) -> float:
        """The sum of its numbers."""
        if self.words is None and not self.na_numbers and len(rows) == len(self.numbers):
            total = float(self.numbers.sum())  # with no copy
            if not np.isnan(total):
                return total
        with np.errstate(all="ignore"):  # an infinite cell is refused later
            return float(np.nansum(self.values(rows)))

    def words_in(self, rows: Indices) -> Indices:
        return np.zeros(len(rows), dtype=np.intp) if self.words is None else self.words[rows]

    def distinct_words(self, rows: Indices) -> Indices:
        if self.words is None:
            return np.arange(0)
        distinct = sorted_distinct(self.words[rows])
        return distinct[1:] if len(distinct) and distinct[0] == NO_WORD else distinct

    def is_missing(self, rows: Indices) -> Flags:
        is_missing = np.isnan(self.plain_values(rows))
        return is_missing if self.words is None else is_missing & (self.words[rows] == NO_WORD)

    def text_at(self, row: int | np.intp) -> str:
        """For a message. polars formats a date, since Python has no object for an extreme one."""
        cell = self.cells.slice(int(row), 1)
        if cell.dtype == pl.Duration:
            return f"{self.numbers[int(row)]:g} days"
        if self.is_typed_as_date:
            return _date_text(cell, self.numbers[int(row)])
        return name_of(cell.item())


def _date_text(cell: pl.Series, days: float) -> str:
    is_in_calendar = abs(days) < 365 * 1900
    return str(cell.item()).removesuffix(" 00:00:00") if is_in_calendar else f"day {days:g}"


def read_columns(
    grid: Grid, names: Names, positions: Sequence[int], na: Sequence[str], verbatim: Collection[int], findings: Findings
) -> dict[int, Column]:
    """By position, less any that cannot be used. In a `verbatim` column of text, NA and its kin are words."""
    cells = {position: grid.columns[position] for position in positions if _is_usable(grid, names, position, findings)}
    texts = {position: column.cast(pl.String) for position, column in cells.items() if _is_text(column.dtype)}
    decimal = grid.decimal or _decimal_mark(grid, texts, findings)
    numbers = _plain_numbers(texts, decimal)

    worded = [position for position in texts if numbers[position].null_count() > texts[position].null_count()]
    only_words = [_without(texts[position], numbers[position]) for position in worded]
    vocabulary, words_of_each = gather_words(only_words, decimal)
    words = dict(zip(worded, words_of_each, strict=True))

    columns = {}
    for position, column in cells.items():
        plain = numbers[position] if position in texts else _typed_numbers(column)
        is_literal = position in verbatim and plain.null_count() == len(plain)
        own_words = _unmarked(words[position], vocabulary, is_literal) if position in words else None
        columns[position] = Column(names[position], column, plain, own_words, vocabulary)
    return _with_user_marks(columns, names, na, vocabulary) if na else columns


def _is_text(dtype: pl.DataType) -> bool:
    return not (dtype.is_numeric() or dtype.is_temporal() or dtype == pl.Null)


def _is_usable(grid: Grid, names: Names, position: int, findings: Findings) -> bool:
    dtype = grid.columns[position].dtype
    complaint = grid.unusable.get(position)
    if _is_text(dtype) and dtype not in (pl.String, pl.Boolean, pl.Categorical, pl.Enum):
        complaint = f"holds values of the type {dtype.base_type()}, which are neither numbers nor text"
    if complaint:
        findings.refuse(f"column {quoted(names[position])} {complaint}", {"drop": names[position]})
    return not complaint


def _typed_numbers(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.Float64):
        return column
    if not dtype.is_temporal():
        return column.cast(pl.Float64)
    per_day = 1.0 if dtype == pl.Date else _PER_DAY[getattr(dtype, "time_unit", "ns")]
    return column.to_physical().cast(pl.Float64) / per_day


def _decimal_mark(grid: Grid, texts: Mapping[int, pl.Series], findings: Findings) -> str:
    """The mark of most cells that can be read only one way. A cell such as 1,234 can be read both ways."""
    doubt = None
    comma_hints = 0  # less those at a point
    height = len(grid.row_numbers)
    for start, length in ((0, min(height, _FIRST_ROWS)), (_FIRST_ROWS, height - _FIRST_ROWS)):
        if length <= 0 or not texts:
            continue
        block = pl.concat([texts[position].slice(start, length) for position in sorted(texts)])
        places = block.str.contains("[.,][0-9]").arg_true()
        marked = block.gather(places)
        marks = marks_in(marked)
        if marks.point.any() or marks.comma.any():
            return "." if marks.point.sum() >= marks.comma.sum() else ","
        comma_hints += int(marks.hints_at_comma.sum() - marks.hints_at_point.sum())
        is_point_doubtful = comma_hints > 0 or not grid.is_point_usual
        is_doubtful = marks.doubtful & (marked.str.contains(",").to_numpy() | is_point_doubtful)
        if is_doubtful.any() and not doubt:
            index = int(is_doubtful.argmax())
            row = grid.row_numbers[start + places[index] % length]
            doubt = f"{quoted(marked[index].strip())} in row {row} could have a decimal or a thousands mark"
    if doubt:
        findings.refuse(doubt, {"decimal": "."}, {"decimal": ","})
    return "," if comma_hints > 0 else "."


def _plain_numbers(texts: Mapping[int, pl.Series], decimal: str) -> dict[int, pl.Series]:
    frame = pl.DataFrame({str(position): column for position, column in texts.items()})
    return dict(zip(texts, frame.select(plain_numbers(pl.all(), decimal)).get_columns(), strict=True))


def _without(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    return texts if numbers.null_count() == len(numbers) else texts.set(numbers.is_not_null(), "")


def _unmarked(words: Indices, vocabulary: Vocabulary, is_literal: bool) -> Indices | None:
    """With no word in the cells that are missing."""
    is_missing = vocabulary.is_missing[words]
    if is_literal and np.isnan(vocabulary.values[words]).all():
        is_missing = (vocabulary.texts.gather(words).str.strip_chars() == "").to_numpy()
    words = np.where(is_missing, NO_WORD, words)
    return words if words.any() else None


def _with_user_marks(
    columns: dict[int, Column], names: Names, na: Sequence[str], vocabulary: Vocabulary
) -> dict[int, Column]:
    """Each entry of `na` is a value, or COLUMN=VALUE. A number stands for all the ways to write it."""
    keys = np.array([key(text) for text in vocabulary.texts], dtype=object)
    marked = dict(columns)
    for entry in na:
        positions, mark = _scope(entry, names)
        number = _number_in(mark, vocabulary.decimal)
        is_mark = (keys == key(mark)) | ((vocabulary.values == number) & ~vocabulary.is_truth)
        for position in set(marked).intersection(positions):
            column = marked[position]
            words = None if column.words is None else np.where(is_mark[column.words], NO_WORD, column.words)
            is_number = not (np.isnan(number) or column.is_typed_as_date)
            na_numbers = [*column.na_numbers, *_roundings(number)] if is_number else column.na_numbers
            marked[position] = replace(column, words=words, na_numbers=na_numbers)
    return marked


def _scope(entry: str, names: Names) -> tuple[Collection[int], str]:
    for split, character in enumerate(entry):
        if character == "=" and (positions := names.find(entry[:split])):
            return positions, entry[split + 1 :]
    return range(len(names)), entry


def _number_in(mark: str, decimal: str) -> float:
    try:
        return float(mark)
    except ValueError:
        value, unit = parse_numbers(pl.Series([mark]), decimal).row(0)
        return np.nan if value is None or unit else float(value)


def _roundings(number: float) -> list[float]:
    """A file may have stored it in single precision."""
    with np.errstate(over="ignore"):
        single = float(np.float32(number))
    return [number, single] if np.isfinite(single) else [number]
