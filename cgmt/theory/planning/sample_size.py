"""How much data a target risk needs."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

from cgmt.checks.arguments import scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.populations import Model
from cgmt.model.scenario import Scenario, scenario_of
from cgmt.output.results import Result
from cgmt.theory.planning.tuning import BestRadius, checked_goal, tuned_radius

# Outside this range of δ, the risks are those of no data and of unlimited data.
_LEAST_LOG_DELTA = math.log(1e-8)
_LARGEST_LOG_DELTA = math.log(1e12)
_LOG_DELTA_TOLERANCE = 1e-10
# Without noise the risk reaches its limit at a finite δ. Missing the target by this share of the risk of predicting
# zero still meets it, which finds the start of that plateau.
_SLACK = 1e-13


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize(Result):
    """The result of `samples_needed`.

    Attributes
    ----------
    target : float
        The risk to reach.
    limit : float
        The least value of that risk with unlimited data.
    delta : float or None
        The fewest samples per feature that meet the target: 0 if predicting zero does, and None if no number does.
    eps : float or None
        The best training radius there.

    Examples
    --------
    >>> print(cgmt.samples_needed(target_sr=0.5).delta)
    None
    """

    target: float
    limit: float
    delta: float | None
    eps: float | None


def samples_needed(
    *,
    target_ar: float | None = None,
    target_sr: float | None = None,
    eps_test: float = 0.5,
    sigma: float = 1.0,
    signal: float = 1.0,
    attack: str = "l2",
    test_attack: str | None = None,
    model: Model | None = None,
) -> SampleSize:
    """The fewest samples per feature with which the best radius reaches a target risk.

    Parameters
    ----------
    target_ar, target_sr : float
        The AR or the SR to reach. Give exactly one.
    eps_test : float, default 0.5
        The radius of the attack in AR.
    sigma, signal, attack, test_attack, model
        As in `predict`, with one number for each.

    Returns
    -------
    SampleSize
        With `delta`, the radius `eps` to train with, and the `limit` of the risk.

    Examples
    --------
    >>> round(cgmt.samples_needed(target_ar=1.9).delta, 2)
    4.16
    """
    scenario = scenario_of(attack, test_attack, model)
    return sample_size(
        scenario, target_ar, target_sr, scalar("sigma", sigma), scalar("signal", signal), scalar("eps_test", eps_test)
    )


def sample_size(
    scenario: Scenario, target_ar: float | None, target_sr: float | None, sigma: float, signal: float, eps_test: float
) -> SampleSize:
    from scipy.optimize import brentq

    if target_ar is not None and target_sr is None:
        target = scalar("target_ar", target_ar)
    elif target_sr is not None and target_ar is None:
        target = scalar("target_sr", target_sr)
    else:
        raise ArgumentError("target_ar and target_sr", "exclude each other: give exactly one")
    is_attacked = target_sr is None

    @cache
    def best(log_delta: float) -> BestRadius:
        lam = 0 if is_attacked else math.inf
        return tuned_radius(scenario, checked_goal(math.exp(log_delta), lam, sigma, signal, eps_test))

    def least_risk(log_delta: float) -> float:
        return float(best(log_delta).ar if is_attacked else best(log_delta).sr)

    def excess(log_delta: float) -> float:
        return least_risk(log_delta) - target - _SLACK * float(best(_LEAST_LOG_DELTA).sr)

    limit = least_risk(math.inf)
    if excess(_LEAST_LOG_DELTA) <= 0:
        return SampleSize(target, limit, delta=0.0, eps=None)
    if excess(_LARGEST_LOG_DELTA) > 0:
        return SampleSize(target, limit, delta=None, eps=None)
    log_delta = brentq(excess, _LEAST_LOG_DELTA, _LARGEST_LOG_DELTA, xtol=_LOG_DELTA_TOLERANCE)
    return SampleSize(target, limit, delta=math.exp(log_delta), eps=float(best(log_delta).eps))
