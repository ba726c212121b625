"""A map of the standard risk over δ and ε, with the phase boundaries."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from cgmt.checks.errors import ArgumentError
from cgmt.output.formats import stack
from cgmt.plots.canvas import Plot, caption, dots, series, styled
from cgmt.plots.curves import Options, spread, tagged, values_of
from cgmt.theory.predict import predict

_MAX_SIDE = 1000


def phase(
    ax: Axes | None = None,
    *,
    delta: ArrayLike | None = None,
    eps: ArrayLike | None = None,
    p: int | None = None,
    **options: Any,
) -> Plot:
    """SR relative to predicting zero. `p` adds the measured radii at which the estimator becomes zero."""
    chosen = Options.split(p, options)
    ratios = np.geomspace(0.1, 10, 161) if delta is None else values_of("delta", delta, _MAX_SIDE)
    boundary = chosen.largest_radius(ratios)
    top = 1.05 * boundary[len(ratios) // 8]
    radii = np.linspace(0, top, 121) if eps is None else values_of("eps", eps, _MAX_SIDE)
    for name, values in (("delta", ratios), ("eps", radii)):
        if len(values) < 2 or np.isinf(values[-1]):
            raise ArgumentError(name, f"must be a range of finite values for a map, got {values.tolist()}")
    theory = predict(ratios, radii[:, None], **chosen.theory)

    ax = styled(ax, r"samples per feature $\delta = n/p$", r"training radius $\varepsilon$")
    ax.grid(False)
    relative = np.clip(theory.sr / chosen.null_risk, 0.4, 2.5)
    levels = [0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 1.01, 1.1, 1.25, 1.5, 1.75, 2]
    image = ax.contourf(
        ratios, radii, np.log2(relative), np.log2(levels), cmap="RdBu_r", vmin=-1.1, vmax=1.1, extend="both"
    )
    bar = ax.figure.colorbar(image, ax=ax, label="standard risk / risk of predicting zero")
    ticks = [0.5, 0.7, 1, 1.5, 2]
    bar.set_ticks(np.log2(ticks).tolist(), labels=[f"{tick:g}" for tick in ticks])

    tables = [tagged("theory", theory)]
    halo: dict[str, Any] = {"color": "black", "path_effects": [withStroke(linewidth=3, foreground="white")]}
    if theory.support is None:
        ax.plot(ratios, boundary, label="estimator is zero above", **halo)
        tables.append(series("zero boundary", delta=ratios, eps=boundary))
    else:  # under ℓ∞ the estimator thins out, but is never zero
        lines = ax.contour(ratios, radii, theory.support, [0.01, 0.1, 0.3, 0.6], colors="black", linewidths=0.8)
        ax.clabel(lines, fontsize=8)
        ax.plot([], [], color="black", linewidth=0.8, label="share of nonzero coefficients")
    recovered = theory.phase == "exact-recovery"
    if recovered.any():
        ax.contour(ratios, radii, recovered, [0.5], colors="black", linestyles="--")
        ax.plot([], [], "--", color="black", label="exact recovery within")
    if p is not None:
        if theory.support is not None:
            raise ArgumentError("p", "adds dots on the zero boundary, which linf training does not have")
        from cgmt.simulation.simulate import mean_and_error, simulate

        run = simulate(spread(ratios, 9), 10 * boundary.max(), p=p, **chosen.theory, **chosen.run)
        mean, error = mean_and_error(run.each["zero_threshold"])
        dots(ax, run.delta, mean, 0, yerr=np.nan_to_num(error), color="black", zorder=4)
        tables.append(series("simulated zero boundary", delta=run.delta, eps=mean, eps_se=np.nan_to_num(error)))
    ax.set(xscale="log", xlim=ratios[[0, -1]], ylim=radii[[0, -1]])
    ax.xaxis.set_major_formatter("{x:g}")
    caption(ax, chosen.describe(), loc="upper right")
    return Plot(ax, stack(tables))
