"""Which of a table's features the attacker cannot move, and which have a radius of their own."""

from collections.abc import Mapping, Sequence

import numpy as np

from cgmt.arrays import Array
from cgmt.checks.arguments import real_array
from cgmt.checks.errors import ArgumentError
from cgmt.tables.reading.names import Names, listed, name_of, nearest_names
from cgmt.tables.schema import Schema

# A column is divided by its radius, which must not make it overflow.
_LARGEST_RADIUS = 1e50


def column_radii(schema: Schema, fixed: str | Sequence[str], radius: Mapping[str, float]) -> Array:
    """For each feature, in its own units: 0 if it is fixed, and NaN if it has the radius that is tuned.

    A category's radius is that of each of its indicators. What is named outright wins over a pattern.
    """
    if not hasattr(radius, "items"):
        raise ArgumentError("radius", f'must map columns to radii, as in {{"age": 2}}, got {radius!r}')
    names = Names([each.name for each in schema.inputs])
    wishes = [("fixed", pattern, 0.0) for pattern in listed(fixed)]
    wishes += [("radius", name_of(pattern), _checked(pattern, value)) for pattern, value in radius.items()]

    granted: dict[bool, dict[int, float]] = {False: {}, True: {}}
    for option, pattern, value in wishes:
        radii = granted[bool(names.find(pattern))]
        for position in _columns(option, pattern, names):
            if radii.setdefault(position, value) != value:
                both = f"{radii[position]:g} and {value:g}"
                raise ArgumentError("fixed and radius", f"must give {names[position]!r} one radius, got {both}")
    by_position = granted[False] | granted[True]
    of_inputs = [by_position.get(position, np.nan) for position in range(len(names))]
    return np.repeat(of_inputs, [len(each.feature_names) for each in schema.inputs])


def _checked(pattern: object, value: float) -> float:
    radius = real_array("radius", value)
    if radius.ndim or not (radius == 0 or 1 / _LARGEST_RADIUS <= radius <= _LARGEST_RADIUS):
        raise ArgumentError("radius", f"of {pattern!r} must be 0, or a number from 1e-50 to 1e50, got {value}")
    return float(radius)


def _columns(option: str, pattern: str, names: Names) -> set[int]:
    try:
        return names.matching(option, [pattern])
    except ArgumentError:
        complaint = f"{pattern!r} is not among the features, which are {nearest_names(pattern, names)}"
        raise ArgumentError(
            option, f"{complaint}; a column of weights, groups or times is one only if it is kept"
        ) from None
