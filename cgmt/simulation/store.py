"""Finished trials, in an SQLite file. docs/simulation.md describes the format."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from cgmt.model.errors import ArgumentError

FORMAT_VERSION = 1
_APPLICATION_ID = b"cgmt"
_SCHEMA = """CREATE TABLE trials (
    setting TEXT NOT NULL, trial INTEGER NOT NULL, measurement TEXT NOT NULL, PRIMARY KEY (setting, trial)
) WITHOUT ROWID"""


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def load(self, setting: Mapping[str, Any], trials: int) -> dict[int, Any]:
        query = "SELECT trial, measurement FROM trials WHERE setting = ? AND trial < ?"
        return {trial: json.loads(text) for trial, text in self._connection.execute(query, (_text(setting), trials))}

    def save(self, rows: Iterable[tuple[Mapping[str, Any], int, Any]]) -> None:
        """Commit all the rows or none. A trial that another run has saved meanwhile stays as it is."""
        texts = [(_text(setting), trial, _text(measurement)) for setting, trial, measurement in rows]
        with self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            self._connection.executemany("INSERT OR IGNORE INTO trials VALUES (?, ?, ?)", texts)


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
    # SQLite may write to a database merely to read it, so a stranger's file is judged by its header.
    if path.exists() and (not path.is_file() or path.stat().st_size):
        header = b""
        if path.is_file():
            with open(path, "rb") as stream:
                header = stream.read(72)
        if not header.startswith(b"SQLite format 3\0") or header[68:] != _APPLICATION_ID:
            raise ArgumentError("store", f"must be a cgmt store or a new file, but {path} is something else")
    # The default journal, unlike a write-ahead log, works on network file systems.
    connection = sqlite3.connect(path.resolve(), timeout=120, isolation_level=None)
    try:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version == 0:
                connection.execute(f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}")
                connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                connection.execute(_SCHEMA)
            elif version != FORMAT_VERSION:
                raise ArgumentError("store", f"{path} has format {version}, which needs a newer cgmt")
    except BaseException:
        connection.close()
        raise
    return connection


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
