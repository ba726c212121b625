"""How fast finite training approaches the prediction."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cgmt.checks.arguments import scalar, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.model.populations import Model
from cgmt.plots.canvas import Plot, caption, dots, styled
from cgmt.plots.curves import (
    tagged,
    values_of,
)
from cgmt.plots.options import Sampling, Theory
from cgmt.simulation.resume import Progress, StorePath

# The frame leaves out a mean that is, by chance, within this share of a typical distance.
_LOWEST_SHOWN = 1e-3


def convergence(
    ax: Axes | None = None,
    *,
    delta: float = 2,
    eps: float = 0.5,
    p: ArrayLike = (30, 100, 300, 1000, 3000, 10_000, 30_000),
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
    """Draw the distance of the simulated SR from the predicted one, against the number of features.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default there is a new figure.
    delta : float, default 2
        Samples per feature.
    eps : float, default 0.5
        The training radius.
    p : array_like, optional
        The numbers of features. By default they run from 30 to 30,000.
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
    >>> cgmt.plots.convergence(p=[30, 100, 300], trials=5).save("convergence.svg")
    """
    from cgmt.simulation.compare import compare
    from cgmt.simulation.summary import mean_over_trials

    theory = Theory(sigma, signal, eps_test, attack, test_attack, model)
    sampling = Sampling(trials, seed, design, noise, dof, jobs, scheduler, store, progress)
    trials = whole_number("trials", trials, 2)
    delta = scalar("delta", delta)
    eps = scalar("eps", eps)
    sizes = np.unique(values_of("p", p).round())
    if delta == 1 and eps == 0:
        raise ArgumentError("eps", "must be positive at delta = 1, where least squares has no limit")
    run = compare(delta, eps, p=sizes, **theory.keywords, **vars(sampling))
    deviation = run.each["sr"] - np.asarray(run.sr_theory)[:, None]
    typical, typical_error = mean_over_trials(np.abs(deviation))
    bias, bias_error = mean_over_trials(deviation)

    ax = styled(ax, "number of features $p$", "distance from the predicted standard risk")
    dots(ax, sizes, typical, 0, yerr=typical_error, label="one trial, on average")
    dots(ax, sizes, np.abs(bias), 1, yerr=bias_error, label=f"the mean of {trials} trials")
    ax.set_xscale("log")
    if typical.min() > 0:
        at_one_feature = np.exp(np.mean(np.log(typical * np.sqrt(sizes))))
        ax.plot(sizes, at_one_feature / np.sqrt(sizes), "--", color="0.4", linewidth=1, label=r"slope $1/\sqrt{p}$")
        bottom = max(min(np.abs(bias).min(), bias_error.min()) / 3, _LOWEST_SHOWN * typical.min())
        ax.set(yscale="log", ylim=(bottom, 2 * typical.max()))
    setting = rf"$\delta$ = {delta:g}, $\varepsilon$ = {eps:g}, {theory.describe()}{sampling.describe(None)}"
    caption(ax, f"{setting}; bars are ± s.e.")
    return Plot(ax, {**tagged("simulation", run), "distance": typical, "distance_se": typical_error})
