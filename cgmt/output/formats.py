"""Columns of values as an aligned text table, as CSV or as JSON."""

import io
import json
import math
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, partial
from itertools import repeat
from os import PathLike
from typing import TextIO

import numpy as np

from cgmt.output.columns import Column, Columns, blocks
from cgmt.output.files import replacing


def format_value(name: str, value: object, figures: int) -> str:
    """One cell for people to read. Errors and diagnostics get only the figures that they merit."""
    if value is None:
        return "undecided" if name == "agrees" else "-"
    if isinstance(value, Decimal):
        return format(value, "g").replace("Infinity", "inf")
    if isinstance(value, str):
        return value if value.isprintable() else repr(value)[1:-1]  # a user's text must not steer the terminal
    if not isinstance(value, float):
        return str(value)
    if name.endswith("_z"):
        return f"{value:.2f}"
    if name.endswith(("_se", "gap", "gradient")):
        return f"{float(f'{value:.2g}'):g}"  # 190, and not 1.9e+02
    return f"{value:.{figures + (abs(value) >= 1)}g}"


def cell_texts(column: Column, text_of: Callable[[object], str]) -> list[str]:
    """Format a column. A grid repeats its values, and each is formatted only once."""
    if _holds_words(column):
        return list(map(lru_cache(text_of), column.tolist()))
    if column.dtype == np.float64 and not np.ma.is_masked(column):
        values, positions = np.unique(np.asarray(column), return_inverse=True)
        if 2 * len(values) <= len(column):
            texts: list[str] = np.array(list(map(text_of, values.tolist())), dtype=object)[positions].tolist()
            return texts
    return list(map(text_of, column.tolist()))


def format_table(columns: Columns, figures: int) -> str:
    padded = []
    for name, column in columns.items():
        cells = [format_value(name, name, figures), *cell_texts(column, partial(format_value, name, figures=figures))]
        align = str.ljust if _holds_words(column) else str.rjust
        width = max(map(len, cells))
        padded.append(map(align, cells, repeat(width)))
    lines = map("  ".join, zip(*padded, strict=True))
    return "\n".join(map(str.rstrip, lines))


def write_csv(columns: Columns, stream: TextIO) -> None:
    """Write at full precision. A value that is not defined is an empty cell."""
    stream.write(",".join(map(_csv_text, columns)) + "\n")
    for block in blocks(columns):
        texts = [cell_texts(column, repr if _holds_finite_numbers(column) else _csv_text) for column in block.values()]
        stream.write("\n".join(map(",".join, zip(*texts, strict=True))) + "\n")


def save_csv(columns: Columns, path: str | PathLike[str]) -> None:
    _save(write_csv, columns, path)


def save_json(columns: Columns, path: str | PathLike[str]) -> None:
    _save(write_json, columns, path)


def _save(write: Callable[[Columns, TextIO], None], columns: Columns, path: str | PathLike[str]) -> None:
    with replacing(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        write(columns, text)
        text.detach()  # flushes, and leaves the closing to `replacing`


def write_json(columns: Columns, stream: TextIO) -> None:
    """Write a list of flat records in strict JSON, where infinity is the string "inf"."""
    template = "{" + ", ".join(json.dumps(name).replace("%", "%%") + ": %s" for name in columns) + "}"
    stream.write("[")
    for number, block in enumerate(blocks(columns)):
        texts = [cell_texts(column, repr if _holds_finite_numbers(column) else _json_text) for column in block.values()]
        if number > 0:
            stream.write(",\n ")
        stream.write(",\n ".join(map(template.__mod__, zip(*texts, strict=True))))
    stream.write("]\n")


def _csv_text(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    # A spreadsheet would run such text as a formula; the apostrophe keeps it text.
    text = "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return '"' + text.replace('"', '""') + '"' if set(text) & set(',;"\t\r\n') else text


def _json_text(value: object) -> str:
    if isinstance(value, float | Decimal):
        return f'"{float(value)}"' if math.isinf(value) and Decimal(value).is_infinite() else str(value)
    return json.dumps(value, default=float)


def _holds_words(column: Column) -> bool:
    return len(column) > 0 and isinstance(column[0], str)


def _holds_finite_numbers(column: Column) -> bool:
    return column.dtype.kind in "fi" and not np.ma.is_masked(column) and bool(np.isfinite(column).all())
