"""The result of fitting a table: a report to judge it by, and a model that scores new rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array
from cgmt.output.columns import Column, Columns
from cgmt.output.results import DETAIL, IF_SET, Result
from cgmt.tables.schema import Schema
from cgmt.tables.table import Table, TableSource

if TYPE_CHECKING:
    from cgmt.tables.applying import TablePredictions

# A gain over the mean counts from so many of its standard errors. Chance gives that one time in twenty.
_CLEAR_GAIN = 1.645
# A gain below this share of the baseline's risk is rounding error.
_NO_GAIN = 1e-9


@dataclass(frozen=True, repr=False, eq=False)
class TableModel(Result):
    """What a regression and a classifier of a table share."""

    figures: ClassVar[int] = 6

    n: int
    p: int
    attack: str
    loss: str = field(metadata=DETAIL)
    weight_decay: float = field(metadata=DETAIL)
    radii: Array = field(metadata=DETAIL)
    eps: float
    eps_test: float
    coef: Array = field(metadata=DETAIL)
    standardized: Array = field(metadata=DETAIL)
    fills: Array = field(metadata=DETAIL)
    scales: Array = field(metadata=DETAIL)
    schema: Schema = field(metadata=DETAIL)
    method: str = field(metadata=DETAIL)
    curve: Columns = field(metadata=DETAIL)
    solver: str = field(metadata=DETAIL)
    intercept: float

    def __post_init__(self) -> None:
        for values in (self.coef, self.standardized, self.fills, self.scales, self.radii):
            values.flags.writeable = False

    @property
    def names(self) -> list[str]:
        """The features' names. An indicator's is `column=level`."""
        return list(self.schema.feature_names)

    @property
    def column_radii(self) -> dict[str, float]:
        """The columns that have a radius of their own, with 0 for those that are fixed."""
        starts = np.cumsum([0, *(len(each.feature_names) for each in self.schema.inputs)])[:-1]
        radii = zip(self.schema.inputs, self.radii[starts].tolist(), strict=True)
        return {each.name: radius for each, radius in radii if not np.isnan(radius)}

    @property
    def candidates(self) -> int:
        """The number of radii that were scored."""
        return len(self.curve["eps"])

    def columns(self) -> Columns:
        """One flat array per field, with the intercept last."""
        columns = dict(super().columns())
        columns["intercept"] = columns.pop("intercept")
        return columns

    def coefficients(self) -> Columns:
        """The intercept and the coefficients, as the arrays `column` and `coef`."""
        names = np.array(["(intercept)", *self.names], dtype=object)
        return {"column": names, "coef": np.append(self.intercept, self.coef)}

    def largest_coefficients(self, count: int) -> Columns:
        """Those that are largest once standardised, and then the intercept.

        Parameters
        ----------
        count : int
            How many, at most. Where there are more features than that, a coefficient of zero is never among them.

        Returns
        -------
        mapping of str to ndarray
            With `column`, `coef` and `standardized`.
        """
        order = np.argsort(-np.abs(self.standardized), kind="stable")
        shown = order if self.p <= count else order[self.coef[order] != 0][:count]
        names = self.names
        return {
            "column": np.array([*(names[position] for position in shown), "(intercept)"], dtype=object),
            "coef": np.append(self.coef[shown], self.intercept),
            "standardized": np.array([*self.standardized[shown].tolist(), None]),
        }

    def predict(
        self,
        table: TableSource | Table | ArrayLike,
        *,
        missing: str | None = None,
        unseen: str = "refuse",
        na: str | float | Sequence[str | float] = (),
    ) -> Column:
        """The prediction for each new row: a number, or a class.

        Parameters
        ----------
        table, missing, unseen, na
            As in `apply`.

        Returns
        -------
        ndarray of shape (n,)
        """
        return self.apply(table, missing=missing, unseen=unseen, na=na).prediction

    def apply(
        self,
        table: TableSource | Table | ArrayLike,
        *,
        eps_test: float | None = None,
        missing: str | None = None,
        unseen: str = "refuse",
        na: str | float | Sequence[str | float] = (),
        keep: str | Sequence[str] = (),
        drop: str | Sequence[str] = (),
        header: bool | None = None,
        decimal: str | None = None,
        sheet: str | None = None,
        encoding: str = "utf-8",
    ) -> TablePredictions:
        """Score new rows, with their identifiers and their range under attack. This is what `cgmt apply` does.

        Parameters
        ----------
        table : path, DataFrame, Table or array_like of shape (n, p)
            The model's columns, in any order and among any others. An array has the features, in the order of `names`.
        eps_test : float, optional
            The radius of the attack. By default it is that of the fit's AR.
        missing : {"refuse", "drop-rows", "mean"}, optional
            By default the rule of the fit. "mean" takes the training rows' mean, and "drop-rows" masks the prediction.
        unseen : {"refuse", "mean"}, default "refuse"
            What to do about a level that no training row had. "mean" takes the training rows' mix of levels.
        na : str, float or sequence of them, optional
            Marks for a missing cell, besides those of the fit.
        keep : str or sequence of str, optional
            More columns to show beside the predictions. As in `read_table`, they and any rows are taken as they stand.
        drop : str or sequence of str, optional
            Rows to leave out, such as "row 12".
        header, decimal, sheet, encoding
            As in `read_table`. By default there is a header if the fitted table had one.

        Returns
        -------
        TablePredictions
            With a `prediction` for each row.
        """
        from cgmt.tables.applying import NewRowOptions, apply_model  # it needs this module

        options = NewRowOptions(missing, unseen, na, keep, drop, header, decimal, sheet, encoding)
        return apply_model(self, table, eps_test, options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `load_model` and `cgmt apply`.

        Parameters
        ----------
        path : path
            The file to write.
        """
        from cgmt.tables.model_file import save_model  # it needs this module

        save_model(self, path)


