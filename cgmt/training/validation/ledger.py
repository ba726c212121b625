"""Each row's held-out error, and what follows from those: a standard error, a baseline, and AR at any radius."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cgmt.arrays import Array, Indices, power_of_two_near


class Entry(NamedTuple):
    """The errors of one fit on the rows that it has not seen."""

    rows: Indices
    errors: Array
    norm: float  # ‖θ‖* of the fit
    # The mean target of its training rows. None stands for leave-one-out, where each row has its own.
    training_mean: float | None = None


@dataclass(frozen=True, eq=False)
class RowErrors:
    """An entry for each held-out row. `baseline` has the errors of predicting the training rows' mean."""

    errors: Array
    baseline: Array
    norms: Array
    groups: Indices | None

    @property
    def sr_baseline(self) -> float:
        return float(np.mean(self.baseline**2))

    @property
    def sr_se(self) -> float | None:
        return self._standard_error(self.errors**2)

    @property
    def gain_se(self) -> float | None:
        """Of the baseline's risk less the model's. Both miss on the same rows, so it is often far below `sr_se`."""
        return self._standard_error(self.baseline**2 - self.errors**2)

    def ar(self, eps_test: float) -> float:
        return float(np.mean((np.abs(self.errors) + eps_test * self.norms) ** 2))

    def _standard_error(self, losses: Array) -> float | None:
        """Of their mean. Related rows err together, so each group counts as one observation."""
        deviations = losses - losses.mean()
        if self.groups is not None:
            deviations = np.bincount(np.unique(self.groups, return_inverse=True)[1], weights=deviations)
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

    def at(self, eps: float, y: Array, groups: Indices | None) -> RowErrors:
        entries = self._entries[eps]
        return RowErrors(
            errors=np.concatenate([entry.errors for entry in entries]),
            baseline=np.concatenate([_errors_of_the_mean(entry, y) for entry in entries]),
            norms=np.repeat([entry.norm for entry in entries], [len(entry.rows) for entry in entries]),
            groups=None if groups is None else np.concatenate([groups[entry.rows] for entry in entries]),
        )


def _errors_of_the_mean(entry: Entry, y: Array) -> Array:
    if entry.training_mean is not None:
        return y[entry.rows] - entry.training_mean
    errors: Array = (y[entry.rows] - y.mean()) * (len(y) / (len(y) - 1))
    return errors
