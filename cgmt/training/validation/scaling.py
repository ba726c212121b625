"""Filling and scaling columns, with means and deviations learnt from the training rows alone."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from cgmt.arrays import ROUNDING, Array, batches, power_of_two_near, row_blocks

# A column whose deviation is below this share of its size varies only by rounding, as 0.3 beside 0.1 + 0.2 does.
_CONSTANT = 4 * ROUNDING
_BLOCK_ENTRIES = 1 << 17
_LEAST_BLOCK_ROWS = 16


@dataclass(frozen=True, eq=False)
class Scaling:
    """`fills` stand in for missing cells, which are NaN, and each column is divided by its entry of `scales`."""

    fills: Array
    scales: Array
    has_gaps: bool

    @classmethod
    def learn(cls, X: Array, standardize: bool) -> Self:
        """A scale is the population standard deviation of the filled column, or the size of a constant one."""
        moments = _moments(X)
        is_constant = moments.deviations <= _CONSTANT * moments.sizes
        scales = np.where(is_constant, moments.sizes, moments.deviations) if standardize else np.ones(X.shape[1])
        return cls(moments.means, scales, moments.has_gaps)

    def apply(self, X: Array, out: Array | None = None) -> Array:
        scaled = np.empty(X.shape) if out is None else out
        fills = self.fills / self.scales
        for rows in batches(len(X), max(_BLOCK_ENTRIES // X.shape[1], _LEAST_BLOCK_ROWS)):
            block = np.divide(X[rows], self.scales, out=scaled[rows])
            if (is_missing := np.isnan(block)).any():
                np.copyto(block, fills, where=is_missing)
        return scaled


def observed_means(X: Array) -> Array:
    """Each column's mean over the cells that are not NaN, or 0 if there is none."""
    return _moments(X).means


class _Moments(NamedTuple):
    means: Array
    deviations: Array  # once the missing cells hold the mean
    sizes: Array  # the largest absolute values, or 1 for a column of zeros
    has_gaps: bool


def _moments(X: Array) -> _Moments:
    """By blocks of columns if they are stored so, and then every pass over one finds it in the processor's cache."""
    n, p = X.shape
    width = max(_BLOCK_ENTRIES // n, 1) if X.flags.f_contiguous else p
    means, deviations, sizes, has_gaps = zip(*(_of_block(X[:, columns]) for columns in batches(p, width)), strict=True)
    return _Moments(np.concatenate(means), np.concatenate(deviations), np.concatenate(sizes), any(has_gaps))


def _of_block(X: Array) -> _Moments:
    high = X.max(axis=0)
    has_gaps = bool(np.isnan(high).any())
    if has_gaps:
        high = np.nan_to_num(np.fmax.reduce(X, axis=0))
    low = np.nan_to_num(np.fmin.reduce(X, axis=0)) if has_gaps else X.min(axis=0)
    sizes = np.maximum(high, -low)
    sizes[sizes == 0] = 1
    unit = power_of_two_near(sizes)  # keeps the squares from overflowing

    # About one of its values, a constant column is exactly zero. A fill that was off by rounding would be a signal.
    origin = np.where(np.isnan(X[0]), high, X[0]) / unit
    counts = np.full(X.shape[1], len(X))
    sums = np.zeros(X.shape[1])
    squares = np.zeros(X.shape[1])
    for block in row_blocks(X, _BLOCK_ENTRIES):
        offsets = block / unit
        offsets -= origin
        if has_gaps:
            is_missing = np.isnan(offsets)
            counts -= np.count_nonzero(is_missing, axis=0)
            offsets[is_missing] = 0
        sums += offsets.sum(axis=0)
        squares += np.einsum("ij,ij->j", offsets, offsets)
    offset = sums / np.maximum(counts, 1)
    deviations = unit * np.sqrt(np.maximum(squares - sums * offset, 0) / len(X))
    return _Moments(unit * (origin + offset), deviations, sizes, has_gaps)
