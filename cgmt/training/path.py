"""Adversarial training at many radii, sharing the work."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, check_size, nonnegative, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.output.results import DETAIL, Result
from cgmt.training.problem import Problem, Units, prepare
from cgmt.training.threads import one_pool
from cgmt.training.thresholds import interpolation_threshold
from cgmt.training.train import DEFAULT_TOL, Complaint, checked_tol, fits, refuse

MAX_RADII = 10_000


@dataclass(frozen=True, repr=False, eq=False)
class TrainingPath(Result):
    """The fields of a `Fit`, with a row for each radius."""

    eps: Array
    attack: str
    coef: Array = field(metadata=DETAIL)
    intercept: Array
    objective: Array
    dual: Array = field(metadata=DETAIL)
    gap: Array
    rounding_gap: Array


@one_pool()
def train_path(
    X: ArrayLike,
    y: ArrayLike,
    eps: ArrayLike | None = None,
    *,
    attack: str = "l2",
    intercept: bool = False,
    count: int = 50,
    tol: float = DEFAULT_TOL,
) -> TrainingPath:
    """`train` at each radius, in the order given.

    By default there are `count` radii, evenly spaced in the logarithm from the zero threshold down
    to the interpolation threshold, or to 1e-4 of the start if y cannot be interpolated.
    """
    tol, count = checked_tol(tol), whole_number("count", count, 1, MAX_RADII)
    problem, units = prepare(X, y, attack, intercept)
    radii = default_radii(problem, count) * units.x_scale if eps is None else checked_radii(eps)
    return path_at(problem, units, radii, tol)


def path_at(problem: Problem, units: Units, radii: Array, tol: float, complain: Complaint = refuse) -> TrainingPath:
    negated, position = np.unique(-radii, return_inverse=True)
    coef, dual = np.empty((len(radii), problem.p)), np.empty((len(radii), problem.n))
    offset, value, gap, rounding_gap = np.empty((4, len(radii)))
    for index, fit in enumerate(fits(problem, units, -negated, tol, complain)):
        rows = position == index
        coef[rows], dual[rows] = fit.coef, fit.dual
        offset[rows], value[rows] = fit.intercept, fit.objective
        gap[rows], rounding_gap[rows] = fit.gap, fit.rounding_gap
    return TrainingPath(radii, problem.attack, coef, offset, value, dual, gap, rounding_gap)


def checked_radii(eps: ArrayLike, name: str = "eps") -> Array:
    radii = np.atleast_1d(nonnegative(name, eps))
    if radii.ndim != 1 or not radii.size:
        raise ArgumentError(name, f"must be a number or a non-empty list, got shape {radii.shape}")
    check_size(name, radii.size, MAX_RADII)
    return radii


def default_radii(problem: Problem, count: int) -> Array:
    start = problem.zero_threshold
    if start == 0:
        return np.zeros(1)  # the coefficients are zero at every radius
    return np.geomspace(start, min(interpolation_threshold(problem) or 1e-4 * start, start), count)
