"""Options of the commands that read a user's table."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import cgmt
from cgmt.checks.errors import Remedy, TableError
from cgmt_cli.options import Decorator, choice, group, option_name
from cgmt_cli.output import Status, note

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_READING = (
    *("target", "drop", "keep", "categorical", "missing", "groups", "time", "weights"),
    *("na", "header", "decimal", "sheet", "encoding"),
)


class TableFaults(Exception):
    """A table's faults, a line each, with the remedies as the running command spells them."""


def repeatable(name: str, text: str, metavar: str = "COLUMN") -> Decorator:
    return click.option(name, multiple=True, metavar=metavar, help=f"{text} Repeatable.")


file_format = group(
    repeatable("--na", "A mark for a missing cell, such as -999.", metavar="[COLUMN=]VALUE"),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether there is a header. Without one, the columns are named 1, 2, ...  [default: it is searched for]",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if no cell shows it."),
    click.option("--sheet", help="The sheet of a workbook, if several have such a table."),
    click.option("--encoding", help="The encoding of a text file.  [default: utf-8]"),
)


def reading(required: bool) -> Decorator:
    return group(
        click.option("--target", required=required, metavar="COLUMN", help="The column to predict."),
        repeatable("--drop", "Leave out a column, a pattern like 'id*', or 'row 12'."),
        repeatable("--keep", "Use a column or 'row 12' as it stands, though it looks like an identifier or a total."),
        repeatable("--categorical", "A column whose numbers are levels."),
        choice("--missing", "refuse drop-rows mean", "What to do about missing cells; mean fills them in."),
        file_format,
    )


table = group(
    click.argument("data", type=INPUT_FILE),
    reading(required=True),
    click.option("--intercept/--no-intercept", default=True, show_default=True, help="Fit an unpenalised intercept."),
    click.option(
        "--standardize/--no-standardize",
        default=True,
        show_default=True,
        help="Divide each column by its standard deviation, so that radii are in those units.",
    ),
)


@contextmanager
def spelling_remedies() -> Iterator[None]:
    try:
        yield
    except TableError as error:
        raise TableFaults(error.explain(_spelled)) from None


def _spelled(remedy: Remedy) -> str | None:
    """None if the running command lacks one of the options."""
    offered = {name for parameter in click.get_current_context().command.params for name in parameter.opts}
    words = []
    for name, value in remedy.items():
        option = option_name(name)
        if option not in offered:
            return None
        if isinstance(value, bool):
            words.append(option if value else option.replace("--", "--no-"))
        else:
            words += [f"{option} {shlex.quote(each)}" for each in ([value] if isinstance(value, str) else value)]
    return " ".join(words)


def take_reading(given: dict[str, Any]) -> dict[str, Any]:
    """Take the options of `cgmt.read_table` out of those given."""
    return {name: value for name in _READING if (value := given.pop(name, None)) not in (None, ())}


def read_and_report(path: Path, options: dict[str, Any], status: Status) -> "cgmt.Table":
    from cgmt.tables.findings import counted

    with spelling_remedies(), status.shown("Reading"):
        read = cgmt.read_table(path, **options)
    size = f"{counted(len(read.y), 'row')} and {counted(len(read.names), 'feature')}"
    note(f"Read {size}; the target is {read.target!r}.")
    if read.notes:
        note(" ".join(read.notes))
    return read


def read_table(given: dict[str, Any], status: Status, classes: bool = False) -> "cgmt.Table":
    """Read the table of the `table` options, and leave only those for fitting in `given`."""
    return read_and_report(given.pop("data"), {**take_reading(given), "classes": classes}, status)
