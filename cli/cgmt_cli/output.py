"""Results go to standard output; notes and progress go to standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from cgmt.output.columns import Columns

_LINE_WIDTH = 130
# Seconds before a status line appears, and between two on a terminal and in a log file.
_STATUS_DELAY = 1.0
_TERMINAL_INTERVAL = 0.2
_LOG_INTERVAL = 10.0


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


class Status:
    """A line that says what a long command is doing, and for how long it has run.

    A thread draws it, since one step, such as a single large fit, may take many seconds. So nothing else may be
    printed while it is `shown`.
    """

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._text = ""

    def count_fits(self, done: int, total: None) -> None:
        self._text = f"Fitting: {done:,} fit{'s' * (done > 1)} done"

    @contextmanager
    def shown(self, text: str) -> Iterator[None]:
        self._text = text
        has_ended = threading.Event()
        drawer = threading.Thread(target=self._draw, args=[has_ended], daemon=True)
        drawer.start()
        try:
            yield
        finally:
            has_ended.set()
            drawer.join()

    def _draw(self, has_ended: threading.Event) -> None:
        is_terminal = sys.stderr.isatty()
        wait = max(self._start + _STATUS_DELAY - time.monotonic(), _TERMINAL_INTERVAL)
        width = 0
        while not has_ended.wait(wait):
            line = f"{self._text} ({time.monotonic() - self._start:.0f} s)"
            width = max(width, len(line))
            click.echo(f"\r{line:{width}}" if is_terminal else line, nl=not is_terminal, err=True)
            wait = _TERMINAL_INTERVAL if is_terminal else _LOG_INTERVAL
        if is_terminal and width:
            click.echo(f"\r{'':{width}}\r", nl=False, err=True)
