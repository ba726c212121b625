"""The standard risk against the number of features per sample."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cgmt.output.formats import stack
from cgmt.plots.canvas import Plot, caption, styled
from cgmt.plots.curves import (
    MAX_CURVES,
    Options,
    add_to_legend,
    baselines,
    draw_family,
    frame,
    labelled,
    spread,
    tagged,
    values_of,
)
from cgmt.theory.planning.tuning import best_penalty


def double_descent(
    ax: Axes | None = None,
    *,
    eps: ArrayLike = (0, 0.1, 0.3, 0.5, 0.8),
    delta: ArrayLike | None = None,
    estimator: str | Sequence[str] = (),
    p: int | None = None,
    **options: Any,
) -> Plot:
    """SR against p/n, a curve for each ε.

    `estimator` adds ordinary estimators, tuned for SR at each p/n, and `p` simulated dots. `options`
    go to `predict` and `simulate`.
    """
    chosen = Options.split(p, options)
    radii = values_of("eps", eps, MAX_CURVES)
    if delta is None:
        ratios, dotted = 100 / np.arange(2, 301), 1 / np.linspace(0.3, 2.9, 14)
    else:
        ratios = values_of("delta", delta)
        dotted = spread(ratios)
    ax = styled(ax, r"features per sample $p/n = 1/\delta$", "standard risk")
    line, points = (ratios, radii[:, None]), (dotted, radii[:, None])
    tables = draw_family(ax, "p/n", "sr", labelled(r"\varepsilon", radii), line, points, chosen)
    for name, style in baselines(estimator):
        tuned = best_penalty(name, spread(ratios, 60), lam=np.inf, **chosen.theory)
        ax.plot(1 / tuned.delta, tuned.sr, color="0.25", linestyle=style, linewidth=1.1)
        add_to_legend(ax, name, style)
        tables.append(tagged(name, tuned))
    # Show every finite peak in full, unless it dwarfs the risk of predicting zero.
    sr, null_risk = tables[0]["sr"], chosen.null_risk
    peak = sr[tables[0]["eps"] > 0].max(initial=0)
    frame(
        ax,
        min(null_risk, *(table["sr"].min() for table in tables)),
        min(sr.max(), max(1.15 * peak, 3 * null_risk), 10 * null_risk),
    )
    caption(ax, chosen.describe(), loc="upper right" if chosen.scales["sigma"] else "best")
    return Plot(ax, stack(tables))
