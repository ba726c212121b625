"""Which reader takes a source."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl

from cgmt.checks.errors import ArgumentError, TableError
from cgmt.tables.findings import Findings
from cgmt.tables.reading import binary, delimited, frames
from cgmt.tables.reading.grid import Grid, Request, check_bytes

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")


def source_name(source: object) -> str:
    """For messages."""
    return str(source) if isinstance(source, str | os.PathLike) else "the table"


def is_made_for_people(source: object) -> bool:
    """Text and workbooks are. A DataFrame, Parquet and npz hold nothing but rows."""
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() not in (*_PARQUET_SUFFIXES, ".npz")


def read_grid(source: object, request: Request, findings: Findings) -> Grid:
    grid = _read(source, request, findings)
    is_point_usual = grid.is_point_usual and request.is_point_usual
    return replace(grid, decimal=request.decimal or grid.decimal, is_point_usual=is_point_usual)


def _read(source: object, request: Request, findings: Findings) -> Grid:
    if isinstance(source, str | os.PathLike):
        return _read_file(Path(source), request, findings)
    if isinstance(source, pl.DataFrame):
        return frames.from_polars(source, request)
    pandas = sys.modules.get("pandas")  # whoever has one of its frames has imported it
    if pandas and isinstance(source, pandas.DataFrame):
        return frames.from_pandas(source, request)
    raise ArgumentError("table", f"must be a path, or a DataFrame of pandas or polars, got {type(source).__name__}")


def _read_file(path: Path, request: Request, findings: Findings) -> Grid:
    size = path.stat().st_size
    if not path.is_file():
        raise TableError("it must be a regular file, since it is read more than once")
    suffix = path.suffix.lower()
    if suffix in (".tar", ".tgz") or path.stem.lower().endswith(".tar"):
        raise TableError("it is a tar archive: unpack it, and name the table")
    if suffix in _PARQUET_SUFFIXES:
        return binary.read_parquet(path, request)
    if suffix == ".npz":
        return binary.read_npz(path, request)
    if suffix in _WORKBOOK_SUFFIXES:
        from cgmt.tables.reading.workbooks import read_workbook  # it needs an extra

        check_bytes(size, "its sheets")
        return read_workbook(path, request, findings)
    return delimited.read_text(path, request, findings)
