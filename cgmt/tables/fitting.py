"""Fit a table the way a practitioner would: standardised, with an intercept, and scored on held-out rows."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import checked_data
from cgmt.model.attacks import attack_named
from cgmt.tables import fit_setup
from cgmt.tables.fit_setup import Progress
from cgmt.tables.models import TableFit
from cgmt.tables.table import Table, TableSource
from cgmt.training.path import TrainingPath, path_reaching
from cgmt.training.threads import one_pool
from cgmt.training.thresholds import interpolation_threshold
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.held_out import best_index, held_out
from cgmt.training.validation.ledger import Ledger
from cgmt.training.validation.squared_errors import RegressionValidation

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
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker.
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
    data = _dataset(table, attack, intercept, standardize)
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
    errors = validation.ledger.at(fit.eps, data.y, related)
    sr = float(risks.sr[best])
    problem, units = data.prepared
    is_constant = data.y.min() == data.y.max()
    target_deviation = np.inf if is_constant else units.y_scale * float(problem.y.std())
    sr_baseline = 0.0 if is_constant else errors.sr_baseline
    return TableFit(
        n=problem.n,
        p=problem.p,
        attack=attack,
        eps=fit.eps,
        eps_test=validation.test_radius(fit.eps),
        coef=fit.coef / data.scaling.scales,
        standardized=fit_setup.per_deviation(fit.coef, data) / target_deviation,
        fills=data.scaling.fills,
        scales=data.scaling.scales,
        schema=table.described(),
        method=risks.method,
        curve={"eps": risks.eps, "sr": risks.sr, "ar": risks.ar},
        solver=fit.solver,
        intercept=fit.intercept,
        interpolation=interpolation_threshold(problem) * units.x_scale,
        zero=data.prepared.zero_threshold,
        sr=sr,
        sr_se=errors.sr_se,
        sr_baseline=sr_baseline,
        r2=1 - sr / sr_baseline if sr_baseline else None,
        ar=float(risks.ar[best]),
        gain_se=errors.gain_se,
        ar_at={radius: errors.ar(radius) for radius in FIXED_TEST_RADII},
        gap=fit.gap,
        rounding_gap=fit.rounding_gap or None,
    )


@one_pool()
def table_path(table: Table, fit: TableFit, intercept: bool, standardize: bool) -> TrainingPath:
    """The coefficients of the scaled columns, from the zero threshold to beyond the radius that was chosen."""
    return path_reaching(_dataset(table, fit.attack, intercept, standardize).prepared, fit.eps)


def _dataset(table: Table, attack: str, intercept: bool, standardize: bool) -> Dataset:
    return Dataset(*checked_data(table.X, table.y), attack_named(attack), intercept, standardize, filled=table.filled)
