"""Parquet and npz files. Both say how large they are before they are loaded."""

import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cgmt.checks.errors import TableError
from cgmt.tables.findings import counted
from cgmt.tables.reading.frames import from_array, from_polars
from cgmt.tables.reading.grid import Grid, Request, check_bytes, check_cells
from cgmt.tables.reading.names import key
from cgmt.tables.reading.text_files import ARCHIVE_ERRORS

_FLOAT_BYTES = 8
# An array with no rows takes no memory, however many columns it claims.
_MOST_COLUMNS = 10**7


def read_parquet(path: Path, request: Request) -> Grid:
    try:
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        check_cells(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        # A long text that is stored once may stand in every row.
        lengths = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.len_bytes().cast(pl.UInt64)
        check_bytes(int(scan.select(lengths.sum()).collect().to_numpy().sum()), "its text")
        return from_polars(scan.collect(), request)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise TableError(f"it cannot be read as Parquet: {str(error).splitlines()[0]}") from None


def read_npz(path: Path, request: Request) -> Grid:
    """A vector is a column under its own name, and the columns of a matrix X are X0, X1, ..."""
    matrices = _load(path)
    wanted = set(map(key, request.anchors))
    names = {name: _column_names(name, matrix) for name, matrix in matrices.items()}
    anchored = [name for name in matrices if wanted.intersection(map(key, names[name]))]
    height = len(matrices[anchored[0]]) if anchored else 0

    header: list[str] = []
    columns: list[pl.Series] = []
    companions: list[int] = []
    unusable: dict[int, str] = {}
    for name, matrix in matrices.items():
        positions = range(len(header), len(header) + matrix.shape[1])
        header += names[name]
        if len(matrix) == height:
            columns += map(from_array, np.asfortranarray(matrix).T)
        else:
            columns += [pl.repeat(None, height, eager=True)] * len(positions)
            unusable |= dict.fromkeys(positions, f"has {counted(len(matrix), 'row')}, where the table has {height:,}")
        # Beside a matrix of features, the target's own matrix holds other targets.
        if name in anchored and len(matrices) > 1:
            companions += [position for position in positions if key(header[position]) not in wanted]
    return Grid(header, columns, np.arange(1, height + 1), companions=companions, unusable=unusable)


def _column_names(name: str, matrix: NDArray[Any]) -> list[str]:
    return [name] if matrix.shape[1] == 1 else [f"{name}{index}" for index in range(matrix.shape[1])]


def _load(path: Path) -> dict[str, NDArray[Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if name.endswith(".npy")]
            check_bytes(sum(_loaded_bytes(archive, member) for member in members), "its arrays")
            return {member.removesuffix(".npy"): _matrix(archive, member) for member in members}
    except TableError:
        raise
    except (*ARCHIVE_ERRORS, ValueError, RuntimeError) as error:
        raise TableError(f"it is damaged, or holds no NumPy arrays of numbers: {error}") from None


def _loaded_bytes(archive: zipfile.ZipFile, member: str) -> int:
    """From the array's header. Small integers count as the floats that they become."""
    with archive.open(member) as stream:
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    if math.prod(shape[1:]) > _MOST_COLUMNS:
        raise TableError(f"its array {member.removesuffix('.npy')!r} has more than {_MOST_COLUMNS:,} columns")
    return math.prod(shape) * max(dtype.itemsize, _FLOAT_BYTES)


def _matrix(archive: zipfile.ZipFile, member: str) -> NDArray[Any]:
    with archive.open(member) as stream:
        values = np.atleast_1d(np.lib.format.read_array(stream, allow_pickle=False))
    return values.reshape(len(values), math.prod(values.shape[1:]))
