"""The matrix of features, from columns whose kinds are known. Fitting and applying a model both build it here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Indices
from cgmt.checks.errors import Remedy
from cgmt.tables.cleaning.columns import Column
from cgmt.tables.cleaning.levels import NO_LEVEL
from cgmt.tables.cleaning.missing_codes import could_be_code
from cgmt.tables.findings import Findings, one_or_list, quoted
from cgmt.tables.reading.grid import check_cells
from cgmt.tables.schema import Input

# So many entries are still in the processor's cache when their extremes are sought.
_BLOCK_ENTRIES = 1 << 16


class Source(NamedTuple):
    """An input and its cells. A date brings the `days` of each row, and a category its `levels`."""

    input: Input
    column: Column
    days: Array | None = None
    levels: Indices | None = None


class Matrix(NamedTuple):
    """X has NaN in a missing cell. The other arrays have an entry for each of its columns."""

    X: Array
    low: Array
    high: Array
    has_gaps: Flags
    starts: Indices  # the first column of each source


def build_matrix(sources: Sequence[Source], rows: Indices) -> Matrix:
    widths = [1 if source.levels is None else len(source.input.levels) - 1 for source in sources]
    starts = np.cumsum([0, *widths])
    width = int(starts[-1])
    check_cells(len(rows), width)
    # By columns, as the cells come.
    matrix = Matrix(
        np.empty((len(rows), width), order="F"), np.empty(width), np.empty(width), np.empty(width, bool), starts[:-1]
    )
    scanned = 0
    for source, start, end in zip(sources, starts[:-1].tolist(), starts[1:].tolist(), strict=True):
        _write(source, rows, matrix.X[:, start:end])
        if (end - scanned) * len(rows) >= _BLOCK_ENTRIES or end == width:
            _scan(matrix, slice(scanned, end))
            scanned = end
    return matrix


def _write(source: Source, rows: Indices, out: Array) -> None:
    if source.levels is None:
        out[:, 0] = source.column.values(rows) if source.days is None else source.days
        return
    out[:] = 0
    indicated = np.flatnonzero(source.levels > 0)
    out[indicated, source.levels[indicated] - 1] = 1
    out[source.levels == NO_LEVEL] = np.nan


def _scan(matrix: Matrix, columns: "slice[int, int, None]") -> None:
    block = matrix.X[:, columns]
    low = block.min(axis=0)
    high = block.max(axis=0)
    matrix.has_gaps[columns] = np.isnan(low)
    if np.isnan(low).any():
        low = np.fmin.reduce(block, axis=0)
        high = np.fmax.reduce(block, axis=0)
    matrix.low[columns] = low
    matrix.high[columns] = high


def odd_columns(sources: Sequence[Source], matrix: Matrix) -> Iterator[tuple[Source, Array]]:
    """The columns of numbers whose least or largest value is infinite, or could be a code for a missing one."""
    is_odd = np.isinf(matrix.low) | np.isinf(matrix.high) | could_be_code(matrix.low) | could_be_code(matrix.high)
    for index in np.flatnonzero(is_odd[matrix.starts]).tolist():
        if sources[index].input.kind == "number":
            yield sources[index], matrix.X[:, matrix.starts[index]]


def refuse_infinite(name: str, values: Array, row_numbers: Indices, findings: Findings, *more_remedies: Remedy) -> None:
    is_infinite = np.isinf(values)
    if is_infinite.any():
        marks = [f"{value:g}" for value in np.unique(values[is_infinite])]
        problem = f"column {quoted(name)} has an infinite value in row {row_numbers[is_infinite.argmax()]}"
        findings.refuse(
            f"{problem}, which is not a number", {"na": one_or_list(marks), "missing": "drop-rows"}, *more_remedies
        )
