"""The best training radius, and the best penalty of an ordinary estimator."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, Real, broadcast, check_size, one_of, real_array
from cgmt.checks.errors import ConvergenceError
from cgmt.model.attacks import BASELINES
from cgmt.model.populations import Model, groups_of
from cgmt.output.results import Result, plain
from cgmt.theory.general import solve as general
from cgmt.theory.general.risks import LEAST_MAGNITUDE, limiting_risks, side_of
from cgmt.theory.numerics.search import minimise, shares_of_range
from cgmt.theory.predict import Prediction, checked_test_attack, predict, predict_baseline

MAX_TUNED_POINTS = 100_000
# A gain over predicting zero below this share is no gain.
_NEGLIGIBLE = 1e-7
# Stands for an infinite risk, and can be subtracted from itself.
_HUGE = 1e300
# Ridge never reaches zero, and with much noise its best penalty is large, so this grid is dense towards 1 too.
_RIDGE_SHARES = np.concatenate([shares_of_range()[:-1], 1 - np.geomspace(0.02, 1e-9, 18), [1]])


@dataclass(frozen=True, repr=False, eq=False)
class BestRadius(Result):
    """`advice` is "train", or "predict zero" if no radius beats that; `eps` then gives the zero estimator."""

    delta: Real
    sigma: Real
    signal: Real
    eps_test: Real
    lam: Real
    eps: Real
    sr: Real
    ar: Real
    advice: Any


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
    """The training radius that minimises lam·SR + AR; `lam=inf` minimises SR alone. Numeric arguments broadcast."""
    ratio, weight, common = _checked(delta, lam, sigma=sigma, signal=signal, eps_test=eps_test)
    kind: dict[str, Any] = {"attack": attack, "test_attack": test_attack, "model": model}
    largest = silencing_strength("adversarial", attack, ratio, common["sigma"], common["signal"], model)

    def cost(eps: Array) -> Array:
        return _cost("adversarial", ratio, eps, weight, common, kind)

    eps = _in_range(minimise(cost, largest[..., None] * shares_of_range()))
    is_useless = cost(eps[..., None])[..., 0] >= (1 - _NEGLIGIBLE) * cost(largest[..., None])[..., 0]
    best = predict(ratio, np.where(is_useless, largest, eps), **common, **kind)
    advice = plain(np.where(is_useless, "predict zero", "train").astype(object))
    lam = plain(np.broadcast_to(real_array("lam", lam) + 0.0, ratio.shape))
    return BestRadius(best.delta, best.sigma, best.signal, best.eps_test, lam, best.eps, best.sr, best.ar, advice)


def best_penalty(
    estimator: str,
    delta: ArrayLike,
    *,
    eps_test: ArrayLike = 0.5,
    lam: ArrayLike = 0.0,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    **kind: Any,
) -> Prediction:
    """`predict_baseline` at the penalty that minimises lam·SR + AR. `kind` takes its attacks and model."""
    ratio, weight, common = _checked(delta, lam, sigma=sigma, signal=signal, eps_test=eps_test)

    def cost(penalty: Array) -> Array:
        return _cost(estimator, ratio, penalty, weight, common, kind)

    shares = _RIDGE_SHARES if estimator == "ridge" else shares_of_range()
    grid = penalty_grid(estimator, ratio, common["sigma"], common["signal"], kind.get("model"), shares)
    penalty = minimise(cost, grid) if grid.any() else np.zeros(ratio.shape)
    if estimator == "ridge" and np.ptp(groups_of(kind.get("model")).power) == 0:
        # The posterior mean has the least SR. At extreme noise levels the curve is too flat for a search to place it.
        with np.errstate(divide="ignore", invalid="ignore"):
            posterior = common["sigma"] ** 2 / (ratio * common["signal"] ** 2)
        penalty = np.where((weight == 0) & (posterior <= 1 / LEAST_MAGNITUDE), posterior, penalty)
    return predict_baseline(estimator, ratio, _in_range(penalty), **common, **kind)


def penalty_grid(estimator: str, delta: Real, sigma: Real, signal: Real, model: Model | None, shares: Array) -> Array:
    """Penalties along a last axis, from none (share 0) to one that all but silences the estimator (share 1)."""
    loss, attack = BASELINES[one_of("estimator", estimator, BASELINES)]
    if estimator.startswith("min-"):
        return np.zeros((*np.shape(delta), 1))
    if estimator == "ridge":
        scale = groups_of(model).variance.max() * (1 + 1 / np.asarray(delta))
        penalties: Array = scale[..., None] * shares**2 / (1 + 1e-9 - shares)
        return penalties
    return silencing_strength(loss, attack, delta, sigma, signal, model)[..., None] * shares


def silencing_strength(loss: str, attack: str, delta: Real, sigma: Real, signal: Real, model: Model | None) -> Array:
    """The radius or penalty from which the estimator is zero, or for ℓ1 all but zero."""
    setting = np.broadcast_arrays(delta, sigma, signal)
    side = side_of(groups_of(model, attack), attack)
    return general.silencing_strength(side, loss, *map(np.ravel, setting)).reshape(setting[0].shape) * (1 + 1e-15)


def _checked(delta: ArrayLike, lam: ArrayLike, **common: ArrayLike) -> tuple[Array, Array, dict[str, Any]]:
    """δ, the weight of AR in a cost whose weights sum to 1, and the other settings."""
    ratio, weight, *rest = map(np.asarray, broadcast(delta=delta, lam=lam, **common))
    check_size("delta", ratio.size, MAX_TUNED_POINTS)
    return ratio, np.asarray(1 / (1 + weight)), dict(zip(common, rest, strict=True))


def _in_range(strengths: Array) -> Array:
    """A search that closes in on zero gets there once it passes the least magnitude that the solvers take."""
    return np.where(strengths < LEAST_MAGNITUDE, 0.0, strengths)


def _cost(
    estimator: str, delta: Array, strengths: Array, weight: Array, common: dict[str, Any], kind: dict[str, Any]
) -> Array:
    """The weighted risk at each setting's row of radii or penalties, and NaN where the equations are not solved."""
    delta, weight = delta[..., None], weight[..., None]
    strengths = _in_range(strengths)
    scales = {name: values[..., None] for name, values in common.items()}
    risks_at = predict if estimator == "adversarial" else partial(predict_baseline, estimator)
    try:
        risks = risks_at(delta, strengths, **scales, **kind)
        sr, ar = risks.sr, risks.ar
    except ConvergenceError:
        # The user did not ask for these points, and most of them are far from the best.
        test_attack = checked_test_attack(kind.get("attack", "l2"), kind.get("test_attack"))
        loss, attack = BASELINES.get(estimator) or (estimator, kind["attack"])
        setting = np.broadcast_arrays(delta, strengths, scales["sigma"], scales["signal"], scales["eps_test"])
        found = limiting_risks(groups_of(kind.get("model")), loss, attack, test_attack, *setting, strict=False)
        sr, ar = found["sr"], found["ar"]
    is_infinite = sr == np.inf
    sr, ar = np.where(is_infinite, _HUGE, sr), np.where(is_infinite, _HUGE, ar)
    with np.errstate(invalid="ignore"):
        cost: Array = sr + weight * (ar - sr)
    return cost
