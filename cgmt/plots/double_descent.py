"""The standard risk against the number of features per sample."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cgmt.model.populations import Model
from cgmt.output.columns import stack
from cgmt.plots.canvas import Plot, caption, styled
from cgmt.plots.curves import (
    MAX_CURVES,
    Family,
    Grid,
    add_to_legend,
    draw_dots,
    draw_lines,
    labelled,
    limits,
    references,
    spread,
    tagged,
    values_of,
)
from cgmt.plots.options import Sampling, Theory
from cgmt.simulation.resume import Progress, StorePath


def double_descent(
    ax: Axes | None = None,
    *,
    eps: ArrayLike = (0, 0.1, 0.3, 0.5, 0.8),
    delta: ArrayLike | None = None,
    estimator: str | Sequence[str] = (),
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
    """Draw SR against p/n, with a curve for each training radius.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default there is a new figure.
    eps : array_like, default (0, 0.1, 0.3, 0.5, 0.8)
        The training radii, one for each curve.
    delta : array_like, optional
        Samples per feature. By default p/n runs up to 3.
    estimator : str or sequence of str, optional
        Estimators of `predict_baseline` to draw too, each tuned for SR at every p/n.
    p : int, optional
        Add dots from real training with this many features.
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
    >>> cgmt.plots.double_descent(eps=[0, 0.3]).save("descent.png")
    """
    theory = Theory(sigma, signal, eps_test, attack, test_attack, model)
    sampling = Sampling(trials, seed, design, noise, dof, jobs, scheduler, store, progress)
    radii = values_of("eps", eps, MAX_CURVES)
    ratios = 100 / np.arange(2, 301) if delta is None else values_of("delta", delta)
    dotted = 1 / np.linspace(0.3, 2.9, 14) if delta is None else spread(ratios)

    ax = styled(ax, r"features per sample $p/n = 1/\delta$", "standard risk")
    family = Family("p/n", "sr", labelled(r"\varepsilon", radii))
    predicted = theory.predict(ratios, radii[:, None])
    tables = [draw_lines(ax, family, predicted)]
    if p is not None:
        tables.append(draw_dots(ax, family, Grid(dotted, radii[:, None]), p, theory, sampling))
    for reference in references(estimator):
        tuned = theory.tuned_for_sr(reference.baseline, spread(ratios, 60))
        ax.plot(1 / tuned.delta, tuned.sr, color="0.25", linestyle=reference.style, linewidth=1.1)
        add_to_legend(ax, reference)
        tables.append(tagged(reference.baseline.name, tuned))

    # Show every finite peak in full, unless it dwarfs the risk of predicting zero.
    null_risk = theory.null_risk
    sr = np.asarray(predicted.sr)
    highest_peak = sr[radii > 0].max(initial=0)
    top = min(sr.max(), max(1.15 * highest_peak, 3 * null_risk), 10 * null_risk)
    bottom = min(null_risk, *(table["sr"].min() for table in tables))
    ax.set_ylim(limits(bottom, top))
    caption(ax, theory.describe() + sampling.describe(p), loc="upper right" if theory.sigma else "best")
    return Plot(ax, stack(tables))
