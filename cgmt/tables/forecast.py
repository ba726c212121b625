"""Learning curves forecast from a user's table, and checked by training on subsamples of it."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array, Real, broadcast, check_size, checked_data, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import dual_norm
from cgmt.model.risks import adversarial_risk
from cgmt.output.results import IF_SET, Result, optional, plain
from cgmt.tables.sample_side import SampleSide
from cgmt.theory.general import solve as general
from cgmt.theory.numerics.search import minimise, shares_of_range
from cgmt.training.threads import one_pool
from cgmt.training.train import DEFAULT_TOL, fits
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.held_out_errors import squared_errors

MAX_FORECASTS = 10_000
# A check trains on at most this share of the rows, and scores on at most so many of the others.
_CHECKED_SHARE = 0.8
_SCORED_ROWS = 5000
_CHECK_OPERATIONS = 2e10


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Result):
    """SR and AR of ℓ2 training on `n` rows. A check adds the measured SR and AR, and `sr_error` = sr/measured − 1."""

    figures: ClassVar[int] = 4

    n: Real
    eps: Real
    eps_test: Real
    sr: Real
    ar: Real
    sr_measured: Real = field(default=None, metadata=IF_SET)
    sr_measured_se: Real = field(default=None, metadata=IF_SET)
    ar_measured: Real = field(default=None, metadata=IF_SET)
    sr_error: Real = field(default=None, metadata=IF_SET)


@one_pool()
def forecast(
    X: ArrayLike,
    y: ArrayLike,
    n: ArrayLike | None = None,
    eps: ArrayLike | None = None,
    *,
    eps_test: ArrayLike | None = None,
    intercept: bool = False,
    standardize: bool = False,
    filled: ArrayLike | None = None,
    trials: int = 0,
    seed: int = 0,
) -> Forecast:
    """The risks of ℓ2 training at radius `eps` on `n` rows like these. Numeric arguments broadcast.

    As in `train`, there is no intercept unless asked for. By default `n` runs from a sixteenth
    to eight times the rows at hand, and `eps` is the best radius at each size: by SR, or by AR if
    `eps_test` is given. With `trials`, each size up to 80% of the rows is checked by training on
    up to so many subsamples and scoring on the other rows.

    With `standardize`, radii are in standard deviations of each column. `filled` marks cells of X to be
    taken as missing, as `Table.filled` does. A check scales and fills from each subsample alone.
    """
    features, target = checked_data(X, y)
    if filled is not None:
        if np.shape(filled) != features.shape:
            raise ArgumentError("filled", f"must have the shape of X, {features.shape}, got {np.shape(filled)}")
        features = np.where(filled, np.nan, features)
    data = Dataset(features, target, "l2", intercept, standardize)
    trials, seed = whole_number("trials", trials, 0, 10**6), whole_number("seed", seed, 0)
    side, x_scale, y_scale = _estimate(data)
    sizes = default_sizes(len(target)) if n is None else n
    given = broadcast(n=sizes, eps=0 if eps is None else eps, eps_test=0 if eps_test is None else eps_test)
    shape, (sizes, radii, test_radii) = np.shape(given[0]), map(np.ravel, given)
    check_size("n and eps", len(sizes), MAX_FORECASTS)
    for size in np.unique(sizes).tolist():
        whole_number("n", size, 2, 10**15)

    def risks(rows: Array, radius: Array, test_radius: Array) -> tuple[Array, Array]:
        rows, radius, test_radius = np.broadcast_arrays(rows, radius / x_scale, test_radius / x_scale)
        return _risks(side, rows, radius, test_radius, intercept)

    if eps is None:
        largest = x_scale * general.silencing_strength(side, "adversarial", *_setting(side, sizes, intercept))
        radii = minimise(
            lambda grid: risks(sizes[:, None], grid, test_radii[:, None])[1], largest[:, None] * shares_of_range()
        )
    test_radii = radii if eps_test is None else test_radii
    sr, ar = (y_scale**2 * values for values in risks(sizes, radii, test_radii))
    columns = {"n": sizes.astype(np.int64), "eps": radii, "eps_test": test_radii, "sr": sr, "ar": ar}
    if trials:
        points = zip(columns["n"], radii, test_radii, strict=True)
        measured, error, attacked = np.array([_measure(data, point, trials, seed) for point in points]).T
        with np.errstate(all="ignore"):
            columns.update(sr_measured=measured, sr_measured_se=error, ar_measured=attacked, sr_error=sr / measured - 1)
    return Forecast(**{name: plain(optional(values.reshape(shape))) for name, values in columns.items()})


def default_sizes(rows: int) -> Array:
    return np.unique(np.maximum(np.round(rows * 2.0 ** np.arange(-4, 4)), 5))


def _estimate(data: Dataset) -> tuple[SampleSide, float, float]:
    """The side, and the units of X and y in which it works."""
    problem, units = data.prepared
    if not problem.y.any() or not problem.column_squares.any():
        raise ArgumentError("X and y", "must both vary for a forecast, but one is constant")
    # Noise and signal can be told apart only with rows to spare.
    if problem.n < (needed := 2 * np.count_nonzero(problem.column_squares) + 10):
        raise ArgumentError(
            "X",
            f"has too few rows for a forecast: {problem.n:,} rows of {problem.p:,} columns, where {needed:,} are "
            "needed. cgmt fit (in Python, held_out_risks) measures the risks at the present size",
        )
    return SampleSide(problem.X, problem.y, problem.n - problem.intercept), units.x_scale, units.y_scale


def _setting(side: SampleSide, n: Array, intercept: bool) -> tuple[Array, Array, Array]:
    """δ, σ and the unused signal scale. An intercept takes one row's worth of information."""
    return (n - intercept) / side.rank, np.full(len(n), np.sqrt(side.noise_variance)), np.ones(len(n))


