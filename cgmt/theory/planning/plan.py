"""Everything needed to choose a radius for one setting."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import ClassVar

from cgmt.checks.arguments import scalar, whole_number
from cgmt.model.estimator import RIDGE
from cgmt.model.populations import Model
from cgmt.model.scenario import scenario_of
from cgmt.output.results import IF_SET, Result
from cgmt.theory.isotropic.pareto import pareto
from cgmt.theory.planning.landmarks import interpolation_threshold, peak_delta
from cgmt.theory.planning.sample_size import SampleSize, sample_size
from cgmt.theory.planning.tuning import checked_goal, tuned_penalty, tuned_radius
from cgmt.theory.predict import limit_of
from cgmt.theory.regime import Regime

# The search's own error must not lift a whole number of samples to the next.
_COUNT_SLACK = 1e-9


@dataclass(frozen=True, repr=False, eq=False)
class Plan(Result):
    """The result of `plan`. Each estimator in it is tuned for lam·SR + AR.

    Attributes
    ----------
    delta, sigma, signal, eps_test, lam : float
        The setting.
    advice, eps, sr, ar
        Those of `BestRadius`.
    untrained_sr, untrained_ar : float
        The risks without adversarial training, at radius 0.
    ridge_penalty, ridge_sr, ridge_ar : float
        The best ridge regression.
    bound_sr, bound_ar : float or None
        The risks of the best of all estimators, if the features, θ₀ and the attack in AR are all isotropic.
    peak_delta : float or None
        The double-descent peak at the best radius, if there is one.
    interpolation : float or None
        Given `p`, about the radius up to which this many samples are interpolated.
    target, limit : float or None
        The target risk, if one was given, and the least value of that risk with unlimited data.
    needed_delta : float, str or None
        The fewest samples per feature that meet the target, or "unreachable".
    needed_n : int or None
        The same as a number of samples, given `p`.
    needed_eps : float or None
        The best radius with that many.

    Examples
    --------
    >>> cgmt.plan(2, target_ar=1.5).needed_delta
    'unreachable'
    """

    figures: ClassVar[int] = 6

    delta: float
    sigma: float
    signal: float
    eps_test: float
    lam: float
    advice: str
    eps: float
    sr: float
    ar: float
    untrained_sr: float
    untrained_ar: float
    ridge_penalty: float
    ridge_sr: float
    ridge_ar: float
    bound_sr: float | None = field(metadata=IF_SET)
    bound_ar: float | None = field(metadata=IF_SET)
    peak_delta: float | None
    interpolation: float | None = field(default=None, metadata=IF_SET)
    target: float | None = field(default=None, metadata=IF_SET)
    limit: float | None = field(default=None, metadata=IF_SET)
    needed_delta: float | str | None = field(default=None, metadata=IF_SET)
    needed_n: int | None = field(default=None, metadata=IF_SET)
    needed_eps: float | None = field(default=None, metadata=IF_SET)


def plan(
    delta: float,
    *,
    eps_test: float = 0.5,
    lam: float = 0.0,
    sigma: float = 1.0,
    signal: float = 1.0,
    attack: str = "l2",
    test_attack: str | None = None,
    model: Model | None = None,
    p: int | None = None,
    target_ar: float | None = None,
    target_sr: float | None = None,
) -> Plan:
    """The best radius for one setting, beside no adversarial training, tuned ridge and the best of all estimators.

    Parameters
    ----------
    delta, eps_test, lam, sigma, signal, attack, test_attack, model
        As in `best_radius`, with one number for each.
    p : int, optional
        The number of features, to turn ratios into numbers of samples.
    target_ar, target_sr : float, optional
        A risk to reach, as in `samples_needed`. Give at most one.

    Returns
    -------
    Plan
        With the `advice`, the radius `eps` and its `sr` and `ar`, the other estimators', and what a target needs.

    Examples
    --------
    >>> result = cgmt.plan(2, p=500, target_ar=1.9)
    >>> result.advice, round(result.eps, 3), round(result.bound_ar, 6), result.needed_n
    ('train', 1.038, 1.953364, 2080)
    """
    sigma = scalar("sigma", sigma)
    signal = scalar("signal", signal)
    eps_test = scalar("eps_test", eps_test)
    delta = scalar("delta", delta)
    lam = scalar("lam", lam)
    p = None if p is None else whole_number("p", p, 1)
    scenario = scenario_of(attack, test_attack, model)

    goal = checked_goal(delta, lam, sigma, signal, eps_test)
    # Ridge has the narrower range of settings, so it goes first, and refuses before any long work.
    ridge = tuned_penalty(replace(scenario, estimator=RIDGE), goal)
    assert ridge.penalty is not None
    best = tuned_radius(scenario, goal)
    eps = float(best.eps)
    untrained = limit_of(scenario, Regime(delta, 0.0, sigma, signal), eps_test)
    bound = (
        pareto(lam, delta=delta, sigma=sigma, signal=signal, eps_test=eps_test) if scenario.has_pareto_front else None
    )
    result = Plan(
        delta=delta,
        sigma=sigma,
        signal=signal,
        eps_test=eps_test,
        lam=lam,
        advice=str(best.advice),
        eps=eps,
        sr=float(best.sr),
        ar=float(best.ar),
        untrained_sr=float(untrained.sr),
        untrained_ar=float(untrained.ar),
        ridge_penalty=float(ridge.penalty),
        ridge_sr=float(ridge.sr),
        ridge_ar=float(ridge.ar),
        bound_sr=float(bound.sr) if bound else None,
        bound_ar=float(bound.ar) if bound else None,
        peak_delta=peak_delta(scenario, eps, sigma, signal) if best.advice == "train" else None,
    )
    if p is not None and delta < math.inf:
        n = float(max(round(delta * p), 1))
        result = replace(result, interpolation=float(interpolation_threshold(scenario, delta, n, sigma, signal)))
    if target_ar is not None or target_sr is not None:
        result = _with_target(result, sample_size(scenario, target_ar, target_sr, sigma, signal, eps_test), p)
    return result


def _with_target(result: Plan, size: SampleSize, p: int | None) -> Plan:
    result = replace(result, target=size.target, limit=size.limit)
    if size.delta is None:
        return replace(result, needed_delta="unreachable")
    needed_n = None if p is None else math.ceil(size.delta * p * (1 - _COUNT_SLACK))
    return replace(result, needed_delta=size.delta, needed_n=needed_n, needed_eps=size.eps)
