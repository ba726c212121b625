"""Options of the commands that read a user's table."""

from pathlib import Path
from typing import Any

import click

import cgmt
from cgmt_cli.options import Decorator, choice, group
from cgmt_cli.output import note


def reading(required: bool) -> Decorator:
    return group(
        click.option("--target", required=required, metavar="COLUMN", help="The column to predict."),
        click.option(
            "--drop", multiple=True, metavar="COLUMN", help="Leave out a column, or a pattern like 'id*'. Repeatable."
        ),
        choice("--missing", "refuse drop-rows mean", "What to do about empty cells; mean fills them in."),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if no cell shows it."),
        click.option("--sheet", help="The sheet of a workbook, if several have the target."),
        click.option("--encoding", help="The encoding of a text file.  [default: utf-8]"),
    )


table = group(
    click.argument("data", type=click.Path(exists=True, dir_okay=False, path_type=Path)),
    reading(required=True),
    click.option("--intercept/--no-intercept", default=True, show_default=True, help="Fit an unpenalised intercept."),
    click.option(
        "--standardize/--no-standardize",
        default=True,
        show_default=True,
        help="Divide each column by its standard deviation, so that radii are in those units.",
    ),
)


def take_reading(given: dict[str, Any]) -> dict[str, Any]:
    """Take the `reading` options out of those given."""
    names = "target", "drop", "missing", "decimal", "sheet", "encoding"
    return {name: value for name in names if (value := given.pop(name)) is not None}


def read_and_report(path: Path, options: dict[str, Any]) -> Any:
    read = cgmt.read_table(path, **options)
    note(f"Read {len(read.y):,} rows and {len(read.names):,} feature columns; the target is {read.target!r}.")
    for line in read.notes:
        note(line)
    return read


def read_table(given: dict[str, Any], classes: bool = False) -> Any:
    """Read the table of the `table` options, and leave only those for fitting in `given`."""
    read = read_and_report(given.pop("data"), {**take_reading(given), "classes": classes})
    if given["standardize"]:
        note("Columns are standardised, so radii are in standard deviations (--no-standardize keeps their units).")
    return read
