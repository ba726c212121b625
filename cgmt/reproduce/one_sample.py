"""Figure 5 of Ribeiro et al. (2023): why the training error drops so abruptly."""

import numpy as np

from cgmt.model.losses import SQUARED
from cgmt.output.columns import stack
from cgmt.plots.canvas import COLOURS, Plot, series, styled
from cgmt.reproduce.experiments import Run

# Points of a flat stretch differ by no more than this.
_TIE = 1e-12


def shortfall(run: Run) -> Plot:
    """The attacked residual along θ = αx, for one sample with y = 1 and ‖x‖ = 1."""
    ax = styled(None, r"$\alpha$", r"$|1 - \alpha| + \varepsilon\,|\alpha|$")
    alpha = np.linspace(-2, 2, 81)
    tables = []
    for index, eps in enumerate((0.5, 1, 2)):
        loss = np.concatenate([SQUARED.shortfall(np.ones(1), each, eps * abs(each)) for each in alpha])
        is_least = loss <= loss.min() + _TIE
        ax.plot(alpha, loss, color=COLOURS[index], label=rf"$\varepsilon$ = {eps:g}")
        marker = "o" if is_least.sum() == 1 else ""
        ax.plot(alpha[is_least], loss[is_least], color=COLOURS[index], linewidth=4, marker=marker)
        tables.append(series("loss", eps=eps, alpha=alpha, loss=loss))
    ax.set_title(r"one sample, $\theta = \alpha x$; the minimisers are marked", fontsize=9, loc="left")
    ax.legend(frameon=False)
    return Plot(ax, stack(tables))
