"""The pivotal radius of Ribeiro et al. (2023) across noise levels, beside the Lasso."""

from typing import NamedTuple

import numpy as np

from cgmt.output.columns import stack
from cgmt.plots.canvas import Plot, caption, quartile_dots, series, styled
from cgmt.reproduce.experiments import Run
from cgmt.simulation.generators import generate
from cgmt.simulation.store import Stored
from cgmt.training.extensions.baselines import train_baseline
from cgmt.training.pivotal import pivotal_radius
from cgmt.training.train import train

_NONZERO = 5
_LABELS = {
    "pivotal": r"$\ell_\infty$ adversarial, pivotal radius",
    "sqrt-lasso": "square-root Lasso, pivotal penalty",
    "fixed lasso": r"Lasso, penalty set for $\sigma$ = 1",
    "best lasso": "Lasso, best penalty at each $\\sigma$",
}


class _Case(NamedTuple):
    n: int
    p: int
    sigma: float


def _experiment(case: _Case, seed: int) -> Stored:
    """Each method's estimation error, in units of the noise variance."""
    n, p, sigma = case
    X = generate("isotropic", n=n, p=p, n_test=0, seed=seed).X
    truth = 1.0 * (np.arange(p) < _NONZERO)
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
    n, p = (80, 100) if run.quick else (200, 400)
    sigmas = np.geomspace(0.01, 10, 4 if run.quick else 10)
    results = run.each("pivotal", _experiment, [_Case(n, p, sigma) for sigma in sigmas.tolist()])
    ax = styled(None, r"noise level $\sigma$", r"estimation error / $\sigma^2$")
    tables = []
    for index, (name, label) in enumerate(_LABELS.items()):
        values = [result[name] for result in results]
        numbers = quartile_dots(ax, sigmas, values, index, label=label, linestyle="-", linewidth=1)
        tables.append(series(name, sigma=sigmas, **numbers))
    ax.set(xscale="log", yscale="log")
    caption(ax, f"{n} × {p}, {_NONZERO} coefficients of 1; median and quartiles of {run.draws} draws")
    return Plot(ax, stack(tables))
