"""The equations that hold where the rows and the coefficients agree, for each kind of estimator.

The coefficients respond to a denoiser with an error and a norm. Given those, the rows imply a denoiser. Each
equation is the log ratio of the two versions of one quantity.

The denoiser has the blur s and the threshold κ. Its response has the error α², the norm N, and k degrees of freedom for
each coefficient. The standard risk is ω² = σ² + α², and δ = n/p.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from cgmt.arrays import Array
from cgmt.model.losses import RegressionLoss
from cgmt.model.noise import Noise
from cgmt.theory.general.coefficients.base import CoefficientSide, Denoiser, Response
from cgmt.theory.general.rows import RowMoments, row_moments
from cgmt.theory.regime import Regime

# The zero estimator has μ = 0. This stands in, so that ratios to μ can be taken.
_VANISHING_MU = 1e-30
# Keeps a ratio of two quantities that both vanish from being 0/0.
_TINY = 1e-300


class Unknowns(NamedTuple):
    """Only adversarial training has a `mu`, the step of the rows' proximal map."""

    denoiser: Denoiser
    mu: Array | None = None


class NullFit(NamedTuple):
    """The denoiser that the rows imply when the estimator is zero."""

    blur: Array
    weight_per_strength: Array


class Diagnostics(NamedTuple):
    contraction: Array  # see `theory.contraction`
    training_error: Array


@dataclass(frozen=True)
class Equations(ABC):
    """One estimator's equations. Every array has an entry for each setting."""

    # What users call its strength.
    strength_name: ClassVar[str] = "penalty"
    # Whether μ is among the unknowns.
    has_mu: ClassVar[bool] = False
    # Whether the penalty is a norm whose weight follows the size of the residuals. It can then give exactly θ₀.
    is_pivotal: ClassVar[bool] = False

    coefficients: CoefficientSide

    @abstractmethod
    def mismatch(self, unknowns: Unknowns, response: Response, regime: Regime[Array]) -> list[Array]:
        """Log ratios that are all zero at the solution, one for each unknown and in their order."""

    @abstractmethod
    def null_fit(self, regime: Regime[Array]) -> NullFit: ...

    @abstractmethod
    def diagnostics(self, unknowns: Unknowns, response: Response, regime: Regime[Array]) -> Diagnostics: ...

    @property
    def is_least_squares_at_zero(self) -> bool:
        """Whether a strength of zero gives least squares."""
        return True

    def null_deviation(self, regime: Regime[Array]) -> Array:
        """The root mean square of y."""
        return np.sqrt(regime.sigma**2 + self.coefficients.null_error(regime.signal))

    def zero_threshold(self, regime: Regime[Array]) -> Array:
        """The strength from which the estimator is zero; for ℓ1, which has none, all but zero."""
        if self.coefficients.is_ridge and not self.is_pivotal:  # a squared norm never gives zero
            return np.full(len(regime.delta), np.inf)
        blur, weight_per_strength = self.null_fit(regime)
        zeroing_weight = self.coefficients.zeroing_weight(blur, regime.signal)
        return zeroing_weight / np.where(weight_per_strength > 0, weight_per_strength, 1)


@dataclass(frozen=True)
class AdversarialEquations(Equations):
    """With f the degrees of freedom for each row, and R − r a row's correction, as in `rows.py`:

    s² = E(R − r)²/(δf²),      norm_weight = ε·E L′/(f/μ),      k = δf.
    """

    strength_name = "eps"
    has_mu = True
    is_pivotal = True

    loss: RegressionLoss
    noise: Noise

    def mismatch(self, unknowns: Unknowns, response: Response, regime: Regime[Array]) -> list[Array]:
        assert unknowns.mu is not None
        rows = self._rows(unknowns.mu, response, regime)
        return [
            np.log(unknowns.denoiser.blur / _implied_blur(rows, regime.delta)),
            np.log(response.norm_weight / (regime.strength * _weight_per_radius(rows, unknowns.mu))),
            np.log(regime.delta * rows.freedom / response.freedom) + _near_square(response, regime.delta, rows.unused),
        ]

    def null_fit(self, regime: Regime[Array]) -> NullFit:
        null_error = self.coefficients.null_error(regime.signal)
        if self.loss.is_quadratic:  # whose curvature is 1, and whose slope is the residual itself
            omega = self.null_deviation(regime)
            mean_abs = omega * self.noise.mean_abs_ratio(regime.sigma**2, null_error)
            return NullFit(blur=omega / np.sqrt(regime.delta), weight_per_strength=mean_abs)
        mu = np.full_like(null_error, _VANISHING_MU)
        rows = row_moments(self.loss, self.noise, regime.sigma, null_error, mu, shift=np.zeros_like(mu))
        return NullFit(_implied_blur(rows, regime.delta), _weight_per_radius(rows, mu))

    def diagnostics(self, unknowns: Unknowns, response: Response, regime: Regime[Array]) -> Diagnostics:
        assert unknowns.mu is not None
        rows = self._rows(unknowns.mu, response, regime)
        contraction = regime.delta * rows.square_slope * response.square_slope / response.freedom**2
        return Diagnostics(contraction, rows.training_error)

    @property
    def is_least_squares_at_zero(self) -> bool:
        return self.loss.is_quadratic

    def _rows(self, mu: Array, response: Response, regime: Regime[Array]) -> RowMoments:
        shift = regime.strength * response.norm
        return row_moments(self.loss, self.noise, regime.sigma, response.error, mu, shift)


