"""The solution of the general equations in every phase: closed forms where there are some, and a root elsewhere."""

from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Flags, Indices, batches, joined, put, take
from cgmt.checks.errors import ArgumentError
from cgmt.theory.general.coefficients.base import Denoiser
from cgmt.theory.general.equations import Equations, PenalisedEquations
from cgmt.theory.general.root import TOLERANCE, find_root
from cgmt.theory.numerics.arithmetic import check_residual
from cgmt.theory.regime import EXACT_RECOVERY, LEAST_SQUARES, REGULAR, ZERO, Regime

# The equations are singular at σ = 0 and δ = ∞. These stand in, and are too close to change a digit.
_LEAST_NOISE = 1e-12  # as a share of the root mean square of y
_MOST_DATA = 1e18
# With that noise, an error below this share of the signal's is the noise's doing: recovery is exact.
_RECOVERED = 1e-17
# From this share of the zero threshold on, the equations are too flat for Newton's method to be sure of its way. Where
# it is lost, the zero estimator stands: it is exact for a strength within the tolerance.
_ON_THRESHOLD = 1 - 1e-10
# A batch's temporaries stay in the processor's cache. The rows' own take about as many entries as ten groups.
_BATCH_ENTRIES = 100_000
_LEAST_SIZE = 10


class State(NamedTuple):
    """What is known of each setting's estimator."""

    blur: Array
    shrinkage: Array
    error: Array  # α²
    phase: Indices
    contraction: Array
    training_error: Array
    relative_error: Array  # the solver's estimate, for all of the above

    @property
    def denoiser(self) -> Denoiser:
        return Denoiser(self.blur, self.shrinkage)


def solve(equations: Equations, regime: Regime[Array], strict: bool = True) -> State:
    """A setting that is not solved raises `ConvergenceError`, or without `strict` has NaN for its error."""
    size = _BATCH_ENTRIES // max(equations.coefficients.size, _LEAST_SIZE)
    with np.errstate(all="ignore"):  # the final mismatch is checked
        state = joined([_solve_batch(equations, take(regime, batch)) for batch in batches(len(regime.delta), size)])
    if strict:
        names = ("delta", equations.strength_name, "sigma")
        setting = (regime.delta, regime.strength, regime.sigma)
        check_residual(state.relative_error, TOLERANCE, "the general solver", names, setting)
    return state._replace(error=np.where(state.relative_error <= TOLERANCE, state.error, np.nan))


def _solve_batch(equations: Equations, regime: Regime[Array]) -> State:
    """Start from the zero estimator, and replace it wherever it is not the answer."""
    null_error = equations.coefficients.null_error(regime.signal)
    has_nothing_to_fit = (equations.null_deviation(regime) == 0) | ((null_error == 0) & (regime.delta == np.inf))
    state = _null_state(equations, regime, has_nothing_to_fit)
    zero_threshold = equations.zero_threshold(regime)
    is_open = ~has_nothing_to_fit & ~(regime.strength >= zero_threshold)

    is_unpenalised = is_open & (regime.strength == 0)
    is_least_squares = is_unpenalised & (regime.delta >= 1)
    if is_least_squares.any():
        if not equations.is_least_squares_at_zero:
            raise ArgumentError(equations.strength_name, "must be positive for this loss, unless delta is below 1")
        put(state, is_least_squares, _least_squares(take(regime, is_least_squares)))

    # With no penalty and too few rows, every loss gives the interpolator of least norm.
    is_interpolator = is_unpenalised & ~is_least_squares
    if is_interpolator.any():
        put(state, is_interpolator, _at_root(PenalisedEquations(equations.coefficients), take(regime, is_interpolator)))

    regular = np.flatnonzero(is_open & ~is_unpenalised)
    if len(regular):
        found = _at_root(equations, take(regime, regular))
        is_on_threshold = regime.strength[regular] >= _ON_THRESHOLD * zero_threshold[regular]
        is_kept = (found.relative_error <= TOLERANCE) | ~is_on_threshold
        put(state, regular[is_kept], take(found, is_kept))
    return state


def _null_state(equations: Equations, regime: Regime[Array], has_nothing_to_fit: Flags) -> State:
    """The estimator is exactly zero in the zero phase. ℓ1 has none, and is all but zero at a finite shrinkage."""
    blur, weight_per_strength = equations.null_fit(regime._replace(delta=np.minimum(regime.delta, _MOST_DATA)))
    is_zero = has_nothing_to_fit | equations.coefficients.is_ridge
    return State(
        blur=blur,
        shrinkage=np.where(is_zero, np.inf, regime.strength * weight_per_strength),
        error=equations.coefficients.null_error(regime.signal),
        phase=np.where(is_zero, ZERO, REGULAR),
        contraction=np.zeros_like(blur),
        training_error=equations.null_deviation(regime) ** 2,
        relative_error=np.zeros_like(blur),
    )


def _least_squares(regime: Regime[Array]) -> State:
    """For δ ≥ 1, whatever the population."""
    delta, _, sigma, _ = regime
    error = np.where(sigma > 0, sigma**2 / (delta - 1), 0)
    return State(
        blur=np.sqrt(error),
        shrinkage=np.zeros_like(error),
        error=error,
        phase=np.full(len(error), LEAST_SQUARES),
        contraction=1 / delta,
        training_error=sigma**2 * (1 - 1 / delta),
        relative_error=np.zeros_like(error),
    )


def _at_root(equations: Equations, regime: Regime[Array]) -> State:
    regular = regime._replace(
        delta=np.minimum(regime.delta, _MOST_DATA),
        sigma=np.where(regime.sigma > 0, regime.sigma, _LEAST_NOISE * equations.null_deviation(regime)),
    )
    denoiser, response, diagnostics, relative_error = find_root(equations, regular)

    is_recovered = _is_recovered(equations, regime, response.error)
    phase = np.where(is_recovered, EXACT_RECOVERY, REGULAR)
    return State(
        blur=np.where(is_recovered, 0, denoiser.blur),
        shrinkage=np.where(is_recovered, 0, denoiser.shrinkage),
        error=np.where(is_recovered, 0, response.error),
        phase=np.where(regime.strength > 0, phase, LEAST_SQUARES),
        contraction=np.where(is_recovered, 1, diagnostics.contraction),
        training_error=np.where(is_recovered, 0, diagnostics.training_error),
        relative_error=relative_error,
    )


def _is_recovered(equations: Equations, regime: Regime[Array], error: Array) -> Flags:
    """A fixed penalty always leaves a bias, however small, and so does ℓ2 with no more rows than coefficients."""
    coefficients = equations.coefficients
    is_unbiased = equations.is_pivotal | (regime.strength == 0)
    has_enough_rows = (regime.delta > 1) | (not coefficients.is_ridge)
    is_tiny = error < _RECOVERED * coefficients.null_error(regime.signal)
    is_recovered: Flags = (regime.sigma == 0) & is_unbiased & has_enough_rows & is_tiny
    return is_recovered
