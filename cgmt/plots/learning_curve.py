"""A forecast's risks against the number of rows."""

import numpy as np
from matplotlib.axes import Axes

from cgmt.plots.canvas import COLOURS, Plot, caption, dots, styled
from cgmt.tables.forecast import Forecast


def learning_curve(forecast: Forecast, ax: Axes | None = None, *, rows: int | None = None) -> Plot:
    """SR and AR of a `cgmt.forecast` over n, with its checks as dots. `rows` marks the present size."""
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
