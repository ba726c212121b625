"""What is minimised on the training rows: an attacked loss, or an ordinary estimator's penalised one.

Either has one *strength*: the radius ε, or the penalty λ.
"""

from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np

from cgmt.arrays import Numbers
from cgmt.checks.arguments import looked_up
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import L2, LINF, Attack
from cgmt.model.losses import SQUARED, RegressionLoss


@dataclass(frozen=True)
class Adversarial:
    """The mean of the `loss` under the worst `attack`."""

    name: ClassVar[str] = "adversarial"
    strength_name: ClassVar[str] = "eps"

    attack: Attack
    loss: RegressionLoss = SQUARED


@dataclass(frozen=True)
class Baseline:
    """Least squares with a penalty on the dual norm of an `attack`; on its square, if that is ℓ2.

    If it `is_root`, the loss is the root of the mean square. One that has no penalty takes the least norm.
    """

    strength_name: ClassVar[str] = "penalty"

    name: str
    attack: Attack
    is_root: bool = False
    has_penalty: bool = True

    def check_penalty(self, penalty: Numbers) -> None:
        if not self.has_penalty and np.any(penalty):
            raise ArgumentError("penalty", f"must be 0 for {self.name}, which has none, got {np.max(penalty):g}")


Estimator: TypeAlias = Adversarial | Baseline

RIDGE = Baseline("ridge", L2)
LASSO = Baseline("lasso", LINF)
SQRT_LASSO = Baseline("sqrt-lasso", LINF, is_root=True)
MIN_L2 = Baseline("min-l2", L2, has_penalty=False)
MIN_L1 = Baseline("min-l1", LINF, has_penalty=False)
BASELINES = {baseline.name: baseline for baseline in (RIDGE, LASSO, SQRT_LASSO, MIN_L2, MIN_L1)}


def baseline_named(name: str) -> Baseline:
    return looked_up("estimator", name, BASELINES)


def estimator_named(name: str, attack: Attack) -> Estimator:
    """Only adversarial training has an attack to be told."""
    choices: dict[str, Estimator] = {Adversarial.name: Adversarial(attack), **BASELINES}
    return looked_up("estimator", name, choices)
