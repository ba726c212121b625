"""cgmt reproduce"""

from pathlib import Path
from typing import Any

import click

import cgmt
from cgmt.reproduce.names import FIGURES
from cgmt_cli import options, table_options
from cgmt_cli.output import Status, note, progress_bar


@click.command()
@click.argument("figures", nargs=-1, type=click.Choice(list(FIGURES)), metavar="[FIGURE]...")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), help="The folder to write to.")
@click.option("--list", "only_list", is_flag=True, help="Name the figures, and stop.")
@click.option("--quick", is_flag=True, help="Small sizes and few draws.")
@click.option("--image", type=click.Choice(["png", "pdf", "svg"]), default="png", show_default=True, help="File type.")
@click.option(
    "--genotypes",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table of markers for ribeiro-6, read as by cgmt fit.  [default: simulated ones]",
)
@table_options.reading(required=False)
@click.option("--seed", type=int, default=0, show_default=True, help="Seed of the random data.")
@options.running
def reproduce(figures: tuple[str, ...], output: Path | None, only_list: bool, image: str, **given: Any) -> None:
    """Draw the figures of both papers, each with a CSV of its numbers.

    With no FIGURE, draw all of them. Finished trials are kept in --store, by default trials.db in
    the folder, so the same command carries on after an interruption.

    \b
        cgmt reproduce --quick -o figures
        cgmt reproduce ribeiro-6 -o figures --genotypes wheat.csv --target yield
    """
    if only_list:
        click.echo("\n".join(f"{name:24}{summary}" for name, summary in FIGURES.items()))
        return
    if output is None:
        raise click.UsageError("give -o FOLDER, or --list")
    source = given.pop("genotypes")
    reading = table_options.take_reading(given)
    if (source is None) != ("target" not in reading):
        raise click.UsageError("--genotypes and --target go together")
    table = None if source is None else table_options.read_and_report(source, reading, Status())
    names = dict.fromkeys(figures or FIGURES)
    given["store"] = given["store"] or output / "trials.db"
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise click.BadParameter(f"cannot make {output}: {error.strerror}", param_hint="'--output'") from None
    for path in (output / f"{name}.{suffix}" for name in names for suffix in (image, "csv")):
        options.check_distinct(
            output=options.OutputFile().convert(path, None, None), genotypes=source, store=given["store"]
        )
    for name in names:
        with progress_bar() as progress:
            drawn = cgmt.paper_figure(name, genotype_table=table, progress=progress, **given)
        drawn.save(output / f"{name}.{image}")
        drawn.save_data(output / f"{name}.csv")
        note(f"Wrote {output / name}.{image} and .csv")
