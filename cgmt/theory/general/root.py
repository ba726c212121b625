"""Find where the equations hold: by Newton's method from a rough start, or failing that by continuation."""

from functools import partial
from typing import NamedTuple

import numpy as np

from cgmt.arrays import ROUNDING, Array, put, take
from cgmt.theory.general.coefficients.base import Denoiser, Response
from cgmt.theory.general.equations import Diagnostics, Equations, Unknowns
from cgmt.theory.numerics.continuation import follow
from cgmt.theory.numerics.newton import Roots, newton, sensitivity
from cgmt.theory.regime import Regime

# The largest relative error of a solution that is accepted. One that is not well within it gets a second try.
TOLERANCE = 1e-9
_RETRY_ABOVE = TOLERANCE / 10
_FIRST_STEPS = 16
_FINAL_STEPS = 40
# Below this share of the degrees of freedom that it could have, an estimator has all but vanished.
_VANISHING_FREEDOM = 1e-3
# Below this contraction factor, the equations cannot magnify their own rounding errors to near the tolerance.
_HARMLESS_CONTRACTION = 1 - 1e-4
# The rounding error of the equation for the blur, as it shows in the standard risk.
_BLUR_ROUNDING = 4 * ROUNDING
# The place of the blur among the unknowns, and of its equation among theirs.
_BLUR = 0

# A start uses at most this share of the rows' degrees of freedom. Its shrinkage doubles until it does,
_MOST_FREEDOM = 0.9
_MAX_DOUBLINGS = 60
# from no less than this share of a typical one.
_LEAST_SHRINKAGE = 0.02
# Keeps the odds of a radius against the zero threshold finite.
_LEAST_REMAINDER = 1e-16

# Continuation sets out from this share of the zero threshold.
_EASY_SHARE = 0.7
# Ridge has none, and so many typical shrinkages stand in for it.
_TYPICAL_SHRINKAGES = 10
# It moves geometrically, so it aims at this share where the strength is zero.
_VANISHING_SHARE = 1e-20


class Root(NamedTuple):
    denoiser: Denoiser
    response: Response
    diagnostics: Diagnostics
    relative_error: Array


def find_root(equations: Equations, regime: Regime[Array]) -> Root:
    """Every setting must have some noise, finite data, and a strength below the zero threshold."""
    mismatch = partial(_mismatch, equations)
    roots = newton(mismatch, _start(equations, regime), regime, _FIRST_STEPS)
    unknowns, response, relative_error = _examined(equations, roots, regime)

    lost = np.flatnonzero(~(relative_error <= _RETRY_ABOVE))
    if len(lost):
        hard = take(regime, lost)
        on_the_way = partial(_on_the_way, equations, hard)
        near = follow(mismatch, _start(equations, on_the_way(np.zeros(len(lost)))), on_the_way)
        put(roots, lost, newton(mismatch, near, hard, _FINAL_STEPS))
        unknowns, response, relative_error = _examined(equations, roots, regime)

    diagnostics = equations.diagnostics(unknowns, response, regime)
    # At the double-descent peak the blur all but determines itself. Its equation then rounds to zero over a whole
    # range, anywhere in which Newton's method stops and sees no error.
    fragile = np.flatnonzero(diagnostics.contraction > _HARMLESS_CONTRACTION)
    if len(fragile):
        magnification = sensitivity(mismatch, roots.point[fragile], take(regime, fragile))[:, _BLUR, _BLUR]
        relative_error[fragile] = np.maximum(relative_error[fragile], _BLUR_ROUNDING * magnification)
    return Root(unknowns.denoiser, response, diagnostics, relative_error)


def _unknowns(logarithms: Array) -> Unknowns:
    blur, shrinkage, *mu = np.exp(np.ascontiguousarray(logarithms.T))
    return Unknowns(Denoiser(blur, shrinkage), *mu)


def _mismatch(equations: Equations, logarithms: Array, regime: Regime[Array]) -> Array:
    unknowns = _unknowns(logarithms)
    response = equations.coefficients.respond(unknowns.denoiser, regime.signal)
    return np.array(equations.mismatch(unknowns, response, regime)).T


def _examined(equations: Equations, roots: Roots, regime: Regime[Array]) -> tuple[Unknowns, Response, Array]:
    """The unknowns, the response to them, and their relative error: Newton's estimate, or the mismatch if more."""
    unknowns = _unknowns(roots.point)
    response = equations.coefficients.respond(unknowns.denoiser, regime.signal)
    # Next to the zero phase the shrinkage is ill-determined, but only because it no longer matters.
    relevance = np.minimum(response.freedom / (_VANISHING_FREEDOM * np.minimum(regime.delta, 1)), 1)
    mismatch = np.abs(equations.mismatch(unknowns, response, regime)).max(axis=0)
    return unknowns, response, np.maximum(roots.error * relevance, mismatch)


def _start(equations: Equations, regime: Regime[Array]) -> Array:
    """The logarithms of unknowns that are nearly right where the estimator is small."""
    coefficients = equations.coefficients
    blur, weight_per_strength = equations.null_fit(regime)
    typical = coefficients.typical_shrinkage(regime.delta, blur)
    if coefficients.is_ridge and equations.is_pivotal:
        # A penalty on ‖θ‖₂ acts as ridge, with a weight that grows without bound towards the zero threshold.
        share = regime.strength / equations.zero_threshold(regime)
        shrinkage = typical * share / np.maximum(1 - share, _LEAST_REMAINDER)
    else:
        shrinkage = regime.strength * weight_per_strength

    for _ in range(_MAX_DOUBLINGS):
        freedom = coefficients.respond(Denoiser(blur, shrinkage), regime.signal).freedom
        is_crowded = freedom > _MOST_FREEDOM * regime.delta
        if not is_crowded.any():
            break
        shrinkage = np.where(is_crowded, np.maximum(2 * shrinkage, _LEAST_SHRINKAGE * typical), shrinkage)

    mu = freedom / (regime.delta - freedom)  # exact for the squared loss, if no row is fitted exactly
    return np.log([blur, shrinkage, mu] if equations.has_mu else [blur, shrinkage]).T


def _on_the_way(equations: Equations, target: Regime[Array], progress: Array) -> Regime[Array]:
    """A setting between much noise with a strong penalty, at `progress` 0, and the target, at 1."""
    remaining = 1 - progress
    sigma = target.sigma * (equations.null_deviation(target) / target.sigma) ** remaining

    # The strength moves as a share of a scale: the zero threshold, if there is one.
    scale = equations.zero_threshold(target._replace(sigma=sigma))
    final_scale = equations.zero_threshold(target)
    if np.isinf(final_scale).all():
        scale = final_scale = _TYPICAL_SHRINKAGES * equations.coefficients.typical_shrinkage(target.delta, target.sigma)
    final_share = np.where(target.strength > 0, target.strength / final_scale, _VANISHING_SHARE)
    share = final_share * (np.maximum(final_share, _EASY_SHARE) / final_share) ** remaining
    return target._replace(strength=np.where(progress < 1, scale * share, target.strength), sigma=sigma)
