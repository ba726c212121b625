"""What a penalty does to the coefficients, whatever the loss.

In the limit an estimator acts like a denoiser, applied at some `level` to θ₀ plus noise of size s.
docs/general-theory.md has the equations. Arguments are arrays with an entry for each setting.
"""

from typing import NamedTuple, Protocol

from cgmt.checks.arguments import Array


class Response(NamedTuple):
    freedom: Array  # k, the mean slope of the denoiser
    unused: Array  # 1 − k, without cancellation
    error: Array  # α²
    norm: Array  # N
    threshold: Array  # κ
    square_slope: Array  # the mean square slope


class ParameterSide(Protocol):
    # Whether the penalty is ‖θ‖₂, which acts as ridge with weight λ/N.
    is_ridge: bool
    # The cost of a response, for sizing batches.
    size: int

    def null_error(self, signal: Array) -> Array:
        """α² of the zero estimator."""

    def silencing(self, noise: Array, signal: Array) -> Array:
        """The penalty weight λ from which the estimator is zero, or for ℓ1 all but zero."""

    def typical_level(self, delta: Array, noise: Array, signal: Array) -> Array:
        """A level that removes a good part of the estimator."""

    def respond(self, noise: Array, level: Array, signal: Array) -> Response: ...
