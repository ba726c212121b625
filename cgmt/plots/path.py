"""The coefficients against the training radius."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from cgmt.arrays import Array
from cgmt.checks.errors import ArgumentError
from cgmt.plots.canvas import COLOURS, Plot, series, styled
from cgmt.training.path import TrainingPath

_NAMED = 10


def coefficient_path(
    path: TrainingPath, ax: Axes | None = None, *, names: Sequence[str] | None = None, mark: float | None = None
) -> Plot:
    """Draw each coefficient against the training radius, and name the ten largest.

    Parameters
    ----------
    path : TrainingPath
        From `train_path`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default there is a new figure.
    names : sequence of str, optional
        The features' names.
    mark : float, optional
        A radius to mark with a line.

    Returns
    -------
    Plot
        With the `ax`, and the numbers drawn as `data`.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=50, p=8)
    >>> cgmt.plots.coefficient_path(cgmt.train_path(data.X, data.y, attack="linf")).save("path.png")
    """
    names = [f"x{index}" for index in range(path.coef.shape[1])] if names is None else list(names)
    if len(names) != path.coef.shape[1]:
        raise ArgumentError("names", f"must name all {path.coef.shape[1]} coefficients, got {len(names)}")
    ax = styled(ax, r"training radius $\varepsilon$", "coefficient")
    if 0 < 30 * path.eps.min() < path.eps.max():
        ax.set_xscale("log")
    if mark is not None:
        ax.axvline(mark, color="0.3", linewidth=1, linestyle=":")
    order = np.argsort(path.eps)
    draw_coefficients(ax, path.eps[order], path.coef[order], names)
    return Plot(ax, series("path", eps=path.eps[:, None], column=np.array(names, dtype=object), coef=path.coef))


def draw_coefficients(ax: Axes, x: Array, coef: Array, names: Sequence[str], legend: bool = True) -> None:
    largest = np.sort(np.argsort(-np.abs(coef).max(axis=0))[:_NAMED])
    others = np.delete(coef, largest, axis=1)
    others = others[:, others.any(axis=0)]
    segments = np.stack(np.broadcast_arrays(x, others.T), axis=-1)
    ax.add_collection(LineCollection(list(segments), colors="0.8", linewidths=0.5, rasterized=len(segments) > 500))
    lines = [
        ax.plot(x, coef[:, column], "-" if rank < len(COLOURS) else "--", color=COLOURS[rank % len(COLOURS)])[0]
        for rank, column in enumerate(largest)
    ]
    if legend:
        box = ax.legend(
            lines, ["name"] * len(lines), frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1)
        )
        # Set afterwards, because a legend hides labels that start with "_" and reads "$" as mathematics.
        for text, column in zip(box.get_texts(), largest, strict=True):
            name = " ".join(names[column].split())
            text.set(text=name if len(name) <= 24 else name[:23] + "…", parse_math=False, usetex=False)
