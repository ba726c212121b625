"""What every attack knows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from cgmt.arrays import Array, Flags, Numbers
from cgmt.model.roots import bisect


@dataclass(frozen=True)
class Attack(ABC):
    """A ball in which the attacker moves each row. Every method works along the last axis."""

    # Two properties that fast paths need. A Euclidean attack is the same in every basis, and penalises as ridge
    # does. The dual norm of a sparse one is ℓ1, which takes each coefficient alone and sets some to zero.
    is_euclidean: ClassVar[bool] = False
    is_sparse: ClassVar[bool] = False

    @property
    @abstractmethod
    def name(self) -> str:
        """In options and in stores."""

    @property
    @abstractmethod
    def symbol(self) -> str:
        """In figures."""

    @property
    @abstractmethod
    def dual_exponent(self) -> float:
        """The q for which the dual norm is ℓq."""

    @abstractmethod
    def norm(self, perturbation: Array) -> Array:
        """The norm that bounds the attacker, ‖·‖."""

    @abstractmethod
    def dual_norm(self, coef: Array) -> Array:
        """The most that an attack of radius 1 can move a score, ‖θ‖*."""

    @abstractmethod
    def worst_direction(self, coef: Array) -> Array:
        """A perturbation of norm at most 1 that raises the score by ‖θ‖*. It is a gradient of the dual norm."""

    @abstractmethod
    def prox(self, point: Array, threshold: Numbers) -> Array:
        """The θ that minimises threshold·‖θ‖* + ‖θ − point‖₂²/2."""

    @abstractmethod
    def radius_scale(self, p: int) -> float:
        """A radius ε of the theory is a literal radius of ε over this, so that the limit p → ∞ exists."""

    def shift(self, eps: float, coef: Array) -> float:
        """How far an attack of radius `eps` moves a score: t = ε‖θ‖*."""
        return eps * float(self.dual_norm(coef))

    def zero_threshold(self, correlation: Array, dual: Array) -> Array:
        """The least radius at which θ = 0 is optimal: ‖Xᵀu‖/‖u‖₁, from Xᵀu and the `dual` u of that fit.

        For squared loss u is y (Ribeiro et al. 2023, Proposition 3). The rows' weights may stand in for it.
        """
        total = np.abs(dual).sum(axis=-1)
        return self.norm(correlation) / np.where(total > 0, total, 1)


@dataclass(frozen=True)
class SmoothAttack(Attack):
    """One whose dual norm has a gradient wherever θ is not zero."""

    @abstractmethod
    def shares(self, sizes: Array, threshold: Numbers, norm: Numbers) -> Array:
        """The ρ ≥ 0 with norm·ρ + threshold·ρ^(q − 1) = sizes.

        If ‖ρ‖* = 1, then the proximal map of a point with these sizes has the sizes norm·ρ.
        """

    def prox(self, point: Array, threshold: Numbers) -> Array:
        sizes = np.abs(point)
        largest = self.dual_norm(point)[..., None]

        def is_too_long(norm: Array) -> Flags:
            return self.dual_norm(self.shares(sizes, threshold, norm))[..., None] <= 1

        norm, _ = bisect(is_too_long, np.zeros_like(largest), largest)
        return np.copysign(norm * self.shares(sizes, threshold, norm), point)
