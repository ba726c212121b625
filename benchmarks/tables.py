"""Users' tables."""

from pathlib import Path

import numpy as np

import cgmt
from peers import gaussian_data
from timing import Row, best, call, command, python


def tables(rng, options):
    import duckdb
    import pandas as pd

    for n in (20_000, 200_000):
        table = np.column_stack(gaussian_data(rng, n, 99))
        header = ",".join([*(f"x{index}" for index in range(99)), "y"])
        np.savetxt("table.csv", table, fmt="%.7g", delimiter=",", header=header, comments="")
        size = f"{Path('table.csv').stat().st_size / 1e6:.0f} MB"
        peer = best(lambda: pd.read_csv("table.csv"))
        yield Row(f"`read_table`, {size}", *call(lambda: cgmt.read_table("table.csv", "y")), "`pandas.read_csv`", peer)
        text = Path("table.csv").read_text().replace(",", ";").replace(".", ",")
        Path("saved.csv").write_text("Title\n" + text + ";" * 99 + "\n")
        ours = call(lambda: cgmt.read_table("saved.csv", "y"))
        yield Row(f"`read_table`, {size}, decimal commas, title, empty row", *ours, "the same, clean", peer)
        ridge = python(
            "import pandas, sklearn.linear_model as m; t = pandas.read_csv('table.csv');"
            "m.RidgeCV().fit(t.iloc[:, :-1], t.y)"
        )
        yield Row(f"`cgmt fit`, {size}", *command("fit table.csv --target y"), "pandas and `RidgeCV`", ridge)
        yield Row(f"`cgmt forecast`, {size}", *command("forecast table.csv --target y"), "pandas and `RidgeCV`", ridge)
        duckdb.read_csv("table.csv").write_parquet("table.parquet")
        floor = best(lambda: duckdb.read_parquet("table.parquet").fetchnumpy())
        yield Row(
            f"`read_table`, Parquet, {n:,} rows", *call(lambda: cgmt.read_table("table.parquet", "y")), "duckdb", floor
        )


GROUPS = [tables]
