"""A forecast's risks against the number of rows."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from cgmt.plots.canvas import COLOURS, Plot, caption, dots, styled
from cgmt.tables.forecast import Forecast


def learning_curve(forecast: Forecast, ax: Axes | None = None, *, rows: int | None = None) -> Plot:
    """Draw a forecast's SR and AR against the number of rows, with its checks as dots.

    Parameters
    ----------
    forecast : Forecast
        From `cgmt.forecast`, with one radius for each size.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default there is a new figure.
    rows : int, optional
        The number of rows at hand, to mark with a line.

    Returns
    -------
    Plot
        With the `ax`, and the numbers drawn as `data`.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=200, p=8)
    >>> cgmt.plots.learning_curve(cgmt.forecast(data.X, data.y), rows=200).save("curve.png")
    """
    columns = forecast.columns()
    order = np.argsort(columns["n"], kind="stable")
    n = columns["n"][order]
    ax = styled(ax, "number of rows $n$", "mean squared error")
    for index, (name, label) in enumerate((("sr", "standard risk"), ("ar", "adversarial risk"))):
        ax.plot(n, columns[name][order], color=COLOURS[index], label=label)
        if columns.get(f"{name}_measured", np.array([None]))[order[0]] is not None:
            errors = np.ma.filled(columns["sr_measured_se"][order], 0) if name == "sr" else None
            dots(ax, n, np.ma.filled(columns[f"{name}_measured"][order], np.nan), index, yerr=errors)
    if rows is not None:
        ax.axvline(rows, color="0.3", linewidth=1, linestyle=":", label="rows at hand")
    ax.set_xscale("log")
    caption(ax, "lines: forecast" + "; dots: training on subsamples" * ("sr_measured" in columns))
    return Plot(ax, columns)