@dataclass(frozen=True, repr=False, eq=False)
class TableFit(TableModel):
    """The result of `fit_table`, with `predict`, `apply` and `save`. Radii are in units of `scales`.

    Attributes
    ----------
    n, p : int
        The numbers of rows and of features.
    attack : str
        The attack in training and in AR.
    loss, weight_decay : str and float
        Those of training. Your own loss is known by the name of its class.
    radii : ndarray
        Each feature's own radius, in its own units: 0 if it is fixed, and NaN if it has the radius `eps`.
    eps, eps_test : float
        The chosen radius, and that of the attack in AR.
    coef, intercept : ndarray and float
        The fit on all the rows, in the table's own units. `names` has the features' names.
    standardized : ndarray
        Each coefficient in standard deviations of the target, for one of its feature.
    fills, scales : ndarray
        What stands in for each feature's missing cells, and what it was divided by.
    schema : Schema
        How the table's columns became features.
    method : str
        How rows were held out.
    curve : mapping of str to ndarray
        The held-out `sr` and `ar` at each `eps` that was scored. `candidates` counts them. Any loss but the squared
        adds its own `loss`, as in `HeldOut`.
    interpolation, zero : float
        The table's `Thresholds`. If some columns have a radius of their own, `interpolation` is None, and `zero` is
        that of the others, which may be infinite.
    sr, ar : float
        The chosen radius's risks on held-out rows.
    sr_se : float or None
        The standard error of `sr`, over the rows, their groups, or the blocks of time.
    sr_baseline : float
        The SR of predicting the training rows' mean, on the same held-out rows.
    r2 : float or None
        1 − sr/sr_baseline.
    gain_se : float or None
        The standard error of sr_baseline − sr, or of loss_baseline − held_out_loss where there are those.
    held_out_loss, loss_baseline : float or None
        For any loss but the squared, its mean on the held-out rows with outliers capped, and that of the median.
    ar_at : mapping of float to float
        Held-out AR under attacks of a few fixed radii.
    gap, rounding_gap, solver
        Those of the `Fit`, with None for no `rounding_gap`.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=2)
    >>> fit = cgmt.fit_table(cgmt.Table(data.X, data.y, names=["a", "b"], target="y", notes=[]))
    >>> fit.coefficients()["column"].tolist(), fit.beats_the_mean
    (['(intercept)', 'a', 'b'], True)
    >>> fit.predict(data.X_test).shape
    (300,)
    """

    interpolation: float | None = field(metadata=IF_SET)
    zero: float
    sr: float
    sr_se: float | None
    sr_baseline: float
    r2: float | None
    ar: float
    gain_se: float | None = field(metadata=DETAIL)
    held_out_loss: float | None = field(metadata=IF_SET)
    loss_baseline: float | None = field(metadata=IF_SET)
    ar_at: Mapping[float, float] = field(metadata=DETAIL)
    gap: float
    rounding_gap: float | None = field(metadata=IF_SET)

    @property
    def beats_the_mean(self) -> bool:
        """Whether the `gain` is more than chance explains."""
        baseline = self.sr_baseline if self.loss_baseline is None else self.loss_baseline
        return self.gain > max(_CLEAR_GAIN * (self.gain_se or 0), _NO_GAIN * baseline)

    @property
    def gain(self) -> float:
        """sr_baseline − sr, or loss_baseline − held_out_loss where there are those."""
        if self.loss_baseline is None or self.held_out_loss is None:
            return self.sr_baseline - self.sr
        return self.loss_baseline - self.held_out_loss

    def columns(self) -> Columns:
        """One flat array per field, with `ar_at_0.1` and the like, and the intercept last."""
        columns = dict(super().columns())
        intercept = columns.pop("intercept")
        fixed = {f"ar_at_{radius:g}": np.array([risk]) for radius, risk in self.ar_at.items()}
        return {**columns, **fixed, "intercept": intercept}


