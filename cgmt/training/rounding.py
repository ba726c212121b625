"""How much rounding error to expect in the products that a fit is judged by."""

import math

import numpy as np

from cgmt.arrays import ROUNDING, Array
from cgmt.training.problem import Problem

# How many roundings of its terms a computed inner product may be off by. It is usually less than one.
ROUNDINGS = 16
# A solver leaves residuals of up to this many times their rounding error on rows that it fits exactly.
SOLVER_SLACK = 1e3
# Huge coefficients have a huge rounding error, but a residual above this share of y is never zero.
_LARGEST_EXACT_RESIDUAL = 1e-7


def residual_noise(problem: Problem, coef: Array) -> float:
    """In an entry of y − Xθ."""
    terms = problem.y @ problem.y + problem.design.squares[: len(coef)] @ coef**2
    return ROUNDINGS * ROUNDING * math.sqrt(terms / problem.n)


def correlation_noise(problem: Problem, dual: Array) -> Array:
    """In each entry of Xᵀu."""
    return ROUNDINGS * ROUNDING * math.sqrt(dual @ dual) * problem.design.column_lengths


def interpolates(problem: Problem, coef: Array) -> bool:
    """Whether every residual is zero, but for rounding."""
    allowed = min(SOLVER_SLACK * residual_noise(problem, coef), _LARGEST_EXACT_RESIDUAL * np.abs(problem.y).max())
    return bool(np.abs(problem.residual(coef)).max() <= allowed)
