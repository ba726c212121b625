"""Each row's held-out error, and what follows from those: a standard error, a baseline, and AR at any radius."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Indices, power_of_two_near
from cgmt.model.reach import Exposure, Reach


class Entry(NamedTuple):
    """The errors of one fit on the rows that it has not seen."""

    rows: Indices
    errors: Array
    exposure: Exposure  # of the fit
    # The mean target of its training rows. None stands for leave-one-out, where each row has its own.
    training_mean: float | None = None


@dataclass(frozen=True, eq=False)
class RowErrors:
    """An entry for each held-out row. `baseline` has the errors of predicting the training rows' mean."""

    rows: Indices
    errors: Array
    baseline: Array
    exposures: Exposure
    weights: Array | None
    groups: Indices | None

    @property
    def sr_baseline(self) -> float:
        return self.mean(self.baseline**2)

    @property
    def sr_se(self) -> float | None:
        return self.standard_error(self.errors**2)

    @property
    def gain_se(self) -> float | None:
        """Of the baseline's risk less the model's. Both miss on the same rows, so it is often far below `sr_se`."""
        return self.standard_error(self.baseline**2 - self.errors**2)

    def ar(self, reach: Reach, eps_test: float) -> float:
        attacked = np.abs(self.errors) + reach.shift_of(eps_test, self.exposures)
        return self.mean(attacked**2)

    def mean(self, losses: Array) -> float:
        return float(np.average(losses, weights=self.weights))

    def standard_error(self, losses: Array) -> float | None:
        """Of their mean. Related rows err together, so each group counts as one observation."""
        deviations: Array = losses - self.mean(losses)
        if self.weights is not None:
            deviations *= self.weights / self.weights.mean()
        if self.groups is not None:
            deviations = np.bincount(np.unique(self.groups, return_inverse=True)[1], deviations).astype(np.float64)
        count = len(deviations)
        if count < 2:
            return None
        unit = float(power_of_two_near(np.abs(deviations).max()))  # keeps the squares from overflowing
        return unit * float(np.linalg.norm(deviations / unit) * np.sqrt(count / (count - 1))) / len(losses)


class Ledger:
    def __init__(self) -> None:
        self._entries: defaultdict[float, list[Entry]] = defaultdict(list)

    def add(self, eps: float, entry: Entry) -> None:
        self._entries[eps].append(entry)

    def forget(self, eps: float) -> None:
        self._entries.pop(eps, None)

    def clear(self) -> None:
        self._entries.clear()

    def at(self, eps: float, y: Array, weights: Array | None, groups: Indices | None) -> RowErrors:
        entries = self._entries[eps]
        rows = np.concatenate([entry.rows for entry in entries])
        exposures = np.repeat([entry.exposure for entry in entries], [len(entry.rows) for entry in entries], axis=0)
        return RowErrors(
            rows=rows,
            errors=np.concatenate([entry.errors for entry in entries]),
            baseline=np.concatenate([_errors_of_the_mean(entry, y) for entry in entries]),
            exposures=Exposure(*exposures.T),
            weights=None if weights is None else weights[rows],
            groups=None if groups is None else groups[rows],
        )


def _errors_of_the_mean(entry: Entry, y: Array) -> Array:
    if entry.training_mean is not None:
        return y[entry.rows] - entry.training_mean
    errors: Array = (y[entry.rows] - y.mean()) * (len(y) / (len(y) - 1))
    return errors
