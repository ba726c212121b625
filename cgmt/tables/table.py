"""A user's table as features and a target."""

from __future__ import annotations

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cgmt.arrays import Array
from cgmt.checks.arguments import checked_data, one_of
from cgmt.checks.errors import ArgumentError, TableError
from cgmt.tables.reading import readers
from cgmt.tables.reading.cells import Labels
from cgmt.tables.reading.header import choose_columns, key, name_of, unnamed
from cgmt.training.validation.dataset import with_gaps
from cgmt.training.validation.scaling import observed_means

MAX_BYTES = 4 * 10**9
MISSING_RULES = ("refuse", "drop-rows", "mean")


@dataclass(frozen=True, eq=False)
class Table:
    """Features and a target, with their names. `read_table` gives one.

    Parameters
    ----------
    X : ndarray of shape (n, p)
        The features.
    y : ndarray of shape (n,)
        The target. If it was text, these are positions in `labels`.
    names : list of str
        The features' names.
    target : str
        The target's name.
    notes : list of str
        Every row and column that was left out or filled in.
    labels : list of str, optional
        The classes of a text target.
    filled : ndarray of bool, optional
        The cells of X that were missing and hold their column's mean, if there are any.

    Examples
    --------
    >>> table = cgmt.Table(np.eye(2), np.array([1.0, 2.0]), names=["a", "b"], target="y", notes=[])
    >>> table.X.shape
    (2, 2)
    """

    X: Array = field(repr=False)
    y: Array = field(repr=False)
    names: list[str]
    target: str
    notes: list[str]
    labels: list[str] | None = None
    filled: NDArray[np.bool_] | None = field(default=None, repr=False)

    def as_read(self) -> tuple[Array, Array]:
        """X and y, with NaN in the filled cells."""
        X, y = checked_data(self.X, self.y)
        return with_gaps(X, self.filled), y


def read_table(
    path: str | PathLike[str],
    target: str,
    *,
    drop: str | Sequence[str] = (),
    missing: str = "refuse",
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    classes: bool = False,
) -> Table:
    """Read a table of numbers. Every column but the target and those in `drop` is a feature.

    Parameters
    ----------
    path : path
        A CSV, TSV or npz file, or with the extra "data" a Parquet file or a workbook.
    target : str
        The name of the column to predict.
    drop : str or sequence of str, optional
        Columns to leave out, by name or by a pattern such as "id*".
    missing : {"refuse", "drop-rows", "mean"}, default "refuse"
        What to do about empty cells. "mean" fills a feature's with its mean.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if no cell shows it.
    sheet : str, optional
        The sheet of a workbook.
    encoding : str, default "utf-8"
        The encoding of a text file.
    classes : bool, default False
        Whether the target may hold text labels.

    Returns
    -------
    Table
        With `X`, `y`, the features' `names`, and `notes` on what was left out or filled in.

    Raises
    ------
    TableError
        If the file has a fault. It names the row and the column, and a remedy.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("houses.csv").write_text("id,rooms,price\\n1,3,250\\n2,5,400\\n")
    >>> table = cgmt.read_table("houses.csv", "price", drop="id")
    >>> table.names, table.y.tolist(), table.notes
    (['rooms'], [250.0, 400.0], ["Left out column 'id'."])
    """
    one_of("missing", missing, MISSING_RULES)
    if decimal is not None:
        one_of("decimal", decimal, (".", ","))
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise ArgumentError("encoding", f"must name a text encoding, such as cp1252, got {encoding!r}") from None
    try:
        source = _open(Path(path), target, decimal, sheet, encoding)
        return _select(source, target, [drop] if isinstance(drop, str) else list(drop), missing, classes)
    except UnicodeError:
        problem = f"{path} is not {encoding} text: save it as UTF-8, or name its encoding"
        raise TableError(problem, ("encoding", "cp1252"), ("encoding", "utf-16")) from None
    except TableError as error:
        remedies = [
            (option, value) for option, value in error.remedies if (option, key(value)) != ("drop", key(target))
        ]
        is_label = error.problem.endswith("not a number") and not remedies
        hint = "; a target of two classes needs --classify (in Python, classes=True)" * is_label
        raise TableError(f"{path}: {error.problem}{hint}", *remedies) from None


