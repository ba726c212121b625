"""Run a formula on checked arguments, in the arithmetic that suits them."""

import math
from collections.abc import Sequence

import numpy as np

from cgmt.checks.arguments import Real, check_size, whole_number
from cgmt.theory.numerics.arithmetic import ARRAYS, FLOATS, Formula

MAX_DIGITS = 1000
MAX_SLOW_POINTS = 10_000
# The temporaries of one chunk stay in the processor's cache.
_CHUNK = 16_000
# Products of a few numbers within this range cannot overflow. Other points go through mpmath.
_SMALLEST, _LARGEST = 1e-20, 1e20


def evaluate(formula: Formula, arguments: Sequence[Real], digits: int | None = None) -> Sequence[Real]:
    """The formula's outputs: floats for floats, arrays for arrays, and Decimals if `digits` is given."""
    if digits is not None:
        from cgmt.theory.numerics.digits import to_digits

        digits = whole_number("digits", digits, 1, MAX_DIGITS)
        check_size("digits", np.size(arguments[0]), MAX_SLOW_POINTS)
        return pointwise(lambda *point: to_digits(formula, point, digits), arguments, object)
    if isinstance(arguments[0], float):
        if any(map(_is_extreme, arguments)):
            return _beyond_floats(formula, arguments)
        return formula(FLOATS, *arguments)
    shape = arguments[0].shape
    flat = [argument.reshape(-1) for argument in arguments]
    if not len(flat[0]):
        return [np.empty(shape) for _ in formula(FLOATS, *[0.5] * len(flat))]
    for start in range(0, len(flat[0]), _CHUNK):
        chunk = [argument[start : start + _CHUNK] for argument in flat]
        extreme = np.logical_or.reduce([_is_extreme(argument) for argument in chunk])
        ordinary = [np.where(extreme, 0.5, argument) for argument in chunk] if extreme.any() else chunk
        with np.errstate(all="ignore"):  # np.where computes the branch that it discards
            values = formula(ARRAYS, *ordinary)
        if start == 0:
            outputs = np.empty((len(values), len(flat[0])))
        outputs[:, start : start + _CHUNK] = values
        for index in np.flatnonzero(extreme):
            outputs[:, start + index] = _beyond_floats(formula, [argument[index] for argument in chunk])
    return [output.reshape(shape) for output in outputs]


def pointwise(function: Formula, arguments: Sequence[Real], dtype: type = float) -> Sequence[Real]:
    """Broadcast a function that takes one point at a time."""
    if not np.ndim(arguments[0]):
        return function(*arguments)
    if not arguments[0].size:
        raise ValueError(f"the arguments must not be empty, got shape {arguments[0].shape}")
    points = zip(*(argument.ravel().tolist() for argument in arguments), strict=True)
    outputs: Real = np.array([function(*point) for point in points], dtype=dtype)
    return [output.reshape(arguments[0].shape) for output in outputs.T]


def _is_extreme(value: Real) -> Real:
    return ((value < _SMALLEST) & (value > 0)) | ((value > _LARGEST) & (value < math.inf))


def _beyond_floats(formula: Formula, point: Sequence[float]) -> list[float]:
    from cgmt.theory.numerics.digits import in_more_digits

    return in_more_digits(formula, point)
