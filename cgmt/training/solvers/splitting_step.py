"""One step of splitting: a ridge solve, and then the objective's proximal map.

The task is to minimise Φ(r, θ) = Σ(|rᵢ| + ε‖θ‖*)²/2 subject to the data, r = y − Xθ − b.

- The ridge step keeps the data exactly, and replaces Φ by a quadratic with its gradient and its average curvatures.
- The proximal step keeps Φ exactly, and replaces the data by a quadratic in the same way.

Each step's average derivatives give the other its curvatures, as in vector approximate message passing (Rangan,
Schniter and Fletcher 2019). Every array has a row for each radius, so a number for each radius is a column.
"""

import math
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, clipped, length
from cgmt.training.problem import Problem
from cgmt.training.solvers.proximal import joint_prox
from cgmt.training.solvers.ridge_step import Ridge

# The first ridge penalty follows the odds of the radius against the zero threshold. This keeps them finite.
_BEYOND_ONE = 1.01
# Counts of degrees of freedom, and of rows or columns, stay this far from none and from all: steps divide by both.
_FREEDOM_MARGIN = 0.1
_COUNT_MARGIN = 0.5
# Likewise the share of the coefficients' length that an ℓ2 step keeps: at least this over p, and at most this.
_LEAST_KEPT = 1e-3
_MOST_KEPT = 1 - 1e-12


class Iterates(NamedTuple):
    """A point, with the gradient and the average curvatures of Φ there."""

    eps: Array
    residual: Array  # r
    coef: Array  # θ
    shift: Array  # t = ε‖θ‖*
    dual: Array  # u, the gradient in r
    slope: Array  # the gradient in θ
    stiffness: Array  # the curvature in r
    ridge_penalty: Array  # the curvature in θ over that in r, which is the ridge step's Λ


class Step(NamedTuple):
    """What a step reveals besides the next point."""

    offset: Array  # the intercept b
    ridge_dual: Array  # u as the ridge step has it
    error: Array  # how far the two halves disagree, relative to the size of the point
    fits_every_row: Flags


class _RidgeStep(NamedTuple):
    offset: Array
    dual: Array
    residual_change: Array
    coef_change: Array
    curvature: Array  # in each coefficient, as the step used it
    freedom: Array  # the degrees of freedom of the ridge fit


def first_iterates(problem: Problem, ridge: Ridge, radii: Array) -> Iterates:
    """The zero fit."""
    eps = radii[:, None]
    share = eps / problem.zero_threshold
    rows = np.tile(problem.y, (len(radii), 1))
    zeros = np.zeros((len(radii), problem.p))
    return Iterates(
        eps=eps,
        residual=rows,
        coef=zeros,
        shift=np.zeros_like(eps),
        dual=rows,
        slope=zeros,
        stiffness=np.ones_like(eps),
        ridge_penalty=ridge.mean_eigenvalue * share / (_BEYOND_ONE - share),
    )


def take_step(problem: Problem, ridge: Ridge, old: Iterates, stride: Array) -> tuple[Iterates, Step]:
    """A `stride` below 1 damps the step."""
    n = problem.n
    p = problem.p
    linear = _ridge_step(problem, ridge, old)

    # The proximal steps μ and η are the inverse curvatures of the data's quadratic, in r and in θ.
    freedom = clipped(linear.freedom, _FREEDOM_MARGIN, min(n, p) - _FREEDOM_MARGIN)
    mu = freedom / ((n - freedom) * old.stiffness)
    eta = (p - freedom) / (freedom * linear.curvature)
    # The proximal map sends r + μu to r, and θ + η·slope to θ. The ridge step's changes move those inputs.
    row_input = old.residual + mu * old.dual + stride * (1 + mu * old.stiffness) * linear.residual_change
    coef_input = old.coef + eta * old.slope + stride * (1 + eta * linear.curvature) * linear.coef_change
    residual, coef, shift = joint_prox(row_input, coef_input, mu, eta, old.eps, problem.attack, old.shift)

    # A proximal map with step μ and average derivative d shows a curvature of (1 − d)/(μd).
    inexact_rows = (residual != 0).sum(axis=1, keepdims=True)
    row_derivative = np.maximum(inexact_rows, _COUNT_MARGIN) / (n * (1 + mu))
    stiffness = (1 - row_derivative) / (mu * row_derivative)
    coef_derivative = _coef_derivative(problem, coef_input, coef)
    common_eta = (eta * ridge.column_scales)[:, :1]  # the same in every column
    ridge_penalty = (1 - coef_derivative) / coef_derivative / common_eta / stiffness

    new = Iterates(
        eps=old.eps,
        residual=residual,
        coef=coef,
        shift=shift,
        dual=(row_input - residual) / mu,
        slope=(coef_input - coef) / eta,
        stiffness=stiffness,
        ridge_penalty=ridge_penalty,
    )
    return new, Step(linear.offset, linear.dual, _error(linear, old, new), fits_every_row=inexact_rows[:, 0] == 0)


def _ridge_step(problem: Problem, ridge: Ridge, old: Iterates) -> _RidgeStep:
    ridge_penalty, freedom = ridge.tune(old.ridge_penalty)
    curvature = ridge_penalty * old.stiffness * ridge.column_scales
    # The quadratic is least at r − u/stiffness and θ − slope/curvature. Ridge gets as near to those as the data allow.
    residual_pull = old.dual / old.stiffness
    target = problem.y - old.residual + residual_pull
    offset = np.zeros(old.eps.shape)
    if problem.design.intercept:
        offset = target.sum(axis=1, keepdims=True) / problem.n
        target -= offset
    coef, remainder = ridge.solve(target, old.coef - old.slope / curvature, ridge_penalty)
    return _RidgeStep(
        offset=offset,
        dual=old.stiffness * remainder,
        residual_change=remainder - residual_pull,
        coef_change=coef - old.coef,
        curvature=curvature,
        freedom=freedom,
    )


def _coef_derivative(problem: Problem, coef_input: Array, coef: Array) -> Array:
    """The average derivative of the proximal map in θ: the share of the entries, or of the length, that it keeps."""
    p = problem.p
    derivative: Array
    if problem.attack.is_sparse:
        derivative = clipped((coef != 0).sum(axis=1, keepdims=True), _COUNT_MARGIN, p - _COUNT_MARGIN) / p
    else:
        derivative = clipped(length(coef) / length(coef_input), _LEAST_KEPT / p, _MOST_KEPT)[:, None]
    return derivative


def _error(linear: _RidgeStep, old: Iterates, new: Iterates) -> Array:
    """The ridge step's relative changes to the attacked residuals and to the gradient in θ. Both vanish at the end."""
    n = new.residual.shape[1]
    attacked_size = length(new.residual) + math.sqrt(n) * new.shift[:, 0]
    slope_change = linear.curvature * linear.coef_change
    error: Array = length(linear.residual_change) / attacked_size + length(slope_change) / length(
        old.slope + slope_change
    )
    return error
