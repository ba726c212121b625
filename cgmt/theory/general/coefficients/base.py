"""What a penalty does to the coefficients, whatever the loss.

In the limit an estimator acts like a denoiser, applied to θ₀ plus Gaussian noise. docs/general-theory.md has the
equations. Every array has an entry for each setting.
"""

from typing import NamedTuple, Protocol

from cgmt.arrays import Array
from cgmt.model.attacks import Attack


class Denoiser(NamedTuple):
    blur: Array  # s, the standard deviation of the noise on its input
    shrinkage: Array  # how hard it shrinks: the threshold κ, but in `tables/estimated_side.py` a ridge penalty


class Response(NamedTuple):
    """Averages over the coefficients, of what a denoiser makes of them."""

    freedom: Array  # k, the mean slope of the denoiser: the degrees of freedom per coefficient
    unused: Array  # 1 − k, without cancellation
    square_slope: Array  # the mean square slope
    error: Array  # α²
    norm: Array  # N = ‖θ‖*
    threshold: Array  # κ
    norm_weight: Array  # the weight of the penalty ‖θ‖* that gives this denoiser: κ for ℓ1, and κN for ℓ2


class Description(NamedTuple):
    """What is reported of the coefficients: their dual norm under each attack, and if some are zero, which."""

    norms: dict[Attack, Array]
    support: Array | None = None
    tpr: Array | None = None
    fpr: Array | None = None


class CoefficientSide(Protocol):
    """What the equations ask of a penalty and a population."""

    # Whether the denoiser is linear. It then vanishes altogether at the zero threshold.
    is_ridge: bool
    # The array entries that a response takes for each setting, for sizing batches.
    size: int

    def null_error(self, signal: Array) -> Array:
        """α² of the zero estimator."""

    def zeroing_weight(self, blur: Array, signal: Array) -> Array:
        """The `norm_weight` from which the estimator is zero, or for ℓ1 all but zero."""

    def typical_shrinkage(self, delta: Array, blur: Array) -> Array:
        """One that removes a good part of the estimator, to start a search from."""

    def respond(self, denoiser: Denoiser, signal: Array) -> Response: ...


class PopulationSide(CoefficientSide, Protocol):
    """A side that knows the whole law of the coefficients."""

    def describe(self, denoiser: Denoiser, signal: Array) -> Description: ...
