"""A map of the standard risk over δ and ε, with the phase boundaries."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.errors import ArgumentError
from cgmt.model.populations import Model
from cgmt.output.columns import Columns, stack
from cgmt.plots.canvas import Plot, caption, dots, series, styled
from cgmt.plots.curves import (
    spread,
    tagged,
    values_of,
)
from cgmt.plots.options import Sampling, Theory
from cgmt.simulation.resume import Progress, StorePath
from cgmt.theory.regime import EXACT_RECOVERY, PHASES

_MAX_SIDE = 1000
# As shares of the risk of predicting zero.
_CONTOURS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.99, 1.01, 1.1, 1.25, 1.5, 1.75, 2)
_TICKS = (0.5, 0.7, 1, 1.5, 2)


def phase(
    ax: Axes | None = None,
    *,
    delta: ArrayLike | None = None,
    eps: ArrayLike | None = None,
    p: int | None = None,
    sigma: float = 1.0,
    signal: float = 1.0,
    eps_test: float | None = None,
    attack: str = "l2",
    test_attack: str | None = None,
    model: Model | None = None,
    trials: int = 20,
    seed: int = 0,
    design: str = "auto",
    noise: str = "gaussian",
    dof: float = 5.0,
    jobs: int | None = None,
    scheduler: str | None = None,
    store: StorePath = None,
    progress: Progress | None = None,
) -> Plot:
    """Draw a map of SR, relative to predicting zero, over δ and the training radius.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default there is a new figure.
    delta : array_like, optional
        Samples per feature. By default they run from 0.1 to 10.
    eps : array_like, optional
        The training radii. By default they run from 0 to past the zero threshold.
    p : int, optional
        Add dots at the zero thresholds of real data sets with this many features.
    sigma, signal, eps_test, attack, test_attack, model
        As in `predict`, with one number for each.
    trials, seed, design, noise, dof, jobs, scheduler, store, progress
        As in `simulate`, for the dots.

    Returns
    -------
    Plot
        With the `ax`, and the numbers drawn as `data`.

    Examples
    --------
    >>> cgmt.plots.phase(sigma=0).save("phase.png")
    """
    theory = Theory(sigma, signal, eps_test, attack, test_attack, model)
    sampling = Sampling(trials, seed, design, noise, dof, jobs, scheduler, store, progress)
    ratios = np.geomspace(0.1, 10, 161) if delta is None else values_of("delta", delta, _MAX_SIDE)
    boundary = theory.largest_radius(ratios)
    top = 1.05 * boundary[len(ratios) // 8]
    radii = np.linspace(0, top, 121) if eps is None else values_of("eps", eps, _MAX_SIDE)
    for name, values in (("delta", ratios), ("eps", radii)):
        if len(values) < 2 or np.isinf(values[-1]):
            raise ArgumentError(name, f"must be a range of finite values for a map, got {values.tolist()}")
    predicted = theory.predict(ratios, radii[:, None])

    ax = styled(ax, r"samples per feature $\delta = n/p$", r"training radius $\varepsilon$")
    _draw_map(ax, ratios, radii, np.asarray(predicted.sr) / theory.null_risk)
    tables = [tagged("theory", predicted)]
    if predicted.support is None:
        halo = withStroke(linewidth=3, foreground="white")
        ax.plot(ratios, boundary, label="estimator is zero above", color="black", path_effects=[halo])
        tables.append(series("zero boundary", delta=ratios, eps=boundary))
    else:  # under ℓ∞ the estimator thins out, but is never zero
        lines = ax.contour(ratios, radii, predicted.support, [0.01, 0.1, 0.3, 0.6], colors="black", linewidths=0.8)
        ax.clabel(lines, fontsize=8)
        ax.plot([], [], color="black", linewidth=0.8, label="share of nonzero coefficients")
    is_recovered = np.asarray(predicted.phase) == PHASES[EXACT_RECOVERY]
    if is_recovered.any():
        ax.contour(ratios, radii, is_recovered, [0.5], colors="black", linestyles="--")
        ax.plot([], [], "--", color="black", label="exact recovery within")
    if p is not None:
        if predicted.support is not None:
            raise ArgumentError("p", "adds dots on the zero boundary, which linf training does not have")
        tables.append(_draw_measured_boundary(ax, spread(ratios, 9), 10 * boundary.max(), p, theory, sampling))

    ax.set(xscale="log", xlim=ratios[[0, -1]], ylim=radii[[0, -1]])
    ax.xaxis.set_major_formatter("{x:g}")
    caption(ax, theory.describe() + sampling.describe(p), loc="upper right")
    return Plot(ax, stack(tables))


def _draw_map(ax: Axes, ratios: Array, radii: Array, relative_risk: Array) -> None:
    ax.grid(False)
    shades = np.log2(np.clip(relative_risk, 0.4, 2.5))
    image = ax.contourf(ratios, radii, shades, np.log2(_CONTOURS), cmap="RdBu_r", vmin=-1.1, vmax=1.1, extend="both")
    bar = ax.figure.colorbar(image, ax=ax, label="standard risk / risk of predicting zero")
    bar.set_ticks(np.log2(_TICKS).tolist(), labels=[f"{tick:g}" for tick in _TICKS])


def _draw_measured_boundary(ax: Axes, ratios: Array, eps: float, p: int, theory: Theory, sampling: Sampling) -> Columns:
    """Every trial reports its zero threshold, and at a radius far beyond that it has nothing to train."""
    from cgmt.simulation.summary import mean_over_trials

    run = sampling.simulate(theory, ratios, eps, p)
    mean = mean_over_trials(run.each["zero_threshold"])
    error = np.nan_to_num(mean.standard_error)
    dots(ax, run.delta, mean.value, 0, yerr=error, color="black", zorder=4)
    return series("simulated zero boundary", delta=run.delta, eps=mean.value, eps_se=error)
