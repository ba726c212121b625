"""What identifies a trial, and what it measures."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from cgmt.model.estimator import Baseline
from cgmt.model.noise import StudentT
from cgmt.model.scenario import Scenario
from cgmt.simulation.features import IMPLICIT, FeatureLaw
from cgmt.simulation.store import Key

# Raise this with any change to what a seed draws or to the products that the implicit solver asks for:
# stored trials of another version are then not reused.
SOLVER_VERSION = 1


@dataclass(frozen=True)
class Setting:
    """Everything that affects a trial, but for its number. `steps` is an estimate made from the rest."""

    scenario: Scenario
    n: int
    p: int
    strength: float
    sigma: float
    signal: float
    seed: int
    features: FeatureLaw
    is_implicit: bool
    steps: int = field(compare=False)
    solver_version: int = SOLVER_VERSION

    @property
    def design(self) -> str:
        return IMPLICIT if self.is_implicit else self.features.name

    def generator(self, trial: int) -> np.random.Generator:
        """Radii and noise levels share their random numbers, which keeps curves smooth."""
        seeds = np.random.SeedSequence(self.seed, spawn_key=(self.n, self.p, trial))
        return np.random.Generator(np.random.SFC64(seeds))

    def store_keys(self) -> list[Key]:
        """All that its trials may be stored under, ending with the one for new trials.

        A model with a formula is also known by its values. A new option may enter a key only where it differs from
        its default, or stored trials would no longer be found.
        """
        estimator = self.scenario.estimator
        assert isinstance(estimator, Baseline) or estimator.loss.is_quadratic, "the key has no entry for a loss"
        groups = self.scenario.groups
        laws = self.features, self.scenario.noise
        key: Key = {
            "n": self.n,
            "p": self.p,
            "eps": self.strength,
            "sigma": self.sigma,
            "signal": self.signal,
            "seed": self.seed,
            "design": self.design,
            "noise": self.scenario.noise.name,
            "dof": next((law.dof for law in laws if isinstance(law, StudentT)), None),
            "estimator": estimator.name,
            "attack": estimator.attack.name,
            "solver": self.solver_version,
        }
        return [{**key, "model": model} for model in dict.fromkeys([groups.digest_of_values, groups.digest()])]

    def __str__(self) -> str:
        strength = f"{self.scenario.estimator.strength_name}={self.strength:g}"
        return f"delta={self.n / self.p:g}, {strength}, sigma={self.sigma:g}, signal={self.signal:g}, p={self.p}"


class Measurement(NamedTuple):
    """One fit. The risks under any test attack follow from it. The store keeps the fields by these names."""

    error: float  # α², so that SR = σ² + error
    l2_norm: float
    l1_norm: float  # over √p
    support: float  # the shares of all coefficients that are nonzero in the fit, in the truth, and in both
    true_support: float
    common_support: float
    gap: float
    zero_threshold: float


class Failure(NamedTuple):
    reason: str


Outcome: TypeAlias = Measurement | Failure


@dataclass(frozen=True)
class Task:
    """One draw of the data, for settings that differ only in their strength, which descends."""

    settings: tuple[Setting, ...]
    trial: int
