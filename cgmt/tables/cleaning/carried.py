"""The columns of a new table that stand beside its predictions, to say which row each is for."""

from collections.abc import Collection

import numpy as np
import polars as pl

from cgmt.arrays import Indices
from cgmt.output.columns import Column, Columns
from cgmt.tables.cleaning.column_names import is_named_as_identifier
from cgmt.tables.cleaning.columns import read_columns
from cgmt.tables.cleaning.identifiers import is_identifier, is_row_number
from cgmt.tables.cleaning.kinds import Kind, kind_of
from cgmt.tables.findings import Findings
from cgmt.tables.reading.grid import Grid
from cgmt.tables.reading.names import Names
from cgmt.tables.schema import Schema

# Programs that read JSON keep a whole number exactly up to this size.
_LARGEST_EXACT = 2**53


def carried_columns(
    grid: Grid, names: Names, schema: Schema, inputs: Collection[int], kept: Collection[int], rows: Indices
) -> Columns:
    """Those that the fit left out by name or as identifiers, any other identifiers, and those that are `kept`."""
    carried = {*kept, *grid.row_labels}
    carried.update(position for name in schema.identifiers for position in names.find(name) if position not in inputs)
    accounted_for = {*carried, *inputs, *names.find(schema.target), *grid.companions}
    others = [position for position in range(len(names)) if position not in accounted_for]
    # Their faults are no matter, since the model does not read them.
    for position, column in read_columns(grid, names, others, na=(), verbatim=(), findings=Findings()).items():
        if column.is_missing(rows).all():
            continue
        kind = kind_of(column, rows)
        is_named = not grid.header[position] or is_named_as_identifier(column.name)
        if is_named or is_identifier(column, kind, rows) or (kind is Kind.NUMBER and is_row_number(column, rows)):
            carried.add(position)
    usable = sorted(carried.difference(grid.unusable))
    return {names[position]: _as_written(grid.columns[position].gather(rows)) for position in usable}


def _as_written(cells: pl.Series) -> Column:
    """As whole numbers if nothing is lost so, as the zeros of 007 would be."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        whole = cells.cast(pl.Int64, strict=False)
        if not whole.eq_missing(cells).all():
            return np.array(cells.to_list(), dtype=object)
        cells = whole
    is_castable = not (cells.dtype.is_nested() or cells.dtype in (pl.Duration, pl.Binary, pl.Object))
    texts = cells.cast(pl.String) if is_castable else pl.Series([str(cell) for cell in cells], dtype=pl.String)
    whole = texts.cast(pl.Int64, strict=False)
    is_whole = whole.cast(pl.String).eq_missing(texts).all() and whole.is_between(-_LARGEST_EXACT, _LARGEST_EXACT).all()
    if is_whole and not whole.null_count():
        return whole.to_numpy()
    return np.array((whole if is_whole else texts).to_list(), dtype=object)
