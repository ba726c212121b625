"""Argument checks. Each error gives the name, the rule and the value."""

import math
import operator
from collections.abc import Collection
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cgmt.checks.errors import ArgumentError

Array: TypeAlias = NDArray[np.float64]
# A float, an array or a many-digit number: the formulas are written once for all three.
Real: TypeAlias = Any

MAX_POINTS = 20_000_000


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
    features, target = finite_array("X", X, 2), finite_array("y", y, 1)
    if len(features) != len(target):
        raise ArgumentError("y", f"must have one value per row of X, {len(features)}, got {len(target)}")
    return features, target


def nonnegative(name: str, value: Any) -> Real:
    """A float or an array of finite numbers ≥ 0. `delta` and `lam` may be infinite, and `delta` may not be 0."""
    if type(value) is float or (type(value) is int and abs(value) < 2**63):
        number: Real = float(value)
    else:
        number = real_array(name, value)
        number = number.item() if number.ndim == 0 else number
    valid = number > 0 if name == "delta" else (number >= 0) & ((number < math.inf) | (name == "lam"))
    if valid is True or np.all(valid):
        return number + 0.0  # a copy, so that a result never shares the caller's array, and no −0.0
    rule = {"delta": "positive", "lam": "at least 0"}.get(name, "finite and at least 0")
    raise ArgumentError(name, f"must be {rule}, got {np.extract(np.logical_not(valid), number)[0]:g}")


def scalar(name: str, value: Any) -> float:
    """One number that passes `nonnegative`."""
    number = nonnegative(name, value)
    if not isinstance(number, float):
        raise ArgumentError(name, f"must be one number, got {number.size}")
    return number


def broadcast(exact: bool = False, /, **arguments: Any) -> list[Real]:
    """Check each argument; return all floats, or all arrays of one shape.

    With `exact`, the values are Decimals read from the arguments' text, so that "0.1" is one tenth,
    and Fractions stay Fractions.
    """
    values = [nonnegative(name, value) for name, value in arguments.items()]
    all_scalar = all(type(value) is float for value in values)
    if exact:
        values = [np.frompyfunc(_as_typed, 1, 1)(np.asarray(value, dtype=object)) for value in arguments.values()]
    if all_scalar:
        return values
    shapes = {name: np.shape(value) for name, value in zip(arguments, values, strict=True) if np.ndim(value)}
    try:
        shape = np.broadcast_shapes(*shapes.values())
    except ValueError:
        raise ArgumentError(" and ".join(shapes), f"must broadcast together, got shapes {shapes}") from None
    check_size(" and ".join(shapes), math.prod(shape), MAX_POINTS)
    return [np.broadcast_to(value, shape) for value in values]


def _as_typed(number: Any) -> Decimal | Fraction:
    return number if isinstance(number, Fraction) else Decimal(str(number).removesuffix(".0"))


def check_size(name: str, points: int, limit: int) -> None:
    if points > limit:
        raise ArgumentError(name, f"allows at most {limit:,} points, got {points:,}")


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    try:
        number = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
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
