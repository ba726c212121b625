"""Filling and scaling columns, with means and deviations learnt from the training rows alone."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from cgmt.arrays import ROUNDING, Array, Indices, Matrix, batches, power_of_two_near, row_blocks

# Values within this share of their size differ only by rounding, as 0.3 and 0.1 + 0.2 do. Spreadsheets keep 15 digits.
_CONSTANT = 64 * ROUNDING
_BLOCK_ENTRIES = 1 << 17


@dataclass(frozen=True, eq=False)
class Scaling:
    """`fills` stand in for missing cells, which are NaN, and each column is divided by its entry of `scales`."""

    fills: Array
    scales: Array
    deviations: Array
    has_gaps: bool
    nearly_constant: Indices  # the columns that vary, but only by rounding

    @classmethod
    def learn(cls, X: Matrix, standardize: bool, weights: Array | None = None) -> Self:
        """A scale is the population standard deviation of the filled column, or the size of a constant one.

        Any `weights` are positive, with a mean of 1.
        """
        moments = _moments(X, weights) if isinstance(X, np.ndarray) else _of_sparse(X, weights)
        is_constant = moments.relative_spans <= _CONSTANT
        scales = np.where(is_constant, moments.sizes, moments.deviations) if standardize else np.ones(X.shape[1])
        nearly_constant = np.flatnonzero(is_constant & (moments.relative_spans > 0))
        return cls(moments.means, scales, moments.deviations, moments.has_gaps, nearly_constant)

    def apply(self, X: Matrix, out: Array | None = None) -> Matrix:
        if not isinstance(X, np.ndarray):
            return X.multiply(1 / self.scales).tocsc()
        scaled = np.empty_like(X) if out is None else out
        np.divide(X, self.scales, out=scaled)
        if scaled.size and np.isnan(scaled.min()):
            np.copyto(scaled, self.fills / self.scales, where=np.isnan(scaled))
        return scaled

    def apply_for_training(self, X: Array, out: Array) -> Array:
        """To the rows that it was learnt from, less the rounding errors that least squares would fit."""
        scaled: Array = self.apply(X, out)
        scaled[:, self.nearly_constant] = scaled[0, self.nearly_constant]
        return scaled


def observed_means(X: Array) -> Array:
    """Each column's mean over the cells that are not NaN, or 0 if there is none."""
    return _moments(X, weights=None).means


class _Moments(NamedTuple):
    means: Array
    deviations: Array  # once the missing cells hold the mean
    sizes: Array  # the largest absolute values, or 1 for a column of zeros
    relative_spans: Array  # from the least value to the largest, as a share of the size
    has_gaps: bool


def _moments(X: Array, weights: Array | None) -> _Moments:
    """By blocks of columns if they are stored so, and then every pass over one finds it in the processor's cache."""
    n, p = X.shape
    width = max(_BLOCK_ENTRIES // n, 1) if X.flags.f_contiguous else p
    *by_column, has_gaps = zip(*(_of_block(X[:, columns], weights) for columns in batches(p, width)), strict=True)
    means, deviations, sizes, relative_spans = map(np.concatenate, by_column)
    return _Moments(means, deviations, sizes, relative_spans, any(has_gaps))


def _of_block(X: Array, weights: Array | None) -> _Moments:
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
    counts = np.full(X.shape[1], float(len(X)))
    sums = np.zeros(X.shape[1])
    squares = np.zeros(X.shape[1])
    blocks = row_blocks(X, _BLOCK_ENTRIES)
    block_weights = [None] * len(blocks) if weights is None else np.array_split(weights[:, None], len(blocks))
    for block, weight in zip(blocks, block_weights, strict=True):
        offsets = block / unit
        offsets -= origin
        if has_gaps:
            is_missing = np.isnan(offsets)
            counts -= (is_missing if weight is None else weight * is_missing).sum(axis=0)
            offsets[is_missing] = 0
        weighted = offsets if weight is None else weight * offsets
        sums += weighted.sum(axis=0)
        squares += np.einsum("ij,ij->j", weighted, offsets)
    offset = sums / np.where(counts > 0, counts, 1)
    deviations = unit * np.sqrt(np.maximum(squares - sums * offset, 0) / len(X))
    return _Moments(unit * (origin + offset), deviations, sizes, high / sizes - low / sizes, has_gaps)


def _of_sparse(X: Matrix, weights: Array | None) -> _Moments:
    """It has no gaps."""
    assert not isinstance(X, np.ndarray)
    n, p = X.shape
    high = X.max(axis=0).toarray().ravel()
    low = X.min(axis=0).toarray().ravel()
    sizes = np.maximum(high, -low)
    sizes[sizes == 0] = 1

    column = np.repeat(np.arange(p), np.diff(X.indptr))
    shares = np.full(X.nnz, 1 / n) if weights is None else weights[X.indices] / n
    values = X.data / sizes[column]
    means = np.bincount(column, shares * values, p)
    share_of_zeros = np.where(np.diff(X.indptr) < n, np.maximum(1 - np.bincount(column, shares, p), 0), 0)
    variances = np.bincount(column, shares * (values - means[column]) ** 2, p) + share_of_zeros * means**2
    return _Moments(sizes * means, sizes * np.sqrt(variances), sizes, high / sizes - low / sizes, has_gaps=False)
