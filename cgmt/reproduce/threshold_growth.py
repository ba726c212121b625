"""Figure 2 of Ribeiro et al. (2023), on each of their data models: the interpolation threshold grows with p/n."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from cgmt.arrays import Array, Indices
from cgmt.model.attacks import ATTACKS, Attack
from cgmt.output.columns import Columns, stack
from cgmt.plots.canvas import COLOURS, Plot, panels, quartile_dots, series, styled
from cgmt.reproduce.data_models import PARTNERS, interpolation_threshold, population
from cgmt.reproduce.experiments import Run
from cgmt.simulation.generators import generate
from cgmt.simulation.store import Stored
from cgmt.theory.planning.landmarks import predict_threshold

# The paper compares the threshold with this share of a row's norm.
_REFERENCE_SHARE = 0.01


class _Case(NamedTuple):
    model: str
    attack: str
    n: int
    p: int


def against_width(models: Sequence[str], run: Run) -> Plot:
    axes = panels(1) if len(models) == 1 else panels(2, 2)
    tables = [table for ax, model in zip(axes, models, strict=True) for table in _draw_panel(ax, model, run)]
    first = axes[0]
    first.plot([], [], color="0.3", label="theory")
    first.plot([], [], ":", color="0.3", label=rf"{_REFERENCE_SHARE} E$\Vert x\Vert$")
    first.legend(frameon=False, fontsize=8, loc="upper left", ncols=2, columnspacing=1)
    first.set_ylim(top=2.5 * first.get_ylim()[1])
    return Plot(first, stack(tables))


def _draw_panel(ax: Axes, model: str, run: Run) -> list[Columns]:
    n = 20 if run.quick else 60
    # A projection has no more directions than its 1000 inputs.
    widest = 10 if run.quick else 16 if model == "projection" else 100
    sizes = np.round(n * np.geomspace(1.5, widest, 4 if run.quick else 9)).astype(np.intp)
    styled(ax, "$p/n$", r"interpolation threshold $\bar\varepsilon$").set(xscale="log", yscale="log")
    ticks = [tick for tick in (2, 5, 10, 20, 50, 100) if tick <= widest]
    ax.set_xticks(ticks, list(map(str, ticks)))
    ax.set_xticks([], minor=True)
    ax.set_title(f"{model}, $n$ = {n}; median and quartiles of {run.draws} draws", fontsize=9, loc="left")

    tables = []
    for index, attack in enumerate(PARTNERS):
        results = run.each("threshold", _experiment, [_Case(model, attack.name, n, p) for p in sizes.tolist()])
        measured = [result["threshold"] for result in results]
        numbers = quartile_dots(ax, sizes / n, measured, index, label=f"${attack.symbol}$ attack")
        reference = np.array([result["reference"].mean() for result in results])
        ax.plot(sizes / n, reference, ":", color=COLOURS[index])
        predicted = _predicted(model, attack, n, sizes)
        if predicted is not None:
            numbers["theory"] = predicted
            ax.plot(sizes / n, predicted, color=COLOURS[index])
        tables.append(series(attack.name, model=model, n=n, p=sizes, reference=reference, **numbers))
    return tables


def _experiment(case: _Case, seed: int) -> Stored:
    attack = ATTACKS[case.attack]
    sample = generate(case.model, n=case.n, p=case.p, n_test=0, seed=seed)
    reference = _REFERENCE_SHARE * float(attack.norm(sample.X).mean())
    return {"threshold": interpolation_threshold(sample, attack), "reference": reference}


def _predicted(model: str, attack: Attack, n: int, sizes: Indices) -> Array | None:
    """As literal radii."""
    thresholds = []
    for p in sizes.tolist():
        known = population(model, attack, p)
        if known is None:
            return None
        threshold = predict_threshold(n / p, n, attack=attack.name, **known._asdict())
        thresholds.append(threshold / attack.radius_scale(p))
    return np.array(thresholds)
