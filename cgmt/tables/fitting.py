"""Fit a table the way a practitioner would: standardised, with an intercept, and scored on held-out rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.model.losses import RegressionLoss, regression_loss
from cgmt.tables import fit_setup
from cgmt.tables.fit_setup import Progress
from cgmt.tables.models import TableFit
from cgmt.tables.table import Table, TableSource
from cgmt.training.path import DEFAULT_COUNT, TrainingPath, as_path, default_radii
from cgmt.training.threads import one_pool
from cgmt.training.thresholds import interpolation_threshold
from cgmt.training.train import DEFAULT_TOL, refuse
from cgmt.training.validation.held_out import best_index, held_out
from cgmt.training.validation.ledger import Ledger, RowErrors
from cgmt.training.validation.radius_range import radius_range
from cgmt.training.validation.scaling import Scaling
from cgmt.training.validation.squared_errors import RegressionValidation, fits_of

# The same in every run, so that two runs compare whatever radii they chose.
FIXED_TEST_RADII = (0.03, 0.1, 0.3, 1.0)


@one_pool()
def fit_table(
    table: Table | TableSource,
    eps: ArrayLike | str = "cv",
    *,
    target: str | None = None,
    eps_test: float | None = None,
    attack: str = "l2",
    loss: str | RegressionLoss = "squared",
    weight_decay: float = 0.0,
    fixed: str | Sequence[str] = (),
    radius: Mapping[str, float] | None = None,
    intercept: bool = True,
    standardize: bool = True,
    folds: int | str | None = None,
    time_order: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> TableFit:
    """Train on a table, and measure the risks on held-out rows. This is what `cgmt fit` does.

    Every fit that is scored fills and scales the columns from its own training rows.

    Parameters
    ----------
    table : Table, DataFrame or path
        From `read_table`, or what that reads with no option.
    eps : "cv", "pivotal" or array_like, default "cv"
        A search for the radius, `pivotal_radius`, one radius, or some to choose from.
    target : str, optional
        The column to predict, for a DataFrame or a path.
    eps_test : float, optional
        Choose by held-out AR under an attack of this radius, and not by SR.
    attack, loss, weight_decay
        As in `train`. The decay is that of the standardised coefficients. Radii compete as in `held_out_risks`.
    fixed : str or sequence of str, optional
        Columns that the attacker cannot move, by name or by a pattern such as "dose*".
    radius : mapping of str to float, optional
        Columns that have a radius of their own, in their own units, whatever `eps` and `eps_test` are.
    intercept : bool, default True
        Whether to fit an intercept.
    standardize : bool, default True
        Whether radii are in standard deviations of each column.
    folds : int or "loo", optional
        As in `held_out_risks`. They keep the table's `groups` whole.
    time_order : bool, default False
        Whether the rows run from the earliest to the latest. Each held-out row is then predicted from earlier ones,
        as it is if the table has `times`.
    seed : int, default 0
        The seed of the folds.
    progress : callable, optional
        It is called after each fit with the number that are done, and None for their total.

    Returns
    -------
    TableFit
        With the radius `eps`, its held-out `sr` and `ar`, and `coef` and `intercept` in the table's own units.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=2)
    >>> table = cgmt.Table(data.X, data.y, names=["a", "b"], target="y", notes=[])
    >>> fit = cgmt.fit_table(table, [0.01, 10])
    >>> fit.eps, fit.candidates
    (0.01, 2)
    """
    table = fit_setup.as_table(table, target, classes=False)
    radii = fit_setup.radii_of_columns(table, fixed, radius)
    data = fit_setup.dataset(table, attack, intercept, standardize, regression_loss(loss), weight_decay, radii)
    validation = RegressionValidation(
        data, fit_setup.radii_to_score(eps, data), eps_test, on_fit=fit_setup.counting(progress)
    )
    validation.ledger = Ledger()
    in_time = fit_setup.folds_in_time(table, time_order, folds)
    risks = held_out(validation, in_time or folds, table.groups, seed)
    best = best_index(validation, risks)
    fit = validation.full_fit(float(risks.eps[best]))

    # Neighbours in time err together, as the rows of a group do.
    related = in_time.block_of_row if in_time and len(in_time) > 1 else table.groups
    errors = validation.ledger.at(
        fit.eps, data.y, data.scoring_weights, data.distinct_of_row if related is None else related
    )
    sr = float(risks.sr[best])
    (deviation,) = Scaling.learn(data.distinct.y[:, None], False, data.prepared.problem.design.row_weights).deviations
    is_constant = deviation == 0
    target_deviation = np.inf if is_constant else deviation
    sr_baseline = 0.0 if is_constant else errors.sr_baseline
    robust = None if data.loss.is_quadratic else _beside_the_median(validation, errors)
    return TableFit(
        n=len(data.y),
        p=len(radii),
        attack=data.attack.name,
        loss=data.loss.name,
        weight_decay=data.weight_decay,
        radii=radii,
        eps=fit.eps,
        eps_test=validation.test_radius(fit.eps),
        coef=fit.coef / data.scaling.scales,
        standardized=fit_setup.per_deviation(fit.coef, data) / target_deviation,
        fills=data.scaling.fills,
        scales=data.scaling.scales,
        schema=table.described(),
        method=risks.method,
        curve={"eps": risks.eps, "sr": risks.sr, "ar": risks.ar} | ({} if risks.loss is None else {"loss": risks.loss}),
        solver=fit.solver,
        intercept=fit.intercept,
        interpolation=interpolation_threshold(data.prepared) if data.own_radii is None else None,
        zero=validation.range.zero,
        sr=sr,
        sr_se=errors.sr_se,
        sr_baseline=sr_baseline,
        r2=1 - sr / sr_baseline if sr_baseline else None,
        ar=float(risks.ar[best]),
        gain_se=robust.gain_se if robust else errors.gain_se,
        held_out_loss=robust.loss if robust else None,
        loss_baseline=robust.baseline if robust else None,
        ar_at={each: errors.ar(data.reach, each) for each in FIXED_TEST_RADII},
        gap=fit.gap,
        rounding_gap=fit.rounding_gap or None,
    )


class _RobustGain(NamedTuple):
    loss: float
    baseline: float
    gain_se: float | None


def _beside_the_median(validation: RegressionValidation, errors: RowErrors) -> _RobustGain:
    """Outliers, which a robust fit rightly misses, would hide its gain in squared error."""
    losses = validation.capped_losses(errors.errors)
    baseline = validation.capped_losses(validation.data.y[errors.rows] - validation.median)
    return _RobustGain(errors.mean(losses), errors.mean(baseline), errors.standard_error(baseline - losses))


@one_pool()
def table_path(table: Table, fit: TableFit, intercept: bool, standardize: bool) -> TrainingPath:
    """The coefficients of the scaled columns, from the zero threshold to beyond the radius that was chosen."""
    loss = regression_loss(fit.loss)
    data = fit_setup.dataset(table, fit.attack, intercept, standardize, loss, fit.weight_decay, fit.radii)
    radii = default_radii(radius_range(data).largest, fit.interpolation or 0.0, DEFAULT_COUNT)
    if 0 < fit.eps < radii.min():
        radii = np.geomspace(radii[0], fit.eps / 2, len(radii))
    return as_path(fits_of(data, radii, DEFAULT_TOL, refuse))
