"""A user's table as features and a target."""

from __future__ import annotations

from dataclasses import dataclass, field
from os import PathLike
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cgmt.arrays import Array, with_gaps
from cgmt.checks.arguments import checked_data
from cgmt.tables.schema import Schema


class DataFrame(Protocol):
    """One of pandas or of polars. Neither is imported for the sake of its name."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def columns(self) -> object: ...


TableSource: TypeAlias = str | PathLike[str] | DataFrame


@dataclass(frozen=True, eq=False)
class Table:
    """Features and a target, with their names. `read_table` gives one.

    Parameters
    ----------
    X : ndarray of shape (n, p)
        The features.
    y : ndarray of shape (n,)
        The target. If it was text, these are positions in `labels`.
    names : list of str
        The features' names. An indicator's is `column=level`.
    target : str
        The target's name.
    notes : list of str
        Every row and column that was left out or filled in.
    labels : list of str, optional
        The classes of a text target.
    filled : ndarray of bool, optional
        The cells of X that were missing and hold their column's mean, if there are any.
    groups : ndarray of shape (n,), optional
        Rows with the same label are held out together.
    times : ndarray of shape (n,), optional
        Rows are then predicted only from earlier ones.
    schema : Schema, optional
        How the columns became features. A fit needs it to read new rows that have text.
    weights : ndarray of shape (n,), optional
        The rows' weights, in training and in the held-out risks.

    Examples
    --------
    >>> table = cgmt.Table(np.eye(2), np.array([1.0, 2.0]), names=["a", "b"], target="y", notes=[])
    >>> table.X.shape
    (2, 2)
    """

    X: Array = field(repr=False)
    y: Array = field(repr=False)
    names: list[str]
    target: str
    notes: list[str]
    labels: list[str] | None = None
    filled: NDArray[np.bool_] | None = field(default=None, repr=False)
    groups: NDArray[np.intp] | None = field(default=None, repr=False)
    times: Array | None = field(default=None, repr=False)
    schema: Schema | None = field(default=None, repr=False)
    weights: Array | None = field(default=None, repr=False)

    def as_read(self) -> tuple[Array, Array]:
        """X and y, with NaN in the filled cells."""
        X, y = checked_data(self.X, self.y)
        return with_gaps(X, self.filled), y

    def described(self) -> Schema:
        """The `schema`, unless the table was made or changed by hand. Then every column is a number."""
        is_current = self.schema is not None and self.schema.feature_names == list(self.names)
        return self.schema if self.schema and is_current else Schema.of_numbers(self.target, self.names)
