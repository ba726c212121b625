"""The general equations applied to a scenario, and the risks that follow from their solution."""

import numpy as np

from cgmt.arrays import Array, Numbers, batches, take
from cgmt.checks.arguments import check_size
from cgmt.checks.errors import ArgumentError
from cgmt.model.estimator import Adversarial
from cgmt.model.risks import adversarial_risk
from cgmt.model.scenario import Scenario
from cgmt.output.results import plain
from cgmt.theory.general.coefficients import COEFFICIENT_SIDES
from cgmt.theory.general.coefficients.base import Description
from cgmt.theory.general.equations import AdversarialEquations, Equations, PenalisedEquations, SquareRootEquations
from cgmt.theory.general.solve import State, solve
from cgmt.theory.limit import Limit
from cgmt.theory.numerics.evaluate import is_extreme
from cgmt.theory.regime import Regime, flattened

# Settings times groups, counting at least so many groups. That takes some minutes.
_MAX_WORK = 10**9
_LEAST_COUNTED_GROUPS = 100
_DESCRIBED_ENTRIES = 1 << 18
# A few roundings above 1.
_JUST_ABOVE = 1 + 1e-15


def equations_of(scenario: Scenario) -> Equations:
    estimator = scenario.estimator
    coefficients = COEFFICIENT_SIDES[estimator.attack](scenario.groups)
    if isinstance(estimator, Adversarial):
        return AdversarialEquations(coefficients, estimator.loss, scenario.noise)
    return SquareRootEquations(coefficients) if estimator.is_root else PenalisedEquations(coefficients)


def state_of(scenario: Scenario, regime: Regime[Numbers], strict: bool = True) -> State:
    """The solution at each setting, in row order. `strict` is that of `solve`."""
    flat = flattened(regime)
    counted_groups = max(len(scenario.groups.share), _LEAST_COUNTED_GROUPS)
    check_size("delta and eps", len(flat.delta), _MAX_WORK // counted_groups)
    for name, values in zip(("delta", scenario.estimator.strength_name, "sigma", "signal"), flat, strict=True):
        extreme = values[is_extreme(values)]
        if extreme.size:
            raise ArgumentError(name, f"must be 0 or from 1e-20 to 1e20 for this model, got {extreme[0]:g}")
    return solve(equations_of(scenario), flat, strict)


def general_limit(scenario: Scenario, regime: Regime[Numbers], eps_test: Numbers, strict: bool = True) -> Limit:
    """In the shape of the regime's grid, which `eps_test` has too."""
    state = state_of(scenario, regime, strict)
    noise_variance = np.ravel(regime.sigma) ** 2
    with np.errstate(all="ignore"):  # an infinite risk, or a rate among no coefficients
        description = describe(scenario, state, np.ravel(regime.signal))
        sr = noise_variance + state.error
        shift = np.ravel(eps_test) * description.norms[scenario.test_attack]
        ar = adversarial_risk(sr, shift, scenario.noise.mean_abs_ratio(noise_variance, state.error))
    is_finite = sr < np.inf

    def shaped(values: Array) -> Numbers:
        return plain(values.reshape(np.shape(eps_test)))

    rates = (description.support, description.tpr, description.fpr)
    return Limit(
        shaped(sr),
        shaped(np.where(is_finite, ar, np.inf)),
        shaped(np.where(is_finite, description.norms[scenario.estimator.attack], np.inf)),
        shaped(state.phase.astype(float)),
        *(shaped(rate) for rate in rates if rate is not None),
    )


def describe(scenario: Scenario, state: State, signal: Array) -> Description:
    """In batches, since each setting takes an entry for every group."""
    side = COEFFICIENT_SIDES[scenario.estimator.attack](scenario.groups)
    size = _DESCRIBED_ENTRIES // len(scenario.groups.share)
    parts = [side.describe(take(state.denoiser, batch), signal[batch]) for batch in batches(len(signal), size)]
    norms, *rates = zip(*parts, strict=True)
    return Description(
        {attack: np.concatenate([part[attack] for part in norms]) for attack in norms[0]},
        *(None if rate[0] is None else np.concatenate(rate) for rate in rates),
    )


def zero_threshold(scenario: Scenario, delta: Numbers, sigma: Numbers, signal: Numbers) -> Array:
    """The radius or penalty from which the estimator is zero, or for ℓ1 all but zero. The arguments broadcast."""
    threshold = equations_of(scenario).zero_threshold(flattened(Regime(delta, 0.0, sigma, signal)))
    # The one-root solver has its own formula, and must find this in the zero phase too.
    return threshold.reshape(np.broadcast(delta, sigma, signal).shape) * _JUST_ABOVE
