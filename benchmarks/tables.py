"""Users' tables: reading them, fitting them, and scoring new rows."""

from pathlib import Path

import numpy as np

import cgmt
from peers import gaussian_data
from timing import Row, command, python, side_by_side

# Rows and columns, with the target. All but the first make about 100 MB.
SHAPES = [(2000, 20), (100_000, 100), (1_000_000, 10), (5000, 2000), (800, 12_000)]
_SHARE_OF_GAPS = 0.01
_RIDGE = """
import numpy, pandas
from sklearn.linear_model import RidgeCV
table = pandas.read_csv("table.csv")
X = table.drop(columns="y").to_numpy()
RidgeCV(numpy.logspace(-3, 6, {candidates})).fit(X / X.std(axis=0), table.y)
"""
_SCORING = """
import numpy, pandas
X = pandas.read_csv("table.csv").drop(columns="y")
scores = X @ numpy.ones(X.shape[1])
pandas.DataFrame({"prediction": scores, "low": scores - 1, "high": scores + 1}).to_csv("scores.csv", index=False)
"""


def _write_table(rng, n, width):
    import polars as pl

    values = np.column_stack(gaussian_data(rng, n, width - 1))
    frame = pl.DataFrame(values, schema=[*(f"x{index}" for index in range(width - 1)), "y"])
    frame.write_csv("table.csv", float_precision=7)
    return frame, f"{n:,} × {width:,}, {Path('table.csv').stat().st_size / 1e6:.3g} MB"


def _read(name, **options):
    return lambda: cgmt.read_table(name, "y", **options)


def reading(rng, options):
    import pandas as pd
    import polars as pl

    for n, width in SHAPES:
        frame, size = _write_table(rng, n, width)
        types = dict.fromkeys(frame.columns, pl.Float64)
        ours, peer, floor = side_by_side(
            _read("table.csv"),
            lambda: pd.read_csv("table.csv"),
            lambda types=types: pl.read_csv("table.csv", schema=types).to_numpy(),
        )
        yield Row(f"`read_table`, {size}", ours, None, "`pandas.read_csv`", peer, 0.7 if n * width > 1e6 else None)
        yield Row("", ours, None, "polars, told the types, and `to_numpy`", floor)
        if (n, width) == SHAPES[1]:
            yield from _other_forms(rng, frame)


def _other_forms(rng, frame):
    import polars as pl

    values = frame.to_numpy().copy()
    values[:, :-1][rng.random((frame.height, frame.width - 1)) < _SHARE_OF_GAPS] = np.nan
    gappy = pl.DataFrame(values, schema=frame.columns, nan_to_null=True)
    gappy.write_csv("empty.csv", float_precision=7)
    gappy.write_csv("marked.csv", float_precision=7, null_value="NA")
    towns = rng.choice(["Bern", "Graz", "Lyon", "New York"], frame.height)
    labelled = frame.with_columns(id=pl.format("A{}", pl.row_index()), town=towns)
    labelled.write_csv("text.csv", float_precision=7)
    text = Path("table.csv").read_text().replace(",", ";").replace(".", ",")
    Path("saved.csv").write_text("Title\n" + text + ";" * (frame.width - 1) + "\n")
    forms = [
        ("1% of the cells empty", _read("empty.csv", missing="mean"), 2),
        ("1% of the cells NA", _read("marked.csv", missing="mean"), 2),
        ("identifiers and a text column", _read("text.csv"), None),
        ("decimal commas, a title and an empty row", _read("saved.csv"), None),
    ]
    for form, read, most in forms:
        ours, clean = side_by_side(read, _read("table.csv"))
        yield Row(f"the same with {form}", ours, None, "the clean file", clean, most)
    frame.write_parquet("table.parquet")
    ours, floor = side_by_side(_read("table.parquet"), lambda: pl.read_parquet("table.parquet").to_numpy())
    yield Row("the same as Parquet", ours, None, "polars and `to_numpy`", floor)


def mixed(rng, options):
    """Mostly text: an identifier, two categories and three numbers."""
    import pandas as pd
    import polars as pl

    n = 1_200_000
    numbers = dict(zip("aby", rng.standard_normal((3, n)), strict=True))
    towns = {name: rng.choice(["Bern", "Graz", "Lyon", "New York"], n) for name in ("from", "to")}
    pl.DataFrame({"id": [f"C{number:08}" for number in rng.permutation(n)], **towns, **numbers}).write_csv("table.csv")
    ours, peer = side_by_side(
        _read("table.csv"), lambda: pd.get_dummies(pd.read_csv("table.csv").drop(columns="id")).to_numpy(float)
    )
    job = f"`read_table`, {n:,} rows, half of the columns text, {Path('table.csv').stat().st_size / 1e6:.3g} MB"
    yield Row(job, ours, None, "`pandas.read_csv` and `get_dummies`", peer)


def tables(rng, options):
    for n, width in SHAPES:
        _, size = _write_table(rng, n, width)
        table = cgmt.read_table("table.csv", "y")
        fit = cgmt.fit_table(table)
        fit.save("model.json")
        candidates = fit.candidates
        turns = [(command("fit table.csv --target y"), python(_RIDGE.format(candidates=candidates))) for _ in range(3)]
        ours, ridge = map(min, zip(*turns, strict=True))
        peer = f"pandas and `RidgeCV`, {candidates} penalties"
        yield Row(f"`cgmt fit`, {size}", *ours, peer, ridge, 1)
        if n > width:
            yield Row("`cgmt forecast`", *command("forecast table.csv --target y"), "the same", ridge)
        scoring = command("apply model.json table.csv -o scores.csv")
        yield Row("`cgmt apply`, to a file", *scoring, "pandas, a product and `to_csv`", python(_SCORING))


GROUPS = [reading, mixed, tables]
