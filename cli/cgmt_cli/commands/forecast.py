"""cgmt forecast"""

from pathlib import Path
from typing import Any

import click

import cgmt
from cgmt_cli import options, table_options
from cgmt_cli.grids import as_grid
from cgmt_cli.output import Status, note, show

_DOUBTFUL_ERROR = 0.1


@click.command(epilog=options.GRID_HELP)
@table_options.table
@options.numbers("--n", "Numbers of rows.", "from 1/16 to 8 times those at hand")
@options.eps("the best at each size, by SR, or by AR if --eps-test is given")
@options.eps_test("--eps")
@click.option("--trials", type=int, default=100, show_default=True, help="Most subsamples to check each size on.")
@click.option("--seed", type=int, help="Seed of the subsamples.  [default: 0]")
@click.option("--plot", type=options.FIGURE_FILE, help="Draw the learning curve: .png, .pdf or .svg.")
@options.output_format
def forecast(plot: Path | None, output_format: str, **given: Any) -> None:
    """Forecast the risks of l2 training with fewer or more rows than your table has.

    \b
        cgmt forecast data.csv --target price --plot curve.png
        cgmt forecast data.csv --target price --n 1000,5000 --eps-test 0.1
    """
    from cgmt.checks.errors import ArgumentError

    options.check_distinct(X=given["data"], plot=plot)
    status = Status()
    table = table_options.read_table(given, status)
    if given["standardize"]:
        note("Columns are standardised, so radii are in standard deviations (--no-standardize keeps their units).")
    settings = as_grid(dict(sorted(given.items(), key=lambda option: option[0] != "n")))
    if plot and any(getattr(settings.get(name), "size", 1) > 1 for name in ("eps", "eps_test")):
        raise ArgumentError("plot", "draws one curve, so --eps and --eps-test must each be one number")
    if "n" not in settings:
        from cgmt.tables.forecast import default_sizes

        settings["n"] = default_sizes(len(table.y)).reshape(-1, 1, 1)
    with status.shown("Forecasting"):
        result = cgmt.forecast(table.X, table.y, filled=table.filled, **settings)
    show(result.columns(), output_format, result.figures)
    errors = [abs(error) for row in result.rows() if isinstance(error := row.get("sr_error"), float)]
    if errors:
        worst = f"by at most {max(errors):.1%}" if max(errors) < 10 else "more than tenfold"
        note(f"Checked by training on subsamples: the forecast of SR is off {worst}.")
        if max(errors) > _DOUBTFUL_ERROR:
            note("The forecast assumes roughly Gaussian columns and noise. Doubt it at sizes where sr_error is large.")
    else:
        note("Not checked: that needs --trials above 0 and an --n of at most 80% of the rows.")
    if plot:
        from cgmt.plots import learning_curve

        learning_curve(result, rows=len(table.y)).save(plot)
        note(f"Wrote {plot}")
