"""A family of predicted curves, with simulated dots on them."""

from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.typing import LineStyleType
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import check_size, nonnegative, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.estimator import Baseline, baseline_named
from cgmt.output.columns import Columns, row_count
from cgmt.output.results import Result
from cgmt.plots.canvas import colour, dots
from cgmt.plots.options import Sampling, Theory
from cgmt.theory.predict import Prediction

_DASHES: tuple[LineStyleType, ...] = ("--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)), (0, (8, 4)))
MAX_CURVES = 20
MAX_PLOTTED_POINTS = 1_000_000
# Least squares has no finite mean and variance unless n and p differ by at least so many.
_LEAST_SURPLUS = 4


class Grid(NamedTuple):
    """Settings that broadcast to a row for each curve."""

    delta: Array
    eps: Array


class Reference(NamedTuple):
    """An ordinary estimator that is drawn for comparison."""

    baseline: Baseline
    style: LineStyleType


class Family(NamedTuple):
    """Curves of the field `y` of a result against its field `x`, or against "p/n"."""

    x: str
    y: str
    labels: Sequence[str]


def values_of(name: str, values: ArrayLike, limit: int = MAX_PLOTTED_POINTS // MAX_CURVES) -> Array:
    """A checked list of settings, in ascending order."""
    array = np.unique(nonnegative(name, values))
    if not array.size:
        raise ArgumentError(name, "must not be empty")
    check_size(name, array.size, limit)
    return array


def spread(values: Array, count: int = 12) -> Array:
    """A few of the values along the last axis, from the first to the last."""
    length = values.shape[-1]
    return values[..., np.unique(np.linspace(0, length - 1, count).round().astype(int))]


def labelled(symbol: str, values: Array) -> list[str]:
    return [f"${symbol}$ = {value:g}".replace("inf", "∞") for value in values]


def references(estimator: str | Sequence[str]) -> list[Reference]:
    names = dict.fromkeys([estimator] if isinstance(estimator, str) else estimator)
    return [Reference(baseline_named(name), style) for name, style in zip(names, cycle(_DASHES), strict=False)]


def add_to_legend(ax: Axes, reference: Reference, is_tuned: bool = True) -> None:
    baseline = reference.baseline
    label = f"tuned {baseline.name}" if is_tuned and baseline.has_penalty else baseline.name
    ax.plot([], [], color="0.25", linestyle=reference.style, linewidth=1.1, label=label)


def tagged(name: str, result: Result) -> Columns:
    columns = result.columns()
    return {"series": np.full(row_count(columns), name, dtype=object), **columns}


def draw_lines(ax: Axes, family: Family, predicted: Prediction) -> Columns:
    for index, label in enumerate(family.labels):
        x = _field(predicted, family.x)[index]
        y = _field(predicted, family.y)[index]
        ax.plot(x, y, color=colour(index, len(family.labels)), label=label, linewidth=1.6)
    return tagged("theory", predicted)


def draw_dots(ax: Axes, family: Family, grid: Grid, p: int, theory: Theory, sampling: Sampling) -> Columns:
    delta, eps = np.broadcast_arrays(*grid)
    has_no_mean = (eps == 0) & (np.abs(delta - 1) * scalar("p", p) < _LEAST_SURPLUS)
    is_drawn = np.isfinite(delta) & ~has_no_mean
    run = sampling.simulate(theory, delta[is_drawn], eps[is_drawn], p)
    curve_of_dot, _ = np.nonzero(is_drawn)

    def bars(name: str, index: int) -> Array | None:
        errors = getattr(run, f"{name}_se", None)
        return None if errors is None else np.ma.filled(errors[curve_of_dot == index], 0)

    for index in range(len(family.labels)):
        x = _field(run, family.x)[curve_of_dot == index]
        y = _field(run, family.y)[curve_of_dot == index]
        dots(ax, x, y, index, len(family.labels), xerr=bars(family.x, index), yerr=bars(family.y, index))
    return tagged("simulation", run)


def _field(result: Result, name: str) -> Array:
    return 1 / _field(result, "delta") if name == "p/n" else np.asarray(getattr(result, name))


def limits(least: float, most: float) -> tuple[float, float]:
    """For an axis that shows this range, with a margin."""
    margin = 0.04 * ((most - least) or most or 1)
    return least - margin, most + margin
