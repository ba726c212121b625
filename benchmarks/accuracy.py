"""Measure the two approximations for users' data, the forecast and leave-one-out, against real training."""

import numpy as np
from sklearn import datasets

import cgmt
from peers import gaussian_data, zero_threshold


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


def choices():
    """The test SR at the radius that each method picks, over the least test SR of any radius."""
    rng, tables = np.random.default_rng(0), real_tables()
    tables.update({f"Gaussian, {p} columns": gaussian_data(rng, 3000, p) for p in (90, 400)})
    sizes = dict(zip(tables, [(30, 80), (), (150, 300), (60, 720), (300,)], strict=True))
    print("\n| table | rows | attack | leave-one-out | 5 folds |\n|---|--:|---|--:|--:|")
    for name, n in ((name, n) for name, counts in sizes.items() for n in counts):
        X, y = tables[name]
        for attack in ("l2", "linf") if n > X.shape[1] else ("l2",):
            excess = []
            for _ in range(60):
                train, test = np.split(rng.permutation(len(y)), [n])
                radii = zero_threshold(X[train], y[train] - y[train].mean(), attack) * np.geomspace(1, 1e-3, 16)
                settings = {"attack": attack, "intercept": True}
                path = cgmt.train_path(X[train], y[train], radii, **settings)
                sr = np.mean((y[test, None] - X[test] @ path.coef.T - path.intercept) ** 2, axis=0)
                scores = [cgmt.held_out_risks(X[train], y[train], radii, folds=f, **settings).sr for f in ("loo", 5)]
                excess.append(sr[np.argmin(scores, axis=1)] / sr.min() - 1)
            print(
                f"| {name} | {n} | {attack} | " + " | ".join(f"{each:+.1%}" for each in np.mean(excess, axis=0)) + " |"
            )


if __name__ == "__main__":
    forecasts()
    choices()
