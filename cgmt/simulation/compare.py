"""The theory beside the simulation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.arguments import Real
from cgmt.model.results import IF_SET, optional, plain
from cgmt.model.tables import Columns
from cgmt.simulation.simulate import Simulation, TrialError, simulate
from cgmt.theory.predict import predict, predict_baseline

_COMPARED = ("sr", "ar", "norm")
_SHOWN = ("support", "tpr", "fpr")
_SOLVER_ACCURACY = 1e-6


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Simulation):
    """A simulation with the theory's values and z = (mean − theory)/standard error.

    There is no z where all trials give the same value. A setting `agrees` if SR, AR and the norm
    are each within 4 standard errors, plus the bias expected at this p, plus the solver's accuracy;
    one trial cannot tell, and gives None.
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

    def columns(self) -> Columns:
        """Each quantity's theory, mean, standard error and z-score stand together."""
        columns = dict(super().columns())
        order = [name + part for name in _COMPARED + _SHOWN for part in ("_theory", "", "_se", "_z")]
        for name in (*order, "gap", "agrees"):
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
    problem.update(sigma=run.sigma, signal=run.signal, eps_test=run.eps_test)
    if run.estimator:
        theory = predict_baseline(run.estimator, run.delta, run.penalty, **problem)
    else:
        theory = predict(run.delta, run.eps, **problem)
    # Least squares has a relative bias of 1/(n − p − 1); the echo extends that to any setting.
    bias = 3 / np.maximum(np.minimum(run.n, run.p) * (1 - run.echo), 1)
    fields = dict(vars(run))
    agrees: Any = True
    for name in _COMPARED:
        expected, mean, error = getattr(theory, name), _filled(fields[name]), _filled(fields[f"{name}_se"])
        floor = _SOLVER_ACCURACY * np.hypot(run.sigma, run.signal) ** (1 if name == "norm" else 2)
        with np.errstate(all="ignore"):
            scored = np.isfinite(expected) & (error > 1e-3 * _SOLVER_ACCURACY * mean)
            z = np.where(scored & (np.maximum(mean, expected) > 1e-6 * floor), (mean - expected) / error, np.nan)
        fields[f"{name}_theory"], fields[f"{name}_z"] = expected, optional(z[()])
        margin = 4 * np.nan_to_num(error) + bias * expected + floor
        agrees = agrees & np.isfinite(expected) & (np.abs(mean - expected) <= margin)
    fields.update({f"{name}_theory": getattr(theory, name) for name in _SHOWN})
    return Comparison(**fields, agrees=plain(agrees) if run.trials > 1 else None)


def _filled(values: Real) -> Real:
    return np.float64("nan") if values is None else np.ma.filled(values, np.nan)
