"""The entry point: it runs a command, and turns each way of ending into one line and an exit status."""

import io
import os
import sys
from collections.abc import Sequence

import click

import cgmt
from cgmt.checks.errors import ArgumentError, ConvergenceError, MissingExtraError
from cgmt_cli.commands import apply, fit, forecast, pareto, plan, plot, predict, reproduce, simulate
from cgmt_cli.options import option_name
from cgmt_cli.table_options import TableFaults

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(cgmt.__version__, prog_name="cgmt")
def cli() -> None:
    """Adversarially trained linear regression: exact risks, and real training to check them.

    SR is the standard risk (the mean squared error on new data). AR is the adversarial risk (the
    same when an attacker moves each input by up to --eps-test). Start with:

    \b
        cgmt predict --delta 2 --eps 0.5
    """


for command in (
    predict.predict,
    pareto.pareto,
    simulate.simulate,
    simulate.compare,
    plot.plot,
    plan.plan,
    fit.fit,
    apply.apply,
    forecast.forecast,
    reproduce.reproduce,
):
    cli.add_command(command)


def main(arguments: Sequence[str] | None = None) -> int:
    # On Windows, redirected output has a code page that lacks most letters. Saved files are UTF-8 too.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Otherwise the allocator of polars keeps a whole file's worth of freed memory, just while a fit needs its own.
    os.environ["_RJEM_MALLOC_CONF"] = "dirty_decay_ms:0,muzzy_decay_ms:0"
    try:
        # A pattern such as --drop 'id*' names columns, and click on Windows would match it against files.
        cli.main(arguments, prog_name="cgmt", standalone_mode=False, windows_expand_args=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        return BAD_INPUT
    except TableFaults as error:
        click.echo(f"Error: {error}", err=True)
        return BAD_INPUT
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except ArgumentError as error:
        return _fail(f"{option_name(error.name)} {error.complaint}", BAD_INPUT)
    except ValueError as error:
        return _fail(str(error), BAD_INPUT)
    except (click.Abort, KeyboardInterrupt):
        return _fail("interrupted", INTERRUPTED)
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except (ConvergenceError, MissingExtraError, OSError) as error:
        return _fail(str(error), FAILED)
    except MemoryError:
        return _fail("out of memory", FAILED)
    return 0


def _fail(message: str, status: int) -> int:
    click.echo("Error: " + " ".join(message.split()), err=True)
    return status
