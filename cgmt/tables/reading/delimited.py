"""CSV and its kin. polars parses a regular file in place, and any other after `text_files` has tidied it."""

import mmap
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import polars as pl

from cgmt.arrays import Flags, Indices
from cgmt.tables.findings import Findings
from cgmt.tables.reading import text_files
from cgmt.tables.reading.grid import Grid, Request, check_bytes, check_cells
from cgmt.tables.reading.numbers import MISSING_MARKS, flattened, marks_in
from cgmt.tables.reading.text_layout import ONE_COLUMN, SPACES, Layout, find_layout

# The types are guessed from about so many cells.
_SAMPLED_CELLS = 5000


class _Text(NamedTuple):
    """A UTF-8 file whose rows start below some lines."""

    path: Path
    delimiter: str
    skipped_lines: int


class _Types(NamedTuple):
    """What polars is told to expect. It fails on any other cell, so a wrong guess costs only time."""

    is_number: Flags
    missing_marks: list[str] | dict[str, str]
    has_decimal_commas: bool = False
    has_gaps: bool = False


class _Sample(NamedTuple):
    """The first rows' cells, row by row, and what they show of the decimal mark."""

    cells: pl.Series
    decimal: str | None
    is_point_safe: bool  # whether 1.234 may be read as a decimal


class _Body(NamedTuple):
    frame: pl.DataFrame
    row_numbers: Indices


def read_text(path: Path, request: Request, findings: Findings) -> Grid:
    check_bytes(path.stat().st_size, "its text")
    head = text_files.read_head(path, request)
    layout = find_layout(head.lines, request, findings)
    sample = _sample(layout, request)
    with ExitStack() as stack:
        if not head.is_plain:
            plain = _scratch_file(stack)
            text_files.write_plain(path, request.encoding, layout, plain)
            path = plain
        text = _Text(path, layout.delimiter, layout.skipped_lines)
        body = _in_place(text, layout, sample, request) or _tidied(text, layout, sample, request, findings, stack)
    return Grid(
        layout.header,
        body.frame.get_columns(),
        body.row_numbers,
        decimal=sample.decimal,
        is_point_usual=layout.delimiter in (",", SPACES, ONE_COLUMN),
        row_labels=[0] if layout.has_row_names else [],
    )


def _scratch_file(stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory(prefix="cgmt-", ignore_cleanup_errors=True))) / "table"


