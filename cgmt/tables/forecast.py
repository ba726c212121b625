"""Learning curves forecast from a user's table, and checked by training on subsamples of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Counts, Numbers, with_gaps
from cgmt.checks.arguments import check_size, checked_data, whole_number
from cgmt.checks.errors import ArgumentError
from cgmt.checks.grids import broadcast_arrays
from cgmt.model.attacks import L2
from cgmt.model.losses import SQUARED
from cgmt.model.noise import GAUSSIAN
from cgmt.model.risks import adversarial_risk
from cgmt.output.results import IF_SET, Result, optional, plain
from cgmt.tables.estimated_side import EstimatedSide
from cgmt.theory.general.coefficients.base import Denoiser
from cgmt.theory.general.equations import AdversarialEquations
from cgmt.theory.general.solve import solve
from cgmt.theory.numerics.search import SHARES_OF_RANGE, minimise
from cgmt.theory.regime import Regime, flattened
from cgmt.training.threads import one_pool
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import Split
from cgmt.training.validation.squared_errors import RegressionValidation

MAX_FORECASTS = 10_000
_MAX_ROWS = 10**15
_MAX_TRIALS = 10**6
# Noise and signal can be told apart only with twice as many rows as columns, and these to spare.
_SPARE_ROWS = 10
# A check trains on at most this share of the rows, and scores on at most so many of the others.
_CHECKED_SHARE = 0.8
_SCORED_ROWS = 5000
# Large subsamples are slow to fit, and vary little. A size gets about so many operations, and at least so many trials.
_CHECK_OPERATIONS = 2e10
_OPERATIONS_PER_ENTRY = 500
_LEAST_TRIALS = 3


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Result):
    """The result of `forecast`.

    Attributes
    ----------
    n : int or ndarray
        The number of training rows.
    eps, eps_test : float or ndarray
        The training radius, and that of the attack in AR.
    sr, ar : float or ndarray
        The forecast risks.
    sr_measured, sr_measured_se, ar_measured : float, ndarray or None
        Where a size was checked: the mean risks after training on subsamples, and the standard error of the first.
    sr_error : float, ndarray or None
        sr/sr_measured − 1.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=400, p=10)
    >>> abs(cgmt.forecast(data.X, data.y, 100, trials=20).sr_error) < 0.1
    True
    """

    figures: ClassVar[int] = 4

    n: Counts
    eps: Numbers
    eps_test: Numbers
    sr: Numbers
    ar: Numbers
    sr_measured: Numbers | None = field(default=None, metadata=IF_SET)
    sr_measured_se: Numbers | None = field(default=None, metadata=IF_SET)
    ar_measured: Numbers | None = field(default=None, metadata=IF_SET)
    sr_error: Numbers | None = field(default=None, metadata=IF_SET)


class _Risks(NamedTuple):
    sr: Array
    ar: Array


class _Measured(NamedTuple):
    sr: float = np.nan
    sr_se: float = np.nan
    ar: float = np.nan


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
    """Forecast the risks of ℓ2 training on fewer or more rows like these.

    Parameters
    ----------
    X, y : array_like
        The rows at hand: at least twice as many as columns, and 10 more.
    n : array_like, optional
        The numbers of rows. By default they run from a sixteenth to eight times those at hand.
    eps : array_like, optional
        The training radius. By default it is the best at each size: by SR, or by AR if `eps_test` is given.
    eps_test : array_like, optional
        The radius of the attack in AR. By default it is the training radius.
    intercept : bool, default False
        Whether the fits have an intercept.
    standardize : bool, default False
        Whether radii are in standard deviations of each column.
    filled : array_like of bool, optional
        The cells of X to take as missing, as in a `Table`.
    trials : int, default 0
        Check each size up to 80% of the rows, by training on up to so many subsamples and scoring on the other rows.
        Each subsample is scaled and filled by itself.
    seed : int, default 0
        The seed of the subsamples.

    Returns
    -------
    Forecast
        With `n`, `eps`, `sr` and `ar`, and after a check `sr_measured`. The numeric arguments broadcast together.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=400, p=40)
    >>> cgmt.forecast(data.X, data.y, [100, 400, 1600]).sr.round(1).tolist()
    [1.4, 1.1, 1.1]
    """
    features, target = checked_data(X, y)
    if filled is not None and np.shape(filled) != features.shape:
        raise ArgumentError("filled", f"must have the shape of X, {features.shape}, got {np.shape(filled)}")
    features = with_gaps(features, None if filled is None else np.asarray(filled, dtype=bool))
    data = Dataset(features, target, L2, intercept, standardize, merges_copies=False)
    trials = whole_number("trials", trials, 0, _MAX_TRIALS)
    seed = whole_number("seed", seed, 0)
    curve = _LearningCurve(data)
    sizes, radii, test_radii = broadcast_arrays(
        n=default_sizes(len(target)) if n is None else n,
        eps=0 if eps is None else eps,
        eps_test=0 if eps_test is None else eps_test,
    )
    check_size("n and eps", sizes.size, MAX_FORECASTS)
    for size in np.unique(sizes).tolist():
        whole_number("n", size, 2, _MAX_ROWS)

    if eps is None:
        radii = curve.best_radii(sizes, test_radii)
    if eps_test is None:
        test_radii = radii
    sr, ar = curve.risks(sizes, radii, test_radii)
    counts = sizes.astype(np.intp) if sizes.ndim else int(sizes)
    result = Forecast(counts, plain(radii.copy()), plain(test_radii.copy()), plain(sr), plain(ar))
    return _checked(result, data, trials, seed) if trials else result


def default_sizes(rows: int) -> Array:
    return np.unique(np.maximum(np.round(rows * 2.0 ** np.arange(-4, 4)), 5))


class _LearningCurve:
    """The general equations, with the coefficient side that a table reveals. It speaks in the user's units."""

    def __init__(self, data: Dataset) -> None:
        problem, self._units = data.prepared
        design = problem.dense
        if not problem.y.any() or not design.column_squares.any():
            raise ArgumentError("X and y", "must both vary for a forecast, but one is constant")
        needed = 2 * np.count_nonzero(design.column_squares) + _SPARE_ROWS
        if design.n < needed:
            raise ArgumentError(
                "X",
                f"has too few rows for a forecast: {design.n:,} rows of {design.p:,} columns, where {needed:,} are "
                "needed. cgmt fit (in Python, held_out_risks) measures the risks at the present size",
            )
        self._intercept = design.free
        self._side = EstimatedSide(design.X, problem.y, design.n - design.free)
        self._equations = AdversarialEquations(self._side, SQUARED, GAUSSIAN)

    def best_radii(self, n: Array, eps_test: Array) -> Array:
        largest = self._units.x_scale * self._equations.zero_threshold(self._regime(n, eps=0.0)).reshape(n.shape)
        grid = largest[..., None] * SHARES_OF_RANGE
        return minimise(lambda radii: self._scaled_risks(n[..., None], radii, eps_test[..., None]).ar, grid)

    def risks(self, n: Array, eps: Array, eps_test: Array) -> _Risks:
        """In the shape of `eps`."""
        return _Risks._make(self._units.y_scale**2 * risk for risk in self._scaled_risks(n, eps, eps_test))

    def _scaled_risks(self, n: Array, eps: Array, eps_test: Array) -> _Risks:
        """In the problem's unit of y, where they cannot underflow."""
        regime = self._regime(n, eps)
        state = solve(self._equations, regime)
        is_zero = state.shrinkage == np.inf
        is_finite = state.error < np.inf
        denoiser = Denoiser(np.where(is_finite, state.blur, 0), np.where(is_zero, 0, state.shrinkage))
        norm = np.where(is_zero, 0, self._side.respond(denoiser, regime.signal).norm).reshape(eps.shape)

        sr = np.maximum(regime.sigma**2 + state.error, 0).reshape(eps.shape) * (1 + self._intercept / n)
        with np.errstate(invalid="ignore"):  # an infinite SR
            ar = np.where(sr < np.inf, adversarial_risk(sr, eps_test / self._units.x_scale * norm), sr)
        return _Risks(sr, ar)

    def _regime(self, n: Array, eps: Numbers) -> Regime[Array]:
        """An intercept takes one row's worth of information."""
        delta = (n - self._intercept) / self._side.rank
        return flattened(Regime(delta, eps / self._units.x_scale, np.sqrt(self._side.noise_variance), signal=1.0))


