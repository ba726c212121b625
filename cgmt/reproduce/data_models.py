"""What the figures on the data models of Ribeiro et al. (2023) share."""

import math
from typing import NamedTuple

import numpy as np

from cgmt.model.attacks import L2, LINF, Attack
from cgmt.model.estimator import LASSO, RIDGE
from cgmt.model.spectrum import Spectrum
from cgmt.simulation.generators import Sample
from cgmt.training.extensions.mapped import mapped_threshold
from cgmt.training.thresholds import thresholds

# The paper's two attacks, and the estimator that it compares each with.
PARTNERS = {L2: RIDGE, LINF: LASSO}


class Population(NamedTuple):
    """A data model as the theory takes it."""

    sigma: float
    signal: float
    model: Spectrum | None


def population(model: str, attack: Attack, p: int) -> Population | None:
    """None if the theory does not cover it."""
    if model == "isotropic":
        return Population(sigma=1.0, signal=1.0, model=None)
    if model == "latent" and attack.is_euclidean:
        # The covariance is I + wwᵀ. The best coefficients are w/(1 + p), and leave 1/(1 + p) of z as noise.
        spectrum = Spectrum([1.0 + p] + [1.0] * (p - 1), alignment=np.arange(p) == 0)
        return Population(sigma=math.sqrt(1 + 1 / (1 + p)), signal=math.sqrt(p) / (1 + p), model=spectrum)
    return None


def interpolation_threshold(sample: Sample, attack: Attack) -> float:
    if sample.S is None:
        return thresholds(sample.X, sample.y, attack=attack.name).interpolation or 0.0
    return mapped_threshold(sample.X, sample.y, sample.S, attack=attack.name)
