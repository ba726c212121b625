"""Workbooks: choosing the sheet, and undoing its merged cells."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cgmt.checks.errors import ArgumentError, TableError, from_extra
from cgmt.tables.findings import Findings, named, quoted
from cgmt.tables.reading import header as headers
from cgmt.tables.reading.frames import from_cells
from cgmt.tables.reading.grid import Grid, Request, check_bytes
from cgmt.tables.reading.header import SEARCHED_ROWS, Header
from cgmt.tables.reading.names import key, name_of
from cgmt.tables.reading.text_files import ARCHIVE_ERRORS

with from_extra("data"):
    from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

Cells: TypeAlias = list[list[Any]]

_SAMPLED_ROWS = 20
_MERGED_ROWS_IN_ODS = re.compile(rb'number-rows-spanned="(?!1")')


class _Sheet(NamedTuple):
    content: CalamineSheet
    is_hidden: bool
    top: list[list[str]]  # its first rows
    header: Header | None


def read_workbook(path: Path, request: Request, findings: Findings) -> Grid:
    # calamine cannot tell which cells of an OpenDocument sheet are merged.
    knows_merges = path.suffix.lower() != ".ods"
    try:
        _check_unpacked_size(path)
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        sheet = _chosen(_sheets(book, request, knows_merges), request, findings)
        grid = _grid(sheet, _cells(sheet.content, knows_merges), request, findings)
        if not knows_merges:
            _refuse_merged_rows(path, grid, findings)
    except (CalamineError, *ARCHIVE_ERRORS) as error:
        raise TableError(f"it cannot be read as a workbook: {error}") from None
    except OverflowError:
        raise TableError("a cell is formatted as a date or a time, and is too large to be one") from None
    return grid


def _check_unpacked_size(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()), "its sheets")


def _sheets(book: CalamineWorkbook, request: Request, knows_merges: bool) -> list[_Sheet]:
    """Those that could hold the table."""
    listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if request.sheet is not None:
        listed = [each for each in listed if key(each.name) == key(request.sheet)]
        if not listed:
            choices = ", ".join(map(repr, book.sheet_names))
            raise ArgumentError("sheet", f"must be one of {choices}, got {request.sheet!r}")
    sheets = []
    for each in listed:
        is_hidden = each.visible != SheetVisibleEnum.Visible
        try:
            content = book.get_sheet_by_name(each.name, load_merged_cells=knows_merges)
        except CalamineError as error:
            if is_hidden and request.sheet is None:
                continue
            raise TableError(f"sheet {quoted(each.name)} cannot be read: {error}") from None
        top = [list(map(name_of, row)) for row in _cells(content, knows_merges, SEARCHED_ROWS + _SAMPLED_ROWS)]
        sheets.append(_Sheet(content, is_hidden, top, headers.find_header(top, request.anchors)))
    return sheets


def _chosen(sheets: list[_Sheet], request: Request, findings: Findings) -> _Sheet:
    """The one sheet that has the table. A hidden one counts only if no other does."""
    if request.header is False:
        holding = [sheet for sheet in sheets if any(map(headers.filled, sheet.top))]
    else:
        # A sheet of notes may name the target on a line of its own.
        ranks = [(sheet.header.matches, sheet.header.width > 1) if sheet.header else (0, False) for sheet in sheets]
        holding = [sheet for sheet, rank in zip(sheets, ranks, strict=True) if sheet.header and rank == max(ranks)]
    if not holding:
        fullest = max(sheets, key=lambda sheet: sum(map(headers.filled, sheet.top)), default=None)
        raise headers.no_header(fullest.top if fullest else [])

    visible = [sheet for sheet in holding if not sheet.is_hidden]
    if len(visible or holding) > 1:
        titles = [sheet.content.name for sheet in visible or holding]
        raise TableError("several sheets have such a table", *({"sheet": title} for title in titles))
    (chosen,) = visible or holding
    if passed_over := [sheet.content.name for sheet in holding if sheet is not chosen]:
        findings.note(f"Read sheet {quoted(chosen.content.name)}, and not the hidden {named('sheet', passed_over)}.")
    elif chosen.is_hidden and request.sheet is None:
        findings.note(f"Read sheet {quoted(chosen.content.name)}, which is hidden.")
    return chosen


def _cells(content: CalamineSheet, knows_merges: bool, most_rows: int | None = None) -> Cells:
    """A merged cell stands in each of its rows. Across, it is a title, unless it is a number among others."""
    rows: Cells = content.to_python(skip_empty_area=False, nrows=most_rows, empty_as_none=True)
    for (top, left), (bottom, right) in content.merged_cell_ranges if knows_merges else []:
        if top < len(rows) and left < len(rows[top]):
            value = rows[top][left]
            is_data = isinstance(value, float | int) and sum(cell is not None for cell in rows[top]) > 1
            end = min(right + 1, len(rows[top])) if is_data else left + 1
            for row in rows[top : bottom + 1]:
                row[left:end] = [value] * (end - left)
    return rows


def _grid(sheet: _Sheet, cells: Cells, request: Request, findings: Findings) -> Grid:
    if request.header is False:
        start = headers.first_data_row(sheet.top)
        used = [any(row[column] is not None for row in cells[start:]) for column in range(len(cells[0]))]
        margin = used.index(True)
        header = [""] * margin + request.names_without_header(len(used) - margin)
    else:
        assert sheet.header
        position = sheet.header.position
        if request.header is None:
            headers.check_header(sheet.top, position, position + 1, request.anchors)
        headers.note_rows_above(sheet.top[:position], range(1, position + 1), findings)
        header = sheet.top[position]
        start = position + 1

    rows = [index for index in range(start, len(cells)) if _is_filled(cells[index])]
    columns = [from_cells([cells[index][column] for index in rows]) for column in range(len(header))]
    return Grid(header, columns, np.array(rows, dtype=np.intp) + 1)


def _is_filled(row: list[Any]) -> bool:
    """One stray cell can make a sheet huge, and counting is much the quicker test."""
    return row.count(None) < len(row) and any(map(name_of, row))


def _refuse_merged_rows(path: Path, grid: Grid, findings: Findings) -> None:
    if not any(0 < column.null_count() < len(column) for column in grid.columns):
        return
    with zipfile.ZipFile(path) as archive:
        if _MERGED_ROWS_IN_ODS.search(archive.read("content.xml")):
            findings.refuse("it has merged cells, which an .ods file does not tell from empty ones: save it as .xlsx")
