"""The theory beside the simulation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, Real
from cgmt.output.formats import Columns
from cgmt.output.results import IF_SET, optional, plain
from cgmt.simulation.agreement import Quantity, verdict
from cgmt.simulation.simulate import Simulation, TrialError, simulate
from cgmt.theory.predict import Prediction, predict, predict_baseline

_COMPARED = ("sr", "ar", "norm")
_SHOWN = ("support", "tpr", "fpr")
# The step, as a share of SR, of a finite difference in the noise variance.
_ADDED_NOISE = 1e-3


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Simulation):
    """A simulation with the theory's values and z = (mean − theory)/standard error.

    There is no z where all trials give the same value. SR, AR and the norm are each allowed
    4 standard errors, plus the bias expected at this p, plus the solver's accuracy. `agrees` is False if one
    is further off, and True if none is and the allowance is at most 10%. Otherwise it is None: the run could
    not have caught a 10% error, and one with about `p_needed` features or `trials_needed` trials could.
    """

    sr_theory: Real
    sr_z: Real
    ar_theory: Real
    ar_z: Real
    norm_theory: Real
    norm_z: Real
    support_theory: Real = field(metadata=IF_SET)
    tpr_theory: Real = field(metadata=IF_SET)
    fpr_theory: Real = field(metadata=IF_SET)
    agrees: Any
    p_needed: Any = field(default=None, metadata=IF_SET)
    trials_needed: Any = field(default=None, metadata=IF_SET)

    def columns(self) -> Columns:
        """Each quantity's theory, mean, standard error and z-score stand together."""
        columns = dict(super().columns())
        order = [name + part for name in _COMPARED + _SHOWN for part in ("_theory", "", "_se", "_z")]
        for name in (*order, "gap", "agrees", "p_needed", "trials_needed"):
            if name in columns:
                columns[name] = columns.pop(name)
        return columns


def compare(delta: ArrayLike, eps: ArrayLike | None = None, **options: Any) -> Comparison:
    """Run `simulate` with these arguments, and set `predict` at the simulated n/p beside it."""
    try:
        return _beside_theory(simulate(delta, eps, **options), options)
    except TrialError as error:
        error.result = _beside_theory(error.result, options)
        raise


def _beside_theory(run: Simulation, options: dict[str, Any]) -> Comparison:
    problem: dict[str, Any] = {name: options[name] for name in ("attack", "test_attack", "model") if name in options}
    problem.update(signal=run.signal, eps_test=run.eps_test)

    def theory_at(sigma: Real) -> Prediction:
        if run.estimator:
            return predict_baseline(run.estimator, run.delta, run.penalty, sigma=sigma, **problem)
        return predict(run.delta, run.eps, sigma=sigma, **problem)

    theory = theory_at(run.sigma)
    fields, quantities = dict(vars(run)), []
    for name in _COMPARED:
        mean, error = _filled(fields[name]), _filled(fields[f"{name}_se"])
        unit = np.hypot(run.sigma, run.signal)
        quantity = Quantity(getattr(theory, name), mean, error, unit, power=1 if name == "norm" else 2)
        fields[f"{name}_theory"], fields[f"{name}_z"] = quantity.expected, optional(quantity.z[()])
        quantities.append(quantity)
    fields.update({f"{name}_theory": getattr(theory, name) for name in _SHOWN})
    found = verdict(quantities, run.n, run.p, run.trials, _gain(run, theory.sr, theory_at))
    if found.is_decided.all():
        return Comparison(**fields, agrees=plain(found.agrees))
    # A masked array would let `agrees.all()` pass over the undecided settings.
    agrees = np.where(found.is_decided, found.agrees.astype(object), None)  # type: ignore[call-overload]
    return Comparison(**fields, agrees=plain(agrees), p_needed=_counts(found.p), trials_needed=_counts(found.trials))


def _gain(run: Simulation, sr: Real, theory_at: Callable[[Real], Prediction]) -> Array:
    """How much the fit magnifies a small disturbance: 1/(1 − echo).

    The echo of an ℓ1 interpolator is 1, yet its support adapts and keeps the gain finite. There, twice
    the growth of SR with the noise variance bounds the biases that many trials at small p show.
    """
    added = np.where(np.isfinite(sr), _ADDED_NOISE * sr, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        growth = (theory_at(np.sqrt(run.sigma**2 + added)).sr - sr) / added
        gain: Array = np.fmin(1 / (1 - np.asarray(run.echo)), np.maximum(2 * growth, 1))
    return gain


def _counts(values: Array) -> Any:
    """Whole numbers, with None or a mask where there is none."""
    is_missing = ~(values < 2**63)
    counts = np.ma.masked_array(np.where(is_missing, 0, values).astype(np.int64), is_missing)
    return counts if counts.ndim else counts.tolist()


def _filled(values: Real) -> Real:
    return np.float64("nan") if values is None else np.ma.filled(values, np.nan)
