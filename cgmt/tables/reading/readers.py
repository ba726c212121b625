"""Each file format as a header and a way to get the numbers of chosen columns."""

import csv
import glob
import io
import itertools
import warnings
import zipfile
from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.errors import ArgumentError, TableError, from_extra
from cgmt.tables.reading.cells import Labels, decimal_mark, number_in
from cgmt.tables.reading.header import SEARCHED_ROWS, filled, header_position, key, name_of, no_such_column, unnamed

# Cells, with the row number that the user's editor or spreadsheet shows.
Rows: TypeAlias = Iterator[tuple[int, Sequence[Any]]]
# The values, with NaN where a cell is missing, and the number of each row.
Numbers: TypeAlias = tuple[Array, Sequence[int]]

_DELIMITERS = ",;\t|"


class Request(NamedTuple):
    """All the columns' names, the positions wanted with the target last, and its `labels` if it has classes."""

    names: list[str]
    wanted: list[int]
    labels: Labels | None


@dataclass(frozen=True)
class Source:
    """`companions` are other targets, which must not be features."""

    header: Sequence[Any]
    numbers: Callable[[Request], Numbers]
    companions: Sequence[str] = ()


def read_text(path: Path, target: str, decimal: str | None, encoding: str) -> Source:
    def lines() -> Iterator[str]:
        with open(path, encoding=encoding, newline="") as stream:
            yield next(stream, "").removeprefix("\ufeff")
            yield from stream

    def rows(delimiter: str, skipped: int | None = None) -> Rows:
        """The top of the file, or all that is below the header. There an open quote must not swallow rows."""
        source = head if skipped is None else itertools.islice(lines(), skipped, None)
        reader, row = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=skipped is not None), 0
        try:
            for cells in reader:
                row = reader.line_num
                yield (skipped or 0) + row, cells
        except csv.Error as error:
            raise TableError(
                f"row {(skipped or 0) + row + 1} has a stray or unclosed quotation mark ({error})"
            ) from None

    # The delimiter is the one under which the target is a cell of the widest header.
    head, candidates, widest = list(itertools.islice(lines(), SEARCHED_ROWS)), [], [""]
    for mark in sorted(_DELIMITERS, key=lambda mark: -sum(line.count(mark) for line in head[:20]) * (mark != ",")):
        if any(mark in line for line in head):
            top = list(rows(mark))
            widest = max([widest, *(list(cells) for _, cells in top)], key=_words)
            if (position := header_position([cells for _, cells in top], target)) is not None:
                candidates.append((mark, *top[position]))
    if not candidates:
        raise no_such_column("target", target, widest) if filled(widest) > 1 else TableError(_NO_TABLE)
    delimiter, skipped, header = max(candidates, key=lambda candidate: len(candidate[2]))

    def numbers(request: Request) -> Numbers:
        names, wanted, labels = request

        def loaded(mark: str) -> Array | None:
            return _load_plain(itertools.islice(lines(), skipped, None), delimiter, mark, len(names), wanted)

        # A clean comma-separated file cannot hide a decimal comma.
        values = loaded(".") if delimiter == "," and decimal != "," and not labels else None
        if values is None:
            mark = decimal or decimal_mark(_chosen(rows(delimiter, skipped), wanted), "." if delimiter == "," else None)
            values = loaded(mark) if delimiter != "," and not labels else None
            if values is None:
                return _parse_rows(rows(delimiter, skipped), request, mark)
        return values, range(len(values))

    return Source(header, numbers)


_NO_TABLE = "no header with two or more columns, separated by commas, semicolons or tabs, was found"


def _words(cells: Sequence[Any]) -> int:
    return sum(number_in(cell, ".") is None and number_in(cell, ",") is None for cell in cells[:1000])


def _load_plain(lines: Iterator[str], delimiter: str, mark: str, width: int, wanted: list[int]) -> Array | None:
    """NumPy's parser, for a file with a plain number in every cell; None for any other."""
    blank = delimiter + " \r\n"
    counter = itertools.count()
    lines = (line for line, _ in zip(filter(lambda line: line.strip(blank), lines), counter, strict=False))
    if mark == ",":
        lines = (line.replace(".", "x").replace(",", ".") for line in lines)
    ignored: Any = dict.fromkeys(set(range(width)) - set(wanted), lambda _: 0.0)
    try:
        with warnings.catch_warnings(action="ignore"):  # that the file is empty
            values = np.loadtxt(lines, delimiter=delimiter, quotechar='"', comments=None, ndmin=2, converters=ignored)
    except ValueError:
        return None
    return values.take(wanted, axis=1) if values.shape == (next(counter), width) and np.isfinite(values).all() else None


def _chosen(rows: Rows, wanted: list[int]) -> Rows:
    return ((row, [cells[i] for i in wanted if i < len(cells)]) for row, cells in rows)


def _parse_rows(rows: Rows, request: Request, decimal: str) -> Numbers:
    names, wanted, labels = request
    named = max(position for position, name in enumerate(names, 1) if name != unnamed(position))
    values, numbers = array("d"), []
    for row, cells in rows:
        if not any(cell != "" and str(cell).strip() for cell in cells):
            continue
        # Which cell a short row lacks cannot be known, so its values may stand in the wrong columns.
        if filled(cells[len(names) :]) or len(cells) < named:
            raise TableError(f"row {row} has {len(cells)} cells, but the header has {len(names)}")
        padded = [*cells, *[""] * (len(names) - len(cells))]
        if labels:
            padded[wanted[-1]] = labels.code(padded[wanted[-1]], decimal)
        values.extend(_parse_cells([padded[i] for i in wanted], lambda k: (names[wanted[k]], row), decimal))  # noqa: B023
        numbers.append(row)
    return np.frombuffer(values).reshape(len(numbers), len(wanted)), numbers


