"""Figure 6 of Ribeiro et al. (2023): predicting a trait from more and more genetic markers."""

import hashlib
from functools import partial
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.errors import ArgumentError
from cgmt.output.columns import stack
from cgmt.plots.canvas import Plot, caption, quartile_dots, series, styled
from cgmt.reproduce.data_models import PARTNERS
from cgmt.reproduce.experiments import Run
from cgmt.simulation.generators import generate
from cgmt.simulation.store import Stored
from cgmt.tables.table import Table
from cgmt.training.extensions.baselines import train_baseline
from cgmt.training.path import train_path
from cgmt.training.preparation import prepare
from cgmt.training.validation.scaling import Scaling

_LABELS = {
    "min-l2": r"minimum $\ell_2$ norm",
    "ridge": "ridge",
    "l2": r"$\ell_2$ adversarial",
    "min-l1": r"minimum $\ell_1$ norm",
    "lasso": "Lasso",
    "linf": r"$\ell_\infty$ adversarial",
}
_LEAST_ROWS = 10
_QUICK_ROWS = 50


class _Case(NamedTuple):
    """Training on n rows, and on p of the markers. `source` identifies the genotypes."""

    source: str
    n: int
    p: int
    markers: int


def test_error(table: Table | None, run: Run) -> Plot:
    whole = _with_all_markers(table, run)
    sizes = np.unique(np.maximum(whole.markers >> np.arange(0, 5, 2 if run.quick else 1), 1))
    # Near p = n the interpolators' errors dwarf all else, and the paper stays far above it.
    sizes = sizes[sizes >= min(1.5 * whole.n, whole.markers)]
    results = run.each("genotypes", partial(_experiment, table), [whole._replace(p=p) for p in sizes.tolist()])

    ax = styled(None, "number of markers $p$", "test error / error of predicting the mean")
    tables = []
    for index, (name, label) in enumerate(_LABELS.items()):
        nudged = sizes * 1.025 ** (index - 2.5)  # so that the bars do not hide each other
        line = "--" if name.startswith("min") else "-"
        errors = [result[name] for result in results]
        numbers = quartile_dots(ax, nudged, errors, index, label=label, linestyle=line, linewidth=1)
        tables.append(series(name, genotypes="user's" if table else whole.source, n=whole.n, p=sizes, **numbers))
    ax.set_xscale("log")
    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ax.minorticks_off()
    ax.set_ylim(top=ax.get_ylim()[1] + 0.25 * np.ptp(ax.get_ylim()))
    kind = "the given genotypes" if table else "SIMULATED genotypes"
    text = f"{kind}, $n$ = {whole.n}; each method tuned on the test rows\nmedian and quartiles of {run.draws} draws"
    caption(ax, text, ncols=2, loc="upper right")
    return Plot(ax, stack(tables))


def _with_all_markers(table: Table | None, run: Run) -> _Case:
    if table is None:
        markers = 3200 if run.quick else 16_000
        return _Case("simulated", n=_QUICK_ROWS if run.quick else 250, p=markers, markers=markers)
    X, _ = table.as_read()
    rows, markers = X.shape
    if rows < _LEAST_ROWS:
        raise ArgumentError("genotypes", f"must have {_LEAST_ROWS} or more rows, got {rows}")
    source = hashlib.sha256(X.tobytes() + table.y.tobytes()).hexdigest()
    return _Case(source, n=min(rows // 2, _QUICK_ROWS) if run.quick else rows // 2, p=markers, markers=markers)


def _experiment(table: Table | None, case: _Case, seed: int) -> Stored:
    """The test error over that of predicting the mean, at each method's best radius or penalty."""
    if table is None:
        sample = generate("genotypes", n=2 * case.n, p=case.markers, n_test=0, sigma=0.5, seed=seed)
        X = sample.X
        y = sample.y
    else:
        X, y = table.as_read()
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [case.n])
    X = X[:, np.linspace(0, case.markers - 1, case.p).round().astype(int)]
    X = Scaling.learn(X[train], standardize=False).apply(X)  # gaps are filled from the training rows
    X = X - X[train].mean(axis=0)
    y = y - y[train].mean()

    def relative_error(path: Array) -> float:
        errors = np.mean((y[test] - path @ X[test].T) ** 2, axis=1)
        return float(errors.min() / np.mean(y[test] ** 2))

    return {name: relative_error(path) for name, path in _paths(X[train], y[train]).items()}


def _paths(X: Array, y: Array) -> dict[str, Array]:
    """Each method's coefficients, with a row for each of its radii or penalties."""
    n = len(y)
    shares = np.geomspace(0.9, 0.05, 10)
    paths = {
        "ridge": train_baseline("ridge", X, y, np.sum(X**2) / n**2 * np.geomspace(100, 0.01, 13)).coef,
        "lasso": train_baseline("lasso", X, y, np.abs(y @ X).max() / n * shares**1.5).coef,
        "min-l2": train_baseline("min-l2", X, y).coef,
        "min-l1": train_baseline("min-l1", X, y).coef,
    }
    for attack in PARTNERS:
        zero_threshold = prepare(X, y, attack, intercept=False).zero_threshold
        paths[attack.name] = train_path(X, y, zero_threshold * shares, attack=attack.name).coef
    return paths
