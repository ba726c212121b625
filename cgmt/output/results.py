"""What every result shares: it is frozen, prints as a table, and gives rows."""

import dataclasses
import math
from decimal import Decimal
from typing import Any, ClassVar

import numpy as np

from cgmt.checks.arguments import Real
from cgmt.output.formats import Columns, format_table, records, row_count

# Metadata of a field that is not a table column, such as a coefficient vector.
DETAIL = {"column": "never"}
# Metadata of a field that only some models have, and that is None for the others.
IF_SET = {"column": "if set"}
_ROWS_SHOWN = 40


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Result:
    figures: ClassVar[int] = 12

    def columns(self) -> Columns:
        """One flat array per field, with a row per setting."""
        values = {
            field.name: getattr(self, field.name)
            for field in dataclasses.fields(self)
            if field.metadata != DETAIL and not (field.metadata == IF_SET and getattr(self, field.name) is None)
        }
        shape = np.broadcast_shapes(*map(np.shape, values.values()))
        return {name: _flatten(value, shape) for name, value in values.items()}

    def rows(self) -> list[dict[str, Any]]:
        """A flat record per setting, as `pandas.DataFrame` takes them."""
        return records(self.columns())

    def __repr__(self) -> str:
        columns = self.columns()
        hidden = row_count(columns) - _ROWS_SHOWN
        table = format_table({name: column[:_ROWS_SHOWN] for name, column in columns.items()}, self.figures)
        return table if hidden <= 0 else f"{table}\n... and {hidden:,} more rows"


def _flatten(value: Any, shape: tuple[int, ...]) -> Any:
    return (value if np.shape(value) == shape and shape else np.broadcast_to(value, shape)).reshape(-1)


def plain(values: Any) -> Any:
    """Python numbers for a single setting, and arrays for several."""
    return values.tolist() if isinstance(values, np.generic | np.ndarray) and not values.ndim else values


def optional(value: Real) -> Real:
    """Turn NaN, the formulas' mark for "not defined", into None or a masked array element."""
    if isinstance(value, float | Decimal):
        return None if math.isnan(value) else value
    undefined = value != value
    return np.ma.masked_array(np.where(undefined, 0, value), undefined) if undefined.any() else value
