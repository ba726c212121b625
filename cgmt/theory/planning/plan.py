"""Which radius to train with, and how much data to collect."""

import math
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from cgmt.checks.arguments import scalar, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.model.populations import Model
from cgmt.output.results import IF_SET, Result
from cgmt.theory.isotropic.pareto import pareto
from cgmt.theory.planning.landmarks import double_descent_peak, predict_threshold
from cgmt.theory.planning.tuning import best_penalty, best_radius
from cgmt.theory.predict import predict

_LOG_DELTA_RANGE = math.log(1e-8), math.log(1e12)


@dataclass(frozen=True, repr=False, eq=False)
class SampleSize(Result):
    """The least δ at which the best radius meets the target, and the `limit` of that risk with unlimited data.

    `delta` is 0 if predicting zero meets the target, and None if the target is unreachable.
    """

    target: float
    limit: float
    delta: float | None
    eps: float | None


@dataclass(frozen=True, repr=False, eq=False)
class Plan(Result):
    """The best radius and its risks, beside no adversarial training, tuned ridge, and the best of all estimators.

    `peak_delta` is the double-descent peak at that radius, and `interpolation` the predicted
    interpolation threshold at this n. `needed_delta` is "unreachable" for a target past the `limit`.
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


def samples_needed(*, target_ar: float | None = None, target_sr: float | None = None, **options: Any) -> SampleSize:
    """The fewest samples per feature that reach one target. `options` go to `best_radius`."""
    from scipy.optimize import brentq

    if (target_ar is None) == (target_sr is None):
        raise ArgumentError("target_ar and target_sr", "exclude each other: give exactly one")
    name, lam = ("ar", 0) if target_sr is None else ("sr", math.inf)
    target = scalar(f"target_{name}", target_ar if target_sr is None else target_sr)

    @cache
    def best(log_delta: float) -> Any:
        return best_radius(math.exp(log_delta), lam=lam, **options)

    def excess(log_delta: float) -> float:
        # Without noise the risk reaches its limit at a finite δ. The slack finds the start of that plateau.
        return float(getattr(best(log_delta), name) - target - 1e-13 * best(_LOG_DELTA_RANGE[0]).sr)

    limit, (low, high) = getattr(best(math.inf), name), _LOG_DELTA_RANGE
    if excess(low) <= 0:
        return SampleSize(target, limit, 0.0, None)
    if excess(high) > 0:
        return SampleSize(target, limit, None, None)
    root = brentq(excess, low, high, xtol=1e-10)
    return SampleSize(target, limit, math.exp(root), best(root).eps)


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
    """Everything needed to choose a radius for one setting. Each estimator is tuned for lam·SR + AR."""
    numbers = {"sigma": sigma, "signal": signal, "eps_test": eps_test}
    scales: dict[str, Any] = {name: scalar(name, value) for name, value in numbers.items()}
    delta, lam = scalar("delta", delta), scalar("lam", lam)
    p = None if p is None else whole_number("p", p, 1)
    options = {**scales, "attack": attack, "test_attack": test_attack, "model": model}
    best = best_radius(delta, lam=lam, **options)
    untrained, ridge = predict(delta, 0, **options), best_penalty("ridge", delta, lam=lam, **options)
    is_isotropic = model is None and (test_attack or attack) == "l2"
    bound = pareto(lam, delta=delta, **scales) if is_isotropic else None
    more: dict[str, Any] = {}
    if p is not None and delta < math.inf:
        n = max(round(delta * p), 1)
        more["interpolation"] = predict_threshold(delta, n, sigma=sigma, signal=signal, attack=attack, model=model)
    if target_ar is not None or target_sr is not None:
        size = samples_needed(target_ar=target_ar, target_sr=target_sr, **options)
        more.update(target=size.target, limit=size.limit, needed_eps=size.eps)
        more["needed_delta"] = "unreachable" if size.delta is None else size.delta
        more["needed_n"] = None if p is None or size.delta is None else math.ceil(size.delta * p * (1 - 1e-9))
    return Plan(
        **best.rows()[0],
        untrained_sr=untrained.sr,
        untrained_ar=untrained.ar,
        ridge_penalty=ridge.penalty,
        ridge_sr=ridge.sr,
        ridge_ar=ridge.ar,
        bound_sr=bound.sr if bound else None,
        bound_ar=bound.ar if bound else None,
        peak_delta=double_descent_peak(best.eps, **options) if best.advice == "train" else None,
        **more,
    )
