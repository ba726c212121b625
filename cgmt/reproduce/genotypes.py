"""Figure 6 of Ribeiro et al. (2023): predicting a trait from more and more genetic markers."""

import hashlib
from functools import partial

import numpy as np

from cgmt.checks.errors import ArgumentError
from cgmt.output.formats import stack
from cgmt.plots.canvas import Plot, caption, series, styled
from cgmt.reproduce.experiments import Run, quartile_dots
from cgmt.simulation.generators import generate
from cgmt.tables.table import Table
from cgmt.training.extensions.baselines import train_baseline
from cgmt.training.path import train_path
from cgmt.training.problem import prepare
from cgmt.training.validation.scaling import Scaling

_LABELS = {
    "min-l2": r"minimum $\ell_2$ norm",
    "ridge": "ridge",
    "l2": r"$\ell_2$ adversarial",
    "min-l1": r"minimum $\ell_1$ norm",
    "lasso": "Lasso",
    "linf": r"$\ell_\infty$ adversarial",
}


def _experiment(table: Table | None, source: str, n: int, p: int, markers: int, seed: int) -> dict[str, float]:
    """The test error over that of predicting the mean, at each method's best radius or penalty."""
    if table is None:
        sample = generate("genotypes", n=2 * n, p=markers, n_test=0, sigma=0.5, seed=seed)
        X, y = sample.X, sample.y
    else:
        X, y = table.as_read()
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [n])
    X = X[:, np.linspace(0, markers - 1, p).round().astype(int)]
    X = Scaling.learn(X[train], standardize=False).apply(X)  # gaps are filled from the training rows
    X, y = X - X[train].mean(axis=0), y - y[train].mean()
    rows, target, shares = X[train], y[train], np.geomspace(0.9, 0.05, 10)
    zero = {attack: prepare(rows, target, attack, False)[0].zero_threshold for attack in ("l2", "linf")}
    coef = {
        "ridge": train_baseline("ridge", rows, target, np.sum(rows**2) / n**2 * np.geomspace(100, 0.01, 13)).coef,
        "lasso": train_baseline("lasso", rows, target, np.abs(target @ rows).max() / n * shares**1.5).coef,
        **{name: train_baseline(name, rows, target).coef for name in ("min-l2", "min-l1")},
        **{attack: train_path(rows, target, radius * shares, attack=attack).coef for attack, radius in zero.items()},
    }
    errors = {name: np.mean((y[test] - values @ X[test].T) ** 2, axis=1) for name, values in coef.items()}
    return {name: float(values.min() / np.mean(y[test] ** 2)) for name, values in errors.items()}


def test_error(table: Table | None, run: Run) -> Plot:
    if table is None:
        source, (n, markers) = "simulated", (50, 3200) if run.quick else (250, 16_000)
    else:
        if len(table.y) < 10:
            raise ArgumentError("genotypes", f"must have 10 or more rows, got {len(table.y)}")
        source = hashlib.sha256(table.as_read()[0].tobytes() + table.y.tobytes()).hexdigest()
        n, markers = min(len(table.y) // 2, 50) if run.quick else len(table.y) // 2, table.X.shape[1]
    sizes = np.unique(np.maximum(markers >> np.arange(0, 5, 2 if run.quick else 1), 1))
    # Near p = n the interpolators' errors dwarf all else, and the paper stays far above it.
    sizes = sizes[sizes >= min(1.5 * n, markers)]
    cases = [{"source": source, "n": n, "p": p, "markers": markers} for p in sizes.tolist()]
    results = run.each("genotypes", partial(_experiment, table), cases, run.draws)

    ax, tables = styled(None, "number of markers $p$", "test error / error of predicting the mean"), []
    for index, (name, label) in enumerate(_LABELS.items()):
        values = [[draw[name] for draw in case] for case in results]
        line = "--" if name.startswith("min") else "-"
        numbers = quartile_dots(
            ax, sizes * 1.025 ** (index - 2.5), values, index, label=label, linestyle=line, linewidth=1
        )
        tables.append(series(name, genotypes="user's" if table else source, n=n, p=sizes, **numbers))
    ax.set_xscale("log")
    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ax.minorticks_off()
    ax.set_ylim(top=ax.get_ylim()[1] + 0.25 * np.ptp(ax.get_ylim()))
    kind = "the given genotypes" if table else "SIMULATED genotypes"
    caption(
        ax,
        f"{kind}, $n$ = {n}; each method tuned on the test rows\nmedian and quartiles of {run.draws} draws",
        ncols=2,
        loc="upper right",
    )
    return Plot(ax, stack(tables))
