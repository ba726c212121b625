"""Tables that are in memory already: DataFrames of pandas and polars, NumPy's arrays, and lists of cells."""

import datetime
import math
from collections.abc import Sequence
from decimal import Decimal
from types import NoneType
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cgmt.tables.reading.grid import Grid, Request, check_cells
from cgmt.tables.reading.names import name_of

# pandas stores an index with no name under such a one.
_STORED_INDEX = "__index_level_"
_LARGEST_INTEGER = 2**63


def from_polars(frame: pl.DataFrame, request: Request) -> Grid:
    check_cells(frame.height, frame.width)
    header = ["" if name.startswith(_STORED_INDEX) else name.strip() for name in frame.columns]
    row_labels = [position for position, name in enumerate(frame.columns) if name.startswith(_STORED_INDEX)]
    if request.header is False:
        header = request.names_without_header(frame.width)
    return Grid(header, frame.get_columns(), np.arange(1, frame.height + 1), row_labels=row_labels)


def from_pandas(frame: Any, request: Request) -> Grid:
    """Column by column, since polars' own conversion needs pyarrow. An index that says something labels the rows."""
    check_cells(*frame.shape)
    header = list(map(name_of, frame.columns))
    if request.header is False:
        header = request.names_without_header(len(header))
    columns = [_from_pandas(column) for _, column in frame.items()]

    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    levels = [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]
    levels = [level for level in levels if name_of(level.name) not in header]
    return Grid(
        header + [name_of(level.name) or "index" for level in levels],
        columns + [_from_pandas(level.to_series()) for level in levels],
        np.arange(1, len(frame) + 1),
        row_labels=range(len(header), len(header) + len(levels)),
    )


def _from_pandas(column: Any) -> pl.Series:
    if column.dtype.kind in "mM":
        return from_array(column.to_numpy(f"{column.dtype.kind}8[us]"))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return from_array(column.to_numpy())
    cells = column.astype(object).where(column.notna(), None).tolist()
    if column.dtype.name == "category":
        return pl.Series([None if cell is None else _as_text(cell) for cell in cells], dtype=pl.Categorical)
    return from_cells(cells)


def from_array(values: NDArray[Any]) -> pl.Series:
    kind = values.dtype.kind
    if kind in "mM":
        return pl.Series(values.astype(f"{kind}8[us]"))
    if kind in "biu":
        return pl.Series(np.ascontiguousarray(values, dtype=values.dtype.newbyteorder("=")))
    if kind == "f":
        return pl.Series(np.ascontiguousarray(values, dtype=np.float64))
    if kind == "S":
        values = np.char.decode(values, "utf-8", "replace")
    return from_cells(values.tolist())


def from_cells(cells: Sequence[Any]) -> pl.Series:
    """Of the type that the cells share, and otherwise as text. None is an empty cell."""
    kinds = set(map(type, cells)) - {NoneType}
    if kinds == {int} and all(cell is None or abs(cell) < _LARGEST_INTEGER for cell in cells):
        return pl.Series(cells, dtype=pl.Int64)
    if kinds != {int} and kinds <= {float, int}:
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    if kinds == {datetime.timedelta}:
        days = [None if cell is None else cell / datetime.timedelta(milliseconds=1) for cell in cells]
        return pl.Series(days, dtype=pl.Float64).cast(pl.Int64).cast(pl.Duration("ms"))
    if kinds == {str}:
        return pl.Series(cells, dtype=pl.String)
    return pl.Series([None if cell is None else _as_text(cell) for cell in cells], dtype=pl.String)


def _as_text(cell: object) -> str:
    """A number is written with no decimal mark, since the text beside it may use either."""
    if not isinstance(cell, float | np.floating | Decimal) or not math.isfinite(cell):
        return str(cell)
    number = float(cell)
    if number.is_integer():
        return str(int(number))
    sign, digits, exponent = Decimal(repr(number)).as_tuple()
    return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