def _open(path: Path, target: str, decimal: str | None, sheet: str | None, encoding: str) -> readers.Source:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise TableError(f"it has {size / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:.0f} GB")
    if not path.is_file():
        raise TableError("it must be a regular file, since it is read more than once")
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        return readers.read_workbook(path, target, decimal, sheet)
    if suffix in (".parquet", ".pq"):
        return readers.read_parquet(path, decimal)
    if suffix == ".npz":
        return readers.read_arrays(path, target, decimal)
    return readers.read_text(path, target, decimal, encoding)


def _select(source: readers.Source, target: str, drop: list[str], missing: str, classes: bool) -> Table:
    given = [name_of(cell) for cell in source.header]
    names = [name or unnamed(position) for position, name in enumerate(given, 1)]
    wanted = choose_columns(names, target, [*drop, *source.companions])
    labels = Labels() if classes else None
    values, rows = source.numbers(readers.Request(names, wanted, labels))
    left_out = [names[position] for position in sorted(set(range(len(names))) - set(wanted))]
    notes = [f"Left out {_listed('column', [repr(name) for name in left_out])}."] if left_out else []
    if not len(values):
        raise TableError("there are no rows below the header")

    # Spreadsheets leave empty unnamed columns around a table. One with values is usually a row index.
    empty = np.isnan(values)
    nameless = np.array([not given[position] for position in wanted[:-1]] + [False])
    for index in np.flatnonzero(nameless & ~empty.all(axis=0)):
        name = names[wanted[index]]
        raise TableError(f"{name} has values but no name; if it is a feature, name it", ("drop", name))
    if nameless.any():
        values, empty, wanted = values[:, ~nameless], empty[:, ~nameless], np.array(wanted)[~nameless].tolist()
    names = [names[position] for position in wanted]
    if len(names) < 2:
        raise TableError("no column is left as a feature")
    if empty.any():
        values = _kept_rows(values, names, rows, missing, notes)
    y, texts = labels.in_order(values[:, -1]) if labels and labels.seen else (values[:, -1].copy(), None)
    X, filled = np.ascontiguousarray(values[:, :-1]), None
    if empty.any() and (gaps := np.isnan(X)).any():
        X, filled = np.where(gaps, observed_means(X), X), gaps
    return Table(X, y, names[:-1], names[-1], notes, texts, filled)


def _kept_rows(values: Array, names: list[str], rows: Sequence[int], missing: str, notes: list[str]) -> Array:
    """The rows that are kept. Any cell that is still NaN is to be filled."""
    empty = np.isnan(values)
    for column in np.flatnonzero(empty.all(axis=0)):
        raise TableError(f"column {names[column]!r} has no value in any row", ("drop", names[column]))
    if missing == "refuse":
        row, column = np.argwhere(empty)[0].tolist()
        more = f" ({empty.sum():,} cells are missing in all)" * bool(empty.sum() > 1)
        problem = f"column {names[column]!r} has no value in row {rows[row]}{more}"
        raise TableError(problem, ("missing", "drop-rows"), ("missing", "mean"))
    dropped = empty.any(axis=1) if missing == "drop-rows" else empty[:, -1]
    values, empty = values[~dropped], empty[~dropped]
    if empty.all(axis=0).any():
        raise TableError("leaving out the rows with missing cells leaves a column with no value")
    if dropped.any():
        notes.append(f"Left out {_listed('row', list(map(str, np.array(rows)[dropped])))}, for missing cells.")
    if empty.any():
        columns = [repr(names[i]) for i in np.flatnonzero(empty.any(axis=0))]
        notes.append(f"Filled {empty.sum():,} missing cells with the mean, in {_listed('column', columns)}.")
    return values


def _listed(noun: str, items: list[str]) -> str:
    if len(items) == 1:
        return f"{noun} {items[0]}"
    return f"{len(items):,} {noun}s: {', '.join(items[:10])}{', ...' * (len(items) > 10)}"
