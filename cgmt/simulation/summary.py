"""What a simulation reports: the risks of each trial, and their means."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from cgmt.arrays import Array, Counts, Numbers, Words
from cgmt.checks.errors import ConvergenceError
from cgmt.model.attacks import L2, LINF
from cgmt.model.estimator import Adversarial
from cgmt.model.risks import adversarial_risk
from cgmt.output.results import DETAIL, IF_SET, Result, optional, plain
from cgmt.simulation.setting import Failure, Measurement, Outcome, Setting
from cgmt.simulation.study import Study

_REASONS_SHOWN = 5


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Simulation(Result):
    """The result of `simulate`. A setting with a failed trial has no means.

    Attributes
    ----------
    delta : float or ndarray
        n/p, after rounding n.
    eps, estimator, penalty, sigma, signal, eps_test, attack, test_attack
        The setting, as in a `Prediction`.
    n, p : int or ndarray
        The numbers of samples and of features.
    trials : int
        The number of data sets for each setting.
    design : str or ndarray of str
        The law of the features, or "implicit".
    noise : str or None
        The law of the noise, unless it is Gaussian.
    sr, ar, norm, support, tpr, fpr : float, ndarray or None
        The means over the trials of what a `Prediction` has.
    sr_se, ar_se, norm_se, support_se, tpr_se, fpr_se : float, ndarray or None
        Their standard errors. One trial has none.
    gap : float, ndarray or None
        The worst duality gap of any fit.
    each : dict of str to ndarray
        The measured fields, and `zero_threshold`, in each trial along a last axis.
    echo : float or ndarray
        The theory's contraction factor: what a small squared error in the coefficients is multiplied by in one
        pass through the data. Near 1 a setting is slow to train, and slow to reach its limit.

    Examples
    --------
    >>> cgmt.simulate([0.5, 2], 0.5, p=50, trials=3).each["sr"].shape
    (2, 3)
    """

    figures: ClassVar[int] = 5

    delta: Numbers
    eps: Numbers | None = field(metadata=IF_SET)
    estimator: str | None = field(metadata=IF_SET)
    penalty: Numbers | None = field(metadata=IF_SET)
    sigma: Numbers
    signal: Numbers
    eps_test: Numbers
    attack: str | None = field(metadata=IF_SET)
    test_attack: str | None = field(metadata=IF_SET)
    n: Counts
    p: Counts
    trials: int
    design: Words
    noise: str | None = field(metadata=IF_SET)
    sr: Numbers | None
    sr_se: Numbers | None
    ar: Numbers | None
    ar_se: Numbers | None
    norm: Numbers | None
    norm_se: Numbers | None
    support: Numbers | None = field(default=None, metadata=IF_SET)
    support_se: Numbers | None = field(default=None, metadata=IF_SET)
    tpr: Numbers | None = field(default=None, metadata=IF_SET)
    tpr_se: Numbers | None = field(default=None, metadata=IF_SET)
    fpr: Numbers | None = field(default=None, metadata=IF_SET)
    fpr_se: Numbers | None = field(default=None, metadata=IF_SET)
    gap: Numbers | None
    each: dict[str, Array] = field(metadata=DETAIL)
    echo: Numbers = field(metadata=DETAIL)


class TrialError(ConvergenceError):
    """Some trials of a simulation could not be finished.

    Parameters
    ----------
    message : str
        Which settings failed, and why.
    result : Simulation
        It has the other settings, and no means for these. It is kept as the attribute `result`.

    Examples
    --------
    >>> try:
    ...     result = cgmt.simulate(2, 0.5, p=50, trials=2)
    ... except cgmt.TrialError as error:
    ...     result = error.result
    """

    def __init__(self, message: str, result: Simulation) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (str(self), self.result), vars(self)


class Mean(NamedTuple):
    value: Array
    standard_error: Array


def mean_over_trials(values: Array) -> Mean:
    """Over the last axis. One trial has NaN for its standard error."""
    trials = values.shape[-1]
    mean = values.mean(axis=-1)
    return Mean(mean, values.std(axis=-1, ddof=1) / np.sqrt(trials) if trials > 1 else mean * np.nan)


def summarise(study: Study, done: Mapping[Setting, Mapping[int, Outcome]], trials: int, eps_test: Array) -> Simulation:
    """It raises `TrialError`, with the result, if any trial failed."""
    failures = {
        setting: outcome for setting in done for outcome in done[setting].values() if isinstance(outcome, Failure)
    }
    unknown = np.full((trials, len(Measurement._fields)), np.nan)
    table = np.array(
        [unknown if each in failures else [done[each][k] for k in range(trials)] for each in study.settings]
    )
    columns = np.moveaxis(table.reshape(*eps_test.shape, trials, -1), -1, 0)
    result = _result(study, dict(zip(Measurement._fields, columns, strict=True)), trials, eps_test)
    if failures:
        shown = list(failures.items())[:_REASONS_SHOWN]
        reasons = "; ".join(f"{setting}: {failure.reason}" for setting, failure in shown)
        raise TrialError(f"a trial failed, so there is no mean, at {len(failures)} of the settings: {reasons}", result)
    return result


def _result(study: Study, measured: Mapping[str, Array], trials: int, eps_test: Array) -> Simulation:
    """`measured` has each field of a `Measurement`, in the grid's shape and with the trials along a last axis."""
    each = _risks_of_each(study, measured, eps_test)
    means = {}
    for name, values in each.items():
        mean = mean_over_trials(values)
        means[name] = optional(mean.value)
        means[f"{name}_se"] = optional(mean.standard_error)

    scenario = study.scenario
    regime = study.regime
    is_adversarial = isinstance(scenario.estimator, Adversarial)
    designs = np.array([setting.design for setting in study.settings], dtype=object).reshape(eps_test.shape)
    return Simulation(
        delta=plain(regime.delta),
        eps=plain(regime.strength) if is_adversarial else None,
        estimator=scenario.labels.estimator,
        penalty=None if is_adversarial else plain(regime.strength),
        sigma=plain(regime.sigma.copy()),
        signal=plain(regime.signal.copy()),
        eps_test=plain(eps_test),
        attack=scenario.labels.attack,
        test_attack=scenario.labels.test_attack,
        n=study.n if study.n.ndim else int(study.n),
        p=study.p if study.p.ndim else int(study.p),
        trials=trials,
        design=designs if designs.ndim else str(designs),
        noise=None if scenario.noise.is_gaussian else scenario.noise.name,
        **means,
        gap=optional(measured["gap"].max(axis=-1)),
        each={**each, "gap": measured["gap"], "zero_threshold": measured["zero_threshold"]},
        echo=plain(study.contraction),
    )


def _risks_of_each(study: Study, measured: Mapping[str, Array], eps_test: Array) -> dict[str, Array]:
    """They are exact for each fit, since the law of a new row is known."""
    scenario = study.scenario
    norms = {L2: measured["l2_norm"], LINF: measured["l1_norm"]}
    noise_variance = study.regime.sigma[..., None] ** 2
    sr = noise_variance + measured["error"]
    shift = eps_test[..., None] * norms[scenario.test_attack]
    ar = adversarial_risk(sr, shift, scenario.noise.mean_abs_ratio(noise_variance, measured["error"]))
    risks = {"sr": sr, "ar": ar, "norm": norms[scenario.estimator.attack]}
    if scenario.estimator.attack.is_sparse:
        risks["support"] = measured["support"]
        with np.errstate(invalid="ignore"):  # a rate among no coefficients is not defined
            risks["tpr"] = measured["common_support"] / measured["true_support"]
            risks["fpr"] = (measured["support"] - measured["common_support"]) / (1 - measured["true_support"])
    return risks
