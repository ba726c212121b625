"""Columns of values as an aligned text table or as CSV."""

import csv
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, TextIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

Columns: TypeAlias = Mapping[str, NDArray[Any]]

ROWS_PER_BLOCK = 50_000


def row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def blocks(columns: Columns) -> Iterator[Columns]:
    """The table in pieces, so that writing it needs little memory."""
    for start in range(0, row_count(columns), ROWS_PER_BLOCK):
        yield {name: column[start : start + ROWS_PER_BLOCK] for name, column in columns.items()}


def format_value(name: str, value: Any, figures: int) -> str:
    """One cell for people to read. Errors and diagnostics get only the figures that they merit."""
    if value is None:
        return "-"
    if not isinstance(value, float):
        return format(value, "g") if isinstance(value, Decimal) else str(value)
    if name.endswith("_z"):
        return f"{value:.2f}"
    if name.endswith(("_se", "gap", "gradient")):
        return f"{value:.2g}"
    return f"{value:.{figures + (abs(value) >= 1)}g}"


def format_table(columns: Columns, figures: int) -> str:
    padded = []
    for name, column in columns.items():
        values = column.tolist()
        cells = [name, *(format_value(name, value, figures) for value in values)]
        width = max(map(len, cells))
        align = str.ljust if values and isinstance(values[0], str) else str.rjust
        padded.append([align(cell, width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def write_csv(columns: Columns, stream: TextIO) -> None:
    """Write at full precision. A value that is not defined is an empty cell."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(columns)
    for block in blocks(columns):
        writer.writerows(zip(*(column.tolist() for column in block.values()), strict=True))


def stack(tables: list[Columns]) -> Columns:
    """Tables one below the other. Cells of a column that a table lacks are None."""
    names = dict.fromkeys(name for table in tables for name in table)
    return {
        name: np.array(
            [
                cell
                for table in tables
                for cell in (table[name].tolist() if name in table else [None] * row_count(table))
            ],
            dtype=object,
        )
        for name in names
    }
