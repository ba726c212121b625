"""Column names: finding the header, the target and the columns to leave out."""

import difflib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from cgmt.checks.errors import ArgumentError, TableError

# How far down a title and notes may push the header.
SEARCHED_ROWS = 100


def name_of(cell: Any) -> str:
    """Spreadsheets hand over a numeric name such as 900 as a float."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def unnamed(position: int) -> str:
    """What a column with no name is called. Positions start at 1."""
    return f"column {position}"


def key(name: Any) -> str:
    """What is left of a name without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name_of(name)).casefold().split())


def filled(cells: Sequence[Any]) -> int:
    return sum(cell is not None and str(cell).strip() != "" for cell in cells)


def header_position(rows: Sequence[Sequence[Any]], target: str) -> int | None:
    """The first row that names the target, unless it is a title: narrower than what follows."""
    for position, cells in enumerate(rows):
        if filled(cells) >= 2 and key(target) in map(key, cells):
            later = [row for row in rows[position + 1 :] if filled(row) > filled(cells)]
            if not any(key(target) in map(key, row) for row in later):
                return position
    return None


def no_such_column(option: str, wanted: str, names: Sequence[Any]) -> ArgumentError:
    known = [name for name in map(name_of, names) if name]
    shown = sorted(difflib.get_close_matches(wanted, known, 8, 0.5)) if len(known) > 12 else known
    listed = ", ".join(repr(name[:40]) for name in shown or known[:8]) or "none"
    return ArgumentError(option, f"{wanted!r} is not a column; the table has {listed}{', ...' * (len(known) > 12)}")


def choose_columns(names: list[str], target: str, drop: Sequence[str]) -> list[int]:
    """The positions of the features, then of the target."""
    keys = [key(name) for name in names]
    matches = [i for i, name in enumerate(names) if name == target] or [
        i for i, k in enumerate(keys) if k == key(target)
    ]
    if not matches:
        raise no_such_column("target", target, names)
    if len(matches) > 1:
        raise TableError(f"columns {matches[0] + 1} and {matches[1] + 1} are both named {target!r}: rename one")
    dropped: set[int] = set()
    for pattern in drop:
        found = [i for i, name in enumerate(names) if name == pattern]
        found = found or [i for i, k in enumerate(keys) if k == key(pattern)]
        found = found or [i for i, k in enumerate(keys) if fnmatchcase(k, key(pattern))]
        if not found:
            raise no_such_column("drop", pattern, names)
        dropped.update(found)
    features = [i for i in range(len(names)) if i not in dropped and i != matches[0]]
    repeated = [name for name, count in Counter(names[i] for i in features).items() if count > 1]
    if repeated:
        raise TableError(f"several columns are named {repeated[0]!r}: rename them", ("drop", repeated[0]))
    return [*features, matches[0]]
