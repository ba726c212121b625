"""What a reader is asked for, and what it gives, whatever the format."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from cgmt.arrays import Indices
from cgmt.checks.arguments import one_of
from cgmt.checks.errors import ArgumentError, TableError

MAX_BYTES = 4 * 10**9
_BYTES_PER_CELL = 8


def names_from_one(width: int) -> list[str]:
    return [str(position) for position in range(1, width + 1)]


@dataclass(frozen=True)
class Request:
    """The options of `read_table` that say how a file is written, and what the caller knows of its columns."""

    anchors: Sequence[str]  # the names by which the header is found
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8"
    dropped_rows: Collection[int] = ()
    # Whether to keep a column's cells as they are typed, since as numbers they could lose digits.
    is_verbatim: Callable[[str], bool] = lambda name: False
    # Whether a column plays no part, and so has no say in the decimal mark.
    is_unused: Callable[[str], bool] = lambda name: False
    is_point_usual: bool = True  # False if there is reason to doubt that 1.234 is a decimal
    names_without_header: Callable[[int], list[str]] = names_from_one
    # Applied to each line of a text file, to take out its comment.
    clean_line: Callable[[str], str] | None = None

    def __post_init__(self) -> None:
        if self.header not in (None, True, False) or type(self.header) is int:
            raise ArgumentError("header", f"must be True, False or None, got {self.header!r}")
        if self.decimal is not None:
            one_of("decimal", self.decimal, (".", ","))
        try:
            "".encode(self.encoding)
        except LookupError:
            complaint = f"must name a text encoding, such as cp1252, got {self.encoding!r}"
            raise ArgumentError("encoding", complaint) from None


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of one length, each of a single type. Sets and mappings refer to them by position."""

    header: list[str]  # empty where a column has no name
    columns: list[pl.Series]
    row_numbers: Indices  # as the user's editor or spreadsheet shows them
    # The decimal mark of the cells that are text, if it is known. Failing that, whether 1.234 is plainly a decimal.
    decimal: str | None = None
    is_point_usual: bool = True
    # Columns that the format itself says are row labels, and other targets, which would leak the one asked for.
    row_labels: Collection[int] = ()
    companions: Collection[int] = ()
    # What is wrong with each column that cannot be used.
    unusable: Mapping[int, str] = field(default_factory=dict)


def check_cells(rows: int, columns: int) -> None:
    """Call it before the cells are loaded."""
    check_bytes(rows * columns * _BYTES_PER_CELL, f"its {rows:,} rows of {columns:,} columns")


def check_bytes(size: int, what: str) -> None:
    if size > MAX_BYTES:
        raise TableError(f"{what} would take {size / 1e9:.1f} GB in memory, and the limit is {MAX_BYTES / 1e9:.0f} GB")
