"""The adversarial risk against the standard risk, as the training radius varies."""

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
    frame,
    labelled,
    spread,
    tagged,
    values_of,
)
from cgmt.theory.isotropic.pareto import pareto
from cgmt.theory.planning.tuning import penalty_grid
from cgmt.theory.predict import predict, predict_baseline


def tradeoff(
    ax: Axes | None = None,
    *,
    delta: ArrayLike = (1, 2, 5, 20),
    eps: ArrayLike | None = None,
    eps_test: float = 0.5,
    estimator: str | Sequence[str] = (),
    p: int | None = None,
    **options: Any,
) -> Plot:
    """AR against SR for each δ, and for isotropic ℓ2 the Pareto front that no estimator can beat.

    `estimator` adds the curves of ordinary estimators as their penalty varies, and `p` simulated
    dots. `options` go to `predict` and `simulate`.
    """
    chosen = Options.split(p, {**options, "eps_test": eps_test})
    ratios = values_of("delta", delta, MAX_CURVES)[:, None]
    if eps is None:
        radii = chosen.largest_radius(ratios) * np.linspace(0, 1, 241)
        dotted = spread(radii, 13)[:, :-1]
    else:
        radii = values_of("eps", eps)
        dotted = spread(radii)
    ax = styled(ax, "standard risk", "adversarial risk")
    labels = labelled(r"\delta", ratios[:, 0])
    tables = draw_family(ax, "sr", "ar", labels, (ratios, radii), (ratios, dotted), chosen)
    for name, style in baselines(estimator):
        model, shares = chosen.theory.get("model"), np.linspace(0, 1, 241) ** (1 if name == "ridge" else 2)
        penalties = penalty_grid(name, ratios[:, 0], **chosen.scales, model=model, shares=shares)
        swept = predict_baseline(name, ratios, penalties, **chosen.theory)
        for index, (sr, ar) in enumerate(zip(swept.sr, swept.ar, strict=True)):
            marker = "x" if len(sr) == 1 else ""
            ax.plot(sr, ar, color=colour(index, len(ratios)), linestyle=style, linewidth=1.1, marker=marker)
        add_to_legend(ax, name, style, tuned=False)
        tables.append(tagged(name, swept))
    if chosen.is_isotropic:
        front = pareto(np.append(0, np.geomspace(1e-2, 1e4, 120)), eps_test=eps_test, **chosen.scales)
        ax.plot(front.sr, front.ar, color="black", linewidth=2.4, label="Pareto front", zorder=3)
        tables.append(tagged("pareto", front))

    null_risk, unlimited = chosen.null_risk, predict(np.inf, 0, **chosen.theory)
    ax.plot(null_risk, null_risk, "*", color="0.3", markersize=8, label="predict zero", zorder=4)
    # Small radii near δ = 1 run off to infinity, so keep to where the tradeoff is.
    for axis, name in (("x", "sr"), ("y", "ar")):
        values = np.concatenate([*(table[name] for table in tables), [null_risk]])
        ceiling = max(1.1 * null_risk if name == "sr" else 1.4 * unlimited.ar, 1.1 * null_risk)
        highest = max(ceiling, tables[0][name].reshape(len(ratios), -1).min(axis=1).max())
        frame(ax, values.min(), values.max() if eps is not None and values.max() < np.inf else highest, axis)
    caption(ax, chosen.describe(), loc="best")
    return Plot(ax, stack(tables))
