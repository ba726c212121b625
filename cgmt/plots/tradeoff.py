"""The adversarial risk against the standard risk, as the training radius varies."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.model.populations import Model
from cgmt.output.columns import Columns, stack
from cgmt.plots.canvas import Plot, caption, colour, styled
from cgmt.plots.curves import (
    MAX_CURVES,
    Family,
    Grid,
    Reference,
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
from cgmt.theory.isotropic.pareto import pareto
from cgmt.theory.predict import Prediction

_CURVE_POINTS = 241
_PARETO_WEIGHTS = np.append(0, np.geomspace(1e-2, 1e4, 120))


def tradeoff(
    ax: Axes | None = None,
    *,
    delta: ArrayLike = (1, 2, 5, 20),
    eps: ArrayLike | None = None,
    eps_test: float = 0.5,
    estimator: str | Sequence[str] = (),
    p: int | None = None,
    sigma: float = 1.0,
    signal: float = 1.0,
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
    """Draw AR against SR as the training radius varies, with a curve for each δ.

    Where the features, θ₀ and the attack in AR are isotropic, it adds the Pareto front that no estimator can beat.

    Parameters
    ----------
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default there is a new figure.
    delta : array_like, default (1, 2, 5, 20)
        Samples per feature, one for each curve.
    eps : array_like, optional
        The training radii. By default they run from 0 until the estimator is zero.
    eps_test : float, default 0.5
        The radius of the attack in AR.
    estimator : str or sequence of str, optional
        Estimators of `predict_baseline` to draw too, as their penalty varies.
    p : int, optional
        Add dots from real training with this many features.
    sigma, signal, attack, test_attack, model
        As in `predict`, with one number for each.
    trials, seed, design, noise, dof, jobs, scheduler, store, progress
        As in `simulate`, for the dots.

    Returns
    -------
    Plot
        With the `ax`, and the numbers drawn as `data`.

    Examples
    --------
    >>> plot = cgmt.plots.tradeoff(delta=[2, 5])
    >>> sorted({row["series"] for row in plot.rows()})
    ['pareto', 'theory']
    """
    theory = Theory(sigma, signal, eps_test, attack, test_attack, model)
    sampling = Sampling(trials, seed, design, noise, dof, jobs, scheduler, store, progress)
    ratios = values_of("delta", delta, MAX_CURVES)
    if eps is None:
        radii = theory.largest_radius(ratios)[:, None] * np.linspace(0, 1, _CURVE_POINTS)
        dotted = spread(radii, 13)[:, :-1]
    else:
        radii = values_of("eps", eps)
        dotted = spread(radii)

    ax = styled(ax, "standard risk", "adversarial risk")
    family = Family("sr", "ar", labelled(r"\delta", ratios))
    predicted = theory.predict(ratios[:, None], radii)
    tables = [draw_lines(ax, family, predicted)]
    if p is not None:
        tables.append(draw_dots(ax, family, Grid(ratios[:, None], dotted), p, theory, sampling))
    tables += [_draw_reference(ax, reference, ratios, theory) for reference in references(estimator)]
    if theory.scenario.has_pareto_front:
        front = pareto(_PARETO_WEIGHTS, eps_test=eps_test, sigma=sigma, signal=signal)
        ax.plot(front.sr, front.ar, color="black", linewidth=2.4, label="Pareto front", zorder=3)
        tables.append(tagged("pareto", front))
    ax.plot(theory.null_risk, theory.null_risk, "*", color="0.3", markersize=8, label="predict zero", zorder=4)

    _frame(ax, tables, predicted, theory, shows_all=eps is not None)
    caption(ax, theory.describe() + sampling.describe(p), loc="best")
    return Plot(ax, stack(tables))


def _draw_reference(ax: Axes, reference: Reference, ratios: Array, theory: Theory) -> Columns:
    baseline = reference.baseline
    # An ℓ1 estimator changes most at the small end of its range.
    shares = np.linspace(0, 1, _CURVE_POINTS) ** (2 if baseline.attack.is_sparse else 1)
    swept = theory.swept(baseline, ratios, shares)
    marker = "" if baseline.has_penalty else "x"
    for index, (sr, ar) in enumerate(zip(np.asarray(swept.sr), np.asarray(swept.ar), strict=True)):
        ax.plot(sr, ar, color=colour(index, len(ratios)), linestyle=reference.style, linewidth=1.1, marker=marker)
    add_to_legend(ax, reference, is_tuned=False)
    return tagged(baseline.name, swept)


def _frame(ax: Axes, tables: list[Columns], predicted: Prediction, theory: Theory, shows_all: bool) -> None:
    """Small radii near δ = 1 run off to infinity, so keep to where the tradeoff is, and to each curve's best point."""

    def shown(name: str, ceiling: float) -> tuple[float, float]:
        values = np.concatenate([*(table[name] for table in tables), [theory.null_risk]])
        if shows_all and values.max() < np.inf:
            return limits(values.min(), values.max())
        worst_best = getattr(predicted, name).min(axis=1).max()
        return limits(values.min(), max(ceiling, worst_best))

    above_null = 1.1 * theory.null_risk
    ax.set_xlim(shown("sr", above_null))
    ax.set_ylim(shown("ar", max(above_null, 1.4 * float(theory.predict(np.inf, 0).ar))))
