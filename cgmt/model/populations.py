"""What the theory and the simulator need to know of a model: groups of alike coordinates."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Indices, Numbers, length
from cgmt.checks.arguments import finite_array
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import Attack

# Wide enough for the rounding of a million terms, and too narrow to change a predicted digit that is promised.
_SUM_TOLERANCE = 1e-10
# Products of a few variances within this range cannot overflow.
_LEAST_VARIANCE = 1e-30
_LARGEST_VARIANCE = 1e30
# Rounding must not lift a whole number of features to the next.
_COUNT_SLACK = 1e-9


def checked_variances(name: str, values: ArrayLike) -> Array:
    variances = finite_array(name, values, 1).copy()
    outside = variances[(variances < _LEAST_VARIANCE) | (variances > _LARGEST_VARIANCE)]
    if outside.size:
        raise ArgumentError(name, f"must be positive, from 1e-30 to 1e30, got {outside[0]:g}")
    variances.flags.writeable = False
    return variances


class Truth(NamedTuple):
    """The true coefficients θ₀, and the features' standard deviations: one number if they are all 1."""

    coef: Array
    deviations: Numbers


@dataclass(frozen=True, eq=False)
class Groups:
    """A population of features, as groups of alike coordinates. A `Model` returns one.

    The coordinates are those in which the covariance is diagonal.

    Parameters
    ----------
    share : array_like
        Each group's share of the p features. The shares sum to 1.
    variance : array_like
        The variance of each group's features.
    power : array_like
        In each group, √p·θ₀ is normal with variance V²·power. The sum of share·power is 1.
    is_diagonal : bool, default True
        Whether the coordinates are the features themselves, as an ℓ∞ attack needs.
    formula : str, optional
        A name under which a store keeps the trials. It is for values that were computed, whose last digits differ
        from one machine to another.

    Examples
    --------
    >>> groups = cgmt.Groups(share=[0.1, 0.9], variance=[4, 1], power=[10, 0])
    >>> groups.null_error
    4.0
    """

    share: Array
    variance: Array
    power: Array
    is_diagonal: bool = True
    formula: str | None = None

    def __post_init__(self) -> None:
        share = finite_array("share", self.share, 1).copy()
        power = finite_array("power", self.power, 1).copy()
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

    @cached_property
    def null_error(self) -> float:
        """The estimation error of θ = 0, for V = 1."""
        return float(self.share * self.power @ self.variance)

    @cached_property
    def is_white(self) -> bool:
        """Whether the covariance is the identity."""
        return bool(np.all(self.variance == 1))

    @cached_property
    def has_even_signal(self) -> bool:
        """Whether θ₀ is as likely to point one way as any other."""
        return bool(np.ptp(self.power) == 0)

    def is_isotropic_under(self, *attacks: Attack) -> bool:
        """Whether a rotation changes neither the features nor these attacks, so that only the length of θ₀ matters."""
        return self.is_white and all(attack.is_euclidean for attack in attacks)

    def check_attacks(self, *attacks: Attack) -> None:
        """Only a Euclidean attack is the same in the covariance's own coordinates."""
        if not self.is_diagonal and not all(attack.is_euclidean for attack in attacks):
            raise ArgumentError(
                "model", "must have a diagonal covariance for linf attacks and l1 estimators; ar1 has not"
            )

    def check_size(self, p: int) -> None:
        """Each variance needs a feature, and so does the signal."""
        signal_share = self.share[self.power > 0].sum()
        least = np.ceil(max(len(np.unique(self.variance)), 1 / signal_share) - _COUNT_SLACK)
        if p < least:
            raise ArgumentError("p", f"must be at least {least:,.0f} to hold this model, got {p}")

    def digest(self) -> str:
        """Identifies the model in a store."""
        return self.formula or self.digest_of_values

    @cached_property
    def digest_of_values(self) -> str:
        """Identifies it by its numbers alone."""
        text = " ".join(f"{value:.11e}" for value in np.concatenate([self.share, self.variance, self.power]))
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    def draw(self, p: int, rng: np.random.Generator) -> Truth:
        """With p features, and a θ₀ of norm 1."""
        coef = rng.standard_normal(p)
        group = self._group_of_feature(p, rng)
        coef *= np.sqrt(self.power[group])
        deviations = 1.0 if self.is_white else np.sqrt(np.broadcast_to(self.variance[group], p))
        return Truth(coef / length(coef), deviations)

    def _group_of_feature(self, p: int, rng: np.random.Generator) -> Indices:
        """Evenly spaced points with a random offset give each group its share, to within one coordinate."""
        if len(self.share) == 1:
            return np.zeros(1, dtype=np.intp)
        signal_first = np.argsort(self.power == 0, kind="stable")
        borders = np.cumsum(self.share[signal_first])[:-1]
        points = (np.arange(p) + rng.random()) / p
        return signal_first[np.searchsorted(borders, points)]


@runtime_checkable
class Model(Protocol):
    """Anything with a `groups` method can be the `model` of a prediction, a plan, a simulation or a figure.

    Examples
    --------
    >>> class HalfEmpty:
    ...     def groups(self):
    ...         return cgmt.Groups(share=[0.5, 0.5], variance=[1, 1], power=[2, 0])
    >>> round(cgmt.predict(2, 0.5, attack="linf", model=HalfEmpty()).sr, 4)
    1.414
    """

    def groups(self) -> Groups:
        """The population that the model describes."""


ISOTROPIC = Groups(share=np.ones(1), variance=np.ones(1), power=np.ones(1))


def groups_of(model: Model | None) -> Groups:
    if model is None:
        return ISOTROPIC
    if not isinstance(model, Model):
        raise ArgumentError("model", f"must be a cgmt.Spectrum or a cgmt.Sparse, got {model!r}")
    groups = model.groups()
    if not isinstance(groups, Groups):
        raise ArgumentError("model", f"must give a Groups from its groups(), got {type(groups).__name__}")
    return groups
