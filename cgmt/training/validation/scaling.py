"""Filling and scaling columns, with means and deviations learnt from the training rows alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cgmt.arrays import ROUNDING, Array, power_of_two_near, row_blocks

# A column whose deviation is below this share of its size varies only by rounding, as 0.3 beside 0.1 + 0.2 does.
_CONSTANT = 4 * ROUNDING
_BLOCK_ENTRIES = 1 << 17


@dataclass(frozen=True, eq=False)
class Scaling:
    """`fills` stand in for missing cells, which are NaN, and each column is divided by its entry of `scales`."""

    fills: Array
    scales: Array

    @classmethod
    def learn(cls, X: Array, standardize: bool) -> Self:
        """A scale is the population standard deviation of the filled column, or the size of a constant one."""
        fills = np.zeros(X.shape[1])
        if (gaps := np.isnan(X)).any():
            fills = observed_means(X)
            X = np.where(gaps, fills, X)
        return cls(fills, _deviations(X) if standardize else np.ones(X.shape[1]))

    def apply(self, X: Array) -> Array:
        scaled = X / self.scales
        np.copyto(scaled, self.fills / self.scales, where=np.isnan(scaled))
        return scaled


def observed_means(X: Array) -> Array:
    """Each column's mean over the cells that are not NaN, or 0 if there is none."""
    # About its largest value a constant column is exactly zero. A fill that was off by rounding would be a signal.
    largest = np.nan_to_num(np.fmax.reduce(X, axis=0))
    counts = np.maximum(len(X) - np.isnan(X).sum(axis=0), 1)
    means: Array = largest + np.nansum(X - largest, axis=0) / counts
    return means


def _deviations(X: Array) -> Array:
    largest = np.maximum(X.max(axis=0), -X.min(axis=0))
    largest[largest == 0] = 1
    unit = power_of_two_near(largest)  # keeps the squares from overflowing
    first = X[0] / unit
    sums = np.zeros(X.shape[1])
    squares = np.zeros(X.shape[1])
    # About the first row, a constant column is exactly zero and no sum cancels much.
    for block in row_blocks(X, _BLOCK_ENTRIES):
        offsets = block / unit
        offsets -= first
        sums += offsets.sum(axis=0)
        squares += np.einsum("ij,ij->j", offsets, offsets)
    deviation = unit * np.sqrt(np.maximum(squares / len(X) - (sums / len(X)) ** 2, 0))
    scales: Array = np.where(deviation > _CONSTANT * largest, deviation, largest)
    return scales
