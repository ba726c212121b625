"""What an attacked loss does to the residuals, whatever the attack and the population.

If a row were left out of training, its residual would be R = σ·noise + αZ. Trained on, it has the residual
r = prox(R): the loss's proximal map with step μ, at the shift t = ε‖θ‖*. The *correction* is R − r.
"""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.model.losses import RegressionLoss
from cgmt.model.noise import MEAN_ABS_NORMAL, Noise
from cgmt.theory import squared_rows
from cgmt.theory.numerics.arithmetic import ARRAYS
from cgmt.theory.numerics.gaussian import excess_square, inner_square, tails
from cgmt.theory.numerics.quadrature import piecewise_rule

# A normal has less than 1e-18 of its mass beyond this many standard deviations.
_REACH = 9


class RowMoments(NamedTuple):
    """Averages over the rows."""

    freedom: Array  # the mean slope of the correction in R: the degrees of freedom per row
    unused: Array  # 1 − freedom, without cancellation
    square_slope: Array  # the mean square of that slope
    square_correction: Array  # E(R − r)²
    loss_slope: Array  # E L′(|r| + t)
    training_error: Array  # E r²


def row_moments(loss: RegressionLoss, noise: Noise, sigma: Array, error: Array, mu: Array, shift: Array) -> RowMoments:
    """`error` is α². The noise is a mixture of normals, and given one of them R is normal."""
    given_normal = _in_closed_form if loss.is_quadratic else _by_quadrature
    if noise.is_gaussian:
        return given_normal(loss, np.sqrt(sigma**2 + error), mu, shift)
    weights, variances = noise.mixture()
    for_each_normal = given_normal(loss, np.sqrt(np.outer(variances, sigma**2) + error), mu, shift)
    return RowMoments._make(weights @ moment for moment in for_each_normal)


def _in_closed_form(loss: RegressionLoss, omega: Array, mu: Array, shift: Array) -> RowMoments:
    """For the squared loss and R = ωZ."""
    at = tails(ARRAYS, mu * shift / omega)
    spread = omega / (1 + mu)  # r is this multiple of soft(Z, τ)
    return RowMoments(
        freedom=squared_rows.mean_slope(at, mu),
        unused=at.outside / (1 + mu),
        square_slope=squared_rows.mean_square_slope(at, mu),
        square_correction=omega**2 * squared_rows.mean_square(ARRAYS, at, mu),
        loss_slope=spread * at.excess + shift,
        training_error=spread**2 * np.maximum(excess_square(at), 0),
    )


def _by_quadrature(loss: RegressionLoss, omega: Array, mu: Array, shift: Array) -> RowMoments:
    """For any loss and R = ωZ.

    Rows with |R| ≤ μL′(t) are fitted exactly. The others have |R| = |r| + μL′(|r| + t), so integrating over |r|
    needs no root-finding, and puts the loss's kinks at known points.
    """
    edge = mu * loss.slope(shift)
    exact = tails(ARRAYS, edge / omega)
    largest = loss.prox(edge + _REACH * omega, mu, shift)
    kinks = [np.clip(kink - shift, 0, largest) for kink in loss.kinks]
    residual, widths = piecewise_rule([np.zeros_like(largest), *kinks, largest])

    loss_slope = loss.slope(residual + shift)
    correction = mu * loss_slope
    stretch = mu * loss.curvature(residual + shift)  # d|R|/d|r| is 1 + stretch
    density = MEAN_ABS_NORMAL / omega * np.exp(-(((residual + correction) / omega) ** 2) / 2)
    probability = density * (1 + stretch) * widths

    def over_inexact_rows(values: Array) -> Array:
        total: Array = (values * probability).sum(axis=0)
        return total

    slope = stretch / (1 + stretch)
    return RowMoments(
        freedom=exact.inside + over_inexact_rows(slope),
        unused=over_inexact_rows(1 / (1 + stretch)),
        square_slope=exact.inside + over_inexact_rows(slope**2),
        square_correction=omega**2 * inner_square(ARRAYS, exact) + over_inexact_rows(correction**2),
        loss_slope=exact.inside * loss.slope(shift) + over_inexact_rows(loss_slope),
        training_error=over_inexact_rows(residual**2),
    )
