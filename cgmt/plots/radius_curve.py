"""A table's held-out risks against the training radius."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter

from cgmt.arrays import Array
from cgmt.plots.canvas import COLOURS, MARKERS, Plot, caption, styled
from cgmt.tables.models import TableClassifier, TableFit

# The axis ends at so many times the risk of the largest radius. Small ones can have risks that dwarf all else.
_HIGHEST_SHOWN = 1.5
# Where the best risk is below this share of the top of the axis, only a logarithmic one shows the curve near it.
_LEAST_LINEAR_SHARE = 0.05
# Radii that span less than this factor would have too few ticks on a logarithmic axis.
_LEAST_LOGARITHMIC_SPAN = 30


def radius_curve(fit: TableFit | TableClassifier, ax: Axes | None = None) -> Plot:
    """Draw the held-out risks of every radius that a fit scored, and mark the one that it chose.

    Parameters
    ----------
    fit : TableFit or TableClassifier
        From `cgmt.fit_table`, `cgmt.classify_table` or `cgmt.load_model`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default there is a new figure.

    Returns
    -------
    Plot
        With the `ax`, and the numbers drawn as `data`.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=20)
    >>> fit = cgmt.fit_table(cgmt.Table(data.X, data.y, names=list("abcdefghijklmnopqrst"), target="y", notes=[]))
    >>> cgmt.plots.radius_curve(fit).save("curve.png")
    """
    eps = np.asarray(fit.curve["eps"], dtype=float)
    attack = "attack of " + ("the training radius" if fit.eps_test == fit.eps else f"radius {fit.eps_test:g}")
    risk_name, lines = _lines(fit, attack)
    ax = styled(ax, r"training radius $\varepsilon$", risk_name)
    _scale_radii(ax, eps)  # before anything is drawn, or the margins would be those of a linear axis

    curves = [np.asarray(fit.curve[name], dtype=float) for name in lines]
    for index, (risks, label) in enumerate(zip(curves, lines.values(), strict=True)):
        ax.plot(eps, risks, color=COLOURS[index], marker=MARKERS[index], markersize=3, label=label)
    plain = curves[0]
    attacked = curves[-1]
    if isinstance(fit, TableFit) and fit.loss_baseline is not None:
        ax.axhline(fit.loss_baseline, color="0.5", linewidth=1, linestyle="--", label="predicting the median")
    elif isinstance(fit, TableFit):
        ax.axhline(fit.sr_baseline, color="0.5", linewidth=1, linestyle="--", label="predicting the mean")
        ax.errorbar(
            fit.eps, fit.sr, yerr=fit.sr_se, color=COLOURS[0], capsize=3, linestyle="none", label="standard error"
        )
    ax.axvline(fit.eps, color="0.3", linewidth=1, linestyle=":", label=f"chosen radius, {fit.eps:.3g}")

    ceiling = _HIGHEST_SHOWN * max(attacked[0], attacked[eps == fit.eps].max(initial=0))
    if 0 < plain.min() < _LEAST_LINEAR_SHARE * ceiling:
        ax.set_yscale("log")
    if attacked.max() > ceiling > 0:
        ax.set_ylim(max(ax.get_ylim()[0], 0), ceiling)
    # The line of the chosen radius crosses the whole figure, so the legend hides what is behind it.
    caption(ax, f"held-out rows, by {fit.method}", frameon=True, edgecolor="none", framealpha=1)
    return Plot(ax, fit.curve)


def _lines(fit: TableFit | TableClassifier, attack: str) -> tuple[str, dict[str, str]]:
    """The name of the risk that the radii competed on, and the label of each of the curve's columns that has it."""
    if "log_loss" in fit.curve:
        return "log-loss", {"log_loss": "no attack", "robust_log_loss": attack}
    if "robust_loss" in fit.curve:
        return "mean loss", {"loss": "no attack", "robust_loss": attack}
    if "loss" in fit.curve:
        return "mean loss, with outliers capped", {"loss": "the fit"}
    return "mean squared error", {"sr": "no attack", "ar": attack}


def _scale_radii(ax: Axes, eps: Array) -> None:
    least = eps[eps > 0].min(initial=np.inf)
    if eps.max() < _LEAST_LOGARITHMIC_SPAN * least:
        return
    if eps.min() > 0:
        ax.set_xscale("log")
    else:
        ax.set_xscale("symlog", linthresh=least)
    ax.xaxis.set_minor_formatter(NullFormatter())
