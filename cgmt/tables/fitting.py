"""Fit a table the way a practitioner would: standardised, with an intercept, and scored on held-out rows."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.checks.arguments import Array
from cgmt.output.formats import Columns
from cgmt.output.results import DETAIL, IF_SET, Result
from cgmt.tables.table import Table
from cgmt.training.threads import one_pool
from cgmt.training.thresholds import interpolation_threshold
from cgmt.training.train import DEFAULT_TOL
from cgmt.training.validation.dataset import Dataset
from cgmt.training.validation.regression import RegressionTuner


class Coefficients:
    names: list[str]
    coef: Array
    intercept: float

    def coefficients(self) -> Columns:
        names = np.array(["(intercept)", *self.names], dtype=object)
        return {"column": names, "coef": np.append(self.intercept, self.coef)}


@dataclass(frozen=True, repr=False, eq=False)
class TableFit(Result, Coefficients):
    """`coef` and `intercept` are in the table's units, and the radii in those of the columns as fitted."""

    figures: ClassVar[int] = 6

    n: int
    p: int
    attack: str
    eps: float
    eps_test: float
    interpolation: float
    zero: float
    sr: float
    ar: float
    gap: float
    rounding_gap: float | None = field(metadata=IF_SET)
    intercept: float
    names: list[str] = field(metadata=DETAIL)
    coef: Array = field(metadata=DETAIL)
    method: str = field(metadata=DETAIL)
    candidates: int = field(metadata=DETAIL)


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
    """`eps` is "cv" to search for a radius, some radii to choose from, one radius, or "pivotal".

    The choice is by held-out SR, or by held-out AR if `eps_test` is given. Every fit that is scored
    fills and scales the columns from its own training rows.
    """
    data = Dataset(*table.as_read(), attack, intercept, standardize)
    tuner = RegressionTuner(data, eps_test, DEFAULT_TOL)
    radii = radii_to_score(eps, data)
    held_out = tuner.held_out(radii, folds, None, seed)
    best = held_out.rows()[tuner.best(held_out, is_search=radii is None)]
    fit = tuner.fit(best["eps"])
    problem, units = data.prepared
    return TableFit(
        n=problem.n,
        p=problem.p,
        attack=attack,
        eps=fit.eps,
        eps_test=best["eps_test"],
        interpolation=interpolation_threshold(problem) * units.x_scale,
        zero=problem.zero_threshold * units.x_scale,
        sr=best["sr"],
        ar=best["ar"],
        gap=fit.gap,
        rounding_gap=fit.rounding_gap or None,
        intercept=fit.intercept,
        names=table.names,
        coef=fit.coef / data.scaling.scales,
        method=held_out.method,
        candidates=len(held_out.eps),
    )
