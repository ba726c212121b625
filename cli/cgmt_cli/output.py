"""Results go to standard output; notes and progress go to standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from cgmt.output.columns import Columns

_LINE_WIDTH = 130


def note(text: str) -> None:
    sys.stdout.flush()
    click.echo(text, err=True)


def show(columns: "Columns", output_format: str, figures: int = 12) -> None:
    from cgmt.output.columns import blocks
    from cgmt.output.formats import write_csv, write_json

    if output_format == "csv":
        write_csv(columns, sys.stdout)
    elif output_format == "json":
        write_json(columns, sys.stdout)
    else:
        for block in blocks(columns):
            sys.stdout.write(_readable(block, figures) + "\n")


def _readable(columns: "Columns", figures: int) -> str:
    """The table, or where that is too wide for a terminal, the same with its constant columns listed above."""
    from cgmt.output.columns import row_count
    from cgmt.output.formats import format_table, format_value

    header = format_table({name: column[:20] for name, column in columns.items()}, figures).partition("\n")[0]
    if len(header) <= _LINE_WIDTH:
        return format_table(columns, figures)
    first = {name: format_value(name, column[:1].tolist()[0], figures) for name, column in columns.items()}
    if row_count(columns) == 1:
        width = max(map(len, first))
        return "\n".join(f"{name:{width}}  {text}" for name, text in first.items() if text)
    constant = [name for name, column in columns.items() if len(set(column.tolist())) == 1]
    varying = {name: column for name, column in columns.items() if name not in constant} or columns
    heading = ", ".join(f"{name} = {first[name]}" for name in constant if first[name])
    return f"{heading}\n{format_table(varying, figures)}".lstrip("\n")


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """A callback that draws a bar once a run has lasted a second."""
    bar: Any = None

    def update(done: int, total: int) -> None:
        nonlocal bar
        if bar is not None and (total != bar.total or done < bar.n):
            bar.close()
            bar = None
        if bar is None:
            from tqdm import tqdm

            if done:
                note(f"The store has {done:,} of the {total:,} fits already.")
            # A log file gets a line now and then, not ten a second.
            interval = 0.1 if sys.stderr.isatty() else 10
            bar = tqdm(total=total, initial=done, unit="fit", delay=1, leave=False, mininterval=interval)
        bar.update(done - bar.n)

    try:
        yield update
    finally:
        if bar is not None:
            bar.close()
