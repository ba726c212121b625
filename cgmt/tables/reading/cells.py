"""Numbers as people write them in a cell."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.errors import TableError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}
_TRUTH = {"true": 1.0, "false": 0.0}
_GROUPING = " \u00a0\u202f'’"


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{grouping}{_GROUPING}]\d{{3}})+"
    return re.compile(rf"([+-]?)(?=[{decimal}]?\d)({whole})(?:[{decimal}](\d*))?([eE][+-]?\d+)?", re.ASCII)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def number_in(cell: Any, decimal: str) -> float | None:
    """The cell's value: NaN if it is missing, and None if it is not a finite number."""
    if not isinstance(cell, str):
        if cell is None or cell is np.ma.masked:
            return math.nan
        is_number = isinstance(cell, int | float | Decimal)
        return float(cell) if is_number and not math.isinf(cell) else None
    text = cell.strip().replace("−", "-")
    if match := _PATTERNS[decimal].fullmatch(text):
        sign, whole, fraction, exponent = match.groups("")
        value = float(f"{sign}0{whole if whole.isdigit() else re.sub(r'[^0-9]', '', whole)}.{fraction}0{exponent}")
        return value if math.isfinite(value) else None
    return math.nan if text.lower() in _MISSING else _TRUTH.get(text.lower())


def decimal_mark(rows: Iterable[tuple[int, Sequence[Any]]], usual: str | None) -> str:
    """The mark of the first cell that can be read only one way. Cells such as 1,234 can be read both ways.

    If all are like that, the mark is the `usual` one for the kind of file, provided they are written with it.
    """
    doubtful = None
    for row, cells in rows:
        for cell in cells:
            if isinstance(cell, str) and ("," in cell or "." in cell):
                marks = [mark for mark in ".," if number_in(cell, mark) is not None]
                if len(marks) == 1:
                    return marks[0]
                if marks and not (usual and usual in cell):
                    doubtful = doubtful or f"{cell.strip()!r} in row {row} could have a decimal or a thousands mark"
    if doubtful:
        raise TableError(doubtful, ("decimal", "."), ("decimal", ","))
    return "."


class Labels:
    """Numbers the distinct class labels of a column as they come. Letter case and spacing do not matter."""

    def __init__(self) -> None:
        self.seen: dict[str, tuple[int, str]] = {}

    def code(self, cell: Any, decimal: str) -> float:
        number = number_in(cell, decimal)
        if number is not None and math.isnan(number):
            return number
        text = " ".join(str(cell).split())
        text = text if number is None or text.lower() in _TRUTH else f"{number:.15g}"
        return float(self.seen.setdefault(text.casefold(), (len(self.seen), text))[0])

    def in_order(self, codes: Array) -> tuple[Array, list[str]]:
        """Codes and labels in sorted order, so that the order of the rows does not matter."""
        used = set(codes.tolist())
        ranked = sorted((number_in(key, ".") or 0, key, *entry) for key, entry in self.seen.items() if entry[0] in used)
        rank = np.zeros(len(self.seen))
        rank[[entry[2] for entry in ranked]] = np.arange(len(ranked))
        return rank[codes.astype(int)], [entry[3] for entry in ranked]
