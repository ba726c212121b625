"""The options that every predicted figure takes, and the predictions and simulations that they stand for."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NotRequired, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import L2
from cgmt.model.estimator import Baseline
from cgmt.model.noise import GAUSSIAN
from cgmt.model.populations import Model
from cgmt.model.scenario import scenario_of
from cgmt.model.sparse import Sparse
from cgmt.model.spectrum import Spectrum
from cgmt.simulation.features import GAUSSIAN_DESIGNS
from cgmt.simulation.resume import Progress, StorePath
from cgmt.theory.general.risks import zero_threshold
from cgmt.theory.planning.tuning import best_penalty, penalty_grid
from cgmt.theory.predict import Prediction, predict, predict_baseline

if TYPE_CHECKING:
    from cgmt.simulation.summary import Simulation

# A sparse estimator is never zero. Past this share of the radius at which it all but is, it is too small to see.
_VISIBLE_SHARE = 1 / 3


class _Keywords(TypedDict):
    sigma: float
    signal: float
    eps_test: NotRequired[float]
    attack: str
    test_attack: str | None
    model: Model | None


class Theory:
    """The options of `predict`, with one number for each."""

    def __init__(
        self,
        sigma: float,
        signal: float,
        eps_test: float | None,
        attack: str,
        test_attack: str | None,
        model: Model | None,
    ) -> None:
        self.sigma = scalar("sigma", sigma)
        self.signal = scalar("signal", signal)
        if self.sigma == self.signal == 0:
            raise ArgumentError("sigma", "and signal must not both be 0: every risk would be 0")
        self.scenario = scenario_of(attack, test_attack, model)
        self.keywords = _Keywords(
            sigma=self.sigma, signal=self.signal, attack=attack, test_attack=test_attack, model=model
        )
        if eps_test is not None:  # otherwise each function has its own default
            self.keywords["eps_test"] = scalar("eps_test", eps_test)

    @property
    def null_risk(self) -> float:
        """The risk of predicting zero."""
        return self.sigma**2 + self.signal**2 * self.scenario.groups.null_error

    def largest_radius(self, delta: Array) -> Array:
        """Where the curves end."""
        radius = zero_threshold(self.scenario, delta, self.sigma, self.signal)
        return radius * _VISIBLE_SHARE if self.scenario.estimator.attack.is_sparse else radius

    def predict(self, delta: ArrayLike, eps: ArrayLike) -> Prediction:
        return predict(delta, eps, **self.keywords)

    def tuned_for_sr(self, baseline: Baseline, delta: Array) -> Prediction:
        return best_penalty(baseline.name, delta, lam=np.inf, **self.keywords)

    def swept(self, baseline: Baseline, delta: Array, shares: Array) -> Prediction:
        """A row for each δ, along which the penalty runs through these shares of its range."""
        penalties = penalty_grid(replace(self.scenario, estimator=baseline), delta, self.sigma, self.signal, shares)
        return predict_baseline(baseline.name, delta[:, None], penalties, **self.keywords)

    def describe(self) -> str:
        parts = [rf"$\sigma$ = {self.sigma:g}", f"$V$ = {self.signal:g}"]
        if "eps_test" in self.keywords:
            parts.append(rf"$\varepsilon_\mathrm{{test}}$ = {self.keywords['eps_test']:g}")
        attack = self.scenario.estimator.attack
        if attack != L2:
            parts.append(f"${attack.symbol}$ attack")
        if self.scenario.test_attack != attack:
            parts.append(f"tested under ${self.scenario.test_attack.symbol}$")
        model = self.keywords["model"]
        if isinstance(model, Sparse):
            parts.append(f"sparsity {model.fraction:g}")
        if isinstance(model, Spectrum):
            parts.append(f"{len(model.eigenvalues)} eigenvalues")
        return ", ".join(parts)


@dataclass(frozen=True)
class Sampling:
    """The options that only `simulate` takes."""

    trials: int
    seed: int
    design: str
    noise: str
    dof: float
    jobs: int | None
    scheduler: str | None
    store: StorePath
    progress: Progress | None

    def simulate(self, theory: Theory, delta: ArrayLike, eps: ArrayLike, p: ArrayLike) -> "Simulation":
        from cgmt.simulation.simulate import simulate  # a figure without dots need not load the trainers

        return simulate(delta, eps, p=p, **theory.keywords, **vars(self))

    def describe(self, p: int | None) -> str:
        """What follows the theory's description. It names `p` if all the dots have the same."""
        text = ""
        if self.design not in GAUSSIAN_DESIGNS:
            text += f", dots with {self.design} features"
        if self.noise != GAUSSIAN.name:
            text += f", dots with {self.noise} noise"
        if p is not None and np.ndim(p) == 0:
            text += f"\ndots: training at $p$ = {int(p):,}, mean ± s.e. of {self.trials} trials"
        return text
