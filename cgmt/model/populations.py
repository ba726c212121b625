"""What the theory and the simulator need to know of a model: groups of alike coordinates."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, Real, finite_array
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import length

# Wide enough for the rounding of a million terms, and too narrow to change a predicted digit that is promised.
_SUM_TOLERANCE = 1e-10


def checked_variances(name: str, values: ArrayLike) -> Array:
    variances = finite_array(name, values, 1).copy()
    if (outside := variances[(variances < 1e-30) | (variances > 1e30)]).size:
        raise ArgumentError(name, f"must be positive, from 1e-30 to 1e30, got {outside[0]:g}")
    variances.flags.writeable = False
    return variances


@dataclass(frozen=True, eq=False)
class Groups:
    """A `share` of the p features has this `variance`, and coefficients with √p·θ₀ ~ N(0, V²·power).

    The shares sum to 1, and so does share·power. The coordinates are those in which the covariance is
    diagonal; `is_diagonal` says whether they are the features themselves, as an ℓ∞ attack needs.
    `formula` names values that were computed, whose last digits differ from one machine to another.
    """

    share: Array
    variance: Array
    power: Array
    is_diagonal: bool = True
    formula: str | None = None

    def __post_init__(self) -> None:
        share, power = (finite_array(name, getattr(self, name), 1).copy() for name in ("share", "power"))
        checked = {"share": share, "variance": checked_variances("variance", self.variance), "power": power}
        for name, values in checked.items():
            if len(values) != len(share):
                raise ArgumentError(name, f"must have one value per share, {len(share)}, got {len(values)}")
            if values.min() < 0:
                raise ArgumentError(name, f"must be at least 0, got {values.min():g}")
            values.flags.writeable = False
        if abs(share.sum() - 1) > _SUM_TOLERANCE:
            raise ArgumentError("share", f"must sum to 1, got {share.sum():.12g}")
        if abs(share @ power - 1) > _SUM_TOLERANCE:
            raise ArgumentError("power", f"must have a mean of 1, weighted by share, got {share @ power:.12g}")
        vars(self).update(checked)

    @property
    def null_error(self) -> float:
        """The estimation error of θ = 0, for V = 1."""
        return float(self.share * self.power @ self.variance)

    @property
    def is_white(self) -> bool:
        return bool(np.all(self.variance == 1))

    def digest(self) -> str:
        """Identifies the model in a store."""
        return self.formula or self.digest_of_values

    @cached_property
    def digest_of_values(self) -> str:
        text = " ".join(f"{value:.11e}" for value in np.concatenate([self.share, self.variance, self.power]))
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    def check_size(self, p: int) -> None:
        least = np.ceil(max(len(np.unique(self.variance)), 1 / self.share[self.power > 0].sum()) - 1e-9)
        if p < least:
            raise ArgumentError("p", f"must be at least {least:,.0f} to hold this model, got {p}")

    def draw(self, p: int, rng: np.random.Generator) -> tuple[Array, Real]:
        """A θ₀ of norm 1, and the features' standard deviations (one number if they are all 1)."""
        truth = rng.standard_normal(p)
        if len(self.share) == 1:
            group: Real = 0
        else:
            # Evenly spaced points with a random offset give each group its share, to within one coordinate.
            order = np.argsort(self.power == 0, kind="stable")
            group = order[np.searchsorted(np.cumsum(self.share[order])[:-1], (np.arange(p) + rng.random()) / p)]
        truth *= np.sqrt(self.power[group])
        return truth / length(truth), 1.0 if self.is_white else np.sqrt(np.broadcast_to(self.variance[group], p))


@runtime_checkable
class Model(Protocol):
    def groups(self) -> Groups: ...


ISOTROPIC = Groups(np.ones(1), np.ones(1), np.ones(1))


def groups_of(model: Model | None, *attacks: str) -> Groups:
    if model is None:
        return ISOTROPIC
    if not isinstance(model, Model):
        raise ArgumentError("model", f"must be a cgmt.Spectrum or a cgmt.Sparse, got {model!r}")
    groups = model.groups()
    if not isinstance(groups, Groups):
        raise ArgumentError("model", f"must give a Groups from its groups(), got {type(groups).__name__}")
    if "linf" in attacks and not groups.is_diagonal:
        raise ArgumentError("model", "must have a diagonal covariance for linf attacks and l1 estimators; ar1 has not")
    return groups