def _sample(layout: Layout, request: Request) -> _Sample:
    width = len(layout.header)
    cells = flattened(layout.first_rows[: _SAMPLED_CELLS // width + 1], width)
    if request.decimal:
        return _Sample(cells, request.decimal, is_point_safe=request.decimal == ".")
    is_used = np.array([not request.is_unused(name) for name in layout.header])
    used = cells.filter(np.tile(is_used, len(cells) // width))
    marks = marks_in(used)
    if marks.comma.any():
        return _Sample(cells, None if marks.point.any() else ",", is_point_safe=False)
    if marks.point.any():
        return _Sample(cells, ".", is_point_safe=True)
    has_doubtful_commas = used.filter(marks.doubtful).str.contains(",").any()
    is_point_usual = layout.delimiter == "," and request.is_point_usual
    return _Sample(cells, None, is_point_safe=is_point_usual and not has_doubtful_commas)


def _in_place(text: _Text, layout: Layout, sample: _Sample, request: Request) -> _Body | None:
    """None if the file is not regular, or if that cannot be told."""
    if not layout.first_rows:
        return None
    line_count = int(_lines(text).select(pl.len()).collect().item())
    check_cells(line_count, len(layout.header))
    if request.clean_line or request.dropped_rows:
        return None
    for types in _guesses(text, layout, sample, request):
        with suppress(pl.exceptions.PolarsError):
            frame = _parse(text, types)
            return _checked(frame, text, layout, line_count, has_marks=bool(types.missing_marks))
    return None


def _tidied(
    text: _Text, layout: Layout, sample: _Sample, request: Request, findings: Findings, stack: ExitStack
) -> _Body:
    tidy = _Text(_scratch_file(stack), text_files.TIDY_DELIMITER, skipped_lines=1)
    row_numbers = text_files.write_tidy(text.path, layout, request, findings, tidy.path)
    *guesses, all_text = _guesses(tidy, layout, sample, request)
    for types in guesses:
        with suppress(pl.exceptions.PolarsError):
            return _Body(_parse(tidy, types), row_numbers)
    return _Body(_parse(tidy, all_text), row_numbers)


def _guesses(text: _Text, layout: Layout, sample: _Sample, request: Request) -> Iterator[_Types]:
    """From the quickest to the one that takes any cell. Each mark for a missing cell slows polars down."""
    width = len(layout.header)
    has_decimal_commas = sample.decimal == "," and text.delimiter != ","
    # polars reads a point as a decimal mark even where it is told of commas.
    if sample.is_point_safe or not _holds(text, b"."):
        is_mark = sample.cells.is_in(MISSING_MARKS)
        cells = sample.cells.str.replace(",", ".", literal=True) if has_decimal_commas else sample.cells
        fits = cells.cast(pl.Float64, strict=False).is_not_null() | is_mark | (cells == "")
        is_number = fits.to_numpy().reshape(-1, width).all(axis=0)
        is_verbatim = np.array([request.is_verbatim(name) for name in layout.header])
        is_number &= ~is_verbatim
        seen = sample.cells.filter(is_mark).unique().to_list()
        has_gaps = bool(seen) or bool((sample.cells == "").any())
        for marks in (seen, list(MISSING_MARKS)) if is_number.any() else ():
            # In a verbatim column NA may be a country. polars takes marks for all columns, or one mark for each.
            by_column = {str(position): marks[0] for position in np.flatnonzero(is_number) if marks}
            yield _Types(is_number, by_column if is_verbatim.any() else marks, has_decimal_commas, has_gaps)
    yield _Types(np.zeros(width, dtype=bool), [])


def _holds(text: _Text, byte: bytes) -> bool:
    """Whether the byte is anywhere in the rows."""
    with open(text.path, "rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for _ in range(text.skipped_lines):
            content.readline()
        return content.find(byte) >= 0


def _parse(text: _Text, types: _Types) -> pl.DataFrame:
    schema = {str(position): pl.Float64 if flag else pl.String for position, flag in enumerate(types.is_number)}
    scan = pl.scan_csv(
        text.path.resolve(),
        has_header=False,
        separator=text.delimiter,
        skip_lines=text.skipped_lines,
        schema=schema,
        null_values=types.missing_marks or None,
        decimal_comma=types.has_decimal_commas,
        raise_if_empty=False,
        glob=False,
    )
    # NumPy will want NaN, and here that costs almost nothing.
    return scan.with_columns(pl.col(pl.Float64).fill_null(np.nan)).collect() if types.has_gaps else scan.collect()


def _lines(text: _Text) -> pl.LazyFrame:
    return pl.scan_csv(
        text.path.resolve(),
        has_header=False,
        separator=ONE_COLUMN,
        quote_char=None,
        skip_lines=text.skipped_lines,
        schema={"line": pl.String},
        encoding="utf8-lossy",
        truncate_ragged_lines=True,
        glob=False,
    )


def _checked(frame: pl.DataFrame, text: _Text, layout: Layout, line_count: int, has_marks: bool) -> _Body | None:
    """The rows that are not empty, provided that every line is accounted for, and no row is short."""
    words = frame.select(pl.col(pl.String))
    # polars keeps the quotes of a cell that starts with a space, and ends no line at a bare carriage return.
    if words.width and words.select(pl.any_horizontal(pl.all().str.contains(r'^\s+"|\r').any())).item():
        return None

    starts = np.arange(frame.height)
    if frame.height != line_count:
        if not words.width:
            return None
        breaks = words.select(pl.sum_horizontal(pl.all().str.count_matches("\n"))).to_series().to_numpy()
        if frame.height + breaks.sum() != line_count:
            return None
        starts[1:] += np.cumsum(breaks[:-1], dtype=np.intp)

    is_empty = _empty_rows(frame, text, layout, starts, has_marks)
    if is_empty is None:
        return None
    starts += text.skipped_lines + 1
    return _Body(frame.filter(~is_empty), starts[~is_empty]) if is_empty.any() else _Body(frame, starts)


def _empty_rows(frame: pl.DataFrame, text: _Text, layout: Layout, starts: Indices, has_marks: bool) -> Flags | None:
    """None if a row may be short. polars pads it, so only a row that ends in no value has to be looked at."""
    is_empty = np.zeros(frame.height, dtype=bool)
    last = frame.to_series(layout.named_width - 1)
    is_blank = last.str.strip_chars() == "" if last.dtype == pl.String else last.is_nan()
    suspects = is_blank.fill_null(True).arg_true().to_numpy()
    if not len(suspects):
        return is_empty
    # Many files end in an empty line, and that need not cost a second pass.
    if not has_marks and frame.width > 1 and not any(column.gather(suspects).count() for column in frame):
        is_empty[suspects] = True
        return is_empty

    delimiter = re.escape(text.delimiter).replace("\\ ", " ").replace("\\\t", "\t")
    line = pl.col("line").fill_null("")
    outside_quotes = line.str.replace_all(r'"[^"]*"?', "")
    facts = (
        _lines(text)
        .with_row_index()
        .filter(pl.col("index").is_in(pl.Series(starts[suspects], dtype=pl.get_index_type()).implode()))
        .select(
            is_empty=line.str.contains(rf'^[\s{delimiter}"]*$' if frame.width > 1 else r"^\s*$"),
            cells=outside_quotes.str.count_matches(text.delimiter, literal=True) + 1,
        )
        .collect()
    )
    if (~facts["is_empty"] & (facts["cells"] < layout.named_width)).any():
        return None
    is_empty[suspects] = facts["is_empty"].to_numpy()
    return is_empty
