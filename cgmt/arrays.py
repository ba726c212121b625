"""The array types that every room speaks in, and a few operations on them."""

from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
if TYPE_CHECKING:
    from scipy.sparse import csc_array

    Matrix: TypeAlias = Array | csc_array
else:  # SciPy's sparse arrays take long to load, and only a caller who has one needs them
    Matrix = Array
Flags: TypeAlias = NDArray[np.bool_]
Indices: TypeAlias = NDArray[np.intp]
Batch: TypeAlias = "slice[int, int, None]"

# One value for one setting, and an array for a grid of them. With `digits`, Decimals stand in for the floats.
Numbers: TypeAlias = float | Array
Counts: TypeAlias = int | Indices
Words: TypeAlias = str | NDArray[np.object_]

# A formula over `Real` is checked once for floats and once for arrays. mpmath's numbers go wherever floats do.
Real = TypeVar("Real", float, Array)
# Named arrays with an entry for each setting, along their first axis.
Record = TypeVar("Record", bound=NamedTuple)

ROUNDING = float(np.finfo(np.float64).eps)
_PRODUCT_ENTRIES = 1 << 18
_LEAST_PRODUCT_ROWS = 1024


def dense(few: Matrix) -> Array:
    """A few rows or columns of a matrix that may be sparse."""
    array: Array = few if isinstance(few, np.ndarray) else few.toarray()
    return array


def length(vector: Array) -> Array:
    """The Euclidean norm along the last axis, without the temporary array that `np.linalg.norm` makes."""
    norm: Array = np.sqrt(np.vecdot(vector, vector))
    return norm


def weighted_sum(values: Array | Flags, weights: Array | None) -> float:
    return float(values.sum() if weights is None else values @ weights)


def row_sums(values: Array | Flags) -> Array:
    """Along the last axis, which stays."""
    if values.dtype == bool and values.size == values.shape[-1]:  # counting is many times quicker than adding
        return np.full((1,) * values.ndim, float(np.count_nonzero(values)))
    sums: Array = np.add.reduce(values, axis=-1, keepdims=True)
    return sums


def clipped(values: Array, low: Numbers, high: Numbers) -> Array:
    """`np.clip`, without the checks that take most of its time on a short array."""
    result = np.maximum(values, low)
    return np.minimum(result, high, out=result)


def soft_threshold(values: Array, threshold: Numbers) -> Array:
    """Move each value towards zero by the threshold, and no further than zero."""
    removed = clipped(values, -threshold, threshold)
    return np.subtract(values, removed, out=removed)


def power_of_two_near(sizes: Numbers) -> Array:
    """A unit within a factor of 2 of each size. Dividing by it rounds nothing."""
    unit: Array = np.ldexp(0.5, np.frexp(sizes)[1])
    return unit


def row_blocks(matrix: Array, entries: int) -> list[Array]:
    """The rows in blocks of about so many entries, whose temporaries stay in the processor's cache."""
    return np.array_split(matrix, min(matrix.size // entries + 1, len(matrix)))


def blocks_for_products(matrix: Array) -> list[Array]:
    """`row_blocks`, each with enough rows to repay a pass over the other factor."""
    return row_blocks(matrix, max(_PRODUCT_ENTRIES, _LEAST_PRODUCT_ROWS * matrix.shape[1]))


def sorted_distinct(values: Indices) -> Indices:
    """Of numbers from 0. `np.unique` hashes them, which is many times slower than counting or sorting."""
    if values.max(initial=0) <= len(values):
        return np.flatnonzero(np.bincount(values))
    ordered = np.sort(values)
    is_first = np.ones(len(ordered), dtype=bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def take(record: Record, settings: "Flags | Indices | Batch") -> Record:
    """The same record for some of its settings."""
    return record._make([field[settings] for field in record])


def put(record: Record, settings: Flags | Indices, values: Record) -> None:
    """Overwrite some settings of a record, as `take` would read them."""
    for field, new in zip(record, values, strict=True):
        field[settings] = new


def joined(records: list[Record]) -> Record:
    """One record with the settings of all."""
    return records[0]._make(map(np.concatenate, zip(*records, strict=True)))


def batches(count: int, size: int) -> list[Batch]:
    """Consecutive slices of at least one setting. No settings make one empty batch."""
    size = max(size, 1)
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


def with_gaps(X: Array, filled: Flags | None) -> Array:
    """NaN in the cells that were `filled`. A mean of all the rows would leak those that are held out."""
    return X if filled is None else np.where(filled, np.nan, X)
