"""How a text file is laid out: its delimiter, its header, and where its rows start."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import mode
from typing import NamedTuple

import numpy as np

from cgmt.tables.findings import Findings
from cgmt.tables.reading import header as headers
from cgmt.tables.reading.grid import Request
from cgmt.tables.reading.header import JUDGED_COLUMNS, Header, filled, is_blank
from cgmt.tables.reading.names import key
from cgmt.tables.reading.numbers import numbers_in_rows

SPACES = " "
# A character that text does not hold, so each line is one cell.
ONE_COLUMN = "\x1f"
# Where several fit equally well, the earlier is the likelier: a comma or a space may be part of a cell.
_DELIMITERS = ("\t", ";", "|", ",", SPACES, ONE_COLUMN)
# The share of the first rows that must be equally wide for a delimiter to be believed.
_MOSTLY = 0.6


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str]  # a name for each cell of a row, or ""
    skipped_lines: int  # those above the first row of data
    first_rows: Sequence[Sequence[str]]
    has_row_names: bool = False

    @property
    def named_width(self) -> int:
        """A row may end here, since any further columns have no name."""
        return _last_filled(self.header)


class _Split(NamedTuple):
    """The first rows of a file under one delimiter, and the line on which each starts."""

    delimiter: str
    rows: list[list[str]]
    starts: list[int]


def _last_filled(cells: Sequence[str]) -> int:
    """Its position from 1, or 0 if all are empty."""
    return max((position for position, cell in enumerate(cells, 1) if cell), default=0)


def for_splitting(lines: Iterable[str], delimiter: str) -> Iterable[str]:
    """In a table that is aligned with spaces, a tab is a space, and those around a row separate nothing."""
    return (line.replace("\t", " ").strip() + "\n" for line in lines) if delimiter == SPACES else lines


def find_layout(head: Sequence[str], request: Request, findings: Findings) -> Layout:
    """From the first lines of a file."""
    if request.header is False:
        return _without_header(_likeliest(list(_splits(head))), request, findings)

    best: tuple[_Split, Header] | None = None
    splits = []
    for split in _splits(head):
        splits.append(split)
        _uncomment_anchor(split, request.anchors)
        header = headers.find_header(split.rows, request.anchors)
        if header and _is_plausible(split, header) and (best is None or _rank(split, header) > _rank(*best)):
            best = split, header
        # Spaces, or no delimiter at all, cannot do better than this.
        if split.delimiter == "," and best and best[1].matches == len(request.anchors) and best[1].width > 1:
            break
    if best is None:
        raise headers.no_header(_likeliest(splits).rows)

    split, header = best
    if request.header is None:
        headers.check_header(split.rows, header.position, split.starts[header.position], request.anchors)
    headers.note_rows_above(split.rows[: header.position], split.starts, findings)
    return _below_header(split, header.position, len(head))


def _splits(head: Sequence[str]) -> Iterator[_Split]:
    for delimiter in _DELIMITERS:
        lines = list(for_splitting(head, delimiter))
        if delimiter != ONE_COLUMN and not any(delimiter in line for line in lines):
            continue
        split = _Split(delimiter, [], [])
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        start = 1
        with suppress(csv.Error):  # under the wrong delimiter, a wide row is a cell past the csv module's limit
            for cells in reader:
                split.rows.append(cells)
                split.starts.append(start)
                start = reader.line_num + 1
        yield split


def _uncomment_anchor(split: _Split, anchors: Sequence[str]) -> None:
    """NumPy starts a header with "# "."""
    for cells in split.rows:
        if len(cells) > 1 and cells[0].startswith("# ") and key(cells[0][2:]) in map(key, anchors):
            cells[0] = cells[0][2:]


def _is_plausible(split: _Split, header: Header) -> bool:
    """Any title or name splits into words, and any line is one cell, so those two delimiters need more proof."""
    below = [cells for cells in split.rows[header.position + 1 :] if not is_blank(cells)]
    if split.delimiter == SPACES:
        return not below or abs(mode(map(len, below)) - header.width) <= 1 < mode(map(len, below))
    if header.width == 1:
        return not below or (mode(map(filled, below)) <= 2 and not any(set("\t;|") & set(cells[0]) for cells in below))
    return True


def _rank(split: _Split, header: Header) -> tuple[int, bool, int, bool]:
    is_true_delimiter = split.delimiter != SPACES and header.width > 1
    # Under a header of one cell, a comma below is a decimal mark, unless the header has a comma too.
    is_whole_line = len(split.rows[header.position]) == 1
    return header.matches, is_true_delimiter, header.width, is_whole_line == (split.delimiter == ONE_COLUMN)


def _likeliest(splits: Sequence[_Split]) -> _Split:
    """With no header to go by: the delimiter that gives rows of one width, and then the most cells that are numbers."""

    def rank(split: _Split) -> tuple[bool, float]:
        rows = [cells for cells in split.rows if not is_blank(cells)]
        if not rows:
            return False, 0.0
        width = mode(map(len, rows))
        is_even = width > 1 and sum(len(cells) == width for cells in rows) >= _MOSTLY * len(rows)
        if not is_even:
            return False, float(split.delimiter == ONE_COLUMN)
        # A comma splits "1,5;2,5" into more numbers than a semicolon does, but leaves a cell that is none.
        has_other_delimiter = any(set("\t;") & set(cell.strip()) for cell in rows[-1])
        return True, float(np.isfinite(numbers_in_rows(rows, min(width, JUDGED_COLUMNS))).mean()) - has_other_delimiter

    return max(splits, key=rank)


def _without_header(split: _Split, request: Request, findings: Findings) -> Layout:
    first = headers.first_data_row(split.rows)
    if any(map(filled, split.rows[:first])):
        findings.note(f"Left out the title above row {split.starts[first]}.")
    rows = [cells for cells in split.rows[first:] if not is_blank(cells)]
    width = mode(map(len, rows))
    # Lines may all end in a delimiter.
    used_width = max(_last_filled(cells[:width]) for cells in rows) or 1
    names = request.names_without_header(used_width)
    return Layout(split.delimiter, names + [""] * (width - used_width), split.starts[first] - 1, rows)


def _below_header(split: _Split, position: int, head_length: int) -> Layout:
    header = [cell.strip() for cell in split.rows[position]]
    body = [index for index in range(position + 1, len(split.rows)) if not is_blank(split.rows[index])]
    if not body:
        has_more = position + 1 < len(split.rows)
        return Layout(split.delimiter, header, split.starts[position + 1] - 1 if has_more else head_length, [])

    rows = [split.rows[index] for index in body]
    width = mode(map(len, rows))
    if header[0] == "#" and width == len(header) - 1:  # as NumPy writes a header
        header = header[1:]
    has_row_names = width == len(header) + 1 and _are_row_names(rows, split.delimiter)
    if has_row_names:
        header = ["", *header]
    elif not any(filled(cells[len(header) :]) for cells in rows):
        header += [""] * (width - len(header))
    if not any(header[width:]):
        header = header[:width]
    return Layout(split.delimiter, header, split.starts[body[0]] - 1, rows, has_row_names)


def _are_row_names(rows: Sequence[Sequence[str]], delimiter: str) -> bool:
    """R gives them no cell in the header. A stray delimiter in every row would add a cell too."""
    names = [cells[0] for cells in rows]
    if len(set(names)) < len(names) or not any(cells[-1].strip() for cells in rows):
        return False
    numbers = numbers_in_rows(rows, 1)[:, 0]
    if np.isnan(numbers).any():
        return True
    # An unquoted decimal comma leaves a whole number in the first cell.
    is_counted = bool(np.all(np.diff(numbers) > 0)) or delimiter != ","
    return is_counted and bool(np.all(numbers == np.round(numbers)))
