"""Finished trials, in an SQLite file. docs/simulation.md describes the format.

Only SQLite may open the file. On POSIX, closing any other descriptor of it drops all the locks that
the process holds on it, and two writers then damage it.
"""

import json
import random
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import TypeAlias, TypeVar

from cgmt.checks.errors import ArgumentError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"cgmt")
_SCHEMA = """CREATE TABLE trials (
    setting TEXT NOT NULL, trial INTEGER NOT NULL, measurement TEXT NOT NULL, PRIMARY KEY (setting, trial)
) WITHOUT ROWID"""
# Python cannot see Ctrl-C while SQLite waits for a lock, so a long wait is made of short ones.
_ATTEMPT_SECONDS = 0.1
_PATIENCE_SECONDS = 120

# What names a case, and what a trial of it gave. Both are kept as JSON.
Key: TypeAlias = Mapping[str, float | str | None]
Stored: TypeAlias = Mapping[str, float | list[float]]
Value = TypeVar("Value")


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def load(self, setting: Key, trials: int) -> dict[int, Stored]:
        query = "SELECT trial, measurement FROM trials WHERE setting = ? AND trial < ?"
        rows = _once_unlocked(lambda: self._connection.execute(query, (_text(setting), trials)).fetchall())
        return {trial: json.loads(text) for trial, text in rows}

    def save(self, rows: Iterable[tuple[Key, int, Stored]]) -> None:
        """Commit all the rows or none. A trial that another run has saved meanwhile stays as it is."""
        texts = [(_text(setting), trial, _text(measurement)) for setting, trial, measurement in rows]

        def insert() -> None:
            with _writing(self._connection):
                self._connection.executemany("INSERT OR IGNORE INTO trials VALUES (?, ?, ?)", texts)

        _once_unlocked(insert)


@contextmanager
def open_store(path: str | PathLike[str] | None) -> Iterator[Store | None]:
    """The store at this path, made if need be; None for no path."""
    if path is None:
        yield None
        return
    try:
        connection = _connect(Path(path))
    except (OSError, sqlite3.Error) as error:
        raise ArgumentError("store", f"cannot be opened: {path}: {error}") from None
    with closing(connection):
        try:
            yield Store(connection)
        except sqlite3.Error as error:
            raise OSError(f"the store {path} failed: {error}") from None


def _connect(path: Path) -> sqlite3.Connection:
    if not _is_new(path) and not _is_store(path):
        raise ArgumentError("store", f"must be a cgmt store or a new file, but {path} is something else")
    # The default journal, unlike a write-ahead log, works on network file systems.
    connection = sqlite3.connect(path.resolve(), timeout=_ATTEMPT_SECONDS, isolation_level=None)
    try:
        version = _once_unlocked(lambda: _version(connection) or _create(connection))
        if version != FORMAT_VERSION:
            raise ArgumentError("store", f"{path} has format {version}, which needs a newer cgmt")
    except BaseException:
        connection.close()
        raise
    return connection


def _is_new(path: Path) -> bool:
    return not path.exists() or (path.is_file() and path.stat().st_size == 0)


def _is_store(path: Path) -> bool:
    """SQLite may write to a database merely to read it, so a stranger's file is opened as immutable."""
    if not path.is_file():
        return False
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
        try:
            # Another run may be in mid-commit. This excuses a header that counts pages which are not written yet.
            connection.execute("PRAGMA writable_schema = ON")
            return bool(connection.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID)
        except sqlite3.DatabaseError:
            return False


def _version(connection: sqlite3.Connection) -> int:
    """The format of the store, or 0 if it is empty."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _create(connection: sqlite3.Connection) -> int:
    """Make the table, unless another run just has, and give the store's format."""
    with _writing(connection):
        if _version(connection) == 0:
            connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            connection.execute(_SCHEMA)
        return _version(connection)


@contextmanager
def _writing(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    try:
        yield
        connection.commit()
    finally:
        connection.rollback()  # after a commit that failed, this lets the readers in again


def _once_unlocked(action: Callable[[], Value]) -> Value:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return action()
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            if time.monotonic() > deadline:
                raise sqlite3.OperationalError(f"another program kept it locked for {_PATIENCE_SECONDS} s") from None
        time.sleep(random.SystemRandom().uniform(0, _ATTEMPT_SECONDS))  # so that rivals do not retry in step


def _text(value: Key | Stored) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
