"""Figures 1 and 3 of Ribeiro et al. (2023): regularisation paths on the diabetes data."""

import numpy as np
from matplotlib.axes import Axes

from cgmt.checks.arguments import Array
from cgmt.output.formats import Columns, stack
from cgmt.plots.canvas import Plot, panels, series, styled
from cgmt.plots.path import draw_coefficients
from cgmt.reproduce.experiments import Run
from cgmt.simulation.generators import diabetes
from cgmt.training.extensions.baselines import train_baseline
from cgmt.training.path import train_path

_NAMES = ("age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6")


def beside_lasso(run: Run) -> Plot:
    (X, y), (left, right) = diabetes(), panels(2, sharex=True, sharey=True)
    adversarial = train_path(X, y, attack="linf", count=60 if run.quick else 200)
    lasso = train_baseline("lasso", X, y, adversarial.eps / adversarial.eps[0] * np.abs(y @ X).max() / len(y))
    label = r"$\Vert\hat\theta\Vert_1$"
    tables = [
        _panel(left, "lasso", "Lasso", label, np.abs(lasso.coef).sum(axis=1), lasso.coef),
        _panel(
            right,
            "linf",
            r"$\ell_\infty$ adversarial training",
            label,
            np.abs(adversarial.coef).sum(axis=1),
            adversarial.coef,
        ),
    ]
    return Plot(left, stack(tables))


def beside_ridge(run: Run) -> Plot:
    (X, y), (left, right) = diabetes(), panels(2, sharey=True)
    count = 60 if run.quick else 200
    penalties, radii = np.geomspace(1e3, 1e-4, count), np.geomspace(5, 1e-5, count)
    tables = [
        _panel(left, "ridge", "ridge", r"$1/\lambda$", 1 / penalties, train_baseline("ridge", X, y, penalties).coef),
        _panel(
            right, "l2", r"$\ell_2$ adversarial training", r"$1/\varepsilon$", 1 / radii, train_path(X, y, radii).coef
        ),
    ]
    for ax in (left, right):
        ax.set_xscale("log")
    return Plot(left, stack(tables))


def _panel(ax: Axes, name: str, title: str, x_label: str, x: Array, coef: Array) -> Columns:
    is_adversarial = name in ("l2", "linf")
    styled(ax, x_label, "" if is_adversarial else "coefficient").set_title(title, fontsize=10)
    draw_coefficients(ax, x, coef, _NAMES, legend=is_adversarial)
    return series(name, x=x[:, None], column=np.array(_NAMES, dtype=object), coef=coef)
