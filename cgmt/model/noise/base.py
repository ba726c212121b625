"""What every noise law knows: how to draw itself, and how to average over itself."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np
from scipy.special import expit

from cgmt.arrays import Array, Numbers

Shape: TypeAlias = int | tuple[int, int]

MEAN_ABS_NORMAL = math.sqrt(2 / math.pi)

# The tanh-sinh rule takes these steps out to this reach, where a tail's probability is about 1e-23.
_STEP = 0.1
_REACH = 3.5
# A tail probability of exactly 1 would give a variance of zero.
_ALMOST_ONE = 1 - 1e-16


class Mixture(NamedTuple):
    """Normals of mean 0 with these `variances`, in these proportions."""

    weights: Array
    variances: Array


def continuous_mixture(variance_exceeded: Callable[[Array], Array]) -> Mixture:
    """A quadrature rule over a random variance, given the value that it exceeds with each probability."""
    nodes = np.linspace(-_REACH, _REACH, 2 * round(_REACH / _STEP) + 1)
    tail = expit(np.pi * np.sinh(nodes))
    weights = _STEP * np.pi * np.cosh(nodes) * tail * tail[::-1]
    return Mixture(weights, variance_exceeded(np.minimum(tail, _ALMOST_ONE)))


@dataclass(frozen=True)
class Noise(ABC):
    """A law of mean 0 and variance 1 that is a normal with a random variance."""

    # Its name in options and in stores.
    name: ClassVar[str]
    # Whether its variance is fixed, so that the closed forms for Gaussian noise hold.
    is_gaussian: ClassVar[bool] = False

    @abstractmethod
    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        """Independent values."""

    @abstractmethod
    def mixture(self) -> Mixture:
        """The normals of which it is made. An average over it is a weighted sum of averages over them."""

    def mean_abs_ratio(self, noise_variance: Array, error: Array) -> Numbers:
        """E|e|/√(Ee²) for a test error e: the sum of this noise, and a normal of variance `error`."""
        if self.is_gaussian:
            return MEAN_ABS_NORMAL
        share = noise_variance / np.where(noise_variance > 0, noise_variance + error, 1)
        terms = zip(*self.mixture(), strict=True)
        ratio: Numbers = MEAN_ABS_NORMAL * sum(
            weight * np.sqrt(1 - share + share * variance) for weight, variance in terms
        )
        return ratio
