"""Measure the reader, the default fit, leave-one-out and the forecast on real tables.

It needs faraway and statsmodels.
"""

import argparse
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score

import cgmt
from peers import tuned_peer, zero_threshold
from public_tables import as_arrays, public_tables, published_files


def standardised(X, y):
    X = X[:, X.std(axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()


def real_tables():
    wine, tumours = datasets.load_wine().data, datasets.load_breast_cancer().data
    return {
        "diabetes": standardised(*datasets.load_diabetes(return_X_y=True)),
        "wine (alcohol)": standardised(wine[:, 1:], wine[:, 0]),
        "breast cancer (texture)": standardised(np.delete(tumours, 1, axis=1), tumours[:, 1]),
    }


def forecasts():
    print("| table | n | ε = 0.05 | ε = 0.2 | ε = 0.5 |\n|---|--:|--:|--:|--:|")
    for name, (X, y) in real_tables().items():
        errors = cgmt.forecast(X, y, [[40], [100]], [0.05, 0.2, 0.5], trials=400).sr_error
        for n, row in zip((40, 100), errors, strict=True):
            print(f"| {name}, {len(X)} × {X.shape[1]} | {n} | " + " | ".join(f"{error:+.1%}" for error in row) + " |")


def defaults(tables):
    """The default fit's test error over that of tuned ridge, or for ℓ∞ the tuned Lasso."""
    print("| table | ℓ2 / `RidgeCV` | ℓ∞ / `LassoCV` |\n|---|--:|--:|")
    splits, ratios = ShuffleSplit(10, test_size=0.25, random_state=2), []
    for name, (X, y) in tables.items():
        errors = [
            [
                -cross_val_score(model, X, y, cv=splits, scoring="neg_mean_squared_error", error_score="raise").mean()
                for model in (cgmt.AdversarialRegressor(attack=attack), tuned_peer(attack))
            ]
            for attack in ("l2", "linf")
        ]
        ratios.append([ours / theirs for ours, theirs in errors])
        print(f"| {name}, {len(X):,} × {X.shape[1]:,} | {ratios[-1][0]:.3f} | {ratios[-1][1]:.3f} |", flush=True)
    l2, linf = np.exp(np.log(ratios).mean(axis=0))
    print(f"| geometric mean | {l2:.3f} | {linf:.3f} |")


def with_faults(X, y):
    """The table as it is, with one cell mistyped tenfold, with little noise, and with a rare category."""
    yield X, y
    fitted = LinearRegression().fit(X, y).predict(X)
    yield X, fitted + (y - fitted) / 100
    mistyped = X.copy()
    mistyped[0, np.argmax(np.abs(np.corrcoef(X.T, y)[-1, :-1]))] *= 10
    yield mistyped, y
    for size in (1, 3, 10):
        is_rare = np.arange(len(y)) < size
        yield np.column_stack([X, is_rare]), y + 3 * y.std() * is_rare


def leave_one_out(tables):
    """The largest error of the formula against refitting without each row, over all radii and faults."""
    print("| table | ℓ2 | ℓ∞ |\n|---|--:|--:|")
    for name in ("prostate", "hsb", "fat", "ozone"):
        worst = {"l2": 0, "linf": 0}
        for (X, y), attack in product(with_faults(*tables[name]), worst):
            settings = {"attack": attack, "intercept": True, "standardize": True}
            radii = zero_threshold(*standardised(X, y), attack) * np.geomspace(0.9, 0.003, 8)
            approximate, exact = (cgmt.held_out_risks(X, y, radii, folds=f, **settings).sr for f in ("loo", len(y)))
            worst[attack] = max(worst[attack], np.abs(approximate / exact - 1).max())
        print(f"| {name} | {worst['l2']:.1%} | {worst['linf']:.1%} |", flush=True)


def published():
    """Each file as it is, against least squares in pandas on the columns that were used, and against a saved model."""
    print("| file | rows | features | from least squares | `apply` from memory |\n|---|--:|--:|--:|--:|")
    for name, path, target in published_files():
        table = cgmt.read_table(path, target, missing="drop-rows")
        fit = cgmt.fit_table(table, 0)
        frame = pd.read_csv(path)
        is_complete = frame.notna().all(axis=1).to_numpy()
        X, y = as_arrays(frame[[target, *(each.name for each in table.schema.inputs)]], target)
        expected = LinearRegression().fit(X, y).predict(X)
        with TemporaryDirectory() as folder:
            fit.save(Path(folder) / "model.json")
            applied = cgmt.load_model(Path(folder) / "model.json").predict(path)[is_complete]
        errors = (np.abs(fit.predict(table) - other).max() / y.std() for other in (expected, applied))
        print(f"| {name} | {fit.n} | {fit.p} | " + " | ".join(f"{error:.0e}" for error in errors) + " |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["defaults", "leave-one-out", "forecasts", "published"])
    parser.add_argument("--data", type=Path, help="folder with wheat.npz and gasoline.csv")
    options = parser.parse_args()
    if options.table == "forecasts":
        forecasts()
    elif options.table == "published":
        published()
    else:
        (defaults if options.table == "defaults" else leave_one_out)(public_tables(options.data))


if __name__ == "__main__":
    main()
