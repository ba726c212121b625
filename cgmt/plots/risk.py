"""The standard risk against the training radius."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cgmt.output.formats import stack
from cgmt.plots.canvas import Plot, caption, colour, styled
from cgmt.plots.curves import (
    MAX_CURVES,
    Options,
    add_to_legend,
    baselines,
    draw_family,
    labelled,
    spread,
    tagged,
    values_of,
)
from cgmt.theory.planning.tuning import best_penalty


def risk(
    ax: Axes | None = None,
    *,
    delta: ArrayLike = (0.5, 0.7, 1.5, 2, 10),
    eps: ArrayLike | None = None,
    estimator: str | Sequence[str] = (),
    p: int | None = None,
    **options: Any,
) -> Plot:
    """SR against ε, a curve for each δ.

    `estimator` adds the SR of tuned ordinary estimators, and `p` simulated dots. `options` go to
    `predict` and `simulate`.
    """
    chosen = Options.split(p, options)
    ratios = values_of("delta", delta, MAX_CURVES)
    largest = max(float(np.median(chosen.largest_radius(ratios))), 0.1)
    radii = np.linspace(0, 1.3 * largest, 241) if eps is None else values_of("eps", eps)
    ax = styled(ax, r"training radius $\varepsilon$", "standard risk")
    line, points = (ratios[:, None], radii), (ratios[:, None], spread(radii, 13))
    tables = draw_family(ax, "eps", "sr", labelled(r"\delta", ratios), line, points, chosen)
    for name, style in baselines(estimator):
        tuned = best_penalty(name, ratios, lam=np.inf, **chosen.theory)
        for index, level in enumerate(tuned.sr):
            ax.plot(radii[[0, -1]], [level] * 2, color=colour(index, len(ratios)), linestyle=style, linewidth=1.1)
        add_to_legend(ax, name, style)
        tables.append(tagged(name, tuned))
    # Near δ = 1 the risk at ε = 0 dwarfs the rest of the figure.
    values = tables[0]["sr"][np.isfinite(tables[0]["sr"])]
    if len(values) and values.max() > (ceiling := 5 * np.quantile(values, 0.9)):
        ax.set_ylim(0, ceiling)
    caption(ax, chosen.describe())
    return Plot(ax, stack(tables))
