"""Adversarial training on random data at finite p."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.arguments import Array, Real, broadcast, check_size, whole_number
from cgmt.model.errors import ArgumentError
from cgmt.model.results import DETAIL, Result, optional
from cgmt.model.risks import adversarial_risk
from cgmt.simulation.runner import Progress, run
from cgmt.simulation.setting import Measurement, Setting

MAX_FITS = 5_000_000
MAX_SIDE = 10**12


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Result):
    """Means over the trials, their standard errors, and the worst duality `gap`.

    `delta` is n/p after rounding n. `each` maps `sr`, `ar`, `norm`, `gap` and `zero_threshold` to
    their values in each trial, along a last axis.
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
    sr: Real
    sr_se: Real
    ar: Real
    ar_se: Real
    norm: Real
    norm_se: Real
    gap: Real
    each: dict[str, Array] = field(metadata=DETAIL)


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
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Train on `trials` random data sets of n = δp rows, and measure each fit's exact risks.

    Numeric arguments broadcast. A trial's data depend on `seed`, n, p and its number alone, so any
    number of `jobs` (default: all cores) gives the same result. `progress` is called with the
    number of fits done and the number in all.
    """
    trials, seed = whole_number("trials", trials, 1), whole_number("seed", seed, 0)
    jobs = None if jobs is None else whole_number("jobs", jobs, 1, 1024)
    eps_test = eps if eps_test is None else eps_test
    grid = broadcast(delta=delta, eps=eps, sigma=sigma, signal=signal, eps_test=eps_test, p=p)
    ratios, radii, noise, strength, test_radii, sizes = (np.asarray(values) for values in grid)
    check_size("trials", sizes.size * trials, MAX_FITS)
    rows, sizes = _sample_sizes(ratios, sizes)
    columns = (values.ravel().tolist() for values in (rows, sizes, radii, noise, strength))
    settings = [Setting(*[*point, seed]) for point in zip(*columns, strict=True)]

    done = run(settings, trials, jobs, progress)
    table = np.array([[done[setting, trial] for trial in range(trials)] for setting in settings])
    measured = Measurement(*np.moveaxis(table.reshape(*sizes.shape, trials, -1), -1, 0))
    sr = noise[..., None] ** 2 + measured.error
    each = {
        "sr": sr,
        "ar": adversarial_risk(sr, test_radii[..., None] * measured.l2_norm),
        "norm": np.asarray(measured.l2_norm),
    }
    summary = {"gap": np.max(measured.gap, axis=-1)}
    for name, values in each.items():
        summary[name], summary[f"{name}_se"] = mean_and_error(values)
    inputs = {"delta": rows / sizes, "eps": radii, "sigma": noise, "signal": strength, "eps_test": test_radii}
    return Simulation(
        **{name: _plain(values) for name, values in {**inputs, "n": rows, "p": sizes}.items()},
        trials=trials,
        **{name: _plain(optional(values)) for name, values in summary.items()},
        each={**each, "gap": np.asarray(measured.gap), "zero_threshold": np.asarray(measured.zero_threshold)},
    )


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
    return values.item() if isinstance(values, np.generic | np.ndarray) and not values.ndim else values
