"""What a dual's correlation with the columns costs it, in regression and classification alike.

A free column allows none. That of a damped one is a part e, which costs e²/2Γ. That of X is split as g + e, where the
attack pays for any g with ‖g‖ ≤ εΣw.
"""

import numpy as np

from cgmt.arrays import ROUNDING, Array, length
from cgmt.training.problem import Problem

# What rounding leaves of a unit dual along a unit column, after least squares.
_IMBALANCE = 1e4 * ROUNDING


def is_balanced(problem: Problem, dual: Array) -> bool:
    """Whether it has no correlation with the free columns, but for rounding."""
    design = problem.design
    if not design.free or (problem.is_dense and not problem.has_labels):
        return True  # a projection on orthogonal columns cannot fail
    lengths = np.sqrt(design.squares[design.width - design.free :])
    return bool(np.all(np.abs(dual @ design.free_columns) <= _IMBALANCE * length(dual) * lengths))


def decay_cost(problem: Problem, dual: Array, part: Array) -> float:
    """Σe²/2Γ, where e is this `part` on X."""
    design = problem.design
    cost = float((part / problem.decay) @ part) / 2 if problem.p else 0.0
    if design.damped:
        correlation = dual @ design.matrix[:, problem.p : problem.p + design.damped]
        cost += float((correlation / problem.damping) @ correlation) / 2
    return cost


def least_decay_cost(problem: Problem, coef: Array, dual: Array, correlation: Array, room: float) -> float:
    """For a g with ‖g‖ ≤ `room`. At the optimum g is Xᵀu − Γθ, so that is what is shrunk to fit."""
    if problem.attack.is_sparse:
        slope = np.clip(correlation, -room, room)
    else:
        slope = correlation - problem.decay * coef[: problem.p]
        size = float(problem.attack.norm(slope))
        slope *= room / size if size > room else 1.0
    return decay_cost(problem, dual, correlation - slope)
