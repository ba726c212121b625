"""The numbers that set a problem in the limit, and the phases that its solution can be in."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from cgmt.arrays import Array, Numbers, Words

Value = TypeVar("Value", covariant=True)

# Formulas pass a phase as its number, which every arithmetic can hold.
PHASES = ("zero", "least-squares", "exact-recovery", "regular")
ZERO, LEAST_SQUARES, EXACT_RECOVERY, REGULAR = range(len(PHASES))


class Regime(NamedTuple, Generic[Value]):
    delta: Value  # δ = n/p
    strength: Value  # the radius ε, or an ordinary estimator's penalty λ
    sigma: Value  # σ, the standard deviation of the noise
    signal: Value  # V = ‖θ₀‖₂


def flattened(regime: Regime[Numbers]) -> Regime[Array]:
    """Vectors with an entry for each setting."""
    return Regime(*map(np.ravel, np.broadcast_arrays(*regime)))


def named(code: Numbers, names: Sequence[str] = PHASES) -> Words:
    """The name that a number stands for, or an array of names."""
    if isinstance(code, np.ndarray):
        return np.array(names, dtype=object)[code.astype(np.intp)]
    return names[int(code)]
