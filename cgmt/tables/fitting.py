"""Fit a table the way a practitioner would: standardised, with an intercept, and scored on held-out rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.model.attacks import attack_named
from cgmt.output.columns import Columns
from cgmt.output.results import DETAIL, IF_SET, Result
from cgmt.tables.table import Table
from cgmt.training.threads import one_pool
from cgmt.training.thresholds import interpolation_threshold
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.held_out import best_index, held_out
from cgmt.training.validation.squared_errors import RegressionValidation


@dataclass(frozen=True, repr=False, eq=False)
class TableModel(Result):
    """What a regression and a classifier of a table both report."""

    figures: ClassVar[int] = 6

    n: int
    p: int
    attack: str
    eps: float
    eps_test: float
    names: list[str] = field(metadata=DETAIL)
    coef: Array = field(metadata=DETAIL)
    method: str = field(metadata=DETAIL)
    candidates: int = field(metadata=DETAIL)
    solver: str = field(metadata=DETAIL)
    intercept: float

    def columns(self) -> Columns:
        """One flat array per field, with the intercept last."""
        columns = dict(super().columns())
        columns["intercept"] = columns.pop("intercept")
        return columns

    def coefficients(self) -> Columns:
        """The intercept and the coefficients, as the arrays `column` and `coef`."""
        names = np.array(["(intercept)", *self.names], dtype=object)
        return {"column": names, "coef": np.append(self.intercept, self.coef)}


@dataclass(frozen=True, repr=False, eq=False)
class TableFit(TableModel):
    """The result of `fit_table`. Radii are in the units of the columns as they were fitted.

    Attributes
    ----------
    n, p : int
        The numbers of rows and of features.
    attack : str
        The attack in training and in AR.
    eps, eps_test : float
        The chosen radius, and that of the attack in AR.
    names : list of str
        The features' names.
    coef, intercept : ndarray and float
        The fit on all the rows, in the table's own units.
    method : str
        How rows were held out.
    candidates : int
        The number of radii that were scored.
    interpolation, zero : float
        The table's `Thresholds`.
    sr, ar : float
        The chosen radius's risks on held-out rows.
    gap, rounding_gap, solver
        Those of the `Fit`, with None for no `rounding_gap`.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=2)
    >>> table = cgmt.Table(data.X, data.y, names=["a", "b"], target="y", notes=[])
    >>> cgmt.fit_table(table).coefficients()["column"].tolist()
    ['(intercept)', 'a', 'b']
    """

    interpolation: float
    zero: float
    sr: float
    ar: float
    gap: float
    rounding_gap: float | None = field(metadata=IF_SET)


def radii_to_score(eps: ArrayLike | str, data: Dataset) -> ArrayLike | None:
    """None stands for a search."""
    if not isinstance(eps, str):
        return eps
    return None if eps == "cv" else data.named_radius(eps)


@one_pool()
def fit_table(
    table: Table,
    eps: ArrayLike | str = "cv",
    *,
    eps_test: float | None = None,
    attack: str = "l2",
    intercept: bool = True,
    standardize: bool = True,
    folds: int | str | None = None,
    seed: int = 0,
) -> TableFit:
    """Train on a table, and measure the risks on held-out rows. This is what `cgmt fit` does.

    Every fit that is scored fills and scales the columns from its own training rows.

    Parameters
    ----------
    table : Table
        From `read_table`.
    eps : "cv", "pivotal" or array_like, default "cv"
        A search for the radius, `pivotal_radius`, one radius, or some to choose from.
    eps_test : float, optional
        Choose by held-out AR under an attack of this radius, and not by SR.
    attack : {"l2", "linf"}, default "l2"
        The norm that bounds the attacker.
    intercept : bool, default True
        Whether to fit an intercept.
    standardize : bool, default True
        Whether radii are in standard deviations of each column.
    folds, seed
        As in `held_out_risks`.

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
    data = Dataset(*table.as_read(), attack_named(attack), intercept, standardize)
    validation = RegressionValidation(data, radii_to_score(eps, data), eps_test)
    risks = held_out(validation, folds, groups=None, seed=seed)
    best = best_index(validation, risks)
    fit = validation.full_fit(float(risks.eps[best]))
    problem, units = data.prepared
    return TableFit(
        n=problem.n,
        p=problem.p,
        attack=attack,
        eps=fit.eps,
        eps_test=validation.test_radius(fit.eps),
        names=table.names,
        coef=fit.coef / data.scaling.scales,
        method=risks.method,
        candidates=len(risks.eps),
        solver=fit.solver,
        intercept=fit.intercept,
        interpolation=interpolation_threshold(problem) * units.x_scale,
        zero=data.prepared.zero_threshold,
        sr=float(risks.sr[best]),
        ar=float(risks.ar[best]),
        gap=fit.gap,
        rounding_gap=fit.rounding_gap or None,
    )
