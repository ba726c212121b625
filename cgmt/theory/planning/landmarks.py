"""Landmarks of the predicted curves: the double-descent peak, and where a finite fit starts to interpolate."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from cgmt.arrays import Array, Numbers
from cgmt.checks.arguments import one_of, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.checks.grids import broadcast_arrays
from cgmt.model.populations import Model
from cgmt.model.scenario import Scenario, scenario_of
from cgmt.output.results import plain
from cgmt.theory.general.risks import equations_of, state_of
from cgmt.theory.isotropic.risks import METHODS
from cgmt.theory.numerics.search import minimise
from cgmt.theory.predict import limit_of
from cgmt.theory.regime import Regime, flattened

# The peak moves to smaller δ as the radius grows.
_SEARCHED_DELTAS = np.geomspace(1e-3, 4, 181)
# A smaller rise of SR is rounding error on a flat curve.
_LEAST_RISE = 1e-12


def double_descent_peak(
    eps: float,
    *,
    sigma: float = 1.0,
    signal: float = 1.0,
    eps_test: float | None = None,
    attack: str = "l2",
    test_attack: str | None = None,
    model: Model | None = None,
    method: str = "reduced",
) -> float | None:
    """The number of samples per feature at which SR peaks.

    Parameters
    ----------
    eps : float
        The training radius.
    sigma, signal, eps_test, attack, test_attack, model, method
        As in `predict`, with one number for each. The attack at test time does not move the peak.

    Returns
    -------
    float or None
        The δ of the highest local maximum of SR, or None if there is none.

    Examples
    --------
    >>> cgmt.double_descent_peak(0), round(cgmt.double_descent_peak(0.3), 4)
    (1.0, 0.7472)
    """
    is_literal = one_of("method", method, METHODS) == "minimax"
    if eps_test is not None:
        scalar("eps_test", eps_test)
    scenario = scenario_of(attack, test_attack, model)
    return peak_delta(scenario, scalar("eps", eps), scalar("sigma", sigma), scalar("signal", signal), is_literal)


def predict_threshold(
    delta: ArrayLike,
    n: ArrayLike,
    *,
    sigma: ArrayLike = 1.0,
    signal: ArrayLike = 1.0,
    attack: str = "l2",
    model: Model | None = None,
) -> Numbers:
    """About the median radius up to which training on n noisy samples interpolates them.

    Parameters
    ----------
    delta : array_like
        Samples per feature, n/p.
    n : array_like
        The number of samples. The threshold falls slowly with it, and is 0 in the limit.
    sigma, signal, attack, model
        As in `predict`.

    Returns
    -------
    float or ndarray
        The radius, which is 0 for δ ≥ 1. The numeric arguments broadcast together.

    Examples
    --------
    >>> round(cgmt.predict_threshold(0.3, n=60), 3)
    0.54
    """
    scenario = scenario_of(attack, None, model)
    delta, n, sigma, signal = broadcast_arrays(delta=delta, n=n, sigma=sigma, signal=signal)
    if n.min() < 1:
        raise ArgumentError("n", f"must be at least 1, got {n.min():g}")
    return plain(interpolation_threshold(scenario, delta, n, sigma, signal))


def peak_delta(scenario: Scenario, eps: float, sigma: float, signal: float, is_literal: bool = False) -> float | None:
    if eps == 0 and sigma > 0:
        return 1.0

    def sr_at(delta: Array) -> Array:
        regime = flattened(Regime(delta, eps, sigma, signal))
        return np.asarray(limit_of(scenario, regime, eps_test=np.zeros_like(delta), is_literal=is_literal).sr)

    sr = sr_at(_SEARCHED_DELTAS)
    inner = sr[1:-1]
    is_peak = (inner > sr[:-2] * (1 + _LEAST_RISE)) & (inner >= sr[2:])
    if not is_peak.any():
        return None
    before_highest = int(np.argmax(inner * is_peak))
    return float(minimise(lambda delta: -sr_at(delta), _SEARCHED_DELTAS[before_highest : before_highest + 3]))


def interpolation_threshold(scenario: Scenario, delta: Numbers, n: Numbers, sigma: Numbers, signal: Numbers) -> Array:
    """A row is fitted exactly while its left-out residual is within τ standard deviations ω.

    Near the interpolator τ is the denoiser's `norm_weight` over εω, and the largest of n residuals sets the threshold.
    """
    regime = flattened(Regime(delta, 0.0, sigma, signal))
    interpolator = state_of(scenario, regime)
    median_of_largest = math.sqrt(2) * special.erfcinv(-np.expm1(-math.log(2) / np.ravel(n)))
    with np.errstate(all="ignore"):
        weight = equations_of(scenario).coefficients.respond(interpolator.denoiser, regime.signal).norm_weight
        omega = np.sqrt(regime.sigma**2 + interpolator.error)
        radius = weight / (omega * median_of_largest)
    return np.where((regime.delta < 1) & np.isfinite(radius), radius, 0).reshape(np.shape(delta))
