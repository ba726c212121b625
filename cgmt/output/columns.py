"""A table of results: an array for each column, by name."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Column: TypeAlias = NDArray["np.generic[object]"]
Columns: TypeAlias = Mapping[str, Column]
# Counts and flags are floats too, as far as types go.
Cell: TypeAlias = float | str | None
Row: TypeAlias = dict[str, Cell]

_ROWS_PER_BLOCK = 50_000


def row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def blocks(columns: Columns) -> Iterator[Columns]:
    """The table in pieces, so that writing it needs little memory."""
    for start in range(0, row_count(columns), _ROWS_PER_BLOCK):
        yield {name: column[start : start + _ROWS_PER_BLOCK] for name, column in columns.items()}


def records(columns: Columns) -> list[Row]:
    lists = [column.tolist() for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def stack(tables: Sequence[Columns]) -> Columns:
    """Tables one below the other. Cells of a column that a table lacks are None."""
    stacked: dict[str, list[Cell]] = {name: [] for table in tables for name in table}
    for table in tables:
        for name, cells in stacked.items():
            cells += table[name].tolist() if name in table else [None] * row_count(table)
    return {name: np.array(cells, dtype=object) for name, cells in stacked.items()}
