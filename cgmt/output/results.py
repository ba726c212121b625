"""What every result shares: it is frozen, prints as a table, and gives rows."""

from __future__ import annotations

import dataclasses
import math
from decimal import Decimal
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Numbers
from cgmt.output.columns import Column, Columns, Row, records, row_count
from cgmt.output.formats import format_table

# Metadata of a field that is not a table column, such as a coefficient vector.
DETAIL = {"column": "never"}
# Metadata of a field that only some models have, and that is None for the others.
IF_SET = {"column": "if set"}
_ROWS_SHOWN = 40


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Result:
    """The base of every result. It is frozen, and prints as a table with a row for each setting.

    A field is a number for one setting, and an array for a grid of them. A value that is not defined
    is None, or masked in an array.

    Examples
    --------
    >>> result = cgmt.predict([0.5, 2], 0.5)
    >>> isinstance(result, cgmt.Result)
    True
    >>> [row["delta"] for row in result.rows()]
    [0.5, 2.0]
    """

    figures: ClassVar[int] = 12

    def columns(self) -> Columns:
        """One flat array per field, with a row per setting."""
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if self._shows(field)}
        shape = np.broadcast_shapes(*map(np.shape, values.values()))
        return {name: _flattened(value, shape) for name, value in values.items()}

    def rows(self) -> list[Row]:
        """A flat record per setting, as `pandas.DataFrame` takes them."""
        return records(self.columns())

    def _shows(self, field: dataclasses.Field[object]) -> bool:
        if field.metadata == IF_SET:
            return getattr(self, field.name) is not None
        return field.metadata != DETAIL

    def __repr__(self) -> str:
        columns = self.columns()
        hidden = row_count(columns) - _ROWS_SHOWN
        table = format_table({name: column[:_ROWS_SHOWN] for name, column in columns.items()}, self.figures)
        return table if hidden <= 0 else f"{table}\n... and {hidden:,} more rows"


def _flattened(value: ArrayLike, shape: tuple[int, ...]) -> Column:
    if isinstance(value, np.ndarray) and value.shape == shape and shape:
        return value.reshape(-1)  # broadcasting would drop a mask
    return np.broadcast_to(value, shape).reshape(-1)


def plain(values: Numbers) -> Numbers:
    """A Python number for a single setting, and an array for several."""
    if isinstance(values, np.generic | np.ndarray) and not values.ndim:
        number: float = values.item()
        return number
    return values


def optional(values: Numbers) -> Numbers | None:
    """Like `plain`, and NaN, the formulas' mark for "not defined", becomes None or a masked element."""
    values = plain(values)
    if isinstance(values, float | int | Decimal):
        return None if math.isnan(values) else values
    undefined = values != values
    return np.ma.masked_array(np.where(undefined, 0, values), undefined) if undefined.any() else values
