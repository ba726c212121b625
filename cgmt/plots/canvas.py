"""The look that all figures share, and saving them. Nothing here needs a display or pyplot."""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.output.columns import Columns, Row, records
from cgmt.output.files import replacing
from cgmt.output.formats import save_csv

# Okabe and Ito's colour-blind-safe palette. Markers tell the curves apart in grey print too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = ("o", "s", "^", "D", "v", "P")


@dataclass(frozen=True, eq=False)
class Plot:
    """A drawn figure and the numbers in it. A notebook shows it as it is.

    Attributes
    ----------
    ax : matplotlib.axes.Axes
        What was drawn on; the first panel, if there are several.
    data : mapping of str to ndarray
        The numbers, by column. `series` names the curve that each row belongs to.

    Examples
    --------
    >>> plot = cgmt.plots.risk(delta=2)
    >>> _ = plot.ax.set_title("my own title")
    >>> plot.save("risk.pdf")
    >>> plot.save_data("risk.csv")
    """

    ax: Axes
    data: Columns = field(repr=False)

    @property
    def figure(self) -> Figure:
        """The matplotlib figure that holds `ax`."""
        figure = self.ax.figure.figure
        assert isinstance(figure, Figure)
        return figure

    def rows(self) -> list[Row]:
        """A flat record for each point drawn, as `pandas.DataFrame` takes them."""
        return records(self.data)

    def save(self, path: str | PathLike[str], dpi: int = 200) -> None:
        """Write the figure.

        Parameters
        ----------
        path : path
            Its extension chooses PNG, PDF or SVG.
        dpi : int, default 200
            The resolution of a PNG.
        """
        target = Path(path) if Path(path).suffix else Path(path).with_suffix(".png")
        # Journals reject the default Type 3 fonts.
        with matplotlib.rc_context({"pdf.fonttype": 42}), replacing(target) as stream:
            self.figure.savefig(stream, format=target.suffix[1:].lower(), dpi=dpi)

    def save_data(self, path: str | PathLike[str]) -> None:
        """Write the numbers as CSV.

        Parameters
        ----------
        path : path
            The file to write.
        """
        save_csv(self.data, path)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.figure.savefig(image, format="png", dpi=100)
        return image.getvalue()


def panels(columns: int = 1, rows: int = 1, **sharing: Any) -> list[Axes]:
    """The Axes of a new figure."""
    size = (5.6, 4.0) if columns == 1 else (4.2 * columns, 3.5 * rows)
    figure = Figure(figsize=size, layout="constrained")
    return list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def styled(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    ax = panels()[0] if ax is None else ax
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def colour(index: int, count: int = 1) -> ColorType:
    """Past the palette's six, curves take ordered shades of one colour-blind-safe map."""
    if count <= len(COLOURS):
        return COLOURS[index]
    return matplotlib.colormaps["viridis"](0.9 * index / (count - 1))


def dots(ax: Axes, x: ArrayLike, y: ArrayLike, index: int, count: int = 1, **options: Any) -> None:
    """Measured points. `options` go to matplotlib's `errorbar`."""
    style = {"color": colour(index, count), "marker": MARKERS[index % len(MARKERS)], "markersize": 3.5}
    ax.errorbar(x, y, **{**style, "linestyle": "none", "elinewidth": 0.9, "capsize": 1.5, **options})


def caption(ax: Axes, text: str, **legend: Any) -> None:
    """Put the settings above the figure, and add its legend."""
    ax.set_title(text, fontsize=9, color="0.25", loc="left")
    ax.legend(**{"frameon": False, "fontsize": 9, **legend})


def series(name: str, **columns: ArrayLike) -> Columns:
    """The numbers of one drawn curve, for `Plot.data`."""
    arrays = np.broadcast_arrays(np.array(name, dtype=object), *columns.values())
    return dict(zip(("series", *columns), (array.ravel() for array in arrays), strict=True))


def quartile_dots(ax: Axes, x: ArrayLike, values: ArrayLike, index: int, **options: Any) -> dict[str, Array]:
    """Draw the median over the last axis, with bars to the quartiles, and return all three."""
    low, median, high = np.quantile(np.asarray(values), [0.25, 0.5, 0.75], axis=-1)
    dots(ax, x, median, index, yerr=[median - low, high - median], **options)
    return {"median": median, "lower_quartile": low, "upper_quartile": high}
