"""cgmt fit"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import cgmt
from cgmt_cli import options, table_options
from cgmt_cli.grids import NUMBERS, as_grid
from cgmt_cli.output import note, show

if TYPE_CHECKING:
    from cgmt.plots import Plot

_COEFFICIENTS_SHOWN = 50


def _radius(context: click.Context, parameter: click.Parameter, text: str) -> Any:
    return text.lower() if text.lower() in ("pivotal", "cv") else NUMBERS.convert(text, parameter, context)


@click.command()
@table_options.table
@click.option(
    "--eps",
    default="cv",
    callback=_radius,
    metavar="cv|NUMBERS|pivotal",
    show_default=True,
    help="The training radius. cv searches for the one with the least held-out SR, or the least AR if --eps-test "
    "is given; a list or a range gives the candidates. pivotal is a quick one that needs no noise level.",
)
@options.eps_test("--eps")
@options.attack
@click.option(
    "--classify", is_flag=True, help="The target has two classes: use the logistic loss, and report accuracies."
)
@click.option(
    "--folds",
    metavar="COUNT|loo",
    callback=lambda _, __, text: int(text) if text and text.isdecimal() else text,
    help="Folds, or for regression loo: leave-one-out.  [default: loo where it is cheap and sound, else 5 or 10]",
)
@click.option("--seed", type=int, help="Seed of the folds.  [default: 0]")
@click.option("-o", "--output", type=options.OutputFile(), help="Save the coefficients as CSV.")
@click.option("--plot", type=options.FIGURE_FILE, help="Draw the coefficients against the radius: .png, .pdf or .svg.")
@options.output_format
def fit(output: Path | None, plot: Path | None, output_format: str, classify: bool, **given: Any) -> None:
    """Train on your own table: CSV, TSV, Parquet, xlsx or npz.

    \b
        cgmt fit data.csv --target price
        cgmt fit data.xlsx --target price --drop id --attack linf -o coef.csv
    """
    options.check_distinct(X=given["data"], output=output, plot=plot)
    if classify and plot:
        raise click.UsageError("--plot draws the path of a regression, so it does not go with --classify")
    table = table_options.read_table(given, classes=classify)
    settings = as_grid(given)
    result = (cgmt.classify_table if classify else cgmt.fit_table)(table, **settings)
    if output:
        from cgmt.output.formats import save_csv

        save_csv(result.coefficients(), output)
    _report(result, output_format, settings)
    if plot:
        _draw(table, result, settings).save(plot)
    for path in filter(None, (output, plot)):
        note(f"Wrote {path}")


def _report(result: "cgmt.TableFit | cgmt.TableClassifier", output_format: str, settings: dict[str, Any]) -> None:
    import numpy as np

    coefficients = result.coefficients()
    summary = result.columns()
    count = len(coefficients["coef"])
    if output_format != "table":
        show({**coefficients, **{name: column.repeat(count) for name, column in summary.items()}}, output_format)
    else:
        show({name: column for name, column in summary.items() if name != "intercept"}, "table", result.figures)
        click.echo()
        nonzero = np.append(0, 1 + np.flatnonzero(result.coef))
        shown = (np.arange(count) if count <= _COEFFICIENTS_SHOWN else nonzero)[:_COEFFICIENTS_SHOWN]
        show({name: column[shown] for name, column in coefficients.items()}, "table", result.figures)
        if len(shown) < count:
            note(f"Shown: {len(shown) - 1} of {len(nonzero) - 1:,} nonzero coefficients. -o FILE saves them all.")
    fitted = "with" if settings["intercept"] else "without"
    note(f"Fitted {fitted} an intercept; coefficients are in the table's own units.")
    exact = "Up to the radius `interpolation` the fit is exact on every row. " * ("interpolation" in summary)
    note(f"{exact}From the radius `zero` on, all coefficients are 0.")
    note(f"The {'risks sr and ar' if 'sr' in summary else 'accuracies'} are on held-out rows, by {result.method}.")
    if result.candidates > 1:
        note(f"eps is the best of {result.candidates} radii on those rows, which flatters them a little.")
    elif isinstance(settings["eps"], str) and settings["eps"] == "pivotal":
        note("eps is the pivotal radius; --eps cv searches for a better one.")
    if getattr(result, "separable", False):
        note("The classes are separable at this radius, so the loss has no minimiser. This fit separates them.")
    if result.rounding_gap:
        note("Floating point cannot prove a smaller gap at a radius so small beside the columns' values.")


def _draw(table: "cgmt.Table", result: "cgmt.TableFit | cgmt.TableClassifier", settings: dict[str, Any]) -> "Plot":
    import numpy as np

    from cgmt.plots import coefficient_path
    from cgmt.training.validation.scaling import Scaling

    X = Scaling.learn(table.X, settings["standardize"]).apply(table.X)
    problem = {"attack": result.attack, "intercept": settings["intercept"]}
    path = cgmt.train_path(X, table.y, **problem)
    if 0 < result.eps < path.eps.min():  # the curves must reach the marked radius
        path = cgmt.train_path(X, table.y, np.geomspace(result.zero, result.eps / 2, len(path.eps)), **problem)
    drawn = coefficient_path(path, names=table.names, mark=result.eps or None)
    drawn.ax.set_ylabel("coefficient" + " per standard deviation" * settings["standardize"])
    return drawn
