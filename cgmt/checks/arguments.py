"""Checks of one argument at a time. Each error gives the name, the rule and the value."""

import math
import operator
from collections.abc import Collection, Mapping
from typing import SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Flags, Matrix, Numbers
from cgmt.checks.errors import ArgumentError

Choice = TypeVar("Choice")

MAX_RADII = 10_000
# The squares of ratios of weights, or of scales, must not overflow.
_LARGEST_SIZE = 1e50
# A larger Python integer may overflow a float, so NumPy converts it and reports that.
_LARGEST_PLAIN_INTEGER = 2**63


def real_array(name: str, value: ArrayLike) -> Array:
    """Convert to float64 without copying, refusing anything that would lose information."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "cmM" or np.ma.is_masked(value) or value is None:
            raise TypeError("got None, dates, or complex or masked values")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ArgumentError(name, f"must hold real numbers: {error}") from None


def finite_array(name: str, value: ArrayLike, *dimensions: int) -> Array:
    """A non-empty array of finite numbers with one of the given numbers of dimensions."""
    array = real_array(name, value)
    if array.ndim not in dimensions or array.size == 0:
        wanted = " or ".join(f"{count}-D" for count in dimensions)
        raise ArgumentError(name, f"must be a non-empty {wanted} array, got shape {array.shape}")
    finite = np.isfinite(array)
    if not finite.all():
        index = np.argwhere(~finite)[0].tolist()
        found = "NaN" if np.isnan(array[tuple(index)]) else "infinity"
        raise ArgumentError(name, f"must be finite, got {found} at index {index}")
    return array


def checked_data(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    if is_sparse(X):
        raise ArgumentError("X", "must be a dense array here, got a sparse one")
    features = finite_array("X", X, 2)
    return features, _one_for_each("y", y, len(features), "row")


def checked_matrix_data(X: ArrayLike, y: ArrayLike) -> tuple[Matrix, Array]:
    """`checked_data`, for an X that may be sparse."""
    features = checked_matrix(X)
    return features, _one_for_each("y", y, features.shape[0], "row")


def is_sparse(X: object) -> bool:
    """Without loading SciPy's sparse arrays."""
    return hasattr(X, "tocsc")


def checked_matrix(X: ArrayLike) -> Matrix:
    """A dense array, or a sparse one that is stored by columns."""
    if not is_sparse(X):
        return finite_array("X", X, 2)
    from scipy.sparse import csc_array

    shape = np.shape(X)
    if len(shape) != 2 or 0 in shape:
        raise ArgumentError("X", f"must be a non-empty 2-D array, got shape {shape}")
    matrix = csc_array(X, copy=True)
    matrix.data = real_array("X", matrix.data)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    is_finite = np.isfinite(matrix.data)
    if not is_finite.all():
        entry = int(is_finite.argmin())
        index = [int(matrix.indices[entry]), int(np.searchsorted(matrix.indptr, entry, side="right")) - 1]
        raise ArgumentError("X", f"must be finite, got {matrix.data[entry]} at index {index}")
    return matrix


def checked_weights(sample_weight: ArrayLike | None, n: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = _sizes("sample_weight", sample_weight, n, "row")
    if not weights.any():
        raise ArgumentError("sample_weight", "must have a weight above zero, got only zeros")
    return weights


def checked_scales(attack_scales: ArrayLike | None, p: int) -> Array | None:
    """None if they change nothing."""
    scales = None if attack_scales is None else _sizes("attack_scales", attack_scales, p, "column")
    return None if scales is None or np.all(scales == 1) else scales


def _sizes(name: str, value: ArrayLike, count: int, part: str) -> Array:
    sizes = _one_for_each(name, value, count, part)
    if sizes.min() < 0:
        raise ArgumentError(name, f"must be at least 0, got {sizes.min():g} at index {sizes.argmin()}")
    is_extreme = (sizes > _LARGEST_SIZE) | ((sizes > 0) & (sizes < 1 / _LARGEST_SIZE))
    if is_extreme.any():
        raise ArgumentError(name, f"must be 0 or from 1e-50 to 1e50, got {sizes[is_extreme][0]:g}")
    return sizes


def _one_for_each(name: str, value: ArrayLike, count: int, part: str) -> Array:
    values = finite_array(name, value, 1)
    if len(values) != count:
        raise ArgumentError(name, f"must have one value per {part} of X, {count}, got {len(values)}")
    return values


def nonnegative(name: str, value: ArrayLike) -> Numbers:
    """A float or an array of finite numbers ≥ 0. `delta` and `lam` may be infinite, and `delta` may not be 0."""
    numbers: Numbers
    if type(value) is float or (type(value) is int and abs(value) < _LARGEST_PLAIN_INTEGER):
        numbers = float(value)  # a single prediction takes less time than a few calls to NumPy
    else:
        array = real_array(name, value)
        numbers = array if array.ndim else array.item()

    is_valid: bool | Flags
    if name == "delta":
        rule = "positive"
        is_valid = numbers > 0
    elif name == "lam":
        rule = "at least 0"
        is_valid = numbers >= 0
    else:
        rule = "finite and at least 0"
        is_valid = (numbers >= 0) & (numbers < math.inf)
    if is_valid is True or np.all(is_valid):
        return numbers + 0.0  # a copy, so that a result never shares the caller's array, and no −0.0
    raise ArgumentError(name, f"must be {rule}, got {np.extract(np.logical_not(is_valid), numbers)[0]:g}")


def scalar(name: str, value: ArrayLike) -> float:
    """One number that passes `nonnegative`."""
    number = nonnegative(name, value)
    if isinstance(number, np.ndarray):
        raise ArgumentError(name, f"must be one number, got {number.size}")
    return number


def checked_list(name: str, value: ArrayLike) -> Array:
    """One or more radii or penalties, as a vector."""
    numbers = np.atleast_1d(nonnegative(name, value))
    if numbers.ndim != 1 or not numbers.size:
        raise ArgumentError(name, f"must be a number or a non-empty list, got shape {numbers.shape}")
    check_size(name, numbers.size, MAX_RADII)
    return numbers


def check_size(name: str, points: int, limit: int) -> None:
    if points > limit:
        raise ArgumentError(name, f"allows at most {limit:,} points, got {points:,}")


def whole_number(name: str, value: SupportsIndex | float, least: int, most: float = math.inf) -> int:
    try:
        is_whole_float = isinstance(value, float) and value.is_integer()
        number = int(value) if is_whole_float else operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        raise ArgumentError(name, f"must be a whole number, got {value!r}") from None
    if not least <= number <= most:
        rule = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise ArgumentError(name, f"must be {rule}, got {number:,}")
    return number


def one_of(name: str, value: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(name, f"must be one of {', '.join(choices)}, got {value!r}")
    return value


def looked_up(name: str, value: str, choices: Mapping[str, Choice]) -> Choice:
    """The object that a user's word stands for."""
    return choices[one_of(name, value, choices)]