@dataclass(frozen=True, repr=False, eq=False)
class TableClassifier(TableModel):
    """The result of `classify_table`, with `predict`, `apply` and `save`.

    Attributes
    ----------
    n, p, attack, loss, weight_decay, radii, eps, eps_test, coef, intercept, fills, scales, schema, method
        Those of a `TableFit`.
    zero, gap, rounding_gap, solver
        Likewise.
    standardized : ndarray
        Each coefficient in log-odds, for one standard deviation of its feature.
    curve : mapping of str to ndarray
        The held-out `log_loss`, `robust_log_loss`, `accuracy` and `robust_accuracy` at each `eps` that was scored.
        For any loss but the logistic, the first two are `loss` and `robust_loss`.
    negative, positive : str
        The two classes. A score above zero predicts the second.
    accuracy, robust_accuracy : float
        The share of held-out rows that are classified correctly: as they are, and under the worst attack.
    majority : float
        The share of those rows that are in their larger class.
    scored : int
        Their number.
    separable : bool
        Whether the classes are separable at `eps`. The loss then has no minimiser, and the fit separates them.

    Examples
    --------
    >>> data = cgmt.generate("isotropic", n=100, p=2)
    >>> table = cgmt.Table(data.X, data.y > 0, names=["a", "b"], target="y", notes=[], labels=["no", "yes"])
    >>> cgmt.classify_table(table, 0.1).positive
    'yes'
    """

    zero: float
    negative: str = field(metadata=DETAIL)
    positive: str
    accuracy: float
    robust_accuracy: float
    majority: float
    scored: int = field(metadata=DETAIL)
    gap: float
    rounding_gap: float | None = field(metadata=IF_SET)
    separable: bool = field(metadata=DETAIL)

    @property
    def beats_the_majority(self) -> bool:
        """Whether `accuracy` is above `majority` by more than chance explains."""
        standard_error = np.sqrt(self.majority * (1 - self.majority) / self.scored)
        return bool(self.accuracy - self.majority > _CLEAR_GAIN * standard_error)
