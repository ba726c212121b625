"""A model's predictions for new rows, and how far an attack can move them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Flags
from cgmt.checks.arguments import one_of, real_array, scalar
from cgmt.checks.errors import ArgumentError
from cgmt.model.attacks import any_attack_named
from cgmt.model.reach import Reach
from cgmt.output.columns import Column, Columns
from cgmt.output.results import DETAIL, IF_SET, Result
from cgmt.tables.models import TableClassifier, TableModel
from cgmt.tables.schema import MISSING_RULES
from cgmt.tables.table import Table, TableSource

UNSEEN_RULES = ("refuse", "mean")


class NewRowOptions(NamedTuple):
    """Those of `TableModel.apply`."""

    missing: str | None
    unseen: str
    na: str | float | Sequence[str | float]
    keep: str | Sequence[str]
    drop: str | Sequence[str]
    header: bool | None
    decimal: str | None
    sheet: str | None
    encoding: str


class NewRows(NamedTuple):
    X: Array  # with NaN in each cell that is to be filled
    is_skipped: Flags  # the rows that get no prediction
    identifiers: Columns
    notes: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class TablePredictions(Result):
    """The result of a model's `apply`, with an entry for each row. One that was skipped for a missing cell is masked.

    Attributes
    ----------
    prediction : ndarray
        The predicted number or class.
    prediction_low, prediction_high : ndarray or None
        The least and the largest number that an attack on the row can make the model predict.
    probability, probability_low, probability_high : ndarray or None
        The probability of a predicted class, and its range under attack. Below 0.5, the class changes. Only the
        logistic loss has one.
    eps_test : float
        The radius of that attack.
    identifiers : mapping of str to ndarray
        The columns that name the rows.
    notes : list of str
        Every row that was left out, and every cell that was filled in.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("old.csv").write_text("x,y\\n1,2\\n2,4\\n4,8\\n")
    >>> _ = Path("new.csv").write_text("x,id\\n3,A7\\n")
    >>> cgmt.fit_table("old.csv", 0, target="y", standardize=False).apply("new.csv", eps_test=0.5)
    id  prediction  prediction_low  prediction_high
    A7           6               5                7
    """

    figures: ClassVar[int] = 6

    prediction: Column
    prediction_low: Array | None = field(metadata=IF_SET)
    prediction_high: Array | None = field(metadata=IF_SET)
    probability: Array | None = field(metadata=IF_SET)
    probability_low: Array | None = field(metadata=IF_SET)
    probability_high: Array | None = field(metadata=IF_SET)
    eps_test: float = field(metadata=DETAIL)
    identifiers: Columns = field(metadata=DETAIL)
    notes: list[str] = field(metadata=DETAIL)

    def columns(self) -> Columns:
        """The identifiers, and then one flat array per field."""
        own = super().columns()
        carried = {f"{name} (given)" if name in own else name: cells for name, cells in self.identifiers.items()}
        return {**carried, **own}


def apply_model(
    model: TableModel, table: TableSource | Table | ArrayLike, eps_test: float | None, options: NewRowOptions
) -> TablePredictions:
    radius = model.eps_test if eps_test is None else scalar("eps_test", eps_test)
    missing = one_of("missing", model.schema.missing if options.missing is None else options.missing, MISSING_RULES)
    one_of("unseen", options.unseen, UNSEEN_RULES)
    if isinstance(table, str | os.PathLike) or hasattr(table, "columns"):
        from cgmt.tables.cleaning.new_rows import read_new_rows  # an array needs no polars

        new = read_new_rows(table, model.schema, options._replace(missing=missing))
    else:
        new = _from_table(table, model) if isinstance(table, Table) else _from_array(table, model, missing)

    scores = _scores(model, new.X)
    shift = Reach(any_attack_named(model.attack), model.scales, model.radii).shift(radius, model.coef)

    def shown(values: Array) -> Array:
        return np.ma.masked_array(values, new.is_skipped) if new.is_skipped.any() else values

    if not isinstance(model, TableClassifier):
        low, high = shown(scores - shift), shown(scores + shift)
        return TablePredictions(shown(scores), low, high, None, None, None, radius, new.identifiers, new.notes)
    classes = shown(_classes(model)[(scores > 0).astype(np.intp)])
    if model.loss != "logistic":  # by name, since the losses would load SciPy
        return TablePredictions(classes, None, None, None, None, None, radius, new.identifiers, new.notes)
    chances = (shown(_logistic(np.abs(scores) + change)) for change in (0, -shift, shift))
    probability, low, high = chances
    return TablePredictions(classes, None, None, probability, low, high, radius, new.identifiers, new.notes)


def _scores(model: TableModel, X: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):
        scores: Array = X @ model.coef + model.intercept
        # A missing cell makes its row's score NaN, unless the product passes over a coefficient of zero.
        rows = np.flatnonzero(np.isnan(scores))
        with_missing = X[rows]
        scores[rows] = np.where(np.isnan(with_missing), model.fills, with_missing) @ model.coef + model.intercept
    if not np.isfinite(scores).all():
        raise ArgumentError(
            "table", f"has numbers too large to score, in its record {np.isfinite(scores).argmin() + 1}"
        )
    return scores


def _logistic(margins: Array) -> Array:
    return np.exp(-np.logaddexp(0, -margins))


def _classes(model: TableClassifier) -> Array:
    """As numbers or truth values where both are such, so that they compare equal to the column that they came from."""
    labels = [model.negative, model.positive]
    if [label.lower() for label in labels] == ["false", "true"]:
        return np.array([False, True])
    try:
        numbers = np.array(list(map(float, labels)))
    except ValueError:
        return np.array(labels, dtype=object)
    if not np.isfinite(numbers).all():
        return np.array(labels, dtype=object)
    is_whole = np.all(numbers == np.round(numbers)) and np.abs(numbers).max() < 2**53
    return numbers.astype(np.int64) if is_whole else numbers


def _from_table(table: Table, model: TableModel) -> NewRows:
    """Its filled cells get the model's fills, and not its own."""
    own_inputs = {each.name: each for each in table.described().inputs}
    has_same_levels = all(
        each.levels == own_inputs[each.name].levels for each in model.schema.inputs if each.name in own_inputs
    )
    position_of = {name: position for position, name in enumerate(table.names)}
    lacking = [name for name in model.names if name not in position_of]
    if lacking or not has_same_levels:
        fault = f"lacks the feature {lacking[0]!r}" if lacking else "has other levels than the model"
        raise ArgumentError("table", f"{fault}: give the file or the DataFrame itself")
    X, _ = table.as_read()
    if list(table.names) != model.names:
        X = X[:, [position_of[name] for name in model.names]]
    return NewRows(X, np.zeros(len(X), dtype=bool), {}, [])


def _from_array(values: ArrayLike, model: TableModel, missing: str) -> NewRows:
    if isinstance(values, Mapping) or hasattr(values, "iloc"):
        raise ArgumentError("table", "must be a table even for one row, such as pandas.DataFrame([row])")
    X = real_array("table", values)
    if X.ndim != 2 or X.shape[1] != model.p:
        raise ArgumentError("table", f"must have a column for each of the {model.p:,} features, got shape {X.shape}")
    has_gap: Flags = np.logical_or.reduce(np.isnan(X), axis=1)
    if missing == "refuse" and has_gap.any():
        raise ArgumentError("table", f'has NaN in the row at index {has_gap.argmax()}: use missing="mean" to fill it')
    return NewRows(X, has_gap & (missing == "drop-rows"), {}, [])
