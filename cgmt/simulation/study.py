"""Turn `simulate`'s numbers into checked settings."""

from dataclasses import dataclass, replace

import numpy as np

from cgmt.arrays import Array, Indices, Numbers
from cgmt.checks.arguments import whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.model.estimator import Baseline
from cgmt.model.noise import GAUSSIAN
from cgmt.model.scenario import Scenario
from cgmt.output.results import plain
from cgmt.simulation import cost
from cgmt.simulation.features import Features
from cgmt.simulation.setting import Setting
from cgmt.theory.contraction import contraction_factor
from cgmt.theory.numerics.evaluate import LARGEST_MAGNITUDE
from cgmt.theory.regime import Regime

MAX_SIDE = 10**12


@dataclass(frozen=True, eq=False)
class Study:
    """The arrays have the shape of the user's grid, and `settings` lists it in row order. δ is n/p, with n rounded."""

    scenario: Scenario
    regime: Regime[Array]
    n: Indices
    p: Indices
    contraction: Numbers
    settings: list[Setting]


def checked_study(scenario: Scenario, asked: Regime[Array], sizes: Array, features: Features, seed: int) -> Study:
    n, p = _sample_sizes(asked.delta, sizes)
    scenario.groups.check_size(int(p.min()))
    largest = max(asked.sigma.max(), asked.signal.max())
    if largest > LARGEST_MAGNITUDE:
        raise ArgumentError(
            "sigma and signal", f"must be at most {LARGEST_MAGNITUDE:g} in a simulation, got {largest:g}"
        )
    if features.is_implicit and isinstance(scenario.estimator, Baseline):
        name = scenario.estimator.name
        raise ArgumentError("design", f"implicit is only for adversarial training, got the estimator {name}")
    seed = whole_number("seed", seed, 0)

    regime = asked._replace(delta=np.asarray(n / p))
    # The factor decides the design, and so which stored trials are found. It is always that of Gaussian noise.
    contraction = contraction_factor(replace(scenario, noise=GAUSSIAN), Regime(*map(plain, regime)))

    def setting(n: int, p: int, strength: float, sigma: float, signal: float, contraction: float) -> Setting:
        if _needs_matrix(scenario, n, p, strength):
            steps = cost.most_steps(n, p)
        else:
            steps = cost.expected_steps(n, p, strength, contraction)
        is_implicit = cost.is_implicit_faster(n, p, steps) if features.is_implicit is None else features.is_implicit
        return Setting(scenario, n, p, strength, sigma, signal, seed, features.law, is_implicit, steps)

    columns = (n, p, regime.strength, regime.sigma, regime.signal, contraction)
    settings = list(map(setting, *(np.ravel(column).tolist() for column in columns)))
    return Study(scenario, regime, n, p, contraction, settings)


def _needs_matrix(scenario: Scenario, n: int, p: int, strength: float) -> bool:
    """Products alone serve only adversarial training, and give an interpolator only if it is the white problem's."""
    estimator = scenario.estimator
    if isinstance(estimator, Baseline):
        return True
    return strength == 0 and n <= p and not scenario.groups.is_isotropic_under(estimator.attack)


def _sample_sizes(delta: Array, p: Array) -> tuple[Indices, Indices]:
    if not p.size:
        raise ArgumentError("delta", "and the other settings must not be empty")
    for size in np.unique(p).tolist():
        whole_number("p", size, 1, MAX_SIDE)
    with np.errstate(over="ignore"):
        n = np.round(delta * p)
    if not 1 <= n.min() <= n.max() <= MAX_SIDE:
        worst = n.min() if n.min() < 1 else n.max()
        raise ArgumentError("delta", f"times p must give from 1 to {MAX_SIDE:.0e} samples, got {worst:g}")
    return n.astype(np.intp), p.astype(np.intp)
