"""Student-t noise: a normal whose variance is inverse gamma."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from cgmt.arrays import Array
from cgmt.model.noise.base import Mixture, Noise, Shape, continuous_mixture


@dataclass(frozen=True)
class StudentT(Noise):
    """`dof` must be above 2, for a finite variance."""

    name = "student-t"

    dof: float

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        values = rng.standard_t(self.dof, shape)
        values *= math.sqrt(1 - 2 / self.dof)
        return values

    def mixture(self) -> Mixture:
        return continuous_mixture(lambda tail: (self.dof / 2 - 1) / gammaincinv(self.dof / 2, tail))
