"""cgmt fit"""

from pathlib import Path
from typing import Any

import click

import cgmt
from cgmt_cli import options, table_options
from cgmt_cli.fit_report import report
from cgmt_cli.grids import NUMBERS, as_grid
from cgmt_cli.output import Status, note


def _radius(context: click.Context, parameter: click.Parameter, text: str) -> Any:
    return text.lower() if text.lower() in ("pivotal", "cv") else NUMBERS.convert(text, parameter, context)


def _own_radii(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, float] | None:
    radii: dict[str, float] = {}
    for text in texts:
        column, _, value = text.rpartition("=")
        try:
            radius = float(value if column else "")
        except ValueError:
            raise click.BadParameter(f"must be COLUMN=VALUE, such as age=2, got {text!r}") from None
        if radii.setdefault(column, radius) != radius:
            raise click.BadParameter(f"must give {column!r} one radius, got {radii[column]:g} and {radius:g}")
    return radii or None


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
@click.option(
    "--attack", metavar="l2|linf|lR", help="The norm that bounds the attacker; l3 and l1.5 are others.  [default: l2]"
)
@table_options.repeatable("--fixed", "A column that the attacker cannot move, or a pattern like 'dose*'.")
@click.option(
    "--radius",
    multiple=True,
    metavar="COLUMN=VALUE",
    callback=_own_radii,
    help="How far the attacker can move a column, in its own units. --eps is then for the others. Repeatable.",
)
@click.option(
    "--loss",
    metavar="NAME",
    help="squared, huber:C with C in the target's units, or absolute; with --classify, logistic, hinge or max-margin."
    "  [default: the first]",
)
@click.option(
    "--weight-decay", type=float, help="Add this times half the squared norm of the coefficients.  [default: 0]"
)
@click.option("--weights", metavar="COLUMN", help="The rows' weights. A whole number counts as that many copies.")
@click.option("--classify", is_flag=True, help="The target has two classes: fit a classifier, and report accuracies.")
@click.option(
    "--folds",
    metavar="COUNT|loo",
    callback=lambda _, __, text: int(text) if text and text.isdecimal() else text,
    help="Folds, or for regression loo: leave-one-out.  [default: loo where it is cheap and sound, else 5 or 10]",
)
@click.option("--groups", metavar="COLUMN", help="Hold out together the rows that share this column's value.")
@click.option("--time", metavar="COLUMN", help="Predict held-out rows only from those that are earlier by this column.")
@click.option("--time-order", is_flag=True, help="The same, for rows that run from the earliest to the latest.")
@click.option("--seed", type=int, help="Seed of the folds.  [default: 0]")
@click.option("--save", type=options.OutputFile(), help="Save the model as JSON, for cgmt apply.")
@click.option("-o", "--output", type=options.OutputFile(), help="Save the coefficients as CSV.")
@click.option("--curve", type=options.OutputFile(), help="Save each candidate radius's held-out risks as CSV.")
@click.option("--plot-curve", type=options.FIGURE_FILE, help="Draw those risks: .png, .pdf or .svg.")
@click.option("--plot", type=options.FIGURE_FILE, help="Draw the coefficients against the radius.")
@options.output_format
def fit(output_format: str, classify: bool, **given: Any) -> None:
    """Train on your own table: CSV, TSV, Parquet, xlsx or npz.

    \b
        cgmt fit data.csv --target price --save model.json
        cgmt fit data.xlsx --target price --groups shop --attack linf -o coef.csv
        cgmt fit data.csv --target price --fixed town --radius area=2 --loss huber:10
    """
    files = {name: given.pop(name) for name in ("save", "output", "curve", "plot_curve", "plot")}
    options.check_distinct(X=given["data"], **files)
    if classify and files["plot"]:
        raise click.UsageError("--plot draws the path of a regression, so it does not go with --classify")
    if files["curve"] and files["curve"].suffix.lower() in options.FIGURE_FILE.suffixes:
        raise click.UsageError("--curve saves CSV; --plot-curve draws it")

    status = Status()
    table = table_options.read_table(given, status, classes=classify)
    settings = {"fixed": given.pop("fixed"), **as_grid(given)}
    with status.shown("Fitting"):
        result = (cgmt.classify_table if classify else cgmt.fit_table)(table, **settings, progress=status.count_fits)
    # The files come first, so that a reader who closes the pipe early does not lose them.
    _save(result, files)
    report(result, output_format, settings)
    if files["plot_curve"] or files["plot"]:
        with status.shown("Drawing"):
            _draw(table, result, settings, files)
    if written := [str(path) for path in files.values() if path]:
        note(f"Wrote {', '.join(written)}")


def _save(result: "cgmt.TableFit | cgmt.TableClassifier", files: dict[str, Path | None]) -> None:
    from cgmt.output.formats import save_csv

    if files["save"]:
        result.save(files["save"])
    if files["output"]:
        save_csv(result.coefficients(), files["output"])
    if files["curve"]:
        save_csv(result.curve, files["curve"])


def _draw(
    table: "cgmt.Table",
    result: "cgmt.TableFit | cgmt.TableClassifier",
    settings: dict[str, Any],
    files: dict[str, Path | None],
) -> None:
    from cgmt.tables.fitting import table_path

    if files["plot_curve"]:
        cgmt.plots.radius_curve(result).save(files["plot_curve"])
    if files["plot"] and isinstance(result, cgmt.TableFit):
        path = table_path(table, result, settings["intercept"], settings["standardize"])
        drawn = cgmt.plots.coefficient_path(path, names=table.names, mark=result.eps or None)
        drawn.ax.set_ylabel("coefficient" + " per standard deviation" * settings["standardize"])
        drawn.save(files["plot"])
