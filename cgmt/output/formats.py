"""Columns of values as an aligned text table, as CSV or as JSON."""

import io
import json
import math
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache, partial
from itertools import repeat
from os import PathLike
from typing import Any, TextIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cgmt.output.files import replacing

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
        return "undecided" if name == "agrees" else "-"
    if not isinstance(value, float):
        return format(value, "g").replace("Infinity", "inf") if isinstance(value, Decimal) else str(value)
    if name.endswith("_z"):
        return f"{value:.2f}"
    if name.endswith(("_se", "gap", "gradient")):
        return f"{value:.2g}"
    return f"{value:.{figures + (abs(value) >= 1)}g}"


def cell_texts(column: NDArray[Any], text_of: Callable[[Any], str]) -> list[str]:
    """Format a column. A grid repeats its values, and each is formatted only once."""
    if column.dtype == np.float64 and not np.ma.is_masked(column):
        values, positions = np.unique(np.asarray(column), return_inverse=True)
        if 2 * len(values) > len(column):
            return list(map(text_of, column.tolist()))
        return np.array(list(map(text_of, values.tolist())), dtype=object)[positions].tolist()  # type: ignore[no-any-return]
    is_words = len(column) and isinstance(column[0], str)
    return list(map(lru_cache(text_of) if is_words else text_of, column.tolist()))


def format_table(columns: Columns, figures: int) -> str:
    padded = []
    for name, column in columns.items():
        cells = [name, *cell_texts(column, partial(format_value, name, figures=figures))]
        align = str.ljust if len(column) and isinstance(column[0], str) else str.rjust
        padded.append(map(align, cells, repeat(max(map(len, cells)))))
    return "\n".join(map(str.rstrip, map("  ".join, zip(*padded, strict=True))))


def _csv_text(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    # A spreadsheet would run such text as a formula; the apostrophe keeps it text.
    text = "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;"\t\r\n') else text


def write_csv(columns: Columns, stream: TextIO) -> None:
    """Write at full precision. A value that is not defined is an empty cell."""
    stream.write(",".join(map(_csv_text, columns)) + "\n")
    for block in blocks(columns):
        texts = [cell_texts(column, repr if _is_plain(column) else _csv_text) for column in block.values()]
        stream.write("\n".join(map(",".join, zip(*texts, strict=True))) + "\n")


def save_csv(columns: Columns, path: str | PathLike[str]) -> None:
    with replacing(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        write_csv(columns, text)
        text.detach()  # flushes, and leaves the closing to `replacing`


def _json_text(value: Any) -> str:
    if isinstance(value, float | Decimal):
        return f'"{float(value)}"' if math.isinf(value) and Decimal(value).is_infinite() else str(value)
    return json.dumps(value, default=float)


def write_json(columns: Columns, stream: TextIO) -> None:
    """Write a list of flat records in strict JSON, where infinity is the string "inf"."""
    record = "{" + ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in columns) + "}"
    stream.write("[")
    for number, block in enumerate(blocks(columns)):
        texts = [cell_texts(column, repr if _is_plain(column) else _json_text) for column in block.values()]
        stream.write(",\n " * (number > 0) + ",\n ".join(map(record.__mod__, zip(*texts, strict=True))))
    stream.write("]\n")


def _is_plain(column: NDArray[Any]) -> bool:
    return column.dtype.kind in "fi" and not np.ma.is_masked(column) and bool(np.isfinite(column).all())


def records(columns: Columns) -> list[dict[str, Any]]:
    lists = [column.tolist() for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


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
