"""The theory beside the simulation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cgmt.arrays import Array, Counts, Flags, Numbers
from cgmt.model.populations import Model
from cgmt.output.columns import Columns
from cgmt.output.results import IF_SET, optional
from cgmt.simulation.agreement import Quantity, Verdict, verdict
from cgmt.simulation.resume import Progress, StorePath
from cgmt.simulation.simulate import simulate
from cgmt.simulation.summary import Simulation, TrialError
from cgmt.theory.predict import Prediction, predict, predict_baseline

_QUANTITIES = ("sr", "ar", "norm", "support", "tpr", "fpr")
# The step, as a share of SR, of a finite difference in the noise variance.
_ADDED_NOISE = 1e-3
_LARGEST_COUNT = np.iinfo(np.int64).max


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Simulation):
    """The result of `compare`. It has the fields of a `Simulation` too.

    SR, AR and the norm are each allowed 4 standard errors, the bias expected at this p, and the solver's accuracy.

    Attributes
    ----------
    sr_theory, ar_theory, norm_theory, support_theory, tpr_theory, fpr_theory : float, ndarray or None
        The prediction at the simulated n/p.
    sr_z, ar_z, norm_z : float, ndarray or None
        (mean − theory)/standard error. There is none where all trials give the same value.
    agrees : bool, None or ndarray
        False if one of the three is beyond its allowance, and True if none is and the allowance is at most 10%.
        Otherwise None: the run could not have caught a 10% error.
    p_needed, trials_needed : int, ndarray or None
        Where `agrees` is None, about so many features, or so many trials, would decide.

    Examples
    --------
    >>> small = cgmt.compare(2, 0.5, p=20, trials=5)
    >>> print(small.agrees, small.p_needed > 20)
    None True
    """

    sr_theory: Numbers
    sr_z: Numbers | None
    ar_theory: Numbers
    ar_z: Numbers | None
    norm_theory: Numbers
    norm_z: Numbers | None
    support_theory: Numbers | None = field(metadata=IF_SET)
    tpr_theory: Numbers | None = field(metadata=IF_SET)
    fpr_theory: Numbers | None = field(metadata=IF_SET)
    agrees: bool | Flags | NDArray[np.object_] | None
    p_needed: Counts | None = field(metadata=IF_SET)
    trials_needed: Counts | None = field(metadata=IF_SET)

    def columns(self) -> Columns:
        """Each quantity's theory, mean, standard error and z-score stand together."""
        columns = dict(super().columns())
        order = [name + part for name in _QUANTITIES for part in ("_theory", "", "_se", "_z")]
        for name in (*order, "gap", "agrees", "p_needed", "trials_needed"):
            if name in columns:
                columns[name] = columns.pop(name)
        return columns


def compare(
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
) -> Comparison:
    """Run `simulate`, set the prediction beside it, and say whether they agree.

    Parameters
    ----------
    delta, eps, p, trials, seed, sigma, signal, eps_test, attack, test_attack, model, estimator, penalty
        The problem, as in `simulate`.
    design, noise, dof
        The laws of the simulated data, as in `simulate`. The prediction is always that for Gaussian ones.
    jobs, scheduler, store, progress
        How the trials are run, as in `simulate`.

    Returns
    -------
    Comparison
        A `Simulation` with `sr_theory`, `sr_z` and the like, and the verdict `agrees`.

    Raises
    ------
    TrialError
        If a trial failed. Its `result` is the comparison of the other settings.

    Examples
    --------
    >>> result = cgmt.compare(2, 0.5, p=500)
    >>> round(result.sr_theory, 4), result.agrees
    (1.4207, True)
    """

    def theory_of(run: Simulation, sigma: Numbers) -> Prediction:
        strength = run.eps if run.penalty is None else run.penalty
        assert strength is not None
        predictor = partial(predict_baseline, run.estimator) if run.estimator else predict
        return predictor(
            run.delta,
            strength,
            sigma=sigma,
            signal=run.signal,
            eps_test=run.eps_test,
            attack=attack,
            test_attack=test_attack,
            model=model,
        )

    try:
        run = simulate(
            delta,
            eps,
            p=p,
            trials=trials,
            seed=seed,
            sigma=sigma,
            signal=signal,
            eps_test=eps_test,
            attack=attack,
            test_attack=test_attack,
            model=model,
            estimator=estimator,
            penalty=penalty,
            design=design,
            noise=noise,
            dof=dof,
            jobs=jobs,
            scheduler=scheduler,
            store=store,
            progress=progress,
        )
    except TrialError as error:
        error.result = _beside_theory(error.result, partial(theory_of, error.result))
        raise
    return _beside_theory(run, partial(theory_of, run))


def _beside_theory(run: Simulation, theory_at: Callable[[Numbers], Prediction]) -> Comparison:
    """`theory_at` takes the noise level."""
    theory = theory_at(run.sigma)
    unit = np.hypot(run.sigma, run.signal)
    sr = Quantity(np.asarray(theory.sr), _filled(run.sr), _filled(run.sr_se), unit, power=2)
    ar = Quantity(np.asarray(theory.ar), _filled(run.ar), _filled(run.ar_se), unit, power=2)
    norm = Quantity(np.asarray(theory.norm), _filled(run.norm), _filled(run.norm_se), unit, power=1)
    found = verdict(
        (sr, ar, norm), np.asarray(run.n), np.asarray(run.p), run.trials, _gain(run, sr.expected, theory_at)
    )
    is_decided = found.is_decided.all()
    return Comparison(
        **vars(run),
        sr_theory=theory.sr,
        sr_z=optional(sr.z),
        ar_theory=theory.ar,
        ar_z=optional(ar.z),
        norm_theory=theory.norm,
        norm_z=optional(norm.z),
        support_theory=theory.support,
        tpr_theory=theory.tpr,
        fpr_theory=theory.fpr,
        agrees=_agrees(found),
        p_needed=None if is_decided else _counts(found.p),
        trials_needed=None if is_decided else _counts(found.trials),
    )


def _gain(run: Simulation, sr: Array, theory_at: Callable[[Numbers], Prediction]) -> Array:
    """How much the fit magnifies a small disturbance: 1/(1 − contraction factor).

    The factor of an ℓ1 interpolator is 1, yet its support adapts and keeps the gain finite. There, twice
    the growth of SR with the noise variance bounds the biases that many trials at small p show.
    """
    added = np.where(np.isfinite(sr), _ADDED_NOISE * sr, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        growth = (theory_at(np.sqrt(run.sigma**2 + added)).sr - sr) / added
        gain: Array = np.fmin(1 / (1 - np.asarray(run.echo)), np.maximum(2 * growth, 1))
    return gain


def _agrees(found: Verdict) -> bool | Flags | NDArray[np.object_] | None:
    if not found.agrees.ndim:
        return bool(found.agrees) if found.is_decided else None
    if found.is_decided.all():
        return found.agrees
    # A masked array would let `agrees.all()` pass over the undecided settings.
    agrees: NDArray[np.object_] = found.agrees.astype(object)
    agrees[~found.is_decided] = None
    return agrees


def _counts(values: Array) -> Counts | None:
    """Whole numbers, with None or a mask where there is none."""
    is_missing = ~(values < _LARGEST_COUNT)
    if not values.ndim:
        return None if is_missing else int(values)
    return np.ma.masked_array(np.where(is_missing, 0, values).astype(np.intp), is_missing)


def _filled(values: Numbers | None) -> Array:
    """With NaN for what is not defined."""
    return np.asarray(np.nan if values is None else np.ma.filled(values, np.nan))
