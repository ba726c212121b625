"""The standard risk against the training radius."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cgmt.model.populations import Model
from cgmt.output.columns import stack
from cgmt.plots.canvas import Plot, caption, colour, styled
from cgmt.plots.curves import (
    MAX_CURVES,
    Family,
    Grid,
    add_to_legend,
    draw_dots,
    draw_lines,
    labelled,
    references,
    spread,
    tagged,
    values_of,
)
from cgmt.plots.options import Sampling, Theory
from cgmt.simulation.resume import Progress, StorePath


def risk(
    ax: Axes | None = None,
    *,
    delta: ArrayLike = (0.5, 0.7, 1.5, 2, 10),
    eps: ArrayLike | None = None,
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
    """Draw SR against the training radius, with a curve for each δ.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default there is a new figure.
    delta : array_like, default (0.5, 0.7, 1.5, 2, 10)
        Samples per feature, one for each curve.
    eps : array_like, optional
        The training radii. By default they run from 0 to past the zero threshold.
    estimator : str or sequence of str, optional
        Estimators of `predict_baseline` whose least SR is to be drawn.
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
    >>> cgmt.plots.risk(delta=[0.5, 2], estimator="ridge").save("risk.pdf")
    """
    theory = Theory(sigma, signal, eps_test, attack, test_attack, model)
    sampling = Sampling(trials, seed, design, noise, dof, jobs, scheduler, store, progress)
    ratios = values_of("delta", delta, MAX_CURVES)
    largest = max(float(np.median(theory.largest_radius(ratios))), 0.1)
    radii = np.linspace(0, 1.3 * largest, 241) if eps is None else values_of("eps", eps)

    ax = styled(ax, r"training radius $\varepsilon$", "standard risk")
    family = Family("eps", "sr", labelled(r"\delta", ratios))
    predicted = theory.predict(ratios[:, None], radii)
    tables = [draw_lines(ax, family, predicted)]
    if p is not None:
        tables.append(draw_dots(ax, family, Grid(ratios[:, None], spread(radii, 13)), p, theory, sampling))
    for reference in references(estimator):
        tuned = theory.tuned_for_sr(reference.baseline, ratios)
        for index, sr in enumerate(np.asarray(tuned.sr)):
            ax.plot(
                radii[[0, -1]], [sr, sr], color=colour(index, len(ratios)), linestyle=reference.style, linewidth=1.1
            )
        add_to_legend(ax, reference)
        tables.append(tagged(reference.baseline.name, tuned))

    # Near δ = 1 the risk at ε = 0 dwarfs the rest of the figure.
    finite = np.extract(np.isfinite(predicted.sr), predicted.sr)
    if len(finite) and finite.max() > (ceiling := 5 * np.quantile(finite, 0.9)):
        ax.set_ylim(0, ceiling)
    caption(ax, theory.describe() + sampling.describe(p))
    return Plot(ax, stack(tables))
