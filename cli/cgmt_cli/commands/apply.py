"""cgmt apply"""

from pathlib import Path
from typing import Any

import click

import cgmt
from cgmt_cli import options, table_options
from cgmt_cli.output import Status, note, show


@click.command()
@click.argument("model", type=table_options.INPUT_FILE)
@click.argument("data", type=table_options.INPUT_FILE)
@click.option("--eps-test", type=float, help="Attack radius for each row's range.  [default: that of the fit's AR]")
@click.option(
    "--missing",
    type=click.Choice(["refuse", "drop-rows", "mean"]),
    help="mean takes the training rows' mean; drop-rows leaves the prediction empty.  [default: as in the fit]",
)
@options.choice("--unseen", "refuse mean", "For a level that no training row had, mean takes their mix of levels.")
@table_options.repeatable("--keep", "Show this column too, and take it or 'row 12' as it stands.")
@table_options.repeatable("--drop", "Leave out a row.", metavar="'row 12'")
@table_options.file_format
@click.option(
    "-o", "--output", type=options.OutputFile(), help="Save the predictions as CSV, or as JSON if it ends in .json."
)
@options.output_format
def apply(model: Path, data: Path, output: Path | None, output_format: str, **given: Any) -> None:
    """Predict new rows with a model that cgmt fit --save wrote.

    The table needs the model's columns, in any order, and no target. Each row gets its identifiers, its prediction,
    and the range over which an attack can move that.

    \b
        cgmt apply model.json new.csv -o predictions.csv
    """
    import numpy as np

    from cgmt.output.formats import save_csv, save_json
    from cgmt.tables.findings import counted

    options.check_distinct(path=model, X=data, output=output)
    if output and output.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".npz", ".gz", ".zip"):
        raise click.UsageError(f"--output is written as CSV or JSON, so it cannot end in {output.suffix}")
    status = Status()
    with table_options.spelling_remedies(), status.shown("Scoring"):
        chosen = {name: value for name, value in given.items() if value is not None}
        result = cgmt.load_model(model).apply(data, **chosen)
    if output:
        is_json = output.suffix.lower() == ".json" or output_format == "json"
        with status.shown("Writing"):
            (save_json if is_json else save_csv)(result.columns(), output)
    else:
        show(result.columns(), output_format, result.figures)
    if result.notes:
        note(" ".join(result.notes))
    written = f" Wrote {output}" if output else ""
    scored = counted(int(np.ma.count(result.prediction)), "row")
    note(f"Scored {scored}; the attack has the radius {result.eps_test:.6g}.{written}")
