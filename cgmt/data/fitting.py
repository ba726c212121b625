"""Fit a table the way a practitioner would: standardised, with an intercept, and scored on held-out rows."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.data.table import Table
from cgmt.model.arguments import Array
from cgmt.model.results import DETAIL, Result
from cgmt.model.tables import Columns
from cgmt.training.guarantees import radius_or_pivotal
from cgmt.training.thresholds import thresholds
from cgmt.training.train import train
from cgmt.training.validation import best_index, held_out_risks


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
    intercept: float
    names: list[str] = field(metadata=DETAIL)
    coef: Array = field(metadata=DETAIL)
    method: str = field(metadata=DETAIL)
    candidates: int = field(metadata=DETAIL)


def column_scales(X: Array, standardize: bool) -> Array:
    """What each column is divided by: its population standard deviation, or 1 if it is constant."""
    if not standardize:
        return np.ones(X.shape[1])
    deviation = (X - X[0]).std(axis=0)
    return np.where(deviation > 0, deviation, 1.0)


def fit_table(
    table: Table,
    eps: ArrayLike | str = "pivotal",
    *,
    eps_test: float | None = None,
    attack: str = "l2",
    intercept: bool = True,
    standardize: bool = True,
    folds: int | str | None = None,
    seed: int = 0,
) -> TableFit:
    """`eps` is a radius, "pivotal", or radii to choose from ("cv" for the default ones).

    The choice is by held-out SR, or by held-out AR if `eps_test` is given.
    """
    scales = column_scales(table.X, standardize)
    X, y = table.X / scales, table.y
    candidates: ArrayLike | None = eps
    if isinstance(eps, str):
        candidates = None if eps == "cv" else radius_or_pivotal(eps, X, attack, intercept)
    held_out = held_out_risks(
        X,
        y,
        candidates,
        eps_test=eps_test,
        attack=attack,
        intercept=intercept,
        folds=folds,
        seed=seed,
    )
    best = held_out.rows()[best_index(held_out, by_attack=eps_test is not None)]
    fit = held_out.fits.get(best["eps"]) or train(X, y, best["eps"], attack=attack, intercept=intercept)
    limits = thresholds(X, y, attack=attack, intercept=intercept)
    return TableFit(
        n=len(y),
        p=len(scales),
        attack=attack,
        eps=fit.eps,
        eps_test=best["eps_test"],
        interpolation=limits.interpolation,
        zero=limits.zero,
        sr=best["sr"],
        ar=best["ar"],
        gap=fit.gap,
        intercept=fit.intercept,
        names=table.names,
        coef=fit.coef / scales,
        method=held_out.method,
        candidates=len(held_out.eps),
    )
