"""The options of a prediction or a simulation that are not numbers, parsed once."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from cgmt.checks.arguments import one_of
from cgmt.model.attacks import ATTACKS, L2, Attack
from cgmt.model.estimator import Adversarial, Baseline, Estimator
from cgmt.model.noise import GAUSSIAN, Noise
from cgmt.model.populations import ISOTROPIC, Groups, Model, groups_of


class Labels(NamedTuple):
    """How a result names its scenario. What goes without saying is None."""

    estimator: str | None = None
    attack: str | None = None
    test_attack: str | None = None


@dataclass(frozen=True)
class Scenario:
    """What is trained, on which population and under which noise, and the attack that AR is measured under."""

    estimator: Estimator
    test_attack: Attack
    groups: Groups
    noise: Noise = GAUSSIAN

    def __post_init__(self) -> None:
        self.groups.check_attacks(self.estimator.attack, self.test_attack)

    @cached_property
    def has_one_root(self) -> bool:
        """Whether this is the setting of Javanmard et al. (2020), which `theory.isotropic` solves."""
        estimator = self.estimator
        return (
            isinstance(estimator, Adversarial)
            and estimator.loss.is_quadratic
            and self.noise.is_gaussian
            and self.groups.is_isotropic_under(estimator.attack, self.test_attack)
        )

    @cached_property
    def has_pareto_front(self) -> bool:
        """Whether `pareto` bounds every estimator. One that knew where the signal lies, as if sparse, would beat it."""
        return (
            self.noise.is_gaussian and self.groups.is_isotropic_under(self.test_attack) and self.groups.has_even_signal
        )

    @cached_property
    def labels(self) -> Labels:
        if isinstance(self.estimator, Baseline):
            return Labels(estimator=self.estimator.name, test_attack=self.test_attack.name)
        if self.estimator.attack == self.test_attack == L2:
            return Labels()
        return Labels(attack=self.estimator.attack.name, test_attack=self.test_attack.name)


def scenario_of(
    attack: str, test_attack: str | None, model: Model | None, estimator: Estimator | None = None
) -> Scenario:
    """Adversarial training under `attack`, unless another `estimator` is given. `test_attack` defaults to `attack`."""
    one_of("attack", attack, ATTACKS)
    scenario = _without_model(attack, attack if test_attack is None else one_of("test_attack", test_attack, ATTACKS))
    if model is None and estimator is None:
        return scenario
    return Scenario(estimator or scenario.estimator, scenario.test_attack, groups_of(model))


@cache  # making one would take a tenth of the time of a single prediction
def _without_model(attack: str, test_attack: str) -> Scenario:
    return Scenario(Adversarial(ATTACKS[attack]), ATTACKS[test_attack], ISOTROPIC)
