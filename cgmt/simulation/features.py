"""The laws of simulated features. Their entries are independent, with mean 0 and variance 1."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.arguments import looked_up
from cgmt.model.noise import GAUSSIAN, Noise, student_t
from cgmt.model.noise.base import Shape

# The name of a Gaussian matrix that is drawn only where it is needed.
IMPLICIT = "implicit"
_EITHER = "auto"
GAUSSIAN_DESIGNS = (_EITHER, IMPLICIT, GAUSSIAN.name)


@dataclass(frozen=True)
class Rademacher:
    name = "rademacher"

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        signs: Array = 2.0 * rng.integers(2, size=shape, dtype=np.int8) - 1.0
        return signs


FeatureLaw: TypeAlias = Noise | Rademacher


class Features(NamedTuple):
    """What the option `design` asks for. `is_implicit` is None if either will do."""

    law: FeatureLaw
    is_implicit: bool | None


def features_named(design: str, dof: float) -> Features:
    laws: list[FeatureLaw] = [GAUSSIAN, Rademacher(), student_t(dof)]
    dense = {law.name: Features(law, is_implicit=False) for law in laws}
    return looked_up("design", design, {_EITHER: Features(GAUSSIAN, None), IMPLICIT: Features(GAUSSIAN, True), **dense})