class PenalisedEquations(Equations):
    """Ridge and the Lasso, where s² = ω²/δ and κ(1 − k/δ) = λ. Only the noise's variance matters to them."""

    def mismatch(self, unknowns: Unknowns, response: Response, regime: Regime[Array]) -> list[Array]:
        omega = np.sqrt(regime.sigma**2 + response.error)
        blur_mismatch = np.log(unknowns.denoiser.blur * np.sqrt(regime.delta) / omega)
        return [blur_mismatch, self._threshold_mismatch(response, omega, regime)]

    def null_fit(self, regime: Regime[Array]) -> NullFit:
        omega = self.null_deviation(regime)
        return NullFit(blur=omega / np.sqrt(regime.delta), weight_per_strength=np.ones_like(omega))

    def diagnostics(self, unknowns: Unknowns, response: Response, regime: Regime[Array]) -> Diagnostics:
        sr = regime.sigma**2 + response.error
        unused_per_row = 1 - response.freedom / regime.delta
        return Diagnostics(contraction=response.square_slope / regime.delta, training_error=sr * unused_per_row**2)

    def _threshold_mismatch(self, response: Response, omega: Array, regime: Regime[Array]) -> Array:
        delta = regime.delta
        unused_per_row = regime.strength / response.threshold
        mismatch = np.log(delta / (response.freedom + delta * unused_per_row))
        return mismatch + _near_square(response, delta, unused_per_row)


class SquareRootEquations(PenalisedEquations):
    """The square-root Lasso, where κ = λω."""

    is_pivotal = True

    def null_fit(self, regime: Regime[Array]) -> NullFit:
        return super().null_fit(regime)._replace(weight_per_strength=self.null_deviation(regime))

    def _threshold_mismatch(self, response: Response, omega: Array, regime: Regime[Array]) -> Array:
        by_penalty = np.log(response.threshold / (regime.strength * omega))
        # A small penalty leaves no residual to take the root of, and the fit interpolates: k = δ.
        by_interpolation = np.log(regime.delta / response.freedom)
        return np.minimum(by_penalty, by_interpolation)


def _implied_blur(rows: RowMoments, delta: Array) -> Array:
    return np.sqrt(rows.square_correction / delta) / rows.freedom


def _weight_per_radius(rows: RowMoments, mu: Array) -> Array:
    """The attack adds ε·E L′ times ‖θ‖* to the loss. The denoiser feels that against the loss's mean curvature."""
    curvature = rows.freedom / mu
    return rows.loss_slope / curvature


def _near_square(response: Response, delta: Array, unused_per_row: Array) -> Array:
    """A second form of "the rows and the coefficients count the same degrees of freedom", to add to the first.

    When δ is near 1 both counts are near 1, and their ratio has lost its digits. This compares what each leaves
    unused. It is zero where the first form is, and has its sign elsewhere. The tanh keeps it from
    swamping the first where it is the one that has lost its digits.
    """
    by_coefficients = np.maximum(delta - 1, 0) + response.unused
    by_rows = np.maximum(1 - delta, 0) + delta * unused_per_row
    return np.tanh(np.log((by_coefficients + _TINY) / (by_rows + _TINY)))
