"""How fast finite training approaches the prediction."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cgmt.checks.arguments import scalar, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.plots.canvas import Plot, caption, dots, styled
from cgmt.plots.curves import Options, tagged, values_of


def convergence(
    ax: Axes | None = None,
    *,
    delta: float = 2,
    eps: float = 0.5,
    p: ArrayLike = (30, 100, 300, 1000, 3000, 10_000, 30_000),
    **options: Any,
) -> Plot:
    """The distance of the simulated SR from the predicted one, against p. `options` go to `compare`."""
    from cgmt.simulation.compare import compare
    from cgmt.simulation.simulate import mean_and_error

    chosen = Options.split(None, options)
    trials = whole_number("trials", chosen.run.get("trials", 20), 2)
    delta, eps, sizes = scalar("delta", delta), scalar("eps", eps), np.unique(values_of("p", p).round())
    if delta == 1 and eps == 0:
        raise ArgumentError("eps", "must be positive at delta = 1, where least squares has no limit")
    run = compare(delta, eps, p=sizes, **chosen.theory, **chosen.run)
    deviation = run.each["sr"] - run.sr_theory[:, None]
    typical, typical_se = mean_and_error(np.abs(deviation))
    of_mean, mean_se = np.abs(deviation.mean(axis=1)), np.asarray(run.sr_se)

    ax = styled(ax, "number of features $p$", "distance from the predicted standard risk")
    dots(ax, sizes, typical, 0, yerr=typical_se, label="one trial, on average")
    dots(ax, sizes, of_mean, 1, yerr=mean_se, label=f"the mean of {trials} trials")
    ax.set_xscale("log")
    if typical.min() > 0:
        level = np.exp(np.mean(np.log(typical * np.sqrt(sizes))))
        ax.plot(sizes, level / np.sqrt(sizes), "--", color="0.4", linewidth=1, label=r"slope $1/\sqrt{p}$")
        ax.set(yscale="log", ylim=(max(min(of_mean.min(), mean_se.min()) / 3, 1e-3 * typical.min()), 2 * typical.max()))
    caption(ax, rf"$\delta$ = {delta:g}, $\varepsilon$ = {eps:g}, {chosen.describe()}; bars are ± s.e.")
    return Plot(ax, {**tagged("simulation", run), "distance": typical, "distance_se": typical_se})
