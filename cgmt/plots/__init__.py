"""Figures. Each function draws on the Axes that it is given, or on a new one, and returns a `Plot`."""

from cgmt.plots.canvas import Plot
from cgmt.plots.convergence import convergence
from cgmt.plots.double_descent import double_descent
from cgmt.plots.learning_curve import learning_curve
from cgmt.plots.path import coefficient_path
from cgmt.plots.phase import phase
from cgmt.plots.radius_curve import radius_curve
from cgmt.plots.risk import risk
from cgmt.plots.tradeoff import tradeoff

__all__ = [
    "Plot",
    "coefficient_path",
    "convergence",
    "double_descent",
    "learning_curve",
    "phase",
    "radius_curve",
    "risk",
    "tradeoff",
]
