"""Adversarial training on random data at finite p."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.arguments import Array, Real, broadcast, check_size, one_of, scalar, whole_number
from cgmt.model.errors import ArgumentError, ConvergenceError
from cgmt.model.results import DETAIL, IF_SET, Result, optional
from cgmt.model.risks import adversarial_risk
from cgmt.simulation import cost
from cgmt.simulation.distributions import DESIGNS, NOISES, mean_abs_ratio
from cgmt.simulation.runner import Progress, StorePath, run
from cgmt.simulation.setting import Measurement, Setting
from cgmt.theory.stability import echo

MAX_FITS = 5_000_000
MAX_SIDE = 10**12
MAX_SCALE = 1e50


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """Means over the trials, their standard errors, and the worst duality `gap`.

    `delta` is n/p after rounding n. `each` maps `sr`, `ar`, `norm`, `gap` and `zero_threshold` to
    their values in each trial, along a last axis. `echo` is the theory's measure of how hard the setting is.
    """

    figures: ClassVar[int] = 5

    delta: Real
    eps: Real
    sigma: Real
    signal: Real
    eps_test: Real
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
    gap: Real
    each: dict[str, Array] = field(metadata=DETAIL)
    echo: Real = field(metadata=DETAIL)


class TrialError(ConvergenceError):
    """Some trials could not be finished. `result` has the other settings, and no mean for theirs."""

    def __init__(self, message: str, result: Simulation) -> None:
        super().__init__(message)
        self.result = result


def simulate(
    delta: ArrayLike,
    eps: ArrayLike,
    *,
    p: ArrayLike = 1000,
    trials: int = 20,
    seed: int = 0,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    eps_test: ArrayLike | None = None,
    design: str = "auto",
    noise: str = "gaussian",
    dof: float = 5.0,
    jobs: int | None = None,
    scheduler: str | None = None,
    store: StorePath = None,
    progress: Progress | None = None,
) -> Simulation:
    """Train on `trials` random data sets of n = δp rows, and measure each fit's exact risks.

    Numeric arguments broadcast. `design` is the law of the features; "auto" is Gaussian, as an
    "implicit" or a dense "gaussian" matrix, whichever is faster. `noise` is the law of the noise,
    and `dof` the degrees of freedom of "student-t".

    A trial depends on its setting, `seed` and its number alone, so any number of `jobs` (default:
    all cores) or a Dask `scheduler` gives the same result. `store` is a file that keeps finished
    trials for later calls. `progress` is called with the number of fits done and the number in all.
    If a trial fails, the rest still run, and a `TrialError` carries their result.
    """
    trials, seed = whole_number("trials", trials, 1), whole_number("seed", seed, 0)
    jobs = None if jobs is None else whole_number("jobs", jobs, 1, 1024)
    eps_test = eps if eps_test is None else eps_test
    grid = broadcast(delta=delta, eps=eps, sigma=sigma, signal=signal, eps_test=eps_test, p=p)
    ratios, radii, levels, strength, test_radii, sizes = (np.asarray(values) for values in grid)
    check_size("trials", sizes.size * trials, MAX_FITS)
    rows, sizes = _sample_sizes(ratios, sizes)
    if (largest := max(levels.max(), strength.max())) > MAX_SCALE:
        raise ArgumentError("sigma and signal", f"must be at most {MAX_SCALE:g} in a simulation, got {largest:g}")
    echoes = np.asarray(echo(*broadcast(delta=rows / sizes, eps=radii, sigma=levels, signal=strength)))
    columns = (values.ravel().tolist() for values in (rows, sizes, radii, levels, strength, echoes))
    laws = _checked_laws(design, noise, dof)
    settings = [_setting(point, seed, *laws) for point in zip(*columns, strict=True)]

    done = run(settings, trials, jobs, scheduler, store, progress)
    failures = {setting: outcome for setting in done for outcome in done[setting].values() if isinstance(outcome, str)}
    missing = [[np.nan] * len(Measurement._fields)] * trials
    table = np.array([missing if s in failures else [done[s][trial] for trial in range(trials)] for s in settings])
    measured = Measurement(*np.moveaxis(table.reshape(*sizes.shape, trials, -1), -1, 0))
    sr = levels[..., None] ** 2 + measured.error
    mean_abs = mean_abs_ratio(noise, laws[2], levels[..., None] ** 2, np.asarray(measured.error))
    each = {
        "sr": sr,
        "ar": adversarial_risk(sr, test_radii[..., None] * measured.l2_norm, mean_abs),
        "norm": np.asarray(measured.l2_norm),
    }
    summary = {"gap": np.max(measured.gap, axis=-1)}
    for name, values in each.items():
        summary[name], summary[f"{name}_se"] = mean_and_error(values)
    inputs = {"delta": rows / sizes, "eps": radii, "sigma": levels, "signal": strength, "eps_test": test_radii}
    result = Simulation(
        **{name: _plain(values) for name, values in {**inputs, "n": rows, "p": sizes}.items()},
        trials=trials,
        design=_plain(np.array([setting.design for setting in settings], dtype=object).reshape(sizes.shape)),
        noise=None if noise == "gaussian" else noise,
        echo=_plain(echoes),
        **{name: _plain(optional(values)) for name, values in summary.items()},
        each={**each, "gap": np.asarray(measured.gap), "zero_threshold": np.asarray(measured.zero_threshold)},
    )

    if failures:
        reasons = "; ".join(f"{setting}: {reason}" for setting, reason in list(failures.items())[:5])
        raise TrialError(f"a trial failed, so there is no mean, at {len(failures)} of the settings: {reasons}", result)
    return result


def _checked_laws(design: str, noise: str, dof: float) -> tuple[str, str, float | None]:
    laws = one_of("design", design, DESIGNS), one_of("noise", noise, NOISES)
    if scalar("dof", dof) <= 2:
        raise ArgumentError("dof", f"must be above 2, for a finite variance, got {dof:g}")
    return *laws, float(dof) if "student-t" in laws else None


def _setting(point: tuple[Any, ...], seed: int, design: str, noise: str, dof: float | None) -> Setting:
    n, p, eps, sigma, signal, its_echo = point
    steps = cost.expected_steps(n, p, eps, its_echo)
    design = cost.faster_design(n, p, steps) if design == "auto" else design
    return Setting(n, p, eps, sigma, signal, seed, design, noise, dof, steps)


def mean_and_error(values: Array) -> tuple[Array, Array]:
    """Over the last axis. One trial has no standard error."""
    trials = values.shape[-1]
    mean = values.mean(axis=-1)
    return mean, values.std(axis=-1, ddof=1) / np.sqrt(trials) if trials > 1 else mean * np.nan


def _sample_sizes(delta: Array, p: Array) -> tuple[Any, Any]:
    if not p.size:
        raise ArgumentError("delta", "and the other settings must not be empty")
    for size in np.unique(p).tolist():
        whole_number("p", size, 1, MAX_SIDE)
    n = np.round(delta * p)
    if not 1 <= n.min() <= n.max() <= MAX_SIDE:
        worst = n.min() if n.min() < 1 else n.max()
        raise ArgumentError("delta", f"times p must give from 1 to {MAX_SIDE:.0e} samples, got {worst:g}")
    return n.astype(np.int64), p.astype(np.int64)


def _plain(values: Any) -> Any:
    """Python numbers for a single setting."""
    return values.tolist() if isinstance(values, np.generic | np.ndarray) and not values.ndim else values
