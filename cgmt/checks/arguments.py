"""Checks of one argument at a time. Each error gives the name, the rule and the value."""

import math
import operator
from collections.abc import Collection, Mapping
from typing import SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Flags, Numbers
from cgmt.checks.errors import ArgumentError

Choice = TypeVar("Choice")

MAX_RADII = 10_000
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
    features = finite_array("X", X, 2)
    target = finite_array("y", y, 1)
    if len(features) != len(target):
        raise ArgumentError("y", f"must have one value per row of X, {len(features)}, got {len(target)}")
    return features, target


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
