"""Gaussian noise."""

import numpy as np

from cgmt.arrays import Array
from cgmt.model.noise.base import Mixture, Noise, Shape


class Gaussian(Noise):
    name = "gaussian"
    is_gaussian = True

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        return rng.standard_normal(shape)

    def mixture(self) -> Mixture:
        return Mixture(weights=np.ones(1), variances=np.ones(1))
