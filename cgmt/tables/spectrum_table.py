"""The eigenvalues and alignments in a table. Unlike a table of data, it may have comments, and needs no header."""

import re
from dataclasses import replace

import numpy as np

from cgmt.arrays import Array, Indices
from cgmt.checks.errors import TableError
from cgmt.model.spectrum import Spectrum
from cgmt.tables.cleaning.columns import Column, read_columns
from cgmt.tables.cleaning.identifiers import is_identifier
from cgmt.tables.cleaning.kinds import check_numbers, kind_of
from cgmt.tables.cleaning.stray_rows import data_rows
from cgmt.tables.findings import Findings, quoted
from cgmt.tables.reading.grid import Grid, Request
from cgmt.tables.reading.header import HeaderNotFoundError, NoHeaderError
from cgmt.tables.reading.names import Names, key
from cgmt.tables.reading.sources import read_grid

_EIGENVALUES = ("eigenvalue", "eigenvalues")
_ALIGNMENTS = ("alignment", "alignments")
# A spreadsheet's error value also starts with "#": #DIV/0!, #N/A, #WERT!, or the ### of a narrow column. It is a
# whole cell with no lower-case letter, so the line ends after it, or goes on to another cell.
_ERROR_VALUE = re.compile(r'#[¡¿]?[^\W\d_][^\s,;]*(?=\s*$|\s*[,;]|\s+[-+.#\d])|##+(?=[,;\t"])')
_TWO_WHOLE_NUMBERS = re.compile(r"\d+,\d+")
_SHAPE = "it should have a column of eigenvalues, and optionally one of alignments"


def read_spectrum_table(source: object) -> Spectrum:
    findings = Findings()
    lines = _Lines()
    request = Request([*_EIGENVALUES, *_ALIGNMENTS], clean_line=lines.without_comment)
    try:
        grid = read_grid(source, request, findings)
        has_header = any(key(name) in _EIGENVALUES for name in grid.header)
    except (HeaderNotFoundError, NoHeaderError):
        has_header = False
    if not has_header:
        findings = Findings()
        grid = read_grid(source, replace(request, header=False), findings)
        if lines.has_doubtful_comma:
            problem = (
                "a comma could be a decimal mark or a separator: add the header eigenvalue or eigenvalue,alignment"
            )
            raise TableError(problem)

    values = _values(replace(grid, is_point_usual=True), has_header, findings)
    if findings.faults:
        raise TableError("; ".join(fault.problem for fault in findings.faults))
    if not has_header and len(values[0]) == 1:
        return Spectrum(np.concatenate(values))  # a single row
    # R and pandas write a vector below a name of their own, and beside its positions.
    is_counted = len(values) == 2 and values[0][0] in (0, 1) and np.all(np.diff(values[0]) == 1)
    if is_counted and not has_header and findings.notes:
        raise TableError("its first column may only count the rows: name the columns eigenvalue and id, or alignment")
    if len(values) > 2:
        raise TableError(_SHAPE)
    return Spectrum(*values)


class _Lines:
    """Takes the comments out of a text file's lines, and sees how they are divided."""

    def __init__(self) -> None:
        self._has_two_whole_numbers = False
        self._has_other_delimiter = False

    @property
    def has_doubtful_comma(self) -> bool:
        return self._has_two_whole_numbers and not self._has_other_delimiter

    def without_comment(self, line: str) -> str:
        start = line.find("#")
        if start >= 0:
            cell = _ERROR_VALUE.match(line, start)
            line = line if cell and cell[0] == cell[0].upper() else line[:start].rstrip() + "\n"
        if "," in line:
            self._has_two_whole_numbers |= bool(_TWO_WHOLE_NUMBERS.fullmatch(line.strip()))
            self._has_other_delimiter |= bool(re.search(r";|[^,\s]\s+[^,\s]", line))
        return line


def _values(grid: Grid, has_header: bool, findings: Findings) -> list[Array]:
    """Of each column, with the eigenvalues first."""
    names = Names(grid.header)
    positions = [position for position, name in enumerate(grid.header) if name]
    columns = list(read_columns(grid, names, positions, na=(), verbatim=(), findings=findings).values())
    # With no header, a first row of words is more likely a fault than units.
    rows = np.arange(len(grid.row_numbers))
    if has_header:
        # One eigenvalue may well be the sum of the others.
        rows = data_rows(grid, columns, rows, np.arange(0), findings, needs_label=True)
    if not len(rows) or not columns:
        raise TableError(_SHAPE)
    if has_header:
        columns = _named_columns(columns, rows)
    for column in columns:
        if check_numbers(column, rows, grid.row_numbers, findings):
            _check_values(column, rows, grid.row_numbers, findings)
    return [column.values(rows) for column in columns]


def _check_values(column: Column, rows: Indices, row_numbers: Indices, findings: Findings) -> None:
    values = column.values(rows)
    faults = {"no finite number": ~np.isfinite(values), "a negative number": values < 0}
    for fault, is_faulty in faults.items():
        if is_faulty.any():
            findings.refuse(f"column {quoted(column.name)} has {fault} in row {row_numbers[rows[is_faulty][0]]}")


def _named_columns(columns: list[Column], rows: Indices) -> list[Column]:
    eigenvalues = [column for column in columns if key(column.name) in _EIGENVALUES]
    alignments = [column for column in columns if key(column.name) in _ALIGNMENTS]
    if len(eigenvalues) != 1 or len(alignments) > 1:
        raise TableError(_SHAPE)
    # With no column of alignments, any other may be that one misspelt.
    for column in columns if not alignments else []:
        if column is not eigenvalues[0] and not is_identifier(column, kind_of(column, rows), rows):
            raise TableError(f"column {quoted(column.name)} is neither 'eigenvalue' nor 'alignment'")
    return eigenvalues + alignments
