"""Close a parameter side with a data side: that of adversarial training, or of an ordinary estimator."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cgmt.checks.arguments import Array
from cgmt.model.risks import MEAN_ABS_NORMAL
from cgmt.theory.general.coefficient_side import ParameterSide, Response
from cgmt.theory.isotropic.phases import EXACT_RECOVERY, LEAST_SQUARES, REGULAR, ZERO
from cgmt.theory.numerics.arithmetic import ARRAYS, check_residual
from cgmt.theory.numerics.gaussian import tails
from cgmt.theory.numerics.newton import follow, newton
from cgmt.theory.squared_rows import mean_square_slope, row_moments

# The equations are singular at σ = 0 and δ = ∞. These stand in, and are too close to change a digit.
_LEAST_NOISE = 1e-12
_MOST_DATA = 1e18
# With that noise, an error below this share of the signal's is the noise's doing: recovery is exact.
_RECOVERED = 1e-17
_TOLERANCE = 1e-9
_BATCH_ENTRIES = 100_000


class State(NamedTuple):
    """The denoiser's noise s and level, α², the phase code, `stability.echo`, and the mean square residual.

    `doubt` is the solver's estimate of their relative error.
    """

    noise: Array
    level: Array
    error: Array
    phase: Array
    echo: Array
    training_error: Array
    doubt: Array


def solve(
    side: ParameterSide, loss: str, delta: Array, strength: Array, sigma: Array, signal: Array, strict: bool = True
) -> State:
    """`loss` is "adversarial", with `strength` the radius, or "squared" or "root", with `strength` the penalty.

    A setting that is not solved raises `ConvergenceError`, or without `strict` has NaN for its error.
    """
    batch = max(_BATCH_ENTRIES // max(side.size, 10), 1)
    with np.errstate(all="ignore"):  # the final residuals are checked
        states = [
            _solve_batch(side, loss, *(values[start : start + batch] for values in (delta, strength, sigma, signal)))
            for start in range(0, max(len(delta), 1), batch)
        ]
    state = State(*map(np.concatenate, zip(*states, strict=True)))
    if strict:
        named = {"delta": delta, "eps" if loss == "adversarial" else "penalty": strength, "sigma": sigma}
        check_residual(ARRAYS, state.doubt, _TOLERANCE, "the general solver", **named)
    return state._replace(error=np.where(state.doubt <= _TOLERANCE, state.error, np.nan))


def _solve_batch(side: ParameterSide, loss: str, delta: Array, strength: Array, sigma: Array, signal: Array) -> State:
    null_error = side.null_error(signal)
    omega = np.sqrt(sigma**2 + null_error)
    ratio, floored = np.minimum(delta, _MOST_DATA), np.where(sigma > 0, sigma, _LEAST_NOISE * omega)

    # Start from the zero estimator, which is the answer where the penalty silences everything.
    noise, error, echo = omega / np.sqrt(ratio), null_error.copy(), np.zeros(len(delta))
    is_empty = (omega == 0) | (null_error + 1 / delta == 0)
    is_silent = is_empty | (strength >= silencing_strength(side, loss, delta, sigma, signal))
    is_zero = is_empty | (is_silent & side.is_ridge)
    level = np.where(is_zero, np.inf, strength * _weight_per_strength(loss, omega))
    phase = np.where(is_zero, ZERO, np.where(strength > 0, REGULAR, LEAST_SQUARES))

    unfitted = omega**2
    plain = ~is_silent & (strength == 0) & (delta >= 1)
    error[plain] = np.where(sigma > 0, sigma**2 / (delta - 1), 0)[plain]
    noise[plain], echo[plain] = np.sqrt(error[plain]), 1 / delta[plain]

    unfitted[plain] = (sigma**2 * (1 - 1 / delta))[plain]

    # With no penalty, every loss gives the interpolator of least norm.
    is_open = ~is_silent & ~plain
    doubt = np.zeros(len(delta))
    for chosen, its_loss in ((is_open & (strength == 0), "squared"), (is_open & (strength > 0), loss)):
        if chosen.any():
            setting = [values[chosen] for values in (ratio, strength, floored, signal)]
            found = _root(side, its_loss, setting)
            for values, solved in zip((noise, level, error, echo, unfitted, doubt), found, strict=True):
                values[chosen] = solved

    can_recover = (delta > 1) & (loss == "adversarial") if side.is_ridge else (loss != "squared") | (strength == 0)
    recovered = is_open & can_recover & (sigma == 0) & (error < _RECOVERED * null_error)
    noise[recovered] = level[recovered] = error[recovered] = unfitted[recovered] = 0
    echo[recovered], phase[recovered & (strength > 0)] = 1, EXACT_RECOVERY
    return State(noise, level, error, phase, echo, unfitted, doubt)


def _weight_per_strength(loss: str, omega: Array) -> Array:
    """The penalty weight λ at θ = 0, for a unit radius or penalty."""
    return np.ones_like(omega) if loss == "squared" else omega * (MEAN_ABS_NORMAL if loss == "adversarial" else 1)


def silencing_strength(side: ParameterSide, loss: str, delta: Array, sigma: Array, signal: Array) -> Array:
    """The radius or penalty from which the estimator is zero; for ℓ1, which has none, all but zero."""
    omega = np.sqrt(sigma**2 + side.null_error(signal))
    if side.is_ridge and loss == "squared":
        return np.full_like(omega, np.inf)
    return side.silencing(omega / np.sqrt(delta), signal) / _weight_per_strength(loss, np.where(omega > 0, omega, 1))


def _root(side: ParameterSide, loss: str, setting: list[Array]) -> tuple[Array, ...]:
    """s, the level, α², the echo, the training error and the doubt."""
    equations = partial(_adversarial, side) if loss == "adversarial" else partial(_ordinary, side, loss)

    def residual(*point: Array) -> Array:
        return equations(*point)[0]

    def doubt_about(root: Array, estimate: Array) -> Array:
        # Next to the zero phase the level is ill-determined, but only because the estimator has all but vanished.
        freedom = side.respond(np.exp(root[0]), np.exp(root[1]), setting[3]).freedom
        weight = np.minimum(1e3 * freedom / np.minimum(setting[0], 1), 1)
        doubt: Array = np.maximum(estimate * weight, np.abs(residual(root, *setting)).max(axis=0))
        return doubt

    root, estimate = newton(residual, _start(side, loss, *setting), setting, 16)
    doubt = doubt_about(root, estimate)
    if (lost := ~(doubt <= _TOLERANCE / 10)).any():
        path = partial(_easier, side, loss, [values[lost] for values in setting])
        near = follow(residual, _start(side, loss, *path(np.zeros(lost.sum()))), path)
        root[:, lost], estimate[lost] = newton(residual, near, [values[lost] for values in setting], 40)
        doubt = doubt_about(root, estimate)
    return np.exp(root[0]), np.exp(root[1]), *equations(root, *setting)[1:], doubt


def _start(side: ParameterSide, loss: str, delta: Array, strength: Array, sigma: Array, signal: Array) -> Array:
    omega = np.sqrt(sigma**2 + side.null_error(signal))
    noise, level = omega / np.sqrt(delta), strength * _weight_per_strength(loss, omega)
    if side.is_ridge and loss == "adversarial":
        share = strength / silencing_strength(side, loss, delta, sigma, signal)
        level = side.typical_level(delta, noise, signal) * share / np.maximum(1 - share, 1e-16)
    # No fit has more degrees of freedom than there are samples.
    for _ in range(60):
        freedom = side.respond(noise, level, signal).freedom
        if not (crowded := freedom > 0.9 * delta).any():
            break
        level = np.where(crowded, np.maximum(2 * level, side.typical_level(delta, noise, signal) / 50), level)
    return np.log([noise, level, freedom / (delta - freedom)][: 3 if loss == "adversarial" else 2])


def _easier(side: ParameterSide, loss: str, setting: list[Array], share: Array) -> list[Array]:
    """The setting so far along the way from much noise and a strong penalty, where `_start` is nearly right."""
    delta, strength, sigma, signal = setting
    noisy = sigma * (np.sqrt(sigma**2 + side.null_error(signal)) / sigma) ** (1 - share)
    here, there = (silencing_strength(side, loss, delta, level, signal) for level in (noisy, sigma))
    if np.isinf(there).all():
        here = there = 10 * side.typical_level(delta, sigma, signal)
    final = np.where(strength > 0, strength / there, 1e-20)
    on_the_way = here * final * (np.maximum(final, 0.7) / final) ** (1 - share)
    return [delta, np.where(share < 1, on_the_way, strength), noisy, signal]


def _freedom_mismatch(response: Response, delta: Array, used: Array, left: Array) -> Array:
    """Zero where k = δ·used, with used + left = 1. The second term resolves k near 1 when δ is near 1."""
    wanted, offered = np.maximum(delta - 1, 0) + response.unused, np.maximum(1 - delta, 0) + delta * left
    near_one = np.log((wanted + 1e-300) / (offered + 1e-300))
    mismatch: Array = np.log(delta * used / response.freedom) + np.tanh(near_one)
    return mismatch


def _adversarial(
    side: ParameterSide, x: Array, delta: Array, eps: Array, sigma: Array, signal: Array
) -> tuple[Array, ...]:
    """The residuals at the logarithms of s, the level and μ; then α², the echo and the training error."""
    noise, level, mu = np.exp(x)
    response = side.respond(noise, level, signal)
    omega, shift = np.sqrt(sigma**2 + response.error), eps * response.norm
    tau = mu * shift / omega
    _, E, _, g = moments = tails(ARRAYS, tau)
    used, moment, _ = row_moments(ARRAYS, tau, mu, moments)
    weight, curvature = eps * (omega * g / (1 + mu) + shift), used / mu
    residuals = [
        np.log(noise * used / omega * np.sqrt(delta / moment)),
        np.log(response.threshold * curvature * (response.norm if side.is_ridge else 1) / weight),
        _freedom_mismatch(response, delta, used, E / (1 + mu)),
    ]
    echo = delta * mean_square_slope(ARRAYS, tau, mu) * response.square_slope / response.freedom**2
    return np.array(residuals), response.error, echo, (omega / (1 + mu)) ** 2 * np.maximum(E - tau * g, 0)


def _ordinary(
    side: ParameterSide, loss: str, x: Array, delta: Array, penalty: Array, sigma: Array, signal: Array
) -> tuple[Array, ...]:
    """The same for a squared loss, where s² = ω²/δ and κ(1 − k/δ) = λ, or for its root, where κ = λω."""
    noise, level = np.exp(x)
    response = side.respond(noise, level, signal)
    omega = np.sqrt(sigma**2 + response.error)
    if loss == "root":
        # A small penalty leaves no residual to take the root of, and the fit interpolates: k = δ.
        closing = np.minimum(np.log(response.threshold / (penalty * omega)), np.log(delta / response.freedom))
    else:
        pull = delta * penalty / response.threshold
        wanted, offered = np.maximum(delta - 1, 0) + response.unused, np.maximum(1 - delta, 0) + pull
        closing = np.log(delta / (response.freedom + pull)) + np.tanh(np.log((wanted + 1e-300) / (offered + 1e-300)))
    residuals = np.array([np.log(noise * np.sqrt(delta) / omega), closing])
    return residuals, response.error, response.square_slope / delta, (omega * (1 - response.freedom / delta)) ** 2
