"""Adversarial training on random data at finite p."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, Real, broadcast, check_size, one_of, whole_number
from cgmt.checks.errors import ArgumentError, ConvergenceError
from cgmt.model.attacks import BASELINES
from cgmt.model.populations import Model, groups_of
from cgmt.model.risks import adversarial_risk
from cgmt.output.results import DETAIL, IF_SET, Result, optional, plain
from cgmt.simulation.distributions import mean_abs_ratio
from cgmt.simulation.runner import Progress, StorePath, run
from cgmt.simulation.setting import Measurement
from cgmt.simulation.study import Study, checked_study
from cgmt.theory.predict import checked_test_attack

MAX_FITS = 5_000_000


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Simulation(Result):
    """Means over the trials, their standard errors, and the worst duality `gap`; see also `Prediction`.

    `delta` is n/p after rounding n. `each` maps the measured fields, and `zero_threshold`, to their
    values in each trial, along a last axis. `echo` is the theory's measure of how hard a setting is.
    """

    figures: ClassVar[int] = 5

    delta: Real
    eps: Real = field(default=None, metadata=IF_SET)
    estimator: str | None = field(default=None, metadata=IF_SET)
    penalty: Real = field(default=None, metadata=IF_SET)
    sigma: Real
    signal: Real
    eps_test: Real
    attack: str | None = field(default=None, metadata=IF_SET)
    test_attack: str | None = field(default=None, metadata=IF_SET)
    n: Real
    p: Real
    trials: int
    design: Any
    noise: str | None = field(metadata=IF_SET)
    sr: Real
    sr_se: Real
    ar: Real
    ar_se: Real
    norm: Real
    norm_se: Real
    support: Real = field(default=None, metadata=IF_SET)
    support_se: Real = field(default=None, metadata=IF_SET)
    tpr: Real = field(default=None, metadata=IF_SET)
    tpr_se: Real = field(default=None, metadata=IF_SET)
    fpr: Real = field(default=None, metadata=IF_SET)
    fpr_se: Real = field(default=None, metadata=IF_SET)
    gap: Real
    each: dict[str, Array] = field(metadata=DETAIL)
    echo: Real = field(metadata=DETAIL)


class TrialError(ConvergenceError):
    """Some trials could not be finished. `result` has the other settings, and no mean for theirs."""

    def __init__(self, message: str, result: Simulation) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.result), vars(self)


def simulate(
    delta: ArrayLike,
    eps: ArrayLike | None = None,
    *,
    p: ArrayLike = 1000,
    trials: int = 20,
    seed: int = 0,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    eps_test: ArrayLike | None = None,
    attack: str = "l2",
    test_attack: str | None = None,
    model: Model | None = None,
    estimator: str = "adversarial",
    penalty: ArrayLike | None = None,
    design: str = "auto",
    noise: str = "gaussian",
    dof: float = 5.0,
    jobs: int | None = None,
    scheduler: str | None = None,
    store: StorePath = None,
    progress: Progress | None = None,
) -> Simulation:
    """Train on `trials` random data sets of n = δp rows, and measure each fit's exact risks.

    The problem is that of `predict`, or with an `estimator` and its `penalty` that of `predict_baseline`.
    `design` is the law of the features; "auto" is Gaussian, as an "implicit" or a dense "gaussian"
    matrix, whichever is faster. `noise` is the law of the noise, and `dof` the degrees of freedom of
    "student-t".

    A trial depends on its setting, `seed` and its number alone, so any number of `jobs` (default:
    all cores) gives the same result, as does a Dask `scheduler` on alike machines. `store` is a file
    that keeps finished trials for later calls. `progress` is called with the number of fits done and
    the number in all. If a trial fails, the rest still run, and a `TrialError` carries their result.
    """
    trials = whole_number("trials", trials, 1)
    jobs = None if jobs is None else whole_number("jobs", jobs, 1, 1024)
    test_attack = checked_test_attack(attack, test_attack)
    name, strength = _strength(estimator, eps, penalty)
    labels: dict[str, Any] = {} if attack == test_attack == "l2" else {"attack": attack, "test_attack": test_attack}
    if name == "penalty":
        attack, labels = BASELINES[estimator][1], {"estimator": estimator, "test_attack": test_attack}
    eps_test = (strength if name == "eps" else 0.5) if eps_test is None else eps_test
    numbers = {"delta": delta, name: strength, "sigma": sigma, "signal": signal, "p": p, "eps_test": eps_test}
    *grid, test_radii = map(np.asarray, broadcast(**numbers))
    check_size("trials", test_radii.size * trials, MAX_FITS)
    study = checked_study(grid, groups_of(model, attack, test_attack), estimator, attack, seed, design, noise, dof)

    done = run(study.settings, trials, jobs, scheduler, store, progress)
    failures = {setting: outcome for setting in done for outcome in done[setting].values() if isinstance(outcome, str)}
    missing = [[np.nan] * len(Measurement._fields)] * trials
    table = [missing if each in failures else [done[each][trial] for trial in range(trials)] for each in study.settings]
    each = _per_trial(study, np.reshape(table, (*test_radii.shape, trials, -1)), test_radii, test_attack)

    summary = {"gap": each["gap"].max(axis=-1)}
    for quantity in each.keys() - {"gap", "zero_threshold"}:
        summary[quantity], summary[f"{quantity}_se"] = mean_and_error(each[quantity])
    inputs = {field: study.column(field) for field in ("sigma", "signal", "n", "p", "design")}
    inputs.update({"delta": inputs["n"] / inputs["p"], name: grid[1], "eps_test": test_radii, "echo": study.echo})
    fields = {key: plain(values) for key, values in {**inputs, **{k: optional(v) for k, v in summary.items()}}.items()}
    result = Simulation(**fields, **labels, trials=trials, noise=None if noise == "gaussian" else noise, each=each)
    if failures:
        reasons = "; ".join(f"{setting}: {reason}" for setting, reason in list(failures.items())[:5])
        raise TrialError(f"a trial failed, so there is no mean, at {len(failures)} of the settings: {reasons}", result)
    return result


def _strength(estimator: str, eps: ArrayLike | None, penalty: ArrayLike | None) -> tuple[str, ArrayLike]:
    """The name and value of the one that this estimator takes."""
    if one_of("estimator", estimator, ("adversarial", *BASELINES)) == "adversarial":
        if penalty is not None:
            raise ArgumentError("penalty", "is for an ordinary estimator: leave it out, or name an estimator")
        if eps is None:
            raise ArgumentError("eps", "is needed for adversarial training")
        return "eps", eps
    if eps is not None:
        raise ArgumentError("eps", f"is for adversarial training, and {estimator} takes a penalty")
    return "penalty", 0.0 if penalty is None else penalty


def _per_trial(study: Study, table: Array, eps_test: Array, test_attack: str) -> dict[str, Array]:
    measured, setting = dict(zip(Measurement._fields, np.moveaxis(table, -1, 0), strict=True)), study.settings[0]
    norms, variance = {"l2": measured["l2_norm"], "linf": measured["l1_norm"]}, study.column("sigma")[..., None] ** 2
    sr = variance + measured["error"]
    mean_abs = mean_abs_ratio(setting.noise, setting.dof, variance, measured["error"])
    ar = adversarial_risk(sr, eps_test[..., None] * norms[test_attack], mean_abs)
    each = {"sr": sr, "ar": ar, "norm": norms[setting.attack]}
    if setting.attack == "linf":
        support, true, common = measured["support"], measured["true_support"], measured["common_support"]
        with np.errstate(invalid="ignore"):  # a rate among no coefficients is not defined
            each.update(support=support, tpr=common / true, fpr=(support - common) / (1 - true))
    return {**each, "gap": measured["gap"], "zero_threshold": measured["zero_threshold"]}


def mean_and_error(values: Array) -> tuple[Array, Array]:
    """Over the last axis. One trial has no standard error."""
    trials = values.shape[-1]
    mean = values.mean(axis=-1)
    return mean, values.std(axis=-1, ddof=1) / np.sqrt(trials) if trials > 1 else mean * np.nan
