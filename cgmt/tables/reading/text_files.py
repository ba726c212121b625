"""A text file's lines, whatever its compression and encoding, and plain copies of it that polars can parse."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from cgmt.arrays import Indices
from cgmt.checks.errors import TableError
from cgmt.tables.findings import Findings, counted, dropping_rows, named, numbered
from cgmt.tables.reading.grid import Request, check_bytes, check_cells
from cgmt.tables.reading.header import SEARCHED_ROWS, filled, is_footnote
from cgmt.tables.reading.text_layout import Layout, for_splitting

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
# What the standard library raises for a damaged archive. Some of them raise a bare OSError too.
ARCHIVE_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile, NotImplementedError)
TIDY_DELIMITER = "\t"

# The rows that are read past the last one that could be the header. Of very long rows, fewer are enough.
_SAMPLED_ROWS = 20
_HEAD_CHARACTERS = 1 << 19
_LEAST_HEAD_ROWS = 6
_LONGEST_LINE = 10**8
_COPIED_CHARACTERS = 1 << 22


class Head(NamedTuple):
    lines: list[str]
    is_plain: bool  # whether polars can take the file as it is


@contextmanager
def opened(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    suffix = path.suffix.lower()
    try:
        with ExitStack() as stack:
            yield stack.enter_context(io.TextIOWrapper(_bytes_of(path, stack), encoding=encoding))
    except UnicodeError:
        problem = f"it is not {encoding.removesuffix('-sig')} text: save it as UTF-8, or name its encoding"
        raise TableError(problem, {"encoding": "cp1252"}, {"encoding": "utf-16"}) from None
    except (*ARCHIVE_ERRORS, OSError) as error:
        if suffix not in COMPRESSED_SUFFIXES or getattr(error, "errno", None):
            raise
        raise TableError(f"it is damaged, or is no {suffix} file: {error}") from None


def _bytes_of(path: Path, stack: ExitStack) -> IO[bytes]:
    suffix = path.suffix.lower()
    if suffix != ".zip":
        stream: IO[bytes] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}.get(suffix, open)(path, "rb")  # type: ignore[operator]
        return stream
    archive = stack.enter_context(zipfile.ZipFile(path))
    # macOS adds a folder of its own.
    members = [each for each in archive.infolist() if not each.is_dir() and not each.filename.startswith("__MACOSX/")]
    if len(members) != 1:
        held = named("file", [each.filename for each in members])
        raise TableError(f"it holds {held}: unpack it, and name the table")
    if members[0].flag_bits & 1:
        raise TableError("it needs a password: unpack it, and name the table")
    return archive.open(members[0])


def read_head(path: Path, request: Request) -> Head:
    lines: list[str] = []
    characters = 0
    with opened(path, request.encoding) as stream:
        while len(lines) < SEARCHED_ROWS + _SAMPLED_ROWS and (line := stream.readline(_LONGEST_LINE)):
            if len(line) == _LONGEST_LINE:
                raise TableError(f"row {len(lines) + 1} has more than {_LONGEST_LINE:,} characters")
            lines.append(line if lines else line.removeprefix("\ufeff"))
            # The rows of a title may be padded with delimiters, and must not use up the head.
            characters += len(line.strip(",;\t|\n"))
            if characters > _HEAD_CHARACTERS and len(lines) >= _LEAST_HEAD_ROWS:
                break
        has_bare_returns = stream.newlines not in (None, "\n", "\r\n", ("\n", "\r\n"))

    is_utf8 = request.encoding.lower().replace("_", "-") in ("utf-8", "utf8", "utf-8-sig")
    # polars takes a file that starts with x^ for a compressed one.
    is_mistakable = bool(lines) and lines[0].startswith("x^")
    is_compressed = path.suffix.lower() in COMPRESSED_SUFFIXES
    is_plain = is_utf8 and not (is_compressed or has_bare_returns or is_mistakable)
    return Head(list(map(request.clean_line, lines)) if request.clean_line else lines, is_plain)


def write_plain(path: Path, encoding: str, layout: Layout, copy: Path) -> None:
    """Copy the file as UTF-8, with an empty line for each one above the data. It stops at the size limit."""
    rows = 0
    characters = 0
    with opened(path, encoding) as stream, open(copy, "w", encoding="utf-8", newline="") as out:
        for _ in range(layout.skipped_lines):
            stream.readline()
            out.write("\n")
        while block := stream.read(_COPIED_CHARACTERS):
            rows += block.count("\n")
            characters += len(block)
            check_cells(rows, len(layout.header))
            check_bytes(characters, "its text")
            out.write(block)


def write_tidy(path: Path, layout: Layout, request: Request, findings: Findings, copy: Path) -> Indices:
    """Copy the rows of a UTF-8 file as strict TSV, below an empty line, and give their numbers.

    polars needs that of a file with aligned columns, spaces before quotes, or rows of uneven width. It would pad a
    short row, whose values may then stand in the wrong columns, and it cannot say in which row a fault is.
    """
    width = len(layout.header)
    named_width = layout.named_width
    kept: list[int] = []
    uneven: dict[int, int] = {}
    footnotes: dict[int, int] = {}
    with opened(path, "utf-8-sig") as stream, open(copy, "w", encoding="utf-8", newline="") as out:
        out.write("\n")
        writer = csv.writer(out, delimiter=TIDY_DELIMITER, lineterminator="\n")
        for row, cells in _numbered_rows(stream, layout, request, findings):
            if len(cells) < named_width and is_footnote(cells):
                footnotes[row] = len(cells)
            elif len(cells) < named_width or filled(cells[width:]):
                uneven[row] = len(cells)
            else:
                uneven.update(footnotes)  # since more data follow
                footnotes.clear()
                kept.append(row)
                writer.writerow(cells if len(cells) == width else [*cells, *[""] * width][:width])
    if footnotes:
        findings.note(f"Left out {numbered(list(footnotes))}, a note below the table.")
    if uneven:
        _refuse_uneven(uneven, layout, request, findings)
    return np.array(kept, dtype=np.intp)


def _numbered_rows(
    stream: IO[str], layout: Layout, request: Request, findings: Findings
) -> Iterator[tuple[int, list[str]]]:
    """Those that are neither empty nor dropped."""
    lines = islice(map(request.clean_line, stream) if request.clean_line else stream, layout.skipped_lines, None)
    # A strict reader takes no space between a closing quotation mark and the end of its cell.
    padded_quote = re.compile(f'" +(?=[{layout.delimiter.strip(" ")}\\n]|$)')
    unpadded = (padded_quote.sub('"', line) for line in for_splitting(lines, layout.delimiter))
    reader = csv.reader(unpadded, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    misquoted = []
    while True:
        row = layout.skipped_lines + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            break
        except csv.Error:
            misquoted.append(row)
            continue
        # In a single column, "" is an empty cell, and only a line with nothing on it is no row.
        is_row = any(map(str.strip, cells)) or (len(layout.header) == 1 and cells == [""])
        if is_row and row not in request.dropped_rows:
            yield row, cells
    if misquoted:
        verb = "has" if len(misquoted) == 1 else "have"
        findings.refuse(f"{numbered(misquoted)} {verb} a stray or unclosed quotation mark: close it, or take it out")


def _refuse_uneven(widths: dict[int, int], layout: Layout, request: Request, findings: Findings) -> None:
    rows = sorted(widths)
    expected = "the others have" if layout.has_row_names or request.header is False else "the header has"
    problem = f"row {rows[0]} has {counted(widths[rows[0]], 'cell')}, but {expected} {layout.named_width}"
    if len(rows) > 1:
        problem += f", and {numbered(rows[1:])} also {'differs' if len(rows) == 2 else 'differ'}"
    findings.refuse(f"{problem}: add or take out a delimiter there", dropping_rows(rows))