def _parse_cells(cells: list[Any], place: Callable[[int], tuple[str, int]], decimal: str) -> list[float]:
    try:
        # The usual case, at a tenth of the cost. float() also takes 1_000 and inf, which are not wanted.
        if decimal == "." and "_" not in "".join(map(str, cells)):
            plain = list(map(float, cells))
            if abs(sum(plain)) < np.inf:
                return plain
    except (TypeError, ValueError):
        pass
    parsed = []
    for index, cell in enumerate(cells):
        if (value := number_in(cell, decimal)) is None:
            name, row = place(index)
            if number_in(cell, ",."[decimal == ","]) is not None:
                raise TableError(f"column {name!r} has {cell!r} in row {row}, but the decimal mark is {decimal!r}")
            problem = f"column {name!r} has {str(cell)[:40]!r} in row {row}, which is not a number"
            raise TableError(problem, ("drop", name))
        parsed.append(value)
    return parsed


def read_workbook(path: Path, target: str, decimal: str | None, sheet: str | None) -> Source:
    with from_extra("data"):
        from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        titles = [title for title in book.sheet_names if sheet is None or key(title) == key(sheet)]
        grids = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
            for title in titles
        }
    except CalamineError as error:
        raise TableError(f"it cannot be read as a workbook: {error}") from None
    if not titles:
        raise ArgumentError("sheet", f"must be one of {', '.join(map(repr, book.sheet_names))}, got {sheet!r}")
    found = {title: header_position(grid[:SEARCHED_ROWS], target) for title, grid in grids.items()}
    holding = [(title, position) for title, position in found.items() if position is not None]
    if not holding:
        tops = (cells for grid in grids.values() for cells in grid[:SEARCHED_ROWS])
        raise no_such_column("target", target, max(tops, key=_words, default=[]))
    if len(holding) > 1:
        raise TableError(f"several sheets have a column {target!r}", *(("sheet", title) for title, _ in holding))
    grid, position = grids[holding[0][0]], holding[0][1]

    def numbers(request: Request) -> Numbers:
        body = list(enumerate(grid[position + 1 :], position + 2))
        return _parse_rows(iter(body), request, decimal or decimal_mark(_chosen(iter(body), request.wanted), "."))

    return Source(grid[position], numbers)


def read_parquet(path: Path, decimal: str | None) -> Source:
    with from_extra("data"):
        import duckdb

    try:
        with duckdb.connect() as connection:
            columns = connection.read_parquet(glob.escape(str(path.resolve()))).fetchnumpy()
    except duckdb.Error as error:
        raise TableError(f"it cannot be read as Parquet: {error}") from None
    # pandas stores an unnamed index under such a name.
    header = ["" if name.startswith("__index_level_") else name for name in columns]
    return _from_columns(header, list(columns.values()), decimal)


def read_arrays(path: Path, target: str, decimal: str | None) -> Source:
    """A vector is a column under its own name, and the columns of a matrix X are X0, X1, ..."""
    try:
        with open(path, "rb") as stream, np.lib.npyio.NpzFile(stream) as archive:
            arrays = {name: np.atleast_1d(archive[name]) for name in archive.files}
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise TableError(f"it cannot be read as NumPy arrays of numbers: {error}") from None
    header: list[str] = []
    columns: list[Any] = []
    companions: list[str] = []
    for name, values in arrays.items():
        matrix = values.reshape(len(values), int(np.prod(values.shape[1:])))
        names = [name] if matrix.shape[1] == 1 else [f"{name}{index}" for index in range(matrix.shape[1])]
        header, columns = header + names, columns + list(matrix.T)
        # Beside a matrix of features, the target's own matrix holds other targets, which would leak it.
        if len(arrays) > 1 and key(target) in map(key, names):
            companions = [other for other in names if key(other) != key(target)]
    return Source(header, _from_columns(header, columns, decimal).numbers, companions)


def _from_columns(header: list[str], columns: list[Any], decimal: str | None) -> Source:
    def numbers(request: Request) -> Numbers:
        names, wanted, labels = request
        n = len(columns[wanted[-1]])
        values = np.empty((len(wanted), n))
        for out, position in zip(values, wanted, strict=True):
            column, name = columns[position], name_of(names[position])
            if len(column) != n:
                raise TableError(f"column {name!r} has {len(column)} rows, but the target has {n}", ("drop", name))
            if labels and position == wanted[-1]:
                out[:] = [labels.code(cell, decimal or ".") for cell in column.tolist()]
            elif column.dtype.kind in "biuf" and not np.isinf(column).any():
                out[:] = np.ma.filled(column.astype(float), np.nan)
            else:
                cells = (column.astype(str) if column.dtype.kind in "mM" else column).tolist()
                mark = decimal or decimal_mark(((row, [cell]) for row, cell in enumerate(cells, 1)), ".")
                out[:] = _parse_cells(cells, lambda index: (name, index + 1), mark)  # noqa: B023
        return values.T, range(1, n + 1)

    return Source(header, numbers)
