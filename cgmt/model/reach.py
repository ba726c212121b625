"""How far an attacker can move each feature, and so a fit's scores."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Numbers
from cgmt.model.attacks import Attack


class Exposure(NamedTuple):
    """How far an attack can move a score: by the features with radii of their own, and by the rest at radius 1."""

    own: Numbers
    rest: Numbers


@dataclass(frozen=True, eq=False)
class Reach:
    """At the radius ε, a feature moves by up to ε times its scale, or else by its entry of `own_radii` if not NaN."""

    attack: Attack
    scales: Array | None = None
    own_radii: Array | None = None

    def radii(self, eps: float, p: int) -> Array:
        """The scales of the same attack at a radius of 1."""
        radii = np.full(p, eps) if self.scales is None else eps * self.scales
        return radii if self.own_radii is None else np.where(np.isnan(self.own_radii), radii, self.own_radii)

    def exposure(self, coef: Array) -> Exposure:
        scaled = coef if self.scales is None else coef * self.scales
        if self.own_radii is None:
            return Exposure(0.0, float(self.attack.dual_norm(scaled)))
        own = self.attack.dual_norm(coef * np.nan_to_num(self.own_radii))
        return Exposure(float(own), float(self.attack.dual_norm(scaled * np.isnan(self.own_radii))))

    def shift(self, eps: float, coef: Array) -> float:
        """How far an attack of radius `eps` moves a score."""
        return float(self.shift_of(eps, self.exposure(coef)))

    def shift_of(self, eps: float, exposure: Exposure) -> Numbers:
        if self.own_radii is None:
            return eps * exposure.rest
        return self.attack.dual_norm(np.stack([exposure.own, eps * exposure.rest], axis=-1))
