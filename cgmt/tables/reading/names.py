"""Column names, and finding a column by the name that a user types."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import polars as pl

from cgmt.checks.errors import ArgumentError
from cgmt.tables.findings import quoted

_NAMES_SHOWN = 12
_LEAST_LIKENESS = 0.5
_ROW = re.compile(r"row (\d{1,18})")


def name_of(cell: object) -> str:
    """Spreadsheets hand over a numeric name such as 900 as a float."""
    if cell is None:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def listed(values: object) -> list[str]:
    """An option that takes one name or value, or several."""
    return list(map(name_of, values if isinstance(values, Iterable) and not isinstance(values, str) else [values]))


def key(name: str) -> str:
    """What is left of a name without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def keys_of(texts: pl.Series) -> pl.Series:
    """`key`, for a whole column."""
    return texts.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def rows_named(names: Iterable[str]) -> set[int]:
    """The options `drop` and `keep` also take "row 12"."""
    return {int(match[1]) for name in names if (match := _ROW.fullmatch(key(name)))}


class Names(Sequence[str]):
    """A table's columns. One with no name is called "column 3", by its position."""

    def __init__(self, header: Sequence[str]) -> None:
        self._names = [name or f"column {position}" for position, name in enumerate(header, 1)]
        self._by_key: defaultdict[str, list[int]] = defaultdict(list)
        for position, name in enumerate(self._names):
            self._by_key[key(name)].append(position)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, position: int) -> str:  # type: ignore[override]  # no slices
        return self._names[position]

    def find(self, name: str) -> list[int]:
        """The columns of exactly this name, or failing that, of the same `key`."""
        alike = self._by_key.get(key(name), [])
        return [position for position in alike if self._names[position] == name] or alike

    def matching(self, option: str, patterns: Iterable[str]) -> set[int]:
        """The columns that an option names, each by its name or by a pattern such as "id*"."""
        positions: set[int] = set()
        for pattern in patterns:
            found = self.find(pattern) or self._fitting(key(pattern))
            if not found and not (option in ("drop", "keep") and rows_named([pattern])):
                raise no_such_column(option, pattern, self._names)
            positions.update(found)
        return positions

    def _fitting(self, pattern: str) -> list[int]:
        return [position for name, alike in self._by_key.items() if fnmatchcase(name, pattern) for position in alike]


def no_such_column(option: str, wanted: str, names: Sequence[str]) -> ArgumentError:
    return ArgumentError(option, f"{wanted!r} is not a column; the table has {nearest_names(wanted, names)}")


def nearest_names(wanted: str, names: Sequence[str]) -> str:
    """All of a few names, and of many those most like the one that is wanted."""
    known = [name for name in names if name]
    if len(known) <= _NAMES_SHOWN:
        return ", ".join(map(quoted, known)) or "none"
    shown = sorted(difflib.get_close_matches(wanted, known, _NAMES_SHOWN, _LEAST_LIKENESS)) or known[:_NAMES_SHOWN]
    return ", ".join(map(quoted, shown)) + ", ..."
