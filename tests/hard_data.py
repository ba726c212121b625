"""Seeded small problems of the kinds that break solvers."""

from functools import cache

import numpy as np

KINDS = ("gaussian", "real", "ill-conditioned", "unequal units", "repeated rows", "repeated columns", "binary")


@cache
def _diabetes():
    from sklearn.datasets import load_diabetes

    return load_diabetes(return_X_y=True, scaled=False)


def hard_data(kind, rng, largest=70):
    n, p = rng.integers(5, largest, 2)
    if kind == "real":
        X, y = _diabetes()
        rows = rng.choice(len(y), n, replace=False)
        return X[rows], y[rows] / 50
    X = rng.standard_normal((n, p))
    if kind == "ill-conditioned":
        left, values, right = np.linalg.svd(X, full_matrices=False)
        X = (left * np.geomspace(1, 10 ** -rng.uniform(2, 8), len(values))) @ right * np.sqrt(n)
    if kind == "repeated columns":
        X = X[:, rng.integers(p, size=p)]
    if kind == "binary":
        X = (rng.uniform(0, 1.5) < X) * 1.0
    if kind == "repeated rows":
        X = X[rng.integers(n, size=n)]
    y = X @ (rng.standard_normal(p) * (rng.random(p) < 0.5)) / np.sqrt(p) + rng.choice(
        [0, 0.1, 1]
    ) * rng.standard_normal(n)
    if kind == "unequal units":
        X = X * 10 ** rng.uniform(-3, 3, p)
    return X, np.round(2 * y) if kind == "binary" else y


def random_options(rng, n, p, losses):
    """Each is on about half of the time."""
    options = {
        "loss": str(rng.choice(losses)),
        "attack": str(rng.choice(["l2", "linf", "l2", "linf", "l3", "l1.5"])),
        "intercept": bool(rng.random() < 0.6),
    }
    if rng.random() < 0.4:
        options["weight_decay"] = float(10 ** rng.uniform(-4, 0))
    if rng.random() < 0.5:
        weights = rng.integers(0, 4, n) if rng.random() < 0.5 else rng.lognormal(0, 1, n)
        options["sample_weight"] = np.append([1, 2], weights[2:])
    if rng.random() < 0.5:
        options["attack_scales"] = rng.lognormal(0, 1, p) * (rng.random(p) > rng.choice([0, 0.1, 0.3]))
    return options
