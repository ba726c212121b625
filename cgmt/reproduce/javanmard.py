"""Figures 1 to 4 of Javanmard et al. (2020). Where they draw theory and simulation apart, these overlay them."""

from typing import Any

import numpy as np

from cgmt import plots
from cgmt.reproduce.experiments import Run


def _simulation(run: Run) -> dict[str, Any]:
    size = {"p": 100, "trials": 5} if run.quick else {"p": 1000, "trials": 100}
    return {**size, **{name: getattr(run, name) for name in ("seed", "jobs", "scheduler", "store", "progress")}}


def tradeoff(run: Run) -> plots.Plot:
    return plots.tradeoff(**_simulation(run))


def risk(ratios: tuple[float, ...], largest: float, run: Run) -> plots.Plot:
    return plots.risk(delta=ratios, eps=np.linspace(0, largest, 241), **_simulation(run))


def double_descent(run: Run) -> plots.Plot:
    return plots.double_descent(**_simulation(run))
