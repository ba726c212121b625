"""A regression's risks on rows that it has not seen, and the radius that they choose."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.checks.arguments import checked_matrix_data, checked_scales, checked_weights, one_of, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import any_attack_named
from cgmt.model.losses import RegressionLoss, regression_loss
from cgmt.output.results import DETAIL, IF_SET, Result
from cgmt.training.threads import one_pool
from cgmt.training.train import DEFAULT_TOL, Complaint, Fit, refuse
from cgmt.training.validation import folds as folding
from cgmt.training.validation import radius_search
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.folds import FoldsOption
from cgmt.training.validation.leave_one_out_parts import Scheme, TooManyRefitsError, leave_one_out
from cgmt.training.validation.ledger import Ledger
from cgmt.training.validation.leverage import errors_cancel
from cgmt.training.validation.radius_search import Losses
from cgmt.training.validation.squared_errors import RegressionValidation

# Leave-one-out stays the default while its refits are few, and is refused if they would take hours.
_CHEAP_REFITS = 8
MAX_REFITS = 2000
# With fewer rows than these, in all or for each column, its curve is jagged or most rows have to be refitted.
_LOO_ROWS = 80
_LOO_ROWS_PER_COLUMN = 8
# With few rows, a fold that lacks a fifth of them wants a larger radius than the whole does. Small tables get ten.
_FEW_ROWS = 150
_SMALL_TABLE = 100_000


@dataclass(frozen=True, repr=False, eq=False)
class HeldOut(Result):
    """The result of `held_out_risks`, with an entry for each radius.

    Attributes
    ----------
    eps : ndarray
        The training radii, descending.
    eps_test : ndarray
        The radius of the attack in AR.
    sr, ar : ndarray
        The mean squared error on held-out rows: as it is, and under the worst attack.
    method : str
        How the rows were held out.
    fits : dict of float to Fit
        Any fits that were made on all the rows along the way, by radius.
    loss : ndarray or None
        For any loss but the squared, what the radii compete on in place of SR or AR: its mean on held-out rows, under
        attack if `eps_test` was given. An outlier's error is capped.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=200, p=5)
    >>> cgmt.held_out_risks(data.X, data.y, [0, 0.1], folds=4).method
    '4-fold cross-validation'
    """

    figures: ClassVar[int] = 5

    eps: Array
    eps_test: Array
    sr: Array
    ar: Array
    method: str
    fits: dict[float, Fit] = field(default_factory=dict, metadata=DETAIL)
    loss: Array | None = field(default=None, metadata=IF_SET)


def held_out_risks(
    X: ArrayLike,
    y: ArrayLike,
    eps: ArrayLike | None = None,
    *,
    eps_test: float | None = None,
    attack: str = "l2",
    intercept: bool = False,
    loss: str | RegressionLoss = "squared",
    weight_decay: float = 0.0,
    sample_weight: ArrayLike | None = None,
    attack_scales: ArrayLike | None = None,
    standardize: bool = False,
    folds: FoldsOption = None,
    groups: ArrayLike | None = None,
    seed: int = 0,
    tol: float = DEFAULT_TOL,
    complain: Complaint = refuse,
) -> HeldOut:
    """Estimate SR and AR at each training radius, on rows that the fit has not seen.

    Parameters
    ----------
    X, y : array_like
        As in `train`.
    eps : array_like, optional
        The training radii. By default they descend from the zero threshold until SR (or AR, if `eps_test` is given)
        is clearly rising, or the fit stops changing.
    eps_test : float, optional
        The radius of the attack in AR. By default it is the training radius.
    attack, intercept, loss, weight_decay, sample_weight, attack_scales
        As in `train`. The weights count in the risks too, and the scales in the attack of AR.
    standardize : bool, default False
        Whether each fit divides the columns by their standard deviations in its own training rows. Radii, their scales
        and the decay are then in those units.
    folds : int, "loo" or iterable of (train, test) indices, optional
        A number of shuffled folds, your own, or leave-one-out: by a formula, and by refitting for rows of high
        leverage. The default is "loo" where that is as good, and 5 or 10 folds elsewhere.
    groups : array_like of shape (n,), optional
        Rows with the same label are held out together.
    seed : int, default 0
        The seed of the shuffle.
    tol : float, default 1e-8
        As in `train`.
    complain : callable, optional
        It is called with a message if a fit at a given radius misses `tol`. By default that raises `ConvergenceError`.

    Returns
    -------
    HeldOut
        With `eps`, `sr` and `ar` for each radius, and the `method`.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=50)
    >>> risks = cgmt.held_out_risks(data.X, data.y, [0, 0.3, 3])
    >>> float(risks.eps[risks.sr.argmin()])
    0.3
    """
    features, target = checked_matrix_data(X, y)
    data = Dataset(
        features,
        target,
        any_attack_named(attack),
        intercept,
        standardize,
        regression_loss(loss),
        weight_decay=scalar("weight_decay", weight_decay),
        weights=checked_weights(sample_weight, len(target)),
        attack_scales=checked_scales(attack_scales, features.shape[1]),
    )
    return held_out(RegressionValidation(data, eps, eps_test, tol, complain), folds, groups, seed)


@one_pool()
def held_out(validation: RegressionValidation, folds: FoldsOption, groups: ArrayLike | None, seed: int) -> HeldOut:
    data = validation.data
    n = len(data.distinct.y)
    if n < 2:
        raise ArgumentError("X", "must have 2 or more rows to hold some out, got 1 sample")
    is_loo_asked_for = isinstance(folds, str) and one_of("folds", folds, ("loo",)) == "loo"
    if groups is None and (is_loo_asked_for or (folds is None and _is_loo_as_good(validation))):
        try:
            return _by(leave_one_out(validation, MAX_REFITS if is_loo_asked_for else _CHEAP_REFITS), validation)
        except TooManyRefitsError:
            if is_loo_asked_for:
                complaint = f"loo would refit more than {MAX_REFITS:,} rows of this table: give a number of folds"
                raise ArgumentError("folds", complaint) from None
    if folds is None and n < _FEW_ROWS and n * data.X.shape[1] <= _SMALL_TABLE:
        folds = 2 * folding.DEFAULT_FOLDS
    splits = folding.splits(folds, groups, len(data.y), seed, data.distinct_of_row, data.weights)
    method = folding.describe(splits, groups, is_forward=isinstance(folds, folding.Forward))
    return _by(Scheme(validation.refits(splits), method), validation)


def best_index(validation: RegressionValidation, risks: HeldOut) -> int:
    """Of the best radius by SR, or by AR if an attack was named."""
    squared = risks.ar if validation.is_by_attack else risks.sr
    curve = squared if risks.loss is None else risks.loss
    if validation.is_search:
        return radius_search.centre_of_the_best(curve, len(validation.data.distinct.y))
    return radius_search.first_least(curve)


def _by(scheme: Scheme, validation: RegressionValidation) -> HeldOut:
    if validation.ledger is not None:
        validation.ledger.clear()  # leave-one-out may have been given up halfway
    scored: dict[float, Losses] = {}
    for eps, losses in validation.scored(scheme.parts):
        scored[eps] = losses
        if validation.ledger is not None:
            _forget_the_beaten(scored, validation, validation.ledger)
    return HeldOut(
        eps=np.array(list(scored)),
        eps_test=np.array([validation.test_radius(eps) for eps in scored]),
        sr=np.array([losses.squared for losses in scored.values()]),
        ar=np.array([losses.squared_attacked for losses in scored.values()]),
        method=scheme.method,
        fits=dict(validation.full_fits),
        loss=None if validation.data.loss.is_quadratic else _contested(scored, validation),
    )


def _contested(scored: dict[float, Losses], validation: RegressionValidation) -> Array:
    return np.array([losses.attacked if validation.is_by_attack else losses.plain for losses in scored.values()])


def _forget_the_beaten(scored: dict[float, Losses], validation: RegressionValidation, ledger: Ledger) -> None:
    """Each radius holds vectors as long as the table. The latest stays, since the search still looks at its fit."""
    is_beaten = radius_search.are_beaten(_contested(scored, validation), len(validation.data.distinct.y))
    for eps in np.array(list(scored))[:-1][is_beaten[:-1]].tolist():
        ledger.forget(eps)
        validation.full_fits.pop(eps, None)


def _is_loo_as_good(validation: RegressionValidation) -> bool:
    problem = validation.data.prepared.problem
    has_rows = problem.n >= max(_LOO_ROWS, _LOO_ROWS_PER_COLUMN * validation.data.X.shape[1])
    return validation.has_formula and (has_rows or errors_cancel(problem))
