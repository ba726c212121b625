"""Adversarial training on random data at finite p."""

from __future__ import annotations

from dataclasses import replace

from numpy.typing import ArrayLike

from cgmt.checks.arguments import check_size, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.checks.grids import broadcast_arrays
from cgmt.model.attacks import attack_named
from cgmt.model.estimator import Adversarial, Estimator, estimator_named
from cgmt.model.noise import noise_named
from cgmt.model.populations import Model
from cgmt.model.scenario import scenario_of
from cgmt.simulation.features import features_named
from cgmt.simulation.resume import Execution, Progress, StorePath, complete
from cgmt.simulation.runner import Trials
from cgmt.simulation.study import checked_study
from cgmt.simulation.summary import Simulation, summarise
from cgmt.theory.regime import Regime

MAX_FITS = 5_000_000
# An ordinary estimator has no radius of its own to be tested at.
_BASELINE_EPS_TEST = 0.5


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
    """Train on random data sets of n = δp rows, and measure each fit's exact risks.

    A trial depends on its setting, the `seed` and its number alone. So any number of `jobs` gives the same result, as
    does a `scheduler` on alike machines.

    Parameters
    ----------
    delta, eps : array_like
        As in `predict`. An ordinary `estimator` takes no `eps`.
    p : array_like, default 1000
        The number of features. It broadcasts with the other numeric arguments.
    trials : int, default 20
        The number of data sets for each setting.
    seed : int, default 0
        The seed of the data.
    sigma, signal, eps_test, attack, test_attack, model
        As in `predict`. For an ordinary estimator `eps_test` is 0.5 by default.
    estimator : str, default "adversarial"
        Adversarial training, or an estimator of `predict_baseline`.
    penalty : array_like, optional
        The penalty of an ordinary estimator; 0 by default.
    design : {"auto", "implicit", "gaussian", "rademacher", "student-t"}, default "auto"
        The law of the features. "implicit" is a Gaussian matrix that is drawn only where it is needed, and "auto" the
        faster of the two Gaussian ones.
    noise : {"gaussian", "student-t", "laplace"}, default "gaussian"
        The law of the noise, scaled to variance 1.
    dof : float, default 5
        The degrees of freedom of "student-t".
    jobs : int, optional
        The number of trials to run at once. By default a long run uses all cores.
    scheduler : str, optional
        The address of a Dask scheduler to run the trials on. It needs the extra "cluster".
    store : path, optional
        A file that keeps each finished trial, for this call to be resumed or repeated.
    progress : callable, optional
        It is called with the number of fits done and the number in all.

    Returns
    -------
    Simulation
        With the means `sr`, `ar` and `norm`, their standard errors `sr_se` and the like, the worst `gap`, and `each`
        trial's values.

    Raises
    ------
    TrialError
        If a trial failed. The others still run, and the error carries their result.

    Examples
    --------
    >>> result = cgmt.simulate(2, 0.5, p=500)
    >>> round(result.sr, 1), result.gap <= 1e-8
    (1.4, True)
    """
    trials = whole_number("trials", trials, 1)
    execution = Execution(jobs, scheduler, store, progress)
    trained = estimator_named(estimator, attack_named(attack))
    scenario = replace(scenario_of(attack, test_attack, model, trained), noise=noise_named(noise, dof))
    strength = _strength(trained, eps, penalty)
    if eps_test is None:
        eps_test = strength if isinstance(trained, Adversarial) else _BASELINE_EPS_TEST
    delta, strength, sigma, signal, p, eps_test = broadcast_arrays(
        delta=delta, **{trained.strength_name: strength}, sigma=sigma, signal=signal, p=p, eps_test=eps_test
    )
    check_size("trials", delta.size * trials, MAX_FITS)
    study = checked_study(scenario, Regime(delta, strength, sigma, signal), p, features_named(design, dof), seed)
    return summarise(study, complete(Trials(execution), study.settings, trials, execution), trials, eps_test)


def _strength(estimator: Estimator, eps: ArrayLike | None, penalty: ArrayLike | None) -> ArrayLike:
    """The one of the two that this estimator takes."""
    if isinstance(estimator, Adversarial):
        if penalty is not None:
            raise ArgumentError("penalty", "is for an ordinary estimator: leave it out, or name an estimator")
        if eps is None:
            raise ArgumentError("eps", "is needed for adversarial training")
        return eps
    if eps is not None:
        raise ArgumentError("eps", f"is for adversarial training, and {estimator.name} takes a penalty")
    return 0.0 if penalty is None else penalty
