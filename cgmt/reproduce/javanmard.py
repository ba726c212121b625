"""Figures 1 to 4 of Javanmard et al. (2020). Where they draw theory and simulation apart, these overlay them."""

import numpy as np

from cgmt import plots
from cgmt.reproduce.experiments import Run


def tradeoff(run: Run) -> plots.Plot:
    return plots.tradeoff(p=_features(run), trials=_trials(run), seed=run.seed, **vars(run.execution))


def risk(ratios: tuple[float, ...], largest_radius: float, run: Run) -> plots.Plot:
    radii = np.linspace(0, largest_radius, 241)
    return plots.risk(
        delta=ratios, eps=radii, p=_features(run), trials=_trials(run), seed=run.seed, **vars(run.execution)
    )


def double_descent(run: Run) -> plots.Plot:
    return plots.double_descent(p=_features(run), trials=_trials(run), seed=run.seed, **vars(run.execution))


def _features(run: Run) -> int:
    return 100 if run.quick else 1000


def _trials(run: Run) -> int:
    return 5 if run.quick else 100
