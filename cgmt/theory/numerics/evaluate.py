"""Run a formula on checked arguments, in the arithmetic that suits them."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol, cast, overload

import numpy as np

from cgmt.arrays import Array, Flags, Numbers, Real, batches
from cgmt.checks.arguments import check_size, whole_number
from cgmt.theory.numerics.arithmetic import ARRAYS, FLOATS, Arithmetic, Condition
from cgmt.theory.numerics.digits import Exact, PointFormula, in_more_digits, to_digits

MAX_DIGITS = 1000
MAX_SLOW_POINTS = 10_000
# Products of a few numbers within this range cannot overflow.
LEAST_MAGNITUDE = 1e-20
LARGEST_MAGNITUDE = 1e20
# The temporaries of one chunk stay in the processor's cache.
_CHUNK = 16_000
# Every formula takes this value for every input.
_HARMLESS = 0.5


class Formula(Protocol):
    """It maps inputs to outputs, setting by setting, in any arithmetic."""

    def __call__(self, ops: Arithmetic[Real], inputs: Sequence[Real], /) -> Sequence[Real]: ...


def evaluate(formula: Formula, inputs: Sequence[Numbers], digits: int | None = None) -> Sequence[Numbers]:
    """The outputs at a grid from `broadcast`: floats for floats, arrays for arrays, and Decimals with `digits`."""
    if digits is not None:
        return evaluate_each(formula, inputs, digits)
    if isinstance(inputs[0], np.ndarray):
        return _on_arrays(formula, [np.asarray(values) for values in inputs])
    return _on_floats(formula, cast("Sequence[float]", inputs))


def evaluate_each(formula: PointFormula, inputs: Sequence[Numbers], digits: int | None = None) -> Sequence[Numbers]:
    """The same for a formula that takes one setting at a time."""
    if digits is None:
        return pointwise(partial(_on_floats, formula), inputs)
    places = whole_number("digits", digits, 1, MAX_DIGITS)
    check_size("digits", np.size(inputs[0]), MAX_SLOW_POINTS)

    def on_decimals(point: Sequence[float]) -> Sequence[float]:
        return cast("Sequence[float]", to_digits(formula, cast("Sequence[Exact]", point), places))

    return pointwise(on_decimals, inputs, dtype=object)


def pointwise(
    function: Callable[[Sequence[float]], Sequence[float]], inputs: Sequence[Numbers], dtype: type = float
) -> Sequence[Numbers]:
    """Apply a function of one setting to each setting of a grid."""
    first = inputs[0]
    if not isinstance(first, np.ndarray):
        return function(cast("Sequence[float]", inputs))
    if not first.size:
        raise ValueError(f"the arguments must not be empty, got shape {first.shape}")
    points = zip(*(np.ravel(values).tolist() for values in inputs), strict=True)
    outputs: Array = np.array([function(point) for point in points], dtype=dtype)
    return [output.reshape(first.shape) for output in outputs.T]


@overload
def is_extreme(value: float) -> bool: ...
@overload
def is_extreme(value: Array) -> Flags: ...
def is_extreme(value: Numbers) -> Condition:
    """Whether floating point might overflow on it. Zero and infinity have formulas of their own."""
    return ((value < LEAST_MAGNITUDE) & (value > 0)) | ((value > LARGEST_MAGNITUDE) & (value < math.inf))


def _on_floats(formula: PointFormula, point: Sequence[float]) -> Sequence[float]:
    if (min(point) < LEAST_MAGNITUDE or max(point) > LARGEST_MAGNITUDE) and any(map(is_extreme, point)):
        return in_more_digits(formula, point)
    return formula(FLOATS, point)


def _on_arrays(formula: Formula, inputs: list[Array]) -> list[Array]:
    shape = inputs[0].shape
    count = inputs[0].size
    if not count:
        return [np.empty(shape) for _ in formula(FLOATS, [_HARMLESS] * len(inputs))]
    flat = [values.reshape(-1) for values in inputs]
    outputs: Array | None = None
    for chunk in batches(count, _CHUNK):
        values = _on_chunk(formula, [each[chunk] for each in flat])
        outputs = np.empty((len(values), count)) if outputs is None else outputs
        outputs[:, chunk] = values
    assert outputs is not None
    return [output.reshape(shape) for output in outputs]


def _on_chunk(formula: Formula, inputs: list[Array]) -> Array:
    """A row for each output. Extreme settings go through mpmath, one by one."""
    extreme = is_extreme(np.array(inputs)).any(axis=0)
    ordinary = [np.where(extreme, _HARMLESS, values) for values in inputs] if extreme.any() else inputs
    with np.errstate(all="ignore"):  # np.where computes the branch that it discards
        outputs = np.array(formula(ARRAYS, ordinary), dtype=float)
    for index in np.flatnonzero(extreme):
        outputs[:, index] = in_more_digits(formula, [values[index] for values in inputs])
    return outputs
