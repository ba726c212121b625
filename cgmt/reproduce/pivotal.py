"""The pivotal radius of Ribeiro et al. (2023) across noise levels, beside the Lasso."""

import numpy as np

from cgmt.output.formats import stack
from cgmt.plots.canvas import Plot, caption, series, styled
from cgmt.reproduce.experiments import Run, quartile_dots
from cgmt.simulation.generators import generate
from cgmt.training.extensions.baselines import train_baseline
from cgmt.training.extensions.bounds import pivotal_radius
from cgmt.training.train import train

_NONZERO = 5
_LABELS = {
    "pivotal": r"$\ell_\infty$ adversarial, pivotal radius",
    "sqrt-lasso": "square-root Lasso, pivotal penalty",
    "fixed lasso": r"Lasso, penalty set for $\sigma$ = 1",
    "best lasso": "Lasso, best penalty at each $\\sigma$",
}


def _experiment(n: int, p: int, sigma: float, seed: int) -> dict[str, float]:
    """Each method's estimation error, in units of the noise variance."""
    X, truth = generate("isotropic", n=n, p=p, n_test=0, seed=seed).X, 1.0 * (np.arange(p) < _NONZERO)
    y = X @ truth + sigma * np.random.default_rng([seed, 1]).standard_normal(n)
    radius = pivotal_radius(X, attack="linf")
    coef = {
        "pivotal": train(X, y, radius, attack="linf").coef[None],
        "sqrt-lasso": train_baseline("sqrt-lasso", X, y, radius).coef,
        "fixed lasso": train_baseline("lasso", X, y, radius).coef,
        "best lasso": train_baseline("lasso", X, y, radius * sigma * np.geomspace(0.1, 10, 21)).coef,
    }
    return {name: float(np.sum((values - truth) ** 2, axis=1).min() / sigma**2) for name, values in coef.items()}


def against_noise(run: Run) -> Plot:
    (n, p), levels = (80, 100) if run.quick else (200, 400), np.geomspace(0.01, 10, 4 if run.quick else 10)
    results = run.each("pivotal", _experiment, [{"n": n, "p": p, "sigma": s} for s in levels.tolist()], run.draws)
    ax, tables = styled(None, r"noise level $\sigma$", r"estimation error / $\sigma^2$"), []
    for index, (name, label) in enumerate(_LABELS.items()):
        values = [[draw[name] for draw in case] for case in results]
        numbers = quartile_dots(ax, levels, values, index, label=label, linestyle="-", linewidth=1)
        tables.append(series(name, sigma=levels, **numbers))
    ax.set(xscale="log", yscale="log")
    caption(ax, f"{n} × {p}, {_NONZERO} coefficients of 1; median and quartiles of {run.draws} draws")
    return Plot(ax, stack(tables))
