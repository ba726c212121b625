"""The standard risk against the number of features per sample."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cgmt.model.tables import stack
from cgmt.plots.canvas import Plot, caption, styled
from cgmt.plots.curves import MAX_CURVES, Options, draw_family, frame, labelled, spread, values_of


def double_descent(
    ax: Axes | None = None,
    *,
    eps: ArrayLike = (0, 0.1, 0.3, 0.5, 0.8),
    delta: ArrayLike | None = None,
    p: int | None = None,
    **options: Any,
) -> Plot:
    """SR against p/n, a curve for each ε. `p` adds simulated dots; `options` go to `predict` and `simulate`."""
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
    # Show every finite peak in full, unless it dwarfs the risk of predicting zero.
    sr, null_risk = tables[0]["sr"], sum(scale**2 for scale in chosen.scales.values())
    peak = sr[tables[0]["eps"] > 0].max(initial=0)
    frame(ax, min(sr.min(), null_risk), min(sr.max(), max(1.15 * peak, 3 * null_risk), 10 * null_risk))
    caption(ax, chosen.describe(), loc="upper right" if chosen.scales["sigma"] else "best")
    return Plot(ax, stack(tables))