def _checked(result: Forecast, data: Dataset, trials: int, seed: int) -> Forecast:
    settings = np.broadcast(result.n, result.eps, result.eps_test)
    measured = np.array([_measure(data, n, eps, eps_test, trials, seed) for n, eps, eps_test in settings])
    sr, sr_se, ar = (column.reshape(settings.shape) for column in measured.T)
    with np.errstate(all="ignore"):
        error = result.sr / sr - 1
    return replace(
        result,
        sr_measured=optional(sr),
        sr_measured_se=optional(sr_se),
        ar_measured=optional(ar),
        sr_error=optional(error),
    )


def _measure(data: Dataset, n: int, eps: float, eps_test: float, trials: int, seed: int) -> _Measured:
    """The mean risks after training on subsamples of n rows."""
    count, p = data.X.shape
    if n > _CHECKED_SHARE * count:
        return _Measured()
    affordable = int(_CHECK_OPERATIONS / (n * p * (p + _OPERATIONS_PER_ENTRY)))
    trials = min(trials, max(affordable, _LEAST_TRIALS))
    rng = np.random.default_rng([seed, n])
    validation = RegressionValidation(data, eps, eps_test)
    losses = []
    for _ in range(trials):
        rows = rng.choice(count, min(n + max(_SCORED_ROWS, n), count), replace=False)
        losses.append(dict(validation.scored(validation.refits([Split(train=rows[:n], test=rows[n:])])))[eps])
    sr = np.array([each.plain for each in losses])
    standard_error = sr.std(ddof=1) / np.sqrt(trials) if trials > 1 else np.nan
    return _Measured(sr.mean(), standard_error, float(np.mean([each.attacked for each in losses])))
