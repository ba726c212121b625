"""The best training radius, and the best penalty of an ordinary estimator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Numbers, Words
from cgmt.checks.arguments import check_size
from cgmt.checks.grids import broadcast_arrays
from cgmt.model.estimator import RIDGE, Baseline, baseline_named
from cgmt.model.populations import Model
from cgmt.model.scenario import Scenario, scenario_of
from cgmt.output.results import Result, plain
from cgmt.theory.general.risks import zero_threshold
from cgmt.theory.numerics.evaluate import LARGEST_MAGNITUDE, LEAST_MAGNITUDE
from cgmt.theory.numerics.search import SHARES_OF_RANGE, minimise
from cgmt.theory.predict import Prediction, limit_of, prediction
from cgmt.theory.regime import Regime, named

MAX_TUNED_POINTS = 100_000
# A gain over predicting zero below this share is no gain.
_NEGLIGIBLE = 1e-7
# Stands for an infinite risk, and can be subtracted from itself.
_HUGE = 1e300
# Ridge never reaches zero. Its range ends where it keeps about this share of the estimator.
_RIDGE_REMAINDER = 1e-9
# With much noise its best penalty is large, so its grid is dense towards that end too.
_RIDGE_SHARES = np.concatenate([SHARES_OF_RANGE[:-1], 1 - np.geomspace(0.02, _RIDGE_REMAINDER, 18), [1]])


@dataclass(frozen=True, repr=False, eq=False)
class BestRadius(Result):
    """The result of `best_radius`.

    Attributes
    ----------
    delta, sigma, signal, eps_test, lam : float or ndarray
        The setting.
    eps : float or ndarray
        The best training radius.
    sr, ar : float or ndarray
        The risks at that radius.
    advice : str or ndarray of str
        "train", or "predict zero" if no radius beats that; `eps` then gives the zero estimator.

    Examples
    --------
    >>> cgmt.best_radius([0.5, 2]).advice.tolist()
    ['predict zero', 'train']
    """

    delta: Numbers
    sigma: Numbers
    signal: Numbers
    eps_test: Numbers
    lam: Numbers
    eps: Numbers
    sr: Numbers
    ar: Numbers
    advice: Words


class Goal(NamedTuple):
    """A setting but for its strength, which is to minimise lam·SR + AR. The arrays have one shape."""

    delta: Array
    lam: Array
    sigma: Array
    signal: Array
    eps_test: Array


def best_radius(
    delta: ArrayLike,
    *,
    eps_test: ArrayLike = 0.5,
    lam: ArrayLike = 0.0,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    attack: str = "l2",
    test_attack: str | None = None,
    model: Model | None = None,
) -> BestRadius:
    """The training radius with the least predicted risk.

    Parameters
    ----------
    delta : array_like
        Samples per feature, n/p.
    eps_test : array_like, default 0.5
        The radius of the attack in AR.
    lam : array_like, default 0
        The radius minimises lam·SR + AR; `inf` stands for SR alone.
    sigma, signal, attack, test_attack, model
        As in `predict`.

    Returns
    -------
    BestRadius
        With `eps`, its `sr` and `ar`, and `advice`. The numeric arguments broadcast together.

    Examples
    --------
    >>> best = cgmt.best_radius(2, eps_test=0.5)
    >>> round(best.eps, 3), round(best.ar, 6)
    (1.038, 1.969264)
    """
    goal = checked_goal(delta, lam, sigma, signal, eps_test)
    return tuned_radius(scenario_of(attack, test_attack, model), goal)


def best_penalty(
    estimator: str,
    delta: ArrayLike,
    *,
    eps_test: ArrayLike = 0.5,
    lam: ArrayLike = 0.0,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    attack: str = "l2",
    test_attack: str | None = None,
    model: Model | None = None,
) -> Prediction:
    """An ordinary estimator's penalty with the least predicted risk.

    Parameters
    ----------
    estimator, delta, eps_test
        As in `predict_baseline`.
    lam : array_like, default 0
        The penalty minimises lam·SR + AR; `inf` stands for SR alone.
    sigma, signal, attack, test_attack, model
        As in `predict_baseline`.

    Returns
    -------
    Prediction
        That of `predict_baseline` at the best `penalty`, with its `sr` and `ar`.

    Examples
    --------
    >>> cgmt.best_penalty("ridge", 2, lam=np.inf).penalty
    0.5
    """
    goal = checked_goal(delta, lam, sigma, signal, eps_test)
    return tuned_penalty(scenario_of(attack, test_attack, model, baseline_named(estimator)), goal)


def checked_goal(delta: ArrayLike, lam: ArrayLike, sigma: ArrayLike, signal: ArrayLike, eps_test: ArrayLike) -> Goal:
    goal = Goal(*broadcast_arrays(delta=delta, lam=lam, sigma=sigma, signal=signal, eps_test=eps_test))
    check_size("delta", goal.delta.size, MAX_TUNED_POINTS)
    return goal


def tuned_radius(scenario: Scenario, goal: Goal) -> BestRadius:
    largest = zero_threshold(scenario, goal.delta, goal.sigma, goal.signal)
    eps = _least_cost(scenario, goal, largest[..., None] * SHARES_OF_RANGE)
    costs = _cost(scenario, goal, np.stack([eps, largest], axis=-1))
    is_useless = costs[..., 0] >= (1 - _NEGLIGIBLE) * costs[..., 1]
    eps = np.where(is_useless, largest, eps)
    best = _prediction(scenario, goal, eps)
    return BestRadius(
        delta=best.delta,
        sigma=best.sigma,
        signal=best.signal,
        eps_test=best.eps_test,
        lam=plain(goal.lam),
        eps=plain(eps),
        sr=best.sr,
        ar=best.ar,
        advice=named(plain(is_useless.astype(np.float64)), ("train", "predict zero")),
    )


def tuned_penalty(scenario: Scenario, goal: Goal) -> Prediction:
    is_ridge = scenario.estimator == RIDGE
    # The posterior mean has the least SR. At extreme noise levels the curve is too flat for a search to place it.
    with np.errstate(all="ignore"):
        posterior = goal.sigma**2 / (goal.delta * goal.signal**2)
    is_posterior_best = is_ridge and scenario.groups.has_even_signal
    is_known = is_posterior_best & (goal.lam == np.inf) & (posterior <= LARGEST_MAGNITUDE)

    grid = penalty_grid(scenario, goal.delta, goal.sigma, goal.signal, _RIDGE_SHARES if is_ridge else SHARES_OF_RANGE)
    needs_search = grid.any() and not is_known.all()
    searched = _least_cost(scenario, goal, grid) if needs_search else 0.0
    return _prediction(scenario, goal, np.where(is_known, _in_range(posterior), searched))


def penalty_grid(scenario: Scenario, delta: Array, sigma: Numbers, signal: Numbers, shares: Array) -> Array:
    """Penalties along a last axis, from none (share 0) to one that leaves all but nothing (share 1)."""
    assert isinstance(scenario.estimator, Baseline)
    if not scenario.estimator.has_penalty:
        return np.zeros((*delta.shape, 1))
    if scenario.estimator == RIDGE:
        scale: Array = np.asarray(scenario.groups.variance.max() * (1 + 1 / delta))
        return scale[..., None] * shares**2 / (1 + _RIDGE_REMAINDER - shares)
    return zero_threshold(scenario, delta, sigma, signal)[..., None] * shares


def _prediction(scenario: Scenario, goal: Goal, strength: Array) -> Prediction:
    regime = Regime(plain(goal.delta), plain(strength), plain(goal.sigma), plain(goal.signal))
    return prediction(scenario, regime, plain(goal.eps_test))


def _least_cost(scenario: Scenario, goal: Goal, grid: Array) -> Array:
    return _in_range(minimise(lambda strengths: _cost(scenario, goal, strengths), grid))


def _cost(scenario: Scenario, goal: Goal, strengths: Array) -> Array:
    """(lam·SR + AR)/(lam + 1) at each setting's row of strengths.

    It is NaN where the equations are not solved. The user did not ask for these points, and most are far from the best.
    """
    strengths, delta, lam, sigma, signal, eps_test = np.broadcast_arrays(
        _in_range(strengths), *(values[..., None] for values in goal)
    )
    limit = limit_of(scenario, Regime(delta, strengths, sigma, signal), eps_test, strict=False)
    is_infinite = limit.sr == np.inf
    sr = np.where(is_infinite, _HUGE, limit.sr)
    ar = np.where(is_infinite, _HUGE, limit.ar)
    with np.errstate(invalid="ignore"):
        cost: Array = sr + (ar - sr) / (1 + lam)
    return cost


def _in_range(strengths: Array) -> Array:
    """A search that closes in on zero gets there once it passes the least magnitude that the solvers take."""
    return np.where(strengths < LEAST_MAGNITUDE, 0.0, strengths)
