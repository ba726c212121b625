"""Figures 1 and 3 of Ribeiro et al. (2023): regularisation paths on the diabetes data."""

import numpy as np
from matplotlib.axes import Axes

from cgmt.arrays import Array
from cgmt.model.attacks import LINF
from cgmt.output.columns import Columns, stack
from cgmt.plots.canvas import Plot, panels, series, styled
from cgmt.plots.path import draw_coefficients
from cgmt.reproduce.experiments import Run
from cgmt.simulation.generators import diabetes
from cgmt.training.extensions.baselines import train_baseline
from cgmt.training.path import train_path

_NAMES = ("age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6")
# From all but zero to all but least squares.
_RIDGE_PENALTIES = (1e3, 1e-4)
_L2_RADII = (5, 1e-5)


def beside_lasso(run: Run) -> Plot:
    X, y = diabetes()
    adversarial = train_path(X, y, attack="linf", count=_count(run))
    zeroing_penalty = np.abs(y @ X).max() / len(y)
    lasso = train_baseline("lasso", X, y, adversarial.eps / adversarial.eps[0] * zeroing_penalty)

    left, right = panels(2, sharex=True, sharey=True)
    norm_label = r"$\Vert\hat\theta\Vert_1$"
    styled(left, norm_label, "coefficient").set_title("Lasso", fontsize=10)
    styled(right, norm_label, "").set_title(r"$\ell_\infty$ adversarial training", fontsize=10)
    tables = [
        _draw(left, "lasso", LINF.dual_norm(lasso.coef), lasso.coef, legend=False),
        _draw(right, "linf", LINF.dual_norm(adversarial.coef), adversarial.coef, legend=True),
    ]
    return Plot(left, stack(tables))


def beside_ridge(run: Run) -> Plot:
    X, y = diabetes()
    ridge = train_baseline("ridge", X, y, np.geomspace(*_RIDGE_PENALTIES, _count(run)))
    adversarial = train_path(X, y, np.geomspace(*_L2_RADII, _count(run)))

    left, right = panels(2, sharey=True)
    styled(left, r"$1/\lambda$", "coefficient").set_title("ridge", fontsize=10)
    styled(right, r"$1/\varepsilon$", "").set_title(r"$\ell_2$ adversarial training", fontsize=10)
    tables = [
        _draw(left, "ridge", 1 / ridge.penalty, ridge.coef, legend=False),
        _draw(right, "l2", 1 / adversarial.eps, adversarial.coef, legend=True),
    ]
    for ax in (left, right):
        ax.set_xscale("log")
    return Plot(left, stack(tables))


def _count(run: Run) -> int:
    return 60 if run.quick else 200


def _draw(ax: Axes, name: str, x: Array, coef: Array, legend: bool) -> Columns:
    draw_coefficients(ax, x, coef, _NAMES, legend)
    return series(name, x=x[:, None], column=np.array(_NAMES, dtype=object), coef=coef)
