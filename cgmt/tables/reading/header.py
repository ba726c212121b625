"""Finding the header among the first rows of a file, below any title."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.errors import TableError
from cgmt.tables.findings import Findings, numbered, quoted
from cgmt.tables.reading.names import key
from cgmt.tables.reading.numbers import numbers_in_rows

Rows: TypeAlias = Sequence[Sequence[str]]

# How far down a title and notes may push the header.
SEARCHED_ROWS = 100
# The first columns are enough to tell a header from data.
JUDGED_COLUMNS = 50
# Fewer numbers in a row of data may count up evenly by chance.
_LONG_COUNT = 6
_NOTE = re.compile(r"\s*(?:[*#`]\D|[^\W\d]+(?: [^\W\d]+)?:)")  # such as "* estimated" and "Source:"


class HeaderNotFoundError(Exception):
    """No row has any of the names that were asked for. `names` are those of the likeliest header."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.names = names


class NoHeaderError(TableError):
    """The first row is like the others."""


class Header(NamedTuple):
    position: int
    matches: int  # how many of the anchors it names
    width: int  # how many of its cells are filled


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def is_note(text: str) -> bool:
    """A word or a name is more likely the identifier of a row whose other cells are missing."""
    return bool(_NOTE.match(text)) or (len(text.split()) > 2 and not text.istitle())


def is_footnote(cells: Sequence[str]) -> bool:
    """Whether a row that has too few cells is text, and no row of data that was cut short."""
    text = cells[0].strip()
    return bool(_NOTE.match(text)) or (len(cells) == 1 and text[0] not in "+-.0123456789" and key(text) != "nan")


def find_header(rows: Rows, anchors: Sequence[str]) -> Header | None:
    """The first row that names the most anchors, unless it is a title: narrower than a later one that does too."""
    wanted = set(map(key, anchors))
    best = None
    for position, cells in enumerate(rows[:SEARCHED_ROWS]):
        starts_a_block = position > 0 and is_blank(rows[position - 1])
        if best and not starts_a_block and not _could_replace(best, cells, len(wanted)):
            continue
        candidate = Header(position, len(wanted.intersection(map(key, cells))), filled(cells))
        if not candidate.matches:
            continue
        is_better = best is None or candidate.matches > best.matches or _is_title_of(best, candidate, cells)
        if is_better or (best and starts_a_block and _is_in_glossary_of(best, candidate, rows)):
            best = candidate
    return best


def _could_replace(best: Header, cells: Sequence[str], anchor_count: int) -> bool:
    """This spares a wide table the comparison of every cell."""
    is_wider = len(cells) - cells.count("") > best.width
    return is_wider or 2 * best.matches <= anchor_count


def _is_title_of(first: Header, later: Header, later_cells: Sequence[str]) -> bool:
    if later.matches < first.matches or later.width <= first.width:
        return False
    # A row of data is one cell wider than a header that leaves the row labels without a name.
    return later.width > first.width + 1 or bool(np.isnan(_numbers([later_cells])).all())


def _is_in_glossary_of(first: Header, later: Header, rows: Rows) -> bool:
    """Whether the first is in a block of text that explains the columns, above a table of numbers."""
    block = rows[first.position : later.position]
    below = rows[later.position + 1 :]
    if later.matches < first.matches or not below:
        return False
    return bool(np.isnan(_numbers(block)).all() and np.isfinite(_numbers(below)).any())


def check_header(rows: Rows, position: int, row_number: int, anchors: Sequence[str]) -> None:
    """Refuse a row of data in which a value only happens to be the name that was asked for."""
    wanted = set(map(key, anchors))
    below = [cells for cells in rows[position + 1 :] if not is_blank(cells)]
    for column, cell in enumerate(rows[position]):
        if key(cell) not in wanted:
            continue
        recurs = any(cell in cells[column : column + 1] for cells in below)
        is_number = _is_number(cell)
        if (recurs or is_number) and _is_like_data(rows[position], below, recurs and is_number):
            problem = f"row {row_number} has {quoted(cell)}, but looks like data, and not like a header"
            raise TableError(problem, {"header": False}, {"header": True})
        return


def note_rows_above(rows: Rows, row_numbers: Sequence[int], findings: Findings) -> None:
    """A title is passed over in silence, but rows with several numbers might be data."""
    if rows and (held := np.flatnonzero(np.isfinite(_numbers(rows)).sum(axis=1) > 1)).size:
        findings.note(f"Left out {numbered([row_numbers[index] for index in held.tolist()])}, above the header.")


def no_header(rows: Rows) -> Exception:
    """The error for a file in which `find_header` found none."""
    rows = [cells for cells in rows if not is_blank(cells)]
    if not rows:
        return TableError("it is empty: there is no header, and no row")
    widest = max(map(filled, rows))
    first = next(position for position, cells in enumerate(rows) if filled(cells) >= max(widest - 1, min(widest, 2)))
    if _is_like_data(rows[first], rows[first + 1 :]):
        problem = "it seems to have no header; without one, the columns are named 1, 2, ..."
        return NoHeaderError(problem, {"header": False})
    return HeaderNotFoundError([cell.strip() for cell in rows[first]])


def first_data_row(rows: Rows) -> int:
    """In a table with no header, the first row that is neither empty nor a title."""
    is_single_column = max(map(filled, rows), default=0) <= 1
    for position, cells in enumerate(rows):
        if filled(cells) > 1 or (filled(cells) and (is_single_column or any(map(_is_number, cells)))):
            return position
    raise no_header([])


def _is_like_data(cells: Sequence[str], below: Rows, recurs: bool = False) -> bool:
    """Whether a row has numbers wherever the rows below do, and they are no names such as years or wavelengths.

    `recurs` says that one of its numbers comes again in its column.
    """
    numbers = _numbers([cells, *below])
    row, body = numbers[0], numbers[1:]
    is_numeric = 2 * np.isfinite(body).sum(axis=0) >= max(len(body), 1)
    has_text = np.isnan(row) & np.array([bool(cell.strip()) for cell in [*cells, *[""] * len(row)][: len(row)]])
    compared = is_numeric & np.isfinite(row)
    if not compared.any() or has_text[is_numeric].sum() >= compared.sum():
        return False
    return (recurs and int(compared.sum()) < _LONG_COUNT) or not _are_names(row[compared], body[:, compared])


def _are_names(numbers: Array, body: Array) -> bool:
    """Numbers that count up evenly, or that are nothing like those below them."""
    steps = np.diff(numbers)
    is_even = len(steps) > 0 and steps[0] > 0 and np.allclose(steps, steps[0])
    if is_even and (len(steps) > 1 or (steps[0] == 1 and numbers[0] in (0, 1))):
        return True
    low = np.nanmin(body, axis=0)
    high = np.nanmax(body, axis=0)
    span = high - low
    return len(body) > 2 and bool(np.all((numbers < low - span) | (numbers > high + span)))


def _numbers(rows: Rows) -> Array:
    return numbers_in_rows(rows, min(max(map(len, rows)), JUDGED_COLUMNS))


def _is_number(cell: str) -> bool:
    return bool(np.isfinite(_numbers([[cell]])).all())
