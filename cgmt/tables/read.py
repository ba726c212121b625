"""Reading a user's table."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from cgmt.checks.arguments import one_of
from cgmt.checks.errors import Remedy
from cgmt.tables.cleaning.assemble import assemble
from cgmt.tables.cleaning.roles import Choices
from cgmt.tables.findings import findings_in
from cgmt.tables.reading.grid import Request
from cgmt.tables.reading.header import HeaderNotFoundError
from cgmt.tables.reading.names import key, listed, name_of, no_such_column, rows_named
from cgmt.tables.reading.sources import read_grid, source_name
from cgmt.tables.schema import MISSING_RULES
from cgmt.tables.table import Table, TableSource


def read_table(
    path: TableSource,
    target: str,
    *,
    drop: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    missing: str = "refuse",
    na: str | float | Sequence[str | float] = (),
    groups: str | None = None,
    time: str | None = None,
    weights: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    classes: bool = False,
) -> Table:
    """Read a table as it was published. Text becomes indicators, and identifiers and totals are left out.

    Parameters
    ----------
    path : path or DataFrame
        A text file, which may be compressed; Parquet; npz; a DataFrame of pandas or polars; or with the extra "data"
        a workbook.
    target : str
        The name of the column to predict.
    drop : str or sequence of str, optional
        Columns to leave out, by name or by a pattern such as "id*", and rows, such as "row 12".
    keep : str or sequence of str, optional
        Columns and rows to use as they stand, though they look like identifiers, dates, codes or totals.
    categorical : str or sequence of str, optional
        Columns whose numbers are levels.
    missing : {"refuse", "drop-rows", "mean"}, default "refuse"
        What to do about missing cells. "mean" fills a feature's with its mean.
    na : str, float or sequence of them, optional
        More marks for a missing cell, such as -999. "age=99" is one for a single column.
    groups : str, optional
        The column that says which rows are related. They are held out together.
    time : str, optional
        The column of dates or numbers that orders the rows. They are then predicted only from earlier ones.
    weights : str, optional
        The column of the rows' weights. A whole number counts as that many copies of its row.
    header : bool, optional
        False names the columns "1", "2", ... True takes the row that names the target, even if it looks like data.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if no cell shows it.
    sheet : str, optional
        The sheet of a workbook.
    encoding : str, default "utf-8"
        The encoding of a text file.
    classes : bool, default False
        Whether the target holds class labels.

    Returns
    -------
    Table
        With `X`, `y`, the features' `names`, and `notes` on what was left out or filled in.

    Raises
    ------
    TableError
        If the table has faults. It names each one's row and column, and its remedies.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("houses.csv").write_text("id,rooms,side,price\\n1,3,east,$250\\n2,5,west,$400\\n3,4,West,$310\\n")
    >>> table = cgmt.read_table("houses.csv", "price")
    >>> table.names, table.y.tolist()
    (['rooms', 'side=West'], [250.0, 400.0, 310.0])
    >>> table.notes[0]
    "Left out column 'id' as an identifier; --keep restores it."
    """
    choices = Choices(
        target=name_of(target),
        drop=listed(drop),
        keep=listed(keep),
        categorical=listed(categorical),
        na=listed(na),
        missing=one_of("missing", missing, MISSING_RULES),
        classes=classes,
        groups=None if groups is None else name_of(groups),
        time=None if time is None else name_of(time),
        weights=None if weights is None else name_of(weights),
    )
    verbatim = [*choices.keep, *filter(None, [choices.groups, choices.time])]
    used = [choices.target, *verbatim, *choices.categorical, *filter(None, [choices.weights])]
    request = Request(
        anchors=[choices.target],
        header=header,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
        dropped_rows=rows_named(choices.drop),
        is_verbatim=lambda name: _is_among(name, verbatim),
        is_unused=lambda name: _is_among(name, choices.drop) and not _is_among(name, used),
    )

    def works(remedy: Remedy) -> bool:
        """The columns of times and of weights are read even if they are dropped."""
        return remedy.get("drop", "") not in (choices.time, choices.weights)

    try:
        with findings_in(source_name(path), works) as findings:
            return assemble(read_grid(path, request, findings), choices, header is not False, findings)
    except HeaderNotFoundError as error:
        raise no_such_column("target", choices.target, error.names) from None


def _is_among(name: str, patterns: Iterable[str]) -> bool:
    return any(key(name) == key(pattern) or fnmatchcase(key(name), key(pattern)) for pattern in patterns)
