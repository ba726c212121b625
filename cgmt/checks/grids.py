"""Several numeric arguments, checked and broadcast into one grid of settings."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from cgmt.arrays import Array, Numbers
from cgmt.checks.arguments import check_size, nonnegative
from cgmt.checks.errors import ArgumentError

MAX_POINTS = 20_000_000


def broadcast(exact: bool = False, /, **arguments: ArrayLike) -> list[Numbers]:
    """Check each argument; return all floats, or all arrays of one shape.

    With `exact`, the values are Decimals read from the arguments' text, so that "0.1" is one tenth,
    and Fractions stay Fractions.
    """
    values = list(map(nonnegative, arguments, arguments.values()))
    is_one_setting = np.ndarray not in map(type, values)
    if exact:
        values = [np.frompyfunc(_as_typed, 1, 1)(np.asarray(value, dtype=object)) for value in arguments.values()]
    if is_one_setting:
        return values

    shapes = {name: np.shape(value) for name, value in zip(arguments, values, strict=True) if np.ndim(value)}
    names = " and ".join(shapes)
    try:
        shape = np.broadcast_shapes(*shapes.values())
    except ValueError:
        raise ArgumentError(names, f"must broadcast together, got shapes {shapes}") from None
    check_size(names, math.prod(shape), MAX_POINTS)
    return [np.broadcast_to(value, shape) for value in values]


def broadcast_arrays(**arguments: ArrayLike) -> list[Array]:
    """Like `broadcast`, but one setting gives arrays with no axes."""
    return [np.asarray(values) for values in broadcast(False, **arguments)]


def _as_typed(number: object) -> Decimal | Fraction:
    return number if isinstance(number, Fraction) else Decimal(str(number).removesuffix(".0"))
