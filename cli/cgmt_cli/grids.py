"""Numeric options: one number, a list or a range; several such options make a grid."""

import math
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

import click

from cgmt.checks.errors import ArgumentError

MAX_ROWS = 5_000_000
# Within a float's range, with room for a grid's arithmetic.
_LEAST_SIZE = 1e-300
_LARGEST_SIZE = 1e300
FORMS = "a number, a list 0.5,1,2, a range 0:1:11 (from:to:count) or a log range 0.01:10:31:log"


@dataclass(frozen=True)
class Range:
    start: Decimal
    stop: Decimal
    count: int
    is_log: bool

    def __len__(self) -> int:
        return self.count

    def values(self) -> Any:
        """Points rounded to 14 significant digits, so that 0:1:11 holds 0.3 and not 0.30000000000000004."""
        import numpy as np

        space = np.geomspace if self.is_log else np.linspace
        points = space(float(self.start), float(self.stop), self.count)
        # Powers of ten up to 1e22 are exact, so the quotient is the float nearest to a short decimal.
        places = 13 - np.floor(np.log10(np.where(points > 0, points, 1)))
        scale = 10.0 ** np.clip(places, 0, 22)
        rounded = np.where((places >= 0) & (places <= 22), np.round(points * scale) / scale, points)
        rounded[[0, -1]] = points[[0, -1]]
        return rounded if np.all(np.diff(rounded) != 0) else points


Numbers = tuple[Decimal, ...] | Range


def parse_number(text: str) -> Decimal:
    try:
        number = Decimal(text)
    except InvalidOperation:
        raise ValueError(f"{text!r} is not a number; give {FORMS}") from None
    if number.is_nan():
        raise ValueError(f"{text!r} is not a number")
    if number.is_finite() and number and not _LEAST_SIZE <= abs(float(number)) <= _LARGEST_SIZE:
        raise ValueError(f"{text} is outside the range from 1e-300 to 1e300")
    return number if number else Decimal(0)


def parse_numbers(text: str) -> Numbers:
    if ":" not in text:
        return tuple(map(parse_number, text.split(",")))
    parts = [part.strip() for part in text.split(":")]
    if len(parts) < 3 or parts[3:] not in ([], ["log"]):
        raise ValueError(f"{text!r} is not a range; give {FORMS}")
    start, stop, count = map(parse_number, parts[:3])
    if not 2 <= count <= MAX_ROWS or count != int(count):
        raise ValueError(f"the count in from:to:count must be a whole number from 2 to {MAX_ROWS:,}, got {parts[2]}")
    if not (start.is_finite() and stop.is_finite()):
        raise ValueError(f"the ends of a range must be finite, got {text!r}")
    if parts[3:] and min(start, stop) <= 0:
        raise ValueError(f"the ends of a log range must be positive, got {text!r}")
    return Range(start, stop, int(count), bool(parts[3:]))


class NumbersType(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "numbers"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return parse_numbers(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)


NUMBERS = NumbersType()


def as_array(numbers: Numbers, exact: bool = False) -> Any:
    """One value as itself, and several as an array. `exact` keeps the decimal text that was typed."""
    import numpy as np

    values = numbers.values() if isinstance(numbers, Range) else np.array(numbers, object if exact else float)
    return values.item() if len(values) == 1 else values


def as_grid(options: dict[str, Any], exact: bool = False) -> dict[str, Any]:
    """The options that were given, with each list of numbers on an axis of its own."""
    given = {name: value for name, value in options.items() if value is not None}
    numeric = {name: value for name, value in given.items() if isinstance(value, tuple | Range)}
    axes = [name for name, value in numeric.items() if len(value) > 1]
    rows = math.prod(len(numeric[name]) for name in axes)
    if rows > MAX_ROWS:
        raise ArgumentError(" and ".join(axes), f"make a grid of {rows:,} rows; the limit is {MAX_ROWS:,}")
    given.update({name: as_array(value, exact) for name, value in numeric.items()})
    for position, name in enumerate(axes):
        given[name] = given[name].reshape(-1, *[1] * (len(axes) - 1 - position))
    return given
