"""The laws of the features and the noise. All have mean 0 and variance 1."""

import math

import numpy as np
from scipy import special

from cgmt.checks.arguments import Array, Real
from cgmt.model.risks import MEAN_ABS_NORMAL

DESIGNS = ("auto", "implicit", "gaussian", "rademacher", "student-t")
NOISES = ("gaussian", "student-t", "laplace")


def draw(law: str, dof: float | None, shape: int | tuple[int, int], rng: np.random.Generator) -> Array:
    if law == "rademacher":
        return 2.0 * rng.integers(2, size=shape, dtype=np.int8) - 1.0
    if law == "laplace":
        return rng.laplace(scale=math.sqrt(0.5), size=shape)
    if law == "student-t":
        assert dof is not None
        values = rng.standard_t(dof, shape)
        values *= math.sqrt(1 - 2 / dof)
        return values
    return rng.standard_normal(shape)


def mean_abs_ratio(noise: str, dof: float | None, noise_variance: Array, error: Array) -> Real:
    """E|e|/√(Ee²) for a test error e, the sum of the noise and a normal of variance `error`.

    Both heavy-tailed laws are normals with a random variance, which tanh-sinh quadrature averages over.
    """
    if noise == "gaussian":
        return MEAN_ABS_NORMAL
    nodes = np.linspace(-3.5, 3.5, 71)
    tail = special.expit(np.pi * np.sinh(nodes))
    weights = 0.1 * np.pi * np.cosh(nodes) * tail * tail[::-1]
    tail = np.minimum(tail, 1 - 1e-16)
    if noise == "laplace":
        variances = -np.log(tail)
    else:
        assert dof is not None
        variances = (dof / 2 - 1) / special.gammaincinv(dof / 2, tail)
    share = noise_variance / np.where(noise_variance > 0, noise_variance + error, 1)
    terms = zip(weights, variances, strict=True)
    return MEAN_ABS_NORMAL * sum(weight * np.sqrt(1 - share + share * variance) for weight, variance in terms)
