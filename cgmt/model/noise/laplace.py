"""Laplace noise: a normal whose variance is exponential."""

import math

import numpy as np

from cgmt.arrays import Array
from cgmt.model.noise.base import Mixture, Noise, Shape, continuous_mixture


class Laplace(Noise):
    name = "laplace"

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        return rng.laplace(scale=math.sqrt(0.5), size=shape)

    def mixture(self) -> Mixture:
        return continuous_mixture(lambda tail: -np.log(tail))