def _risks(side: SampleSide, n: Array, eps: Array, eps_test: Array, intercept: bool) -> tuple[Array, Array]:
    delta, sigma, signal = _setting(side, n.ravel(), intercept)
    state = general.solve(side, "adversarial", delta, eps.ravel(), sigma, signal)
    is_finite, is_zero = state.error < np.inf, state.level == np.inf
    norm = side.respond(np.where(is_finite, state.noise, 0), np.where(is_zero, 0, state.level), signal).norm * ~is_zero
    sr = np.maximum(sigma**2 + state.error, 0).reshape(n.shape) * (1 + intercept / n)
    return sr, np.where(sr < np.inf, adversarial_risk(np.minimum(sr, 1e300), eps_test * norm.reshape(n.shape)), sr)


def _measure(data: Dataset, point: tuple[Any, ...], trials: int, seed: int) -> Array:
    """The mean SR over subsamples, its standard error, and the mean AR."""
    n, eps, eps_test = point
    count, p = data.X.shape
    if n > _CHECKED_SHARE * count:
        return np.full(3, np.nan)
    # Large subsamples are slow to fit, and vary little.
    trials = min(trials, max(int(_CHECK_OPERATIONS / (n * p * (p + 500))), 3))
    rng, scores = np.random.default_rng([seed, n]), []
    for _ in range(trials):
        rows = rng.choice(count, min(n + max(_SCORED_ROWS, n), count), replace=False)
        (problem, units), X, y = data.divided(rows[:n], rows[n:])
        fit = next(fits(problem, units, np.array([eps]), DEFAULT_TOL))
        residual = y - X @ fit.coef - fit.intercept
        scores.append(np.divide(squared_errors(residual, eps_test * dual_norm(fit.coef, "l2")), len(residual)))
    sr, ar = np.transpose(scores)
    return np.array([sr.mean(), sr.std(ddof=1) / np.sqrt(trials) if trials > 1 else np.nan, ar.mean()])
