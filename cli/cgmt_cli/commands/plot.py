"""cgmt plot"""

from pathlib import Path
from typing import Any

import click

from cgmt_cli import options
from cgmt_cli.output import note, progress_bar


@click.group()
def plot() -> None:
    """Draw a figure as PNG, PDF or SVG.

    \b
        cgmt plot tradeoff -o tradeoff.pdf
        cgmt plot double-descent -o descent.png --p 1000 --data descent.csv
    """


def _add(name: str, summary: str, *own_options: options.Decorator) -> None:
    @plot.command(name, help=summary, epilog=options.GRID_HELP)
    @click.option("-o", "--output", type=options.FIGURE_FILE, required=True, help="A .png, .pdf or .svg file.")
    @click.option("--data", type=options.OutputFile(), help="Also save the figure's numbers, as CSV.")
    @options.group(*own_options, options.samples, options.scales, options.model, options.trials)
    def command(output: Path, data: Path | None, **given: Any) -> None:
        spectrum = Path(given["spectrum"]) if given["spectrum"] else None
        options.check_distinct(spectrum=spectrum, output=output, data=data, store=given["store"])
        for option in ("trials", "design", "noise", "store", "scheduler"):
            if given[option] is not None and given["p"] is None and name != "convergence":
                raise click.UsageError(f"--{option} is for simulated dots, which need --p")
        settings = options.settings(given, keep_p=True, needs_delta=False)
        from cgmt import plots

        with progress_bar() as progress:
            drawn = getattr(plots, name.replace("-", "_"))(**settings, progress=progress)
        drawn.save(output)
        if data:
            drawn.save_data(data)
        note(f"Wrote {output}" + (f" and {data}" if data else ""))


_REFERENCES = click.option(
    "--estimator",
    type=click.Choice(options.BASELINES.split()),
    multiple=True,
    callback=lambda _, __, names: list(names),
    help="Add an ordinary estimator for reference. Repeatable.",
)
_DOTS = options.features("Add dots from real training with this many features.")
_add(
    "tradeoff",
    "AR against SR as the training radius varies, with the Pareto front.",
    options.delta("1,2,5,20"),
    options.eps("from 0 until the estimator is zero"),
    options.eps_test("0.5"),
    _REFERENCES,
    _DOTS,
)
_add(
    "double-descent",
    "SR against p/n, a curve for each training radius.",
    options.eps("0,0.1,0.3,0.5,0.8"),
    options.delta("p/n up to 3"),
    _REFERENCES,
    _DOTS,
)
_add(
    "risk",
    "SR against the training radius, a curve for each delta.",
    options.delta("0.5,0.7,1.5,2,10"),
    options.eps("from 0 to past the zero estimator"),
    _REFERENCES,
    _DOTS,
)
_add(
    "phase",
    "A map of SR over delta and eps, with the phase boundaries.",
    options.delta("0.1:10:161:log"),
    options.eps("from 0 to past the boundary"),
    _DOTS,
)
_add(
    "convergence",
    "The distance of real training from the prediction, against p.",
    options.numbers("--delta", "Samples per feature, n/p.", "2"),
    options.eps("0.5"),
    options.features("Numbers of features.", "30 to 30000"),
)
