"""A table small enough to read in a test, and the forms in which programs save it."""

import numpy as np

CLEAN = "age,dose,Total cost\n31,0.5,1200.25\n47,1.25,-3\n52,2,0.125\n"
VALUES = [[31, 0.5, 1200.25], [47, 1.25, -3], [52, 2, 0.125]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def assert_clean(table):
    assert np.column_stack([table.X, table.y]).tolist() == VALUES
    assert table.names == ["age", "dose"]


def as_csv(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def measurements(n=30, seed=0):
    """Two columns that are like nothing but measurements."""
    x, noise = np.random.default_rng(seed).normal(10, 2, (2, n)).round(2)
    return {"x": x.tolist(), "y": (3 * x + noise).round(2).tolist()}
