"""What identifies a trial, and what it measures."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


@dataclass(frozen=True)
class Setting:
    """Everything that affects a trial, but for its number."""

    n: int
    p: int
    eps: float
    sigma: float
    signal: float
    seed: int

    def generator(self, trial: int) -> np.random.Generator:
        """Radii and noise levels share their random numbers, which keeps curves smooth."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(self.n, self.p, trial)))

    def __str__(self) -> str:
        return f"delta={self.n / self.p:g}, eps={self.eps:g}, sigma={self.sigma:g}, signal={self.signal:g}, p={self.p}"


class Measurement(NamedTuple):
    """One fit. The risks under any test attack follow from it."""

    error: float  # α², so that SR = σ² + error
    l2_norm: float
    gap: float
    zero_threshold: float


@dataclass(frozen=True)
class Task:
    """One draw of the data, for settings that differ only in their radius."""

    settings: tuple[Setting, ...]
    trial: int
