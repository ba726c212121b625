"""What identifies a trial, and what it measures."""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from cgmt.model.populations import Groups

# Raise this with any change to what a seed draws or to the products that the implicit solver asks for:
# stored trials of another version are then not reused.
SOLVER_VERSION = 1


@dataclass(frozen=True)
class Setting:
    """Everything that affects a trial, but for its number.

    `eps` is the penalty of an ordinary estimator, and `attack` the one whose dual norm it penalises.
    `model` is the digest of `groups`, and `steps` an estimate made from the rest.
    """

    n: int
    p: int
    eps: float
    sigma: float
    signal: float
    seed: int
    design: str
    noise: str
    dof: float | None
    estimator: str
    attack: str
    model: str
    groups: Groups = field(compare=False)
    steps: int = field(compare=False)
    solver: int = SOLVER_VERSION

    def generator(self, trial: int) -> np.random.Generator:
        """Radii and noise levels share their random numbers, which keeps curves smooth."""
        seeds = np.random.SeedSequence(self.seed, spawn_key=(self.n, self.p, trial))
        return np.random.Generator(np.random.SFC64(seeds))

    def key(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    def known_keys(self) -> list[dict[str, Any]]:
        """All that its trials may be stored under: a model with a formula is also known by its values."""
        models = dict.fromkeys([self.groups.digest_of_values, self.model])
        return [{**self.key(), "model": model} for model in models]

    def __str__(self) -> str:
        scales = f"sigma={self.sigma:g}, signal={self.signal:g}"
        strength = "eps" if self.estimator == "adversarial" else "penalty"
        return f"delta={self.n / self.p:g}, {strength}={self.eps:g}, {scales}, p={self.p}"


class Measurement(NamedTuple):
    """One fit. The risks under any test attack follow from it."""

    error: float  # α², so that SR = σ² + error
    l2_norm: float
    l1_norm: float  # over √p
    support: float  # the shares of all coefficients that are nonzero in the fit, in the truth, and in both
    true_support: float
    common_support: float
    gap: float
    zero_threshold: float


# A measurement, or the reason why there is none.
Outcome: TypeAlias = Measurement | str


@dataclass(frozen=True)
class Task:
    """One draw of the data, for settings that differ only in their radius, which descends."""

    settings: tuple[Setting, ...]
    trial: int
